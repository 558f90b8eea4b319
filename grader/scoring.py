"""Turn outcomes and findings into points. Nothing is run or read here.

All sums use fractions, so that no point is lost to rounding. Only what is stored is a float.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import get_args

from msgspec.structs import replace

from grader.results import Category, Finding, ManualResult, Results, SuiteResult, TestResult
from grader.rubric.model import Assignment, AssignmentTable, Suite
from grader.rubric.table import NOTES, DeductionTable, Price


@lru_cache(maxsize=1024, typed=True)
def exact(number: float) -> Fraction:
    """Return the number as its author wrote it: 0.1 is exactly a tenth."""
    return Fraction(repr(number))


def stored(points: Fraction) -> int | float:
    """Return the nearest number that JSON can hold."""
    if points.denominator == 1:
        return points.numerator
    return float(points)


def score(results: Results, table: AssignmentTable) -> Results:
    """Fill in all points of `results` from the rubric's, whatever they were before.

    Late penalties and deductions stop at 0. A manual adjustment applies after that, so that
    points granted by hand are never swallowed. Manual categories are listed, but not counted.
    """
    manual = tuple(ManualResult(category.name, category.points) for category in table.manual)
    results = replace(results, manual=manual)
    maximum = stored(_maximum(results, table))
    if results.status == "ungraded":
        return replace(results, score=None, max_score=maximum)
    rubric_suites = {suite.name: suite for suite in table.suites}
    total = Fraction()
    suites = []
    for suite in results.suites:
        scored, earned = _score_suite(suite, rubric_suites[suite.name])
        suites.append(scored)
        total += earned
    findings, deducted = deduct(results.findings, prices_of(table))
    total -= deducted
    for kind in ("late", "manual"):
        for adjustment in results.adjustments:
            if adjustment.kind == kind:
                total += exact(adjustment.points)
        total = max(Fraction(), total)
    return replace(
        results, score=stored(total), max_score=maximum, suites=tuple(suites), findings=findings
    )


def _maximum(results: Results, table: AssignmentTable) -> Fraction:
    """Add up the suites' points, without extra credit."""
    tests = {suite.name: suite.tests for suite in results.suites}
    total = Fraction()
    for suite in table.suites:
        if not suite.extra_credit:
            total += points_of_suite(suite, tests.get(suite.name, ()))
    return total


def _score_suite(result: SuiteResult, suite: Suite) -> tuple[SuiteResult, Fraction]:
    """Return the suite with its points filled in, and the exact points that it earned."""
    tests = []
    total = Fraction()
    for test, rate in zip(result.tests, _rates(suite, result.tests), strict=True):
        possible = rate * exact(test.weight)
        points: int | float
        if test.partial_score is not None:
            # The test computed this in floats, so 0.1 + 0.2 is to count as 0.3.
            earned = rate * Fraction(test.partial_score).limit_denominator(10**9)
            points = stored(earned)
        elif test.outcome == "passed":
            earned = possible
            points = stored(earned)
        else:
            earned = Fraction()
            # `results.json` has `0.0` beside a fraction of a point, and `0` beside whole points.
            points = 0 if possible.denominator == 1 else 0.0
        total += earned
        tests.append(replace(test, score=points, max_score=stored(possible)))
    maximum = suite.points
    if maximum is None:
        maximum = stored(points_of_suite(suite, result.tests))
    scored = replace(
        result,
        score=stored(total),
        max_score=maximum,
        tests=tuple(tests),
        extra_credit=suite.extra_credit,
    )
    return scored, total


def points_of_suite(suite: Suite, tests: Sequence[TestResult]) -> Fraction:
    """Return the rubric's points for the suite. Where it gives none, the tests carry them."""
    if suite.points is not None:
        return exact(suite.points)
    return sum(points_of_tests(suite, tests), Fraction())


def points_of_tests(suite: Suite, tests: Sequence[TestResult]) -> list[Fraction]:
    """Return what each of a suite's tests is worth."""
    rates = _rates(suite, tests)
    return [rate * exact(test.weight) for test, rate in zip(tests, rates, strict=True)]


def _rates(suite: Suite, tests: Sequence[TestResult]) -> list[Fraction]:
    """Return, for each test, the points that one unit of its weight is worth.

    Test functions share the suite's points by weight, and a function's cases share its part.
    """
    functions = [test.function for test in tests]
    case_weights: defaultdict[str, Fraction] = defaultdict(Fraction)
    for test, function in zip(tests, functions, strict=True):
        case_weights[function] += exact(test.case_weight)
    shares = []
    total_weight = Fraction()
    for test, function in zip(tests, functions, strict=True):
        share = Fraction()
        if test.case_weight and function not in suite.unscored:
            share = exact(test.case_weight) / case_weights[function]
        shares.append(share)
        total_weight += share * exact(test.weight)
    if suite.points is None:
        return shares
    unit = exact(suite.points) / total_weight if total_weight else Fraction()
    return [unit * share for share in shares]


def prices_of(table: AssignmentTable) -> dict[Category, DeductionTable]:
    """Return the table that prices each category of findings. Without one, they are free."""
    free = DeductionTable(deduction=0)
    return {category: getattr(table, category) or free for category in get_args(Category)}


def deduct(
    findings: Iterable[Finding], prices: Mapping[Category, DeductionTable]
) -> tuple[tuple[Finding, ...], Fraction]:
    """Return the findings with their deductions filled in, and the exact sum of those.

    Each finding in turn costs its rule's deduction, until its rule's or category's cap is reached.
    """
    deducted_by_rule: defaultdict[str, Fraction] = defaultdict(Fraction)
    deducted_by_category: defaultdict[str, Fraction] = defaultdict(Fraction)
    scored = []
    for finding in findings:
        category = prices[finding.category]
        rule = category.rules.get(finding.rule, Price())
        usual = 0 if finding.rule in NOTES else category.deduction
        full = exact(usual if rule.deduction is None else rule.deduction)
        deduction = full
        if rule.cap is not None:
            deduction = min(deduction, exact(rule.cap) - deducted_by_rule[finding.rule])
        if category.cap is not None:
            deduction = min(deduction, exact(category.cap) - deducted_by_category[finding.category])
        deducted_by_rule[finding.rule] += deduction
        deducted_by_category[finding.category] += deduction
        scored.append(replace(finding, deduction=stored(deduction), capped=deduction < full))
    return tuple(scored), sum(deducted_by_category.values(), Fraction())


def ungraded(assignment: Assignment | str | None, submission: str, reason: str) -> Results:
    """Return the results of work that could not be graded. They have no score, not even zero.

    If the error came before the assignment was opened, `assignment` is the name that was asked for.
    """
    results = Results(assignment="", submission=submission, status="ungraded", reason=reason)
    if not isinstance(assignment, Assignment):
        return replace(results, assignment=assignment or "", title=assignment or "Submission")
    table = assignment.table
    results = replace(
        results, assignment=assignment.name, title=assignment.title, language=table.language
    )
    return score(results, table)
