"""Run the tests on a mutant: as few as it takes to learn whether they catch it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

from msgspec.structs import replace

from grader.authoring.diffs import unified
from grader.authoring.scored_tests import ScoredTest, scored_tests_of
from grader.grading.borrowing import find_leak
from grader.grading.grader import Grader
from grader.grading.second_tries import is_about
from grader.languages.authoring import Mutant, PlainRun
from grader.results import Visibility
from grader.rubric.model import Assignment
from grader.running.messages import ReferenceRun
from grader.submission import Submission

_TESTS_TRIED_FIRST = 3
_SHORTEST_LIMIT_SECONDS = 0.1
_REFERENCE_TIME_FACTOR = 20


@dataclass(frozen=True, kw_only=True)
class MutantResult:
    """Whether the tests caught one mutant."""

    mutant: Mutant
    diff: tuple[str, ...]
    caught_by: Literal["visible", "hidden"] | None
    """`hidden` means that no visible test fails. None means that no test does."""
    test: str | None = None
    """One test that fails."""
    reached: bool = True
    """False if no test even runs its statement."""
    cost: float | None = None
    """The points that it loses, if they are more than half of all."""
    reason: str | None = None
    """Why the rubric calls it equivalent, which means that no test could catch it."""


class MutantTester:
    """Chooses which tests to run on each mutant of one assignment, and in what order.

    It starts with the tests that cover the changed line, and tries visible tests before hidden
    ones. A mutant is only reported as a survivor once every test has run that could cost it points.

    One tester serves all threads of a `mutate` run, and each thread brings its own `Grader`.
    """

    def __init__(self, assignment: Assignment, baseline: ReferenceRun, coverage: PlainRun) -> None:
        self._assignment = assignment
        self._reference = assignment.reference or {}
        self._baseline = _with_short_limits(baseline, assignment.table.limits.seconds)
        self._tests = scored_tests_of(assignment, self._baseline)
        self.max_score = _points(test for test in self._tests if not test.suite.extra_credit)
        self._without_second_tries = {
            suite.name for suite in assignment.table.suites if find_leak(assignment, suite.judges)
        }
        self._covered_lines = coverage.lines
        self._catchers: defaultdict[str, set[ScoredTest]] = defaultdict(set)
        """For each function of the reference, the tests that have caught a mutant in it."""

    def test(self, mutant: Mutant, grader: Grader) -> MutantResult:
        source = self._reference[mutant.file]
        changed = mutant.planted_in(source)
        submission = Submission(mutant.id, {**self._reference, mutant.file: changed}, {})
        reason = self._assignment.table.equivalent.get(mutant.id)

        charged, saved = self._split_by_second_try(mutant.file)
        has_own_tests = any(is_about(test.suite, mutant.file) for test in charged)
        covering, others = self._split_by_coverage(mutant, charged)
        if self._is_most_of_grade(covering):
            # The mutant may be a costly one, so every failure is needed.
            failed = self._failures(grader, submission, covering, stop_at_failure=False)
        else:
            failed = self._first_failures(mutant, grader, submission, covering)
        if not failed and reason is None:
            # Coverage is only a guide, so confirm a survivor with the remaining tests.
            failed = self._failures(grader, submission, others, stop_at_failure=True)
        if not failed and reason is None and has_own_tests:
            # The file passes its own tests, so no other test gets a second try.
            failed = self._failures(grader, submission, saved, stop_at_failure=False)

        shown = min(failed, key=lambda test: test.is_hidden, default=None)
        caught_by: Visibility | None = None
        if shown:
            caught_by = "hidden" if shown.is_hidden else "visible"
        return MutantResult(
            mutant=mutant,
            diff=tuple(unified(source, changed)),
            caught_by=caught_by,
            test=shown.id if shown else None,
            reached=bool(covering or failed),
            cost=float(_points(failed)) if self._is_most_of_grade(failed) else None,
            reason=reason,
        )

    def _split_by_second_try(self, file: str) -> tuple[list[ScoredTest], list[ScoredTest]]:
        """The tests that a fault of this file always costs, and those that a second try saves."""
        charged = []
        saved = []
        for test in self._tests:
            if is_about(test.suite, file) or test.suite.name in self._without_second_tries:
                charged.append(test)
            else:
                saved.append(test)
        return charged, saved

    def _split_by_coverage(
        self, mutant: Mutant, tests: list[ScoredTest]
    ) -> tuple[list[ScoredTest], list[ScoredTest]]:
        """The tests that may run the mutant's line, and those that are known not to."""
        lines = {(mutant.file, line) for line in mutant.lines}
        covering = []
        others = []
        for test in tests:
            if lines.isdisjoint(self._covered_lines.get(test.record.key, lines)):
                others.append(test)
            else:
                covering.append(test)
        return covering, others

    def _first_failures(
        self, mutant: Mutant, grader: Grader, submission: Submission, tests: list[ScoredTest]
    ) -> list[ScoredTest]:
        """Run the tests until one fails, starting with those most likely to."""
        catchers = self._catchers[mutant.id.rpartition(":")[0]]
        visible = [test for test in tests if not test.is_hidden]
        hidden = [test for test in tests if test.is_hidden]
        # A test that caught another mutant of this function is the likeliest to catch this one.
        likely = [test for test in visible if test in catchers][-_TESTS_TRIED_FIRST:]
        unlikely = [test for test in visible if test not in likely]
        for batch in (likely, unlikely, hidden):
            failed = self._failures(grader, submission, batch, stop_at_failure=True)
            if failed:
                catchers.update(failed)
                return failed
        return []

    def _failures(
        self,
        grader: Grader,
        submission: Submission,
        tests: Sequence[ScoredTest],
        *,
        stop_at_failure: bool,
    ) -> list[ScoredTest]:
        """Run exactly these tests, and return those that fail."""
        if not tests:
            return []
        # `run(select=...)` cannot do this. It sees only a test's ID, which two suites may share. It
        # would run both tests, and a failure of the wrong one would stop the run too early.
        grader.adopt(_with_only(self._baseline, tests))
        run = grader.run(submission, second_try=False, stop_at_failure=stop_at_failure)
        failed = set()
        for suite, results in run.suites.items():
            for result in results:
                if result.outcome != "passed":
                    failed.add((suite, result.id))
        return [test for test in tests if (test.suite.name, test.id) in failed]

    def _is_most_of_grade(self, tests: Iterable[ScoredTest]) -> bool:
        return _points(tests) > self.max_score / 2


def _points(tests: Iterable[ScoredTest]) -> Fraction:
    return sum((test.points for test in tests), Fraction())


def _with_only(baseline: ReferenceRun, tests: Iterable[ScoredTest]) -> ReferenceRun:
    """The same reference run, with no tests but these."""
    keys = {test.record.key for test in tests}
    groups = {}
    for visibility, group in baseline.groups.items():
        kept = [record for record in group.tests if record.key in keys]
        groups[visibility] = replace(group, tests=kept)
    return replace(baseline, groups=groups)


def _with_short_limits(baseline: ReferenceRun, default_limit: float) -> ReferenceRun:
    """Cut each test's time limit. Many mutants loop for ever, and each would use all of it."""
    groups = {}
    for visibility, group in baseline.groups.items():
        records = []
        for record in group.tests:
            enough = max(_SHORTEST_LIMIT_SECONDS, _REFERENCE_TIME_FACTOR * record.seconds)
            records.append(replace(record, limit=min(record.limit or default_limit, enough)))
        groups[visibility] = replace(group, tests=records)
    return replace(baseline, groups=groups)
