"""Divides a job into rounds, and decides which verdicts stand. Runs in the grader."""

from msgspec.structs import replace

from grader.results import Failure
from grader.running.messages import (
    Done,
    Job,
    ReferenceProblem,
    ReferenceProfile,
    Round,
    TestRecord,
    Verdict,
)
from grader.running.time_budget import TimeBudget, Timeout

_OVERWHELMED = Failure(
    message="The test could not cope with what your code gave it. "
    "Look for a value that is endless, far too large or nested too deeply."
)
_OVERWHELMED_COUNTS_AS = 3
_QUICK_SECONDS = 0.1
"""A slower failure is confirmed at once, so that both its runs count toward this job's limit."""


class Schedule:
    """The progress of one job: which tests have yet to run, and the verdicts so far.

    Each round gets a new test process and a new child. The tests first run in order, in as few
    rounds as can be. A failure that was not the first test of its round is doubtful, because an
    earlier test may have left something behind. It gets a round of its own, whose verdict stands.
    Only where the job says that a failure may cost nothing is it reported while still doubtful.
    """

    def __init__(self, job: Job, seconds: float) -> None:
        self._job = job
        self._seconds = seconds
        self.recording = job.tests is None
        self._has_tests = not self.recording
        self._tests = {test.key: test for test in job.tests or ()}
        self._pending = dict(self._tests)
        self._doubtful: dict[str, Verdict] = {}
        self._verdicts: dict[str, Verdict] = {}
        self._absences: set[tuple[object, ...]] = set()
        """The missing and unwritten things that a fresh pair of processes has shown."""
        self._profile: ReferenceProfile | None = None
        self._problems: list[ReferenceProblem] = []
        self._budget = TimeBudget()
        if job.tests:
            self._budget = TimeBudget.for_tests(
                max(test.limit or seconds for test in job.tests),
                [test.seconds + test.waited for test in job.tests],
                job.total,
            )
            # A second try need not learn again that there are many loops, only where they are.
            self._budget.timeouts = len(job.total.timed_out & self._tests.keys())

    def next_round(self) -> Round | None:
        """Return what to run next, or None if the job is finished."""
        job = self._job
        if not self._has_tests:
            return Round(job, self._budget, recording=True)
        self._apply_time_limits()
        tests = self._next_tests()
        if not tests:
            return None
        job = replace(job, tests=tests)
        if self._profile:
            # A new collection must give the same keys, and records all else anew.
            known = self._profile
            profile = ReferenceProfile(transcript=known.transcript, collected=known.collected)
            job = replace(job, profile=profile)
        return Round(job, self._budget, self.recording)

    def _next_tests(self) -> list[TestRecord]:
        if self._pending and not (self._doubtful and self._job.stop_at_failure):
            tests = list(self._pending.values())
            return tests[:1] if self._job.each_afresh else tests
        for key, verdict in list(self._doubtful.items()):
            if _absence(verdict) not in self._absences:
                return [self._tests[key]]
            self._settle(replace(verdict, doubtful=False))
        return []

    def _apply_time_limits(self) -> None:
        budget = self._budget
        budget.total.check()
        if budget.failed_too_long:
            for key in [*self._pending, *self._doubtful]:
                self._settle(Verdict(key, "timeout", budget.cut_off(has_run=key in self._doubtful)))

    # What the worker reports.

    def found(self, tests: list[TestRecord]) -> None:
        """Take the tests that the reference run has collected."""
        self._has_tests = True
        self._tests = {test.key: test for test in tests}
        self._pending = dict(self._tests)

    def add(self, verdict: Verdict) -> None:
        passed = verdict.outcome == "passed"
        self._budget.charge(verdict.seconds, verdict.timeout, passed=passed)
        if verdict.timeout:
            self._job.total.timed_out.add(verdict.key)
        if verdict.doubtful and self._job.confirm and not self._may_wait(verdict):
            del self._pending[verdict.key]
            self._doubtful[verdict.key] = verdict
            return
        absence = _absence(verdict)
        if absence and not self.recording:
            self._absences.add(absence)
        self._settle(verdict)

    def _may_wait(self, verdict: Verdict) -> bool:
        """Whether to leave a doubtful failure to the caller, who may not need it confirmed."""
        is_plain = verdict.outcome in ("failed", "error") and verdict.award is None
        return verdict.key in self._job.deferred and is_plain and verdict.seconds < _QUICK_SECONDS

    def _settle(self, verdict: Verdict) -> None:
        self._verdicts[verdict.key] = verdict
        self._pending.pop(verdict.key, None)
        self._doubtful.pop(verdict.key, None)
        if self._job.stop_at_failure and verdict.outcome != "passed":
            self._pending.clear()

    def overwhelmed(self, test: TestRecord) -> None:
        """Fail a test that ends the test process."""
        timeout = Timeout(test.key, test.limit or self._seconds, _OVERWHELMED_COUNTS_AS)
        self.add(Verdict(test.key, "timeout", _OVERWHELMED, timeout=timeout))

    def collection_overwhelmed(self) -> None:
        """Fail every remaining test, because collecting them ends the test process."""
        for key in [*self._pending, *self._doubtful]:
            self._settle(Verdict(key, "timeout", _OVERWHELMED))

    def round_done(self, done: Done) -> None:
        """Add what a round of the reference run has recorded."""
        for problem in done.problems:
            is_doubtful = problem.test in self._doubtful and problem.kind == "failure"
            if not is_doubtful and problem.kind != "advice" and problem not in self._problems:
                self._problems.append(problem)
        if done.profile:
            self._profile = _merged(self._profile or done.profile, done.profile)

    # The result.

    def verdicts(self) -> list[Verdict]:
        """The verdicts that stand, in the tests' order."""
        return [self._verdicts[key] for key in self._tests if key in self._verdicts]

    def done(self) -> Done:
        order = {key: number for number, key in enumerate(self._tests)}
        problems = sorted(self._problems, key=lambda problem: order.get(problem.test, -1))
        if any(problem.kind == "failure" for problem in problems):
            problems.append(ReferenceProblem("advice"))
        return Done(self._budget.seconds, self._profile, tuple(problems))


def _absence(verdict: Verdict) -> tuple[object, ...] | None:
    """Name what is missing or not written yet, if that is why the test failed.

    No earlier test can cause that, so one confirmation serves every test that meets it.
    """
    failure = verdict.failure
    if failure is None or verdict.outcome not in ("missing", "unwritten"):
        return None
    return failure.message, failure.file, failure.line


def _merged(first: ReferenceProfile, later: ReferenceProfile) -> ReferenceProfile:
    exports = dict(first.exports)
    for module, names in later.exports.items():
        exports[module] = merged = dict(exports.get(module, {}))
        for name, home in names.items():
            merged[name] = merged.get(name) or home
    return replace(
        first,
        exports=exports,
        opened=tuple(sorted({*first.opened, *later.opened})),
        permits=tuple(sorted({*first.permits, *later.permits})),
    )
