"""Runs tests on edited copies of a submission. Only pass or fail leaves an experiment."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Protocol

from msgspec.structs import replace

from grader.diagnosis.cases import Case
from grader.languages.diagnosis import Edit, Tracing, edited
from grader.rubric.model import Suite
from grader.running.messages import TestRecord, Verdict

BUDGET = 120
"""How many runs the visible tests may have for one submission. The hidden ones have as many."""
SECONDS = 10
"""How much of the submission's own time those runs may take in all."""
_COST_OF_A_SLOW_START = 4
"""A run counts as this many if it has to compile, or to start a test framework of its own."""
_LIMIT_SECONDS = 0.15
_TIMES_THE_REFERENCE = 10
"""Many edits make a loop endless, so a trial's first test gets only the larger of these."""
_MOST_GUARDS = 30


class RunTests(Protocol):
    """Runs tests on a program, and returns their verdicts by key. `options` are a `Job`'s."""

    def __call__(
        self, files: Mapping[str, bytes], tests: list[tuple[Suite, TestRecord]], **options: bool
    ) -> dict[str, Verdict]: ...


class Laboratory:
    """Tries edits on one submission, with either its visible tests or its hidden ones.

    An edit is tried on top of `repairs`, which mend the mistakes found so far. So a second mistake
    can be found although the first fails the same tests. Once the budget is spent nothing more
    runs, and every edit fails.
    """

    def __init__(
        self,
        run: RunTests,
        files: Mapping[str, bytes],
        helpers: Mapping[str, bytes],
        *,
        starts_slowly: bool,
        budget: int = BUDGET,
    ) -> None:
        """`helpers` are the files that the reference's code needs, and students do not have."""
        self._run = run
        self._files = files
        self._helpers = helpers
        self._starts_slowly = starts_slowly
        self._seconds = 0.0
        self._took: dict[Case, float] = {}
        self.runs_left = budget
        self.repairs: tuple[Edit, ...] = ()

    @property
    def is_open(self) -> bool:
        return self.runs_left > 0 and not self.is_out_of_time

    @property
    def is_out_of_time(self) -> bool:
        return self._seconds >= SECONDS

    def with_repairs(self, edits: Sequence[Edit]) -> tuple[Edit, ...]:
        """Return the edits, after the repairs that they do not replace."""
        kept = [old for old in self.repairs if not any(old.overlaps(new) for new in edits)]
        return (*kept, *edits)

    def is_untouched(self, edits: Iterable[Edit]) -> bool:
        """Whether the code that these edits change is still the student's own."""
        return not any(new.overlaps(old) for new in edits for old in self.repairs)

    def passing(self, edits: Sequence[Edit], cases: Sequence[Case]) -> frozenset[Case]:
        """Return the tests that pass with these edits."""
        return self._experiment(edits, cases, None)

    def mends(self, edits: Sequence[Edit], case: Case, guards: Sequence[Case] = ()) -> bool:
        """Whether a test passes with these edits, and the first few `guards` still do."""
        cases = [case, *guards[:_MOST_GUARDS]]
        return len(self._experiment(edits, cases, case)) == len(cases)

    def trace(self, tracing: Tracing, cases: Sequence[Case]) -> dict[Case, Any]:
        """Return what the probes report for each test. None of the reference's code is there."""
        program = {**edited(self._files, tracing.edits), **tracing.files}
        verdicts = self._verdicts(program, cases, [case.record for case in cases], False)
        for case, verdict in verdicts.items():
            if not case.is_stuck:
                self._took[case] = verdict.seconds
        return {case: _report_in(verdict) for case, verdict in verdicts.items()}

    def _experiment(
        self, edits: Sequence[Edit], cases: Sequence[Case], lead: Case | None
    ) -> frozenset[Case]:
        """With a `lead`, the edits are a guess, and the first failure ends the run."""
        program = {**self._helpers, **edited(self._files, self.with_repairs(edits))}
        records = []
        for case in cases:
            may_loop = case is lead or case.is_stuck
            records.append(self._with_short_limit(case) if may_loop else case.record)
        verdicts = self._verdicts(program, cases, records, stop_at_failure=lead is not None)
        return frozenset(case for case, verdict in verdicts.items() if verdict.outcome == "passed")

    def _with_short_limit(self, case: Case) -> TestRecord:
        record = case.record
        reference = _TIMES_THE_REFERENCE * (record.seconds + record.waited)
        limit = max(_LIMIT_SECONDS, reference, 2 * self._took.get(case, 0))
        return replace(record, limit=min(limit, record.limit or limit))

    def _verdicts(
        self,
        program: Mapping[str, bytes],
        cases: Sequence[Case],
        records: Sequence[TestRecord],
        stop_at_failure: bool,
    ) -> dict[Case, Verdict]:
        if not cases or not self.is_open:
            return {}
        is_slow = self._starts_slowly or any(case.suite.isolation == "shared" for case in cases)
        self.runs_left -= _COST_OF_A_SLOW_START if is_slow else 1
        tests = [(case.suite, record) for case, record in zip(cases, records, strict=True)]
        verdicts = self._run(
            program, tests, explain=False, confirm=False, stop_at_failure=stop_at_failure
        )
        self._seconds += sum(verdict.seconds for verdict in verdicts.values())
        return {case: verdicts[case.record.key] for case in cases if case.record.key in verdicts}


def _report_in(verdict: Verdict) -> Any:
    """Where the probes cannot report, the error with which they stop a loop still names it."""
    stuck = verdict.failure and re.search(r"stuck at probe (\d{1,9})", verdict.failure.message)
    if stuck and not verdict.observed:
        return {"ran": [], "spun": [int(stuck[1])]}
    return verdict.observed
