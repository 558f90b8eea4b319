"""Turn outcomes and findings into points. Exact and pure: nothing is run or read."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache

from msgspec.structs import replace

from grader.results import Finding, Results, SuiteResult
from grader.rubric.model import Assignment, AssignmentTable, Suite
from grader.rubric.table import Charges, Price


@lru_cache(maxsize=1024, typed=True)
def exact(number: float) -> Fraction:
    """The number as its author wrote it: 0.1 is a tenth."""
    return Fraction(repr(number))


def stored(points: Fraction) -> int | float:
    """The nearest number that JSON can hold."""
    return points.numerator if points.denominator == 1 else float(points)


def score(results: Results, table: AssignmentTable) -> Results:
    """Fill in all points of `results` from the rubric's, whatever they were before.

    Late penalties and deductions stop at 0. A manual adjustment applies after that, so that
    points granted by hand are never swallowed.
    """
    maximum = stored(sum((exact(suite.points) for suite in table.suites), Fraction()))
    if results.status == "ungraded":
        return replace(results, score=None, max_score=maximum)
    by_name = {suite.name: suite for suite in table.suites}
    suites = [_score_suite(suite, by_name[suite.name]) for suite in results.suites]
    findings, deducted = _charge(results.findings, table)
    total = sum((earned for _, earned in suites), Fraction()) - deducted
    for kind in ("late", "manual"):
        change = sum(exact(each.points) for each in results.adjustments if each.kind == kind)
        total = max(Fraction(), total + change)
    return replace(
        results,
        score=stored(total),
        max_score=maximum,
        suites=tuple(suite for suite, _ in suites),
        findings=findings,
    )


def _score_suite(result: SuiteResult, suite: Suite) -> tuple[SuiteResult, Fraction]:
    cases = Counter(test.function for test in result.tests)
    weights = {test.function: exact(test.weight) for test in result.tests}
    weights |= dict.fromkeys(weights.keys() & set(suite.unscored), Fraction())
    whole = sum(weights.values())
    unit = exact(suite.points) / whole if whole else Fraction()
    worth = {function: unit * weight / cases[function] for function, weight in weights.items()}
    passed = Counter(test.function for test in result.tests if test.outcome == "passed")
    earned = sum((worth[function] * count for function, count in passed.items()), Fraction())
    tests = []
    for test in result.tests:
        points = stored(worth[test.function])
        tests.append(replace(test, max_score=points, score=points * (test.outcome == "passed")))
    return replace(result, score=stored(earned), max_score=suite.points, tests=tuple(tests)), earned


def _charge(
    findings: Iterable[Finding], table: AssignmentTable
) -> tuple[tuple[Finding, ...], Fraction]:
    by_rule: defaultdict[str, Fraction] = defaultdict(Fraction)
    by_category: defaultdict[str, Fraction] = defaultdict(Fraction)
    charged = []
    for finding in findings:
        charges: Charges = getattr(table, finding.category) or Charges(deduction=0)
        price = charges.rules.get(finding.rule, Price())
        full = due = exact(charges.deduction if price.deduction is None else price.deduction)
        if price.cap is not None:
            due = min(due, exact(price.cap) - by_rule[finding.rule])
        if charges.cap is not None:
            due = min(due, exact(charges.cap) - by_category[finding.category])
        by_rule[finding.rule] += due
        by_category[finding.category] += due
        charged.append(replace(finding, deduction=stored(due), capped=due < full))
    return tuple(charged), sum(by_category.values(), Fraction())


def ungraded(assignment: Assignment | str | None, submission: str, reason: str) -> Results:
    """The results of work that could not be graded. They have no score, not even zero.

    If the fault came before the assignment was opened, `assignment` is the name that was asked for.
    """
    results = Results(assignment="", submission=submission, status="ungraded", reason=reason)
    if not isinstance(assignment, Assignment):
        return replace(results, assignment=assignment or "", title=assignment or "Submission")
    table = assignment.table
    results = replace(
        results, assignment=assignment.name, title=assignment.title, language=table.language
    )
    return score(results, table)
