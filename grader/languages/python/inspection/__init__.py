"""Inspect Python submissions: structure, style, and forbidden imports and builtins.

The work is imported only when a rubric asks for it.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from grader.languages.interface import Observation
    from grader.results import Finding
    from grader.rubric.model import Assignment
    from grader.submission import Submission


def watch(assignment: Assignment) -> dict[str, Any] | None:
    """The JSON that `observer.Observer` is made with, or None if there is nothing to observe."""
    if assignment.table.structure is None:
        return None
    from grader.languages.python.inspection.spec import read_spec, watched

    classes = [watched(spec) for file in read_spec(assignment) for spec in file.classes]
    return {"classes": classes} if classes else None


def inspect(
    assignment: Assignment, submission: Submission, seen: Sequence[Observation]
) -> list[Finding]:
    """Breaches of the rubric's structure, style and forbidden tables, by file and line."""
    table = assignment.table
    if not (table.structure or table.style or table.forbidden):
        return []
    from grader.languages.python.inspection.review import review

    return review(assignment, submission, seen)
