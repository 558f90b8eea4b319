"""The problems that `grader validate` can find in an assignment, and how severe each is."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from grader.rubric.model import Assignment
from grader.rubric.validation import key_path

SEVERITIES: dict[str, Literal["error", "warning"]] = {
    "cannot-run": "error",
    "reference-fails": "error",
    "reference-charged": "error",
    "cannot-cross": "error",
    "order": "error",
    "flaky": "error",
    "free-points": "error",
    "hidden-in-kit": "error",
    "answer-in-kit": "error",
    "known": "error",
    "unmarked-answer": "warning",
    "template-broken": "warning",
    "provided-differs": "warning",
    "given-points": "warning",
    "slow": "warning",
    "no-assertion": "warning",
    "shadowed-test": "warning",
    "no-suite": "warning",
    "student-doctests": "warning",
    "no-tests": "warning",
    "unknown-marker": "warning",
    "unscored": "warning",
    "no-second-try": "warning",
}


@dataclass(frozen=True)
class Problem:
    """A fault of an assignment that would show when students are graded, and where it lies."""

    rule: str
    file: Path
    line: int
    message: str

    @property
    def severity(self) -> Literal["error", "warning"]:
        """An error makes a grade wrong or impossible, or gives a secret away."""
        return SEVERITIES[self.rule]


def in_rubric(
    assignment: Assignment, rule: str, value: str, message: str, key: str = ""
) -> Problem:
    """Return a problem located at the assignment's first line that has `key` and `value`."""
    lines = assignment.rubric.read_text(encoding="utf-8", errors="replace").split("\n")
    table = key_path("assignments", assignment.name)
    start = _header_index(lines, table)
    for index in range(start, len(lines)):
        line = lines[index]
        if key in line and (f'"{value}"' in line or f"'{value}'" in line):
            return Problem(rule, assignment.rubric, index + 1, message)
    return Problem(rule, assignment.rubric, start + 1, message)


def _header_index(lines: list[str], table: str) -> int:
    """Return the index of the first header of this table or of one within it, or else 0."""
    for index, line in enumerate(lines):
        if f"[{table}]" in line or f"[{table}." in line:
            return index
    return 0
