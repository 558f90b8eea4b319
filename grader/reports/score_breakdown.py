"""How a score adds up, as rows that each report lays out in its own way."""

from math import fsum
from typing import Literal

from msgspec import Struct

from grader.reports.wording import signed, worth
from grader.results import (
    Category,
    Correction,
    Finding,
    ManualResult,
    Results,
    SuiteResult,
    Withheld,
    show_points,
)
from grader.text import counted

CATEGORIES: dict[Category, str] = {
    "structure": "Structure",
    "style": "Style",
    "files": "Files",
    "forbidden": "Forbidden code",
}
_ADJUSTMENTS = {"late": "Late", "manual": "Adjustment"}
_CORRECTIONS = {
    "waiver": "Waived",
    "passed": "Counted as passed",
    "failed": "Counted as failed",
    "comment": "Marker's comment",
    "score": "Score given by hand",
    "kept": "Higher score kept",
}
# Stored points are floats, so a sum that is exactly 0 may come out slightly below.
_ROUNDING_ERROR = 1e-9


class ScoreRow(Struct, frozen=True):
    """One step of the score. A `floor` row raises a negative total to 0."""

    kind: Literal["suite", "manual", "deduction", "adjustment", "floor"]
    label: str
    detail: str
    points: float
    maximum: float = 0
    has_failures: bool = False
    """Whether this is a suite in which something did not pass."""
    extra_credit: bool = False
    """Whether `maximum` is no part of the score's maximum."""

    @property
    def amount(self) -> str:
        """The points as they are shown: `7 / 10` where there is a maximum, or `-2` or `+1`."""
        if self.extra_credit:
            return f"+{show_points(self.points)} / {show_points(self.maximum)}"
        if self.kind in ("suite", "manual"):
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
    """Without the points that a self-check could not try for, or that are not marked yet."""
    hidden_loss: float = 0
    """Points lost in suites whose tests are not shown."""
    withheld: str = ""
    """Sentences on the points that `maximum` leaves out, if there are any."""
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
    """Retrace the steps of `scoring.score` and of marking. Ungraded work has no rows."""
    if results.score is None:
        return ScoreBreakdown(rows=[], score=0, maximum=results.max_score)
    rows = [_suite_row(suite) for suite in results.suites]
    for label, findings in findings_by_category(results).items():
        rows.append(_deduction_row(label, findings))
    if results.marking:
        rows = _with_marks(rows, results)
    for kind, label in _ADJUSTMENTS.items():
        for adjustment in results.adjustments:
            if adjustment.kind == kind:
                rows.append(ScoreRow("adjustment", label, adjustment.comment, adjustment.points))
        rows += _floor(rows)

    required = [suite for suite in results.suites if not suite.extra_credit]
    maximum = results.max_score
    if results.marking:
        maximum -= fsum(category.max_score for category in unmarked_categories(results))
    if results.withheld:
        maximum = fsum(suite.max_score for suite in required)
    return ScoreBreakdown(
        rows,
        score=results.score,
        maximum=maximum,
        hidden_loss=_hidden_loss(results),
        withheld=f"{_withheld_sentence(results)} {manual_sentence(results)}".strip(),
        partial=results.selection is not None,
    )


def _hidden_loss(results: Results) -> float:
    hidden = [suite for suite in results.suites if not suite.extra_credit and not suite.tests]
    if not hidden or (results.marking and results.marking.given_score):
        return 0
    loss = fsum(max(0, suite.max_score - suite.score) for suite in hidden)
    corrections = results.marking.corrections if results.marking else ()
    loss -= fsum(each.points for each in corrections if each.hidden and not each.extra_credit)
    return loss if loss > _ROUNDING_ERROR else 0


def _floor(rows: list[ScoreRow]) -> list[ScoreRow]:
    """Return the row that raises a negative total to 0, if one is needed."""
    total = fsum(row.points for row in rows)
    if total < -_ROUNDING_ERROR:
        return [ScoreRow("floor", "Raised to 0", "a score is never negative", -total)]
    return []


def _with_marks(automatic: list[ScoreRow], results: Results) -> list[ScoreRow]:
    """Add what markers decided to the rows of the suites and the findings."""
    assert results.marking
    if results.marking.given_score:
        return [_correction_row(results.marking.given_score)]
    corrections = results.marking.corrections
    rows = automatic + [_correction_row(each) for each in corrections if each.kind != "kept"]
    rows += _floor(rows)
    rows += [_correction_row(each) for each in corrections if each.kind == "kept"]
    for category in results.manual:
        if category.score is not None:
            row = ScoreRow("manual", category.name, "by hand", category.score, category.max_score)
            rows.append(row)
    return rows


def correction_label(correction: Correction) -> str:
    """Say what a marker did, such as `Waived: extra-field`."""
    label = _CORRECTIONS[correction.kind]
    return f"{label}: {correction.subject}" if correction.subject else label


def _correction_row(correction: Correction) -> ScoreRow:
    label = correction_label(correction)
    return ScoreRow("adjustment", label, correction.reason, correction.points)


def unmarked_categories(results: Results) -> list[ManualResult]:
    if results.marking and results.marking.given_score:
        return []
    return [category for category in results.manual if category.score is None]


def manual_sentence(results: Results) -> str:
    """Say what is still to be marked by hand, if anything."""
    unmarked = unmarked_categories(results)
    if not unmarked:
        return ""
    points = fsum(category.max_score for category in unmarked)
    names = ", ".join(f"{each.name} ({show_points(each.max_score)})" for each in unmarked)
    return f"Marked by hand later, for {worth(points)} more: {names}."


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
    if suite.extra_credit:
        details.append("extra credit")
    if suite.visibility == "hidden":
        details.append("hidden")
    if suite.tests:
        details.append(f"{passed} of {counted(len(suite.tests), 'test')} passed")
    if second_tries:
        details.append(f"{second_tries} on a second try")
    has_failures = passed < len(suite.tests) or suite.score < suite.max_score
    detail = ", ".join(details)
    return ScoreRow(
        "suite", suite.name, detail, suite.score, suite.max_score, has_failures, suite.extra_credit
    )


def _deduction_row(label: str, findings: list[Finding]) -> ScoreRow:
    detail = counted(len(findings), "finding")
    if any(finding.capped for finding in findings):
        detail += ", capped"
    return ScoreRow("deduction", label, detail, -fsum(finding.deduction for finding in findings))


def _withheld_suite(suite: Withheld) -> str:
    extra = " of extra credit" if suite.extra_credit else ""
    return f"{suite.name} ({show_points(suite.points)}{extra})"


def _withheld_sentence(results: Results) -> str:
    if not results.withheld:
        return ""
    points = fsum(suite.points for suite in results.withheld)
    suites = ", ".join(map(_withheld_suite, results.withheld))
    return f"Hidden tests, worth {worth(points)} more, run only when the work is graded: {suites}."
