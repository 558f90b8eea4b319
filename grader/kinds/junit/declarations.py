"""What a JUnit test says about its points and its secrecy, with a course's own annotations."""

import re
from typing import get_args

from msgspec.structs import replace

from grader.kinds.junit.jvm_child import Event
from grader.results import GradescopeLabels, GradescopeVisibility
from grader.running.messages import TestRecord

GRADED_TEST = "GradedTest"
"""JGrade, Jacquard and Gradescope's Java sample each have an annotation of this name."""
_POINTS = ("points", "max_score", "maxScore", "value")
_NUMBER = re.compile(r"\d+(\.\d+)?(E-?\d)?")
_HIDING_WORD = re.compile(r"(hidden|secret|private)[-_ ]?(tests?|category)?", re.IGNORECASE)
_VISIBILITIES: dict[str, GradescopeVisibility] = {
    name: name for name in get_args(GradescopeVisibility)
}


def means_hidden(name: str) -> bool:
    """Whether a tag, a category or an annotation of this name hides a test."""
    return bool(_HIDING_WORD.fullmatch(re.split(r"[.$]", name)[-1]))


def secrecy(start: Event) -> str | None:
    """Return the annotation that hides the test, in words, if one does."""
    for tag in filter(means_hidden, start.tags):
        return f"the tag `{tag}`"
    for name, elements in start.annotations.items():
        is_shown = elements.get("visibility", "visible").lower() in ("visible", "")
        if means_hidden(name) or not is_shown or elements.get("hidden") == "true":
            return f"`@{name}`"
    return None


def with_declarations(record: TestRecord, start: Event, cases: int) -> TestRecord:
    """Apply the test's `@GradedTest`. Raise `ValueError` if its points cannot be read.

    As in the annotation's own runners, each of the method's `cases` is worth those points.
    """
    elements = start.annotations.get(GRADED_TEST)
    if elements is None:
        return record
    points = next((elements[name] for name in _POINTS if name in elements), "")
    if not _NUMBER.fullmatch(points):
        raise ValueError(f"`@{GRADED_TEST}` needs a number, 0 or more, as `points` or `max_score`.")
    name = elements.get("name", "")
    labels = GradescopeLabels(
        visibility=_VISIBILITIES.get(elements.get("visibility", "").lower()),
        number=elements.get("number") or None,
    )
    return replace(
        record,
        weight=float(points) * cases,
        weight_kind="points",
        title=name if name and not name.lower().startswith("unnamed") else record.title,
        gradescope=labels,
    )
