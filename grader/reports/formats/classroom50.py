"""Classroom 50's `result.json`, which holds whole points only."""

import os
from collections.abc import Mapping
from datetime import datetime, timezone
from math import floor
from typing import Any

import msgspec

from grader.reports.privacy import for_student
from grader.reports.score_breakdown import add_up
from grader.results import Results
from grader.text import legible


def render(results: Results) -> bytes | None:
    """Write the result for the run that this process's environment describes."""
    result = classroom50_result(results, os.environ, datetime.now(timezone.utc))
    if result is None:
        return None
    return msgspec.json.format(msgspec.json.encode(result)) + b"\n"


def classroom50_result(
    results: Results, environment: Mapping[str, str], now: datetime
) -> dict[str, Any] | None:
    """List each row of the score as a test. Classroom 50's runner sets `environment`.

    The format cannot say "ungraded", and a zero would be a wrong grade: that gives None.
    """
    results = for_student(results)
    if results.score is None:
        return None
    breakdown = add_up(results)
    tests = []
    for row in breakdown.rows:
        if row.kind == "suite" and not row.extra_credit:
            tests.append(_test_entry(row.label, row.passed, row.points, row.maximum))
        else:
            # A row cannot be negative or add to the score alone, so its name carries the points.
            name = f"{row.label}: {row.detail} ({row.amount})"
            tests.append(_test_entry(name, row.passed, score=0, maximum=0))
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
        **_whole_points(breakdown.score, breakdown.maximum),
        "tests": tests,
    }


def _test_entry(name: str, passed: bool, score: float, maximum: float) -> dict[str, Any]:
    return {"test-name": legible(name), "passed": passed, **_whole_points(score, maximum)}


def _whole_points(score: float, maximum: float) -> dict[str, int]:
    """Round halves upwards, and never give more than the maximum."""
    whole_score = floor(score + 0.5)
    whole_maximum = floor(maximum + 0.5)
    return {"score": min(whole_score, whole_maximum), "max-score": whole_maximum}
