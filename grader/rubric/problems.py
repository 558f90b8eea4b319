"""What `validate` finds."""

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
    "slow": "warning",
    "no-assertion": "warning",
    "shadowed-test": "warning",
    "no-suite": "warning",
    "unscored": "warning",
}


@dataclass(frozen=True)
class Problem:
    """Something that would go wrong on the day."""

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
    """A problem at the assignment's first line that has `key` and `value`."""
    lines = assignment.rubric.read_text(encoding="utf-8", errors="replace").split("\n")
    table = key_path("assignments", assignment.name)
    heads = (f"[{table}]", f"[{table}.")
    start = next((n for n, line in enumerate(lines) if any(h in line for h in heads)), 0)
    quoted = (f'"{value}"', f"'{value}'")
    found = (
        n
        for n in range(start, len(lines))
        if key in lines[n] and any(q in lines[n] for q in quoted)
    )
    return Problem(rule, assignment.rubric, next(found, start) + 1, message)
