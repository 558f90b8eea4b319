"""Classroom 50's `result.json`, which holds whole points only."""

from collections.abc import Mapping
from datetime import datetime, timezone
from math import floor
from typing import Any

from grader.reports.privacy import for_student
from grader.reports.score_breakdown import add_up
from grader.results import Results
from grader.text import legible


def classroom50_result(
    results: Results, environment: Mapping[str, str], now: datetime
) -> dict[str, Any] | None:
    """A row for each suite, and one for each deduction. The runner sets `environment`.

    The format cannot say "ungraded", and a zero would be a wrong grade: that gives None.
    """
    results = for_student(results)
    if results.score is None:
        return None
    ledger = add_up(results)
    tests = []
    for row in ledger.rows:
        if row.kind == "suite":
            tests.append(_row(row.label, not row.short, row.points, row.maximum))
        else:
            # A row cannot be negative, so its name carries the points.
            name = f"{row.label}: {row.detail} ({row.amount})"
            tests.append(_row(name, row.kind != "deduction" and row.points >= 0, 0, 0))
    commit = environment.get("COMMIT_URL", "")
    return {
        "schema": "classroom50/result/v1",
        "classroom": environment.get("CLASSROOM", ""),
        "assignment": environment.get("ASSIGNMENT") or results.assignment,
        "submission": environment.get("SUBMISSION_TAG", ""),
        "commit": commit,
        "release": environment.get("RELEASE_URL", ""),
        "review": environment.get("REVIEW_URL") or commit,
        "datetime": now.astimezone(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ"),
        **_points(ledger.score, ledger.maximum),
        "tests": tests,
    }


def _row(name: str, passed: bool, score: float, maximum: float) -> dict[str, Any]:
    return {"test-name": legible(name), "passed": passed, **_points(score, maximum)}


def _points(score: float, maximum: float) -> dict[str, int]:
    earned, most = (floor(points + 0.5) for points in (score, maximum))
    return {"score": min(earned, most), "max-score": most}
