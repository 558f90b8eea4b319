"""How a score adds up, as rows that each report lays out in its own way."""

from math import fsum
from typing import Literal

from msgspec import Struct

from grader.reports.wording import signed, worth
from grader.results import Category, Results, SuiteResult, show_points
from grader.text import counted

CATEGORIES: dict[Category, str] = {
    "structure": "Structure",
    "style": "Style",
    "files": "Files",
    "forbidden": "Forbidden code",
}
_ADJUSTMENTS = {"late": "Late", "manual": "Adjustment"}
# Stored points are floats, so a sum that is exactly 0 may come out a hair below.
_NOISE = 1e-9


class Row(Struct, frozen=True):
    kind: Literal["suite", "deduction", "adjustment", "floor"]
    label: str
    detail: str
    points: float
    maximum: float = 0
    short: bool = False
    """A suite in which something did not pass."""

    @property
    def amount(self) -> str:
        if self.kind == "suite":
            return f"{show_points(self.points)} / {show_points(self.maximum)}"
        return signed(self.points)


class Ledger(Struct, frozen=True):
    rows: list[Row]
    """Their points sum to the score."""
    score: float
    maximum: float
    """Without the points that a self-check could not try for."""
    hidden_loss: float
    """Points lost in suites whose tests are not shown."""
    withheld: str
    """A sentence on the points that a self-check could not try for, if there are any."""
    partial: bool = False
    """Only the tests that `-k` chose have run."""

    @property
    def total(self) -> str:
        points = f"{show_points(self.score)} / {show_points(self.maximum)}"
        return f"{points} in the chosen tests only" if self.partial else points

    @property
    def rounding_shows(self) -> bool:
        """The rows, as displayed, do not sum to the score, as displayed."""
        shown = fsum(float(show_points(row.points)) for row in self.rows)
        return show_points(shown) != show_points(self.score)


def add_up(results: Results) -> Ledger:
    """Retrace the steps of scoring, in its order. Ungraded work has no rows."""
    if results.score is None:
        return Ledger([], 0, results.max_score, 0, "")
    rows = [_suite_row(suite) for suite in results.suites] + _deduction_rows(results)
    for kind, label in _ADJUSTMENTS.items():
        rows += [
            Row("adjustment", label, each.comment, each.points)
            for each in results.adjustments
            if each.kind == kind
        ]
        if (total := fsum(row.points for row in rows)) < -_NOISE:
            rows.append(Row("floor", "Raised to 0", "a score is never negative", -total))
    tried = fsum(suite.max_score for suite in results.suites)
    return Ledger(
        rows,
        score=results.score,
        maximum=tried if results.withheld else results.max_score,
        hidden_loss=fsum(each.max_score - each.score for each in results.suites if not each.tests),
        withheld=_withheld(results),
        partial=results.selection is not None,
    )


def _suite_row(suite: SuiteResult) -> Row:
    passed = sum(test.outcome == "passed" for test in suite.tests)
    details = ["hidden"] if suite.visibility == "hidden" else []
    if suite.tests:
        details.append(f"{passed} of {counted(len(suite.tests), 'test')} passed")
    if helped := sum(test.second_try for test in suite.tests):
        details.append(f"{helped} on a second try")
    short = passed < len(suite.tests) or suite.score < suite.max_score
    return Row("suite", suite.name, ", ".join(details), suite.score, suite.max_score, short)


def _deduction_rows(results: Results) -> list[Row]:
    rows = []
    for category, label in CATEGORIES.items():
        if found := [finding for finding in results.findings if finding.category == category]:
            capped = ", capped" if any(finding.capped for finding in found) else ""
            points = -fsum(finding.deduction for finding in found)
            rows.append(Row("deduction", label, counted(len(found), "finding") + capped, points))
    return rows


def _withheld(results: Results) -> str:
    if not results.withheld:
        return ""
    points = fsum(suite.points for suite in results.withheld)
    suites = ", ".join(f"{each.name} ({show_points(each.points)})" for each in results.withheld)
    return f"Hidden tests, worth {worth(points)} more, run only when the work is graded: {suites}."
