"""One run of some tests of one file: follows JUnit's events, and keeps each step within a limit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from grader.boundary.faults import Fault
from grader.boundary.supervisor import CpuAllowance
from grader.kinds.junit.explain import Explainer, is_past_own_limit
from grader.kinds.junit.jvm_child import Event, JUnitChild
from grader.results import Failure, Outcome
from grader.text import clip, excerpt

_LONGEST_CASE = 200
_OUTPUT_LINES = 40
_OUTPUT_CHARACTERS = 4000
_MOST_CONTAINERS = 1000


@dataclass
class Attempt:
    """How one test ended in one run, or how a class or method that holds tests failed."""

    start: Event
    outcome: Outcome = "passed"
    failure: Failure | None = None
    output: str = ""
    place: tuple[str, int] | None = None
    """The file and line of the tests' own code at which it failed."""
    seconds: float = 0
    waited: float = 0
    is_first: bool = False
    """Nothing that another test left behind can have made it fail."""
    is_past_own_limit: bool = False
    """JUnit stopped it by the clock on the wall, which a busy machine can cause."""


@dataclass
class RunLog:
    """All that one run showed."""

    tests: dict[str, Attempt] = field(default_factory=dict)
    """By name, in the order in which they ran."""
    blockers: list[Attempt] = field(default_factory=list)
    """The failures outside any test, as in `@BeforeAll` or in a method that gives cases."""
    other_seconds: float = 0
    """The CPU time and sleep outside the tests."""
    found_tests: bool = True
    is_complete: bool = False
    """JUnit came to its end."""

    def blocker_of(self, name: str) -> Attempt | None:
        """Return the failure that kept a test from running, if one did."""
        for blocker in self.blockers:
            outer = blocker.start.name.removesuffix("]")
            if not outer or name.startswith((f"{outer}::", f"{outer}[", f"{outer}-")):
                return blocker
        return None


class Run:
    """Follows one run to its end, or to the first fault.

    `allowance_for` gives the limit of a test that starts, or None for one that counts for nothing.
    Such tests, and all that happens between two that count, share the `between` allowance. So a
    submission cannot gain time by making up tests.
    """

    def __init__(
        self,
        child: JUnitChild,
        explainer: Explainer,
        allowance_for: Callable[[Event], CpuAllowance | None],
        between: CpuAllowance,
    ) -> None:
        self._child = child
        self._explainer = explainer
        self._allowance_for = allowance_for
        self._between = between
        self._log = RunLog()
        self._open: list[Event] = []
        """The classes and methods that have started and not finished, outermost first."""
        self._test: Attempt | None = None
        self._is_first = child.is_as_new

    def follow(
        self, file: str, only: Sequence[str] | None, goes_on: Callable[[Attempt], bool]
    ) -> RunLog:
        """Run these tests, or all. The JVM is ended if `goes_on` says no after a test."""
        child = self._child
        child.prepare()
        child.supervisor.allow(self._between)
        try:
            event = child.begin(file, only)
            while event.op in ("started", "finished"):
                if event.op == "started":
                    self._start(event)
                elif (finished := self._finish(event)) and not goes_on(finished):
                    child.stop()
                    return self._log
                event = child.next_event()
            if event.op == "exited":
                self._break_off(self._explained(self._current(), event), goes_on)
            else:
                self._log.found_tests = event.found_tests
                self._log.is_complete = True
                self._allow(self._between)
        except Fault as fault:
            attempt = self._current()
            attempt.outcome, attempt.failure = fault.outcome, fault.failure
            self._break_off(attempt, goes_on)
        return self._log

    def _start(self, event: Event) -> None:
        if not event.is_test:
            self._open = [*self._open[-_MOST_CONTAINERS:], event]
            return
        allowance = (
            None if event.name in self._log.tests or self._test else self._allowance_for(event)
        )
        if allowance:
            self._allow(allowance)
            self._test = Attempt(event, is_first=self._is_first)
        self._is_first = False

    def _finish(self, event: Event) -> Attempt | None:
        """Return the attempt that this event ends, if it ends a test that counts."""
        has_failed = event.status != "SUCCESSFUL" or event.cut is not None
        test = self._test
        if test and event.is_test and event.name == test.start.name:
            return self._close(self._explained(test, event) if has_failed else test)
        # JUnit 4 reports a class that it cannot run as a test.
        is_about_others = not event.is_test or event.name.endswith("initializationError")
        if has_failed and is_about_others and len(self._log.blockers) < _MOST_CONTAINERS:
            self._log.blockers.append(self._explained(self._outside_tests(), event))
        if not event.is_test and self._open:
            self._open.pop()
        return None

    def _current(self) -> Attempt:
        return self._test or self._outside_tests()

    def _outside_tests(self) -> Attempt:
        return Attempt(self._open[-1] if self._open else Event(op="started"))

    def _explained(self, attempt: Attempt, event: Event) -> Attempt:
        attempt.outcome, attempt.failure = self._explainer.explain(event)
        attempt.output = excerpt(event.output, _OUTPUT_LINES, _OUTPUT_CHARACTERS)
        attempt.place = self._explainer.place_in_tests(event)
        attempt.is_past_own_limit = is_past_own_limit(event)
        return attempt

    def _break_off(self, attempt: Attempt, goes_on: Callable[[Attempt], bool]) -> None:
        """Note the attempt that was under way when the JVM ended."""
        if attempt is self._test:
            goes_on(self._close(attempt))
        else:
            self._log.blockers.append(attempt)
            self._allow(self._between)

    def _close(self, test: Attempt) -> Attempt:
        supervisor = self._child.supervisor
        test.seconds, test.waited = supervisor.cpu_used, supervisor.waited
        supervisor.allow(self._between)
        if test.failure and test.start.case:
            message = f"{test.failure.message}\nThe case is {clip(test.start.case, _LONGEST_CASE)}"
            test.failure = replace(test.failure, message=message)
        self._log.tests[test.start.name] = test
        self._test = None
        return test

    def _allow(self, allowance: CpuAllowance) -> None:
        supervisor = self._child.supervisor
        self._log.other_seconds += supervisor.cpu_used + supervisor.waited
        supervisor.allow(allowance)
