"""Turn outcomes and findings into points. Nothing is run or read here.

All sums use fractions, so that no point is lost to rounding. Only what is stored is a float.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache

from msgspec.structs import replace

from grader.results import Finding, Results, SuiteResult
from grader.rubric.model import Assignment, AssignmentTable, Suite
from grader.rubric.table import DeductionTable, Price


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
    points granted by hand are never swallowed.
    """
    maximum = stored(sum((exact(suite.points) for suite in table.suites), Fraction()))
    if results.status == "ungraded":
        return replace(results, score=None, max_score=maximum)
    rubric_suites = {suite.name: suite for suite in table.suites}
    total = Fraction()
    suites = []
    for suite in results.suites:
        scored, earned = _score_suite(suite, rubric_suites[suite.name])
        suites.append(scored)
        total += earned
    findings, deducted = _deduct(results.findings, table)
    total -= deducted
    for kind in ("late", "manual"):
        for adjustment in results.adjustments:
            if adjustment.kind == kind:
                total += exact(adjustment.points)
        total = max(Fraction(), total)
    return replace(
        results, score=stored(total), max_score=maximum, suites=tuple(suites), findings=findings
    )


def _score_suite(result: SuiteResult, suite: Suite) -> tuple[SuiteResult, Fraction]:
    """Return the suite with its points filled in, and the exact points that it earned."""
    points_per_case = _points_per_case(result, suite)
    passed_cases: Counter[str] = Counter()
    tests = []
    for test in result.tests:
        function = test.function
        possible = stored(points_per_case[function])
        if test.outcome == "passed":
            passed_cases[function] += 1
            points = possible
        else:
            # `results.json` has `0.0` beside a fraction of a point, and `0` beside whole points.
            points = 0.0 if isinstance(possible, float) else 0
        tests.append(replace(test, score=points, max_score=possible))
    earned = Fraction()
    for function, count in passed_cases.items():
        earned += points_per_case[function] * count
    return replace(result, score=stored(earned), max_score=suite.points, tests=tuple(tests)), earned


def _points_per_case(result: SuiteResult, suite: Suite) -> dict[str, Fraction]:
    """Share a suite's points among its test functions by weight, and equally among their cases."""
    cases: Counter[str] = Counter()
    weights = {}
    for test in result.tests:
        function = test.function
        cases[function] += 1
        weights[function] = exact(test.weight)
    for function in weights.keys() & set(suite.unscored):
        weights[function] = Fraction()
    total_weight = sum(weights.values())
    if not total_weight:
        return dict.fromkeys(weights, Fraction())
    unit = exact(suite.points) / total_weight
    return {function: unit * weight / cases[function] for function, weight in weights.items()}


def _deduct(
    findings: Iterable[Finding], table: AssignmentTable
) -> tuple[tuple[Finding, ...], Fraction]:
    """Return the findings with their deductions filled in, and the exact sum of those.

    Each finding in turn costs its rule's deduction, until its rule's or category's cap is reached.
    """
    deducted_by_rule: defaultdict[str, Fraction] = defaultdict(Fraction)
    deducted_by_category: defaultdict[str, Fraction] = defaultdict(Fraction)
    scored = []
    for finding in findings:
        category: DeductionTable = getattr(table, finding.category) or DeductionTable(deduction=0)
        rule = category.rules.get(finding.rule, Price())
        full = exact(category.deduction if rule.deduction is None else rule.deduction)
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
