"""Each test of a reference run, with its suite and the points that it is worth."""

from dataclasses import dataclass
from fractions import Fraction

from grader.grading.grader import tests_by_id
from grader.grading.points import points_by_id
from grader.rubric.model import Assignment, Suite
from grader.running.messages import ReferenceRun, TestRecord
from grader.test_id import TestId


@dataclass(frozen=True, eq=False)
class ScoredTest:
    """One test, and its share of its suite's points."""

    suite: Suite
    id: str
    """The test's name in results. It is unique only within its suite."""
    record: TestRecord
    points: Fraction

    @property
    def is_hidden(self) -> bool:
        return self.suite.visibility == "hidden" or self.record.is_secret

    @property
    def function(self) -> str:
        """The ID without the case of a parametrized test."""
        return TestId.parse(self.id).function


def scored_tests_of(assignment: Assignment, baseline: ReferenceRun) -> list[ScoredTest]:
    """Every test in suite order."""
    scored = []
    for suite in assignment.table.suites:
        records = tests_by_id(assignment, suite, baseline)
        for test_id, points in points_by_id(suite, records).items():
            scored.append(ScoredTest(suite, test_id, records[test_id], points))
    return scored
