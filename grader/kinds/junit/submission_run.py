"""Runs one file's tests on a submission, so that no test fails because of an earlier one."""

from collections.abc import Iterator, Sequence

from grader.boundary.supervisor import CpuAllowance
from grader.kinds.junit.explain import Explainer
from grader.kinds.junit.jvm_child import Event, JUnitChild
from grader.kinds.junit.runs import Attempt, Run, RunLog
from grader.results import Failure, Outcome
from grader.running.messages import TestRecord, Verdict
from grader.running.time_budget import TimeBudget, Timeout
from grader.test_id import TestId

_SET_UP_FACTOR = 3
"""What is outside the tests may take this many times what it took the reference, for free."""
_LEAST_SET_UP_SECONDS = 5
"""However low the limit is, there must be time for JUnit to load."""
_NOT_RUN = "JUnit did not run this test with your code, although it does with a right answer."


class FileRun:
    """One file's tests, run on one submission.

    They first run together, as JUnit's console would run them. After a loop or an exit, the rest
    go on in a new JVM. A test that failed after others then runs alone, and that verdict stands.
    The exception is a test that the reference too passes only after the earlier ones.
    """

    def __init__(
        self,
        child: JUnitChild,
        explainer: Explainer,
        budget: TimeBudget,
        tests: Sequence[TestRecord],
        all_names: Sequence[str],
        seconds: float,
    ) -> None:
        """`all_names` are of all the file's tests, in order. `seconds` is the rubric's limit."""
        self._child = child
        self._explainer = explainer
        self._budget = budget
        self._file = tests[0].file
        self._tests = {TestId.parse(test.key).name: test for test in tests}
        self._all_names = list(all_names)
        self._seconds = seconds
        self._free_seconds = _SET_UP_FACTOR * max(test.own_seconds for test in tests)
        self._is_ordered = any(test.needs_earlier for test in tests)
        self._attempts: dict[str, Attempt] = {}
        """The last attempt at each test, by name."""
        self._blocked = RunLog()
        """The failures of set-up that were met with nothing run before them."""

    def verdicts(self) -> Iterator[Verdict]:
        self._run_together()
        for name, test in self._tests.items():
            attempt = self._attempts.get(name)
            if attempt is None or not self._stands(attempt):
                attempt = self._blocked.blocker_of(name) or self._run_alone(name, attempt)
            if attempt.failure:
                self._child.check_disk()
            self._budget.total.check()
            yield Verdict(test.key, attempt.outcome, attempt.failure, attempt.output)

    def _stands(self, attempt: Attempt) -> bool:
        """Whether this is a test's verdict. Nothing that a test leaves can undo a compile error."""
        test = self._tests.get(attempt.start.name)
        if attempt.outcome in ("passed", "missing") or (test and test.needs_earlier):
            return True
        return attempt.is_first and not attempt.is_past_own_limit

    def _run_together(self) -> None:
        """Run the tests in turn, until JUnit comes to its end or breaks off outside a test."""
        names = self._all_names if self._is_ordered else list(self._tests)
        while not self._budget.failed_too_long:
            log = self._run(None if names == self._all_names else names, is_alone=False)
            self._attempts |= log.tests
            if log.is_complete or log.blockers or not log.tests:
                return
            ended = [list(log.tests)[-1]] if self._is_ordered else log.tests
            names = [name for name in names if name not in ended]
            if self._tests.keys() <= self._attempts.keys():
                return

    def _run_alone(self, name: str, earlier: Attempt | None) -> Attempt:
        if self._budget.failed_too_long:
            failure = self._budget.cut_off(has_run=earlier is not None)
            return _without_run("timeout", failure)
        if not self._child.is_as_new:
            self._child.stop()
        log = self._run([name], is_alone=True)
        if name in log.tests and log.tests[name].is_past_own_limit and self._child.supervisor.alive:
            log = self._run([name], is_alone=True)  # it did end, and a warm JVM is faster
        if name in log.tests:
            return log.tests[name]
        cut = self._explainer.cut_out(self._file, name)
        if cut:
            return _without_run(*cut)
        blocker = log.blocker_of(name)
        if blocker and not name.endswith("]"):  # a case's own arguments may be what failed
            self._blocked.blockers.append(blocker)
        return blocker or earlier or _without_run("not-run", Failure(message=_NOT_RUN))

    def _run(self, only: list[str] | None, *, is_alone: bool) -> RunLog:
        def goes_on(attempt: Attempt) -> bool:
            self._charge(attempt, is_final=is_alone or self._stands(attempt))
            # JUnit leaves a test that loops running, and it would use the next one's time.
            is_spoilt = attempt.is_past_own_limit and not is_alone
            return not is_spoilt and not self._budget.failed_too_long

        between = CpuAllowance(
            round(max(self._seconds, _LEAST_SET_UP_SECONDS) + self._free_seconds, 1)
        )
        log = Run(self._child, self._explainer, self._allowance, between).follow(
            self._file, only, goes_on
        )
        excess = max(0, log.other_seconds - self._free_seconds)
        self._budget.charge(excess, None, passed=not log.blockers)
        return log

    def _charge(self, attempt: Attempt, *, is_final: bool) -> None:
        """A failure that is not final counts only toward the total time."""
        timeout = None
        if attempt.outcome == "timeout" and not attempt.is_past_own_limit:
            function = TestId(self._file, attempt.start.name).function
            timeout = Timeout(function, min(attempt.seconds + attempt.waited, self._seconds), 1)
        passed = attempt.failure is None or not is_final
        self._budget.charge(attempt.seconds + attempt.waited, timeout, passed=passed)
        self._budget.total.check()

    def _allowance(self, start: Event) -> CpuAllowance | None:
        """Return a test's limit, which is shorter if other cases of it have timed out."""
        test = self._tests.get(start.name)
        if test is None:
            return CpuAllowance(self._seconds) if start.name in self._all_names else None
        full = test.limit or self._seconds
        waiting = 3 * test.waited
        shorter = self._budget.limit_for_loops(full, test.seconds)
        if shorter and TestId.parse(test.key).function in self._budget.looped:
            why = "other cases of this test had timed out"
            return CpuAllowance(shorter, waiting=waiting, shortened=why)
        return CpuAllowance(full, waiting=waiting)


def _without_run(outcome: Outcome, failure: Failure) -> Attempt:
    return Attempt(Event(op="started"), outcome, failure)
