"""Each test of a reference run, with its suite and what it is worth."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction

from msgspec.structs import replace

from grader.grading import tests_by_id
from grader.results import Results, SuiteResult, TestResult
from grader.rubric.model import Assignment, Suite
from grader.running.messages import ReferenceRun, TestRecord
from grader.scoring import score
from grader.test_id import TestId


@dataclass(frozen=True, eq=False)
class Stake:
    suite: Suite
    id: str
    """As results name the test. It is unique within its suite."""
    test: TestRecord
    points: Fraction

    @property
    def is_hidden(self) -> bool:
        return self.suite.visibility == "hidden"

    @property
    def function(self) -> str:
        return TestId.parse(self.id).function


def stakes_of(assignment: Assignment, baseline: ReferenceRun) -> list[Stake]:
    suites = assignment.table.suites
    tests = [tests_by_id(assignment, suite, baseline) for suite in suites]
    flawless = tuple(
        SuiteResult(
            name=suite.name,
            tests=tuple(
                TestResult(id=i, outcome="passed", weight=t.weight) for i, t in own.items()
            ),
        )
        for suite, own in zip(suites, tests, strict=True)
    )
    results = Results(assignment=assignment.name, status="graded", suites=flawless)
    scored = score(results, assignment.table).suites
    return [
        Stake(suite, test.id, own[test.id], Fraction(test.max_score).limit_denominator())
        for suite, own, result in zip(suites, tests, scored, strict=True)
        for test in result.tests
    ]


def with_only(baseline: ReferenceRun, stakes: Iterable[Stake]) -> ReferenceRun:
    """The same reference run, with no tests but these."""
    keys = {stake.test.key for stake in stakes}
    groups = {
        visibility: replace(group, tests=[test for test in group.tests if test.key in keys])
        for visibility, group in baseline.groups.items()
    }
    return replace(baseline, groups=groups)
