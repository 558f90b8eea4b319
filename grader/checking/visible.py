"""Split an assignment into the tests that a student can run, and those that are withheld."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from fractions import Fraction
from typing import NamedTuple

from msgspec.structs import replace

from grader.grading.grader import tests_by_id
from grader.grading.points import points_by_id, with_points, with_suites
from grader.reports.wording import hidden_part_of
from grader.results import Withheld
from grader.rubric.model import Assignment
from grader.running.messages import ReferenceRun, TestRecord
from grader.running.reference_run import from_manifest
from grader.scoring import exact, stored
from grader.test_id import TestId


def visible_part(assignment: Assignment) -> Assignment:
    """Return the assignment without its hidden suites."""
    suites = assignment.table.suites
    return with_suites(assignment, [suite for suite in suites if suite.visibility == "visible"])


def withheld_suites(
    assignment: Assignment, baseline: ReferenceRun | None = None
) -> tuple[Withheld, ...]:
    """Return the hidden suites' names and points. In a kit, the manifest has them."""
    table = assignment.table
    withheld: list[Withheld] = []
    if table.manifest:
        withheld += from_manifest(assignment.root / table.manifest).withheld
    hidden = with_suites(
        assignment, [suite for suite in table.suites if suite.visibility == "hidden"]
    )
    for suite in with_points(hidden, baseline).table.suites:
        withheld.append(Withheld(suite.name, suite.points or 0, suite.extra_credit))
    return tuple(withheld)


class OpenTests(NamedTuple):
    """The visible suites without their secret tests. Each test is worth what it is in grading."""

    assignment: Assignment
    baseline: ReferenceRun
    withheld: tuple[Withheld, ...]
    """The points of the secret tests."""


def open_tests(assignment: Assignment, baseline: ReferenceRun) -> OpenTests:
    """Take the hidden suites and the secret tests out of an assignment and its reference run."""
    visible = visible_part(assignment)
    group = baseline.groups.get("visible")
    if group is None:
        return OpenTests(visible, ReferenceRun(groups={}), ())
    suites = []
    records: dict[str, TestRecord] = {}
    withheld = []
    for suite in visible.table.suites:
        tests = tests_by_id(visible, suite, baseline)
        shown = {name: test for name, test in tests.items() if not test.is_secret}
        records |= {test.key: test for test in _reweighted(shown.values(), tests.values())}
        if len(shown) == len(tests):
            suites.append(suite)
            continue
        points = points_by_id(suite, tests)
        kept = sum((points[name] for name in shown), Fraction())
        label = hidden_part_of(suite.name) if shown else suite.name
        withheld.append(Withheld(label, stored(sum(points.values()) - kept), suite.extra_credit))
        if shown:
            functions = {TestId.parse(name).function for name in shown}
            unscored = tuple(name for name in suite.unscored if name in functions)
            suites.append(replace(suite, points=stored(kept), unscored=unscored))
    group = replace(group, tests=[records[test.key] for test in group.tests if test.key in records])
    return OpenTests(
        with_suites(visible, suites), replace(baseline, groups={"visible": group}), tuple(withheld)
    )


def _reweighted(shown: Collection[TestRecord], tests: Iterable[TestRecord]) -> list[TestRecord]:
    """Take from each function's weight the part that its secret cases have."""
    of_all = _case_weights(tests)
    of_shown = _case_weights(shown)
    records = []
    for test in shown:
        function = TestId.parse(test.key).function
        if of_shown[function] != of_all[function]:
            weight = exact(test.weight) * of_shown[function] / of_all[function]
            test = replace(test, weight=stored(weight))
        records.append(test)
    return records


def _case_weights(tests: Iterable[TestRecord]) -> dict[str, Fraction]:
    """Add up the weights of each function's cases."""
    totals: defaultdict[str, Fraction] = defaultdict(Fraction)
    for test in tests:
        totals[TestId.parse(test.key).function] += exact(test.case_weight)
    return totals
