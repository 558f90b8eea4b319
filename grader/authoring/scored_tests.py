"""Each test of a reference run, with its suite and the points that it is worth."""

from dataclasses import dataclass
from fractions import Fraction

from grader.grading.grader import tests_by_id
from grader.results import Results, SuiteResult, TestResult
from grader.rubric.model import Assignment, Suite
from grader.running.messages import ReferenceRun, TestRecord
from grader.scoring import score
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
        return self.suite.visibility == "hidden"

    @property
    def function(self) -> str:
        """The ID without the case of a parametrized test."""
        return TestId.parse(self.id).function


def scored_tests_of(assignment: Assignment, baseline: ReferenceRun) -> list[ScoredTest]:
    """Every test in suite order. Its points are found by scoring a submission that passes all."""
    suites = assignment.table.suites
    records = {suite.name: tests_by_id(assignment, suite, baseline) for suite in suites}
    all_passed = []
    for suite in suites:
        tests = tuple(
            TestResult(id=test_id, outcome="passed", weight=record.weight)
            for test_id, record in records[suite.name].items()
        )
        all_passed.append(SuiteResult(name=suite.name, tests=tests))
    results = Results(assignment=assignment.name, status="graded", suites=tuple(all_passed))

    scored = []
    for suite, result in zip(suites, score(results, assignment.table).suites, strict=True):
        for test in result.tests:
            points = Fraction(test.max_score).limit_denominator()
            scored.append(ScoredTest(suite, test.id, records[suite.name][test.id], points))
    return scored
