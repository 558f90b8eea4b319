"""The points that only the reference run can tell, because the tests declare them."""

import dataclasses
from collections.abc import Iterable, Mapping
from fractions import Fraction

from msgspec.structs import replace

from grader.grading.grader import Grader, tests_by_id
from grader.rubric.model import Assignment, Suite
from grader.running.messages import ReferenceRun, TestRecord
from grader.running.outcomes import not_run
from grader.scoring import points_of_tests, stored


def points_by_id(suite: Suite, tests: Mapping[str, TestRecord]) -> dict[str, Fraction]:
    """Return what each test is worth. `tests` are all of the suite's, by their IDs."""
    results = [not_run(suite, name, test) for name, test in tests.items()]
    return dict(zip(tests, points_of_tests(suite, results), strict=True))


def with_points(assignment: Assignment, baseline: ReferenceRun | None = None) -> Assignment:
    """Return the assignment with `points` for every suite, as if the rubric gave them.

    Without a `baseline`, this runs the reference if a suite's points are left out.
    """
    if all(suite.points is not None for suite in assignment.table.suites):
        return assignment
    if baseline is None:
        with Grader(assignment) as grader:
            baseline = grader.baseline()
    suites = []
    for suite in assignment.table.suites:
        if suite.points is None:
            points = points_by_id(suite, tests_by_id(assignment, suite, baseline))
            suite = replace(suite, points=stored(sum(points.values(), Fraction())))
        suites.append(suite)
    return with_suites(assignment, suites)


def with_suites(assignment: Assignment, suites: Iterable[Suite]) -> Assignment:
    """Return the assignment with these suites in place of its own, whose names they have."""
    table = replace(assignment.table, suites=tuple(suites))
    test_files = {suite.name: assignment.test_files[suite.name] for suite in table.suites}
    return dataclasses.replace(assignment, table=table, test_files=test_files)
