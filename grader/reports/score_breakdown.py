"""How a score adds up, as rows that each report lays out in its own way."""

from math import fsum
from typing import Literal

from msgspec import Struct

from grader.reports.wording import signed, worth
from grader.results import Category, Finding, Results, SuiteResult, show_points
from grader.text import counted

CATEGORIES: dict[Category, str] = {
    "structure": "Structure",
    "style": "Style",
    "files": "Files",
    "forbidden": "Forbidden code",
}
_ADJUSTMENTS = {"late": "Late", "manual": "Adjustment"}
# Stored points are floats, so a sum that is exactly 0 may come out slightly below.
_ROUNDING_ERROR = 1e-9


class ScoreRow(Struct, frozen=True):
    """One step of the score. A `floor` row raises a negative total to 0."""

    kind: Literal["suite", "deduction", "adjustment", "floor"]
    label: str
    detail: str
    points: float
    maximum: float = 0
    has_failures: bool = False
    """Whether this is a suite in which something did not pass."""

    @property
    def amount(self) -> str:
        """The points as they are shown: `7 / 10` for a suite, and otherwise `-2` or `+1`."""
        if self.kind == "suite":
            return f"{show_points(self.points)} / {show_points(self.maximum)}"
        return signed(self.points)

    @property
    def passed(self) -> bool:
        """The row's status in formats that show each row as a test."""
        if self.kind == "suite":
            return not self.has_failures
        return self.kind != "deduction" and self.points >= 0


class ScoreBreakdown(Struct, frozen=True):
    """A score, and the rows whose points sum to it."""

    rows: list[ScoreRow]
    score: float
    maximum: float
    """Without the points that a self-check could not try for."""
    hidden_loss: float = 0
    """Points lost in suites whose tests are not shown."""
    withheld: str = ""
    """A sentence on the points that a self-check could not try for, if there are any."""
    partial: bool = False
    """Whether only the tests that `-k` chose have run."""

    @property
    def total(self) -> str:
        """The score as it is shown, such as `15.5 / 30`."""
        points = f"{show_points(self.score)} / {show_points(self.maximum)}"
        if self.partial:
            return f"{points} in the chosen tests only"
        return points

    @property
    def rounding_shows(self) -> bool:
        """Whether the rounded rows seem not to sum to the rounded score."""
        shown = fsum(float(show_points(row.points)) for row in self.rows)
        return show_points(shown) != show_points(self.score)


def add_up(results: Results) -> ScoreBreakdown:
    """Retrace the steps of `scoring.score`, in its order. Ungraded work has no rows."""
    if results.score is None:
        return ScoreBreakdown(rows=[], score=0, maximum=results.max_score)
    rows = [_suite_row(suite) for suite in results.suites]
    for label, findings in findings_by_category(results).items():
        rows.append(_deduction_row(label, findings))
    for kind, label in _ADJUSTMENTS.items():
        for adjustment in results.adjustments:
            if adjustment.kind == kind:
                rows.append(ScoreRow("adjustment", label, adjustment.comment, adjustment.points))
        total = fsum(row.points for row in rows)
        if total < -_ROUNDING_ERROR:
            rows.append(ScoreRow("floor", "Raised to 0", "a score is never negative", -total))

    maximum = results.max_score
    if results.withheld:
        maximum = fsum(suite.max_score for suite in results.suites)
    hidden_loss = fsum(suite.max_score - suite.score for suite in results.suites if not suite.tests)
    return ScoreBreakdown(
        rows,
        score=results.score,
        maximum=maximum,
        hidden_loss=hidden_loss,
        withheld=_withheld_sentence(results),
        partial=results.selection is not None,
    )


def findings_by_category(results: Results) -> dict[str, list[Finding]]:
    """Group the findings under their category's label, in the order of `CATEGORIES`."""
    groups = {}
    for category, label in CATEGORIES.items():
        findings = [finding for finding in results.findings if finding.category == category]
        if findings:
            groups[label] = findings
    return groups


def findings_by_cost(results: Results) -> list[Finding]:
    """Return the findings with the largest deduction first."""
    return sorted(results.findings, key=lambda finding: -finding.deduction)


def _suite_row(suite: SuiteResult) -> ScoreRow:
    passed = sum(test.outcome == "passed" for test in suite.tests)
    second_tries = sum(test.second_try for test in suite.tests)
    details = []
    if suite.visibility == "hidden":
        details.append("hidden")
    if suite.tests:
        details.append(f"{passed} of {counted(len(suite.tests), 'test')} passed")
    if second_tries:
        details.append(f"{second_tries} on a second try")
    has_failures = passed < len(suite.tests) or suite.score < suite.max_score
    detail = ", ".join(details)
    return ScoreRow("suite", suite.name, detail, suite.score, suite.max_score, has_failures)


def _deduction_row(label: str, findings: list[Finding]) -> ScoreRow:
    detail = counted(len(findings), "finding")
    if any(finding.capped for finding in findings):
        detail += ", capped"
    return ScoreRow("deduction", label, detail, -fsum(finding.deduction for finding in findings))


def _withheld_sentence(results: Results) -> str:
    if not results.withheld:
        return ""
    points = fsum(suite.points for suite in results.withheld)
    suites = ", ".join(f"{suite.name} ({show_points(suite.points)})" for suite in results.withheld)
    return f"Hidden tests, worth {worth(points)} more, run only when the work is graded: {suites}."
