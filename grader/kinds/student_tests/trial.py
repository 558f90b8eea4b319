"""Find which of a student's tests are valid, and which faulty versions those catch.

A test catches a version if it passes on the reference every time, fails on the version every time,
and got an answer from the version that it did not get from the reference.
"""

import random
from collections.abc import Mapping
from dataclasses import dataclass, field

from grader.kinds.student_tests.messages import Ended
from grader.kinds.student_tests.relay import LOADING, Bench, Plan, Run, run_tests
from grader.running.time_budget import TotalTime

Version = Mapping[str, bytes]
"""The source files of a whole program."""

_SURVEY_FACTOR = 6
"""The first run of all the tests may take this many times the limit of one."""
_SLACK_FACTOR = 10
_SHORTEST_SECONDS = 1.0
_STRICT_ROUNDS = 4
"""How often each version is tried again, once some test has both passed and failed on one."""


@dataclass
class Survey:
    """How each test does on a version that is taken to be right."""

    collected: list[str] = field(default_factory=list)
    endings: dict[str, Ended] = field(default_factory=dict)
    """A test that is not here lay beyond a limit on time or on the number of tests."""
    unsteady: set[str] = field(default_factory=set)
    """Those that passed at first, but not in a later run."""
    seconds: float = 0

    @property
    def valid(self) -> set[str]:
        passed = {test for test, ending in self.endings.items() if ending.outcome == "passed"}
        return passed - self.unsteady


class Trial:
    """One student's tests against one reference. Making it surveys them.

    Later runs leave out the tests that failed in the survey. Those runs are all started alike, and
    come in an order that nobody can foresee. So neither a counter nor a clock tells a test which
    version it faces.
    """

    def __init__(self, bench: Bench, reference: Version, seconds: float, total: TotalTime) -> None:
        """`seconds` is the limit of one test."""
        self._bench = bench
        self._reference = reference
        self._seconds = seconds
        self._total = total
        self.survey = Survey()
        self._make_survey()

    def _make_survey(self) -> None:
        """Run every test once. After a loop or a crash, a new run takes up the rest."""
        survey = self.survey
        most = _SURVEY_FACTOR * self._seconds
        while survey.seconds < most:
            plan = Plan(
                skip=set(survey.endings),
                seconds_each=self._seconds,
                seconds_in_all=most - survey.seconds,
            )
            run = self._run(self._reference, plan)
            survey.collected = survey.collected or run.collected
            survey.endings |= run.endings
            survey.seconds += run.seconds
            is_done = survey.endings.keys() >= set(survey.collected)
            if is_done or not run.endings or LOADING in run.endings:
                return

    def caught(self, versions: Mapping[str, Version]) -> set[str]:
        """Return the names of the versions that are caught. This may find tests to be unsteady."""
        caught = self._try(versions, rounds=1)
        if self.survey.unsteady:  # chance is at work, and may have brought about the catches too
            caught = self._try(versions, rounds=_STRICT_ROUNDS)
        return caught

    def fails_on(self, version: Version) -> set[str]:
        """Try one version once. Return the first valid test to fail, or `LOADING`, if any does."""
        return self._run(version, self._plan(stop_at_failure=True)).with_outcome("failed")

    def _try(self, versions: Mapping[str, Version], rounds: int) -> set[str]:
        survey = self.survey
        if not survey.valid:
            return set()
        plan = self._plan(stop_at_failure=rounds == 1)
        catchers = {name: {LOADING, *survey.valid} for name in versions}
        for _ in range(rounds):
            order: list[str | None] = [None, *(name for name in versions if catchers[name])]
            random.SystemRandom().shuffle(order)
            runs = {}
            for name in [*order, None]:  # None is the reference
                run = self._run(self._reference if name is None else versions[name], plan)
                runs[name] = run
                if name is None:
                    self._note_unsteady(run, plan)
            reference_run = runs.pop(None)
            for name, run in runs.items():
                assert name is not None
                failed = run.with_outcome("failed")
                catchers[name] &= {test for test in failed if run.differs_from(reference_run, test)}
        # To fail while loading counts only for a file that has a valid test.
        counting = {LOADING, *survey.valid} if survey.valid else set()
        return {name for name, tests in catchers.items() if tests & counting}

    def _note_unsteady(self, reference_run: Run, plan: Plan) -> None:
        """A failure that stopped the run says nothing of later tests. Strict rounds judge those."""
        failed = reference_run.with_outcome("failed") - {LOADING}
        if failed and plan.stop_at_failure:
            self.survey.unsteady |= failed
        else:
            self.survey.unsteady |= self.survey.valid - reference_run.with_outcome("passed")

    def _plan(self, *, stop_at_failure: bool) -> Plan:
        # Many faults are endless loops, and each would otherwise take the whole limit.
        ample = max(_SHORTEST_SECONDS, _SLACK_FACTOR * self.survey.seconds)
        return Plan(
            only=self.survey.valid,
            seconds_each=min(ample, 2 * self._seconds),
            seconds_in_all=ample,
            stop_at_failure=stop_at_failure,
        )

    def _run(self, version: Version, plan: Plan) -> Run:
        run = run_tests(self._bench, version, plan)
        self._total.seconds += run.seconds
        self._total.check()
        return run
