"""Put marks into words, for a student's history and for conflicts."""

from typing import NamedTuple

from grader.marking.editor import seen_versions
from grader.marks import records
from grader.marks.book import MarkBook, Version
from grader.marks.records import Change, Kind, Slot
from grader.reports.wording import place, signed, worth
from grader.results import show_points
from grader.text import counted

_EMPTIED: dict[Kind, str] = {
    "item": "An item is as in the rubric again, or is removed",
    "category": "{key}: unmarked",
    "comment": "Removed a comment",
    "waiver": "No waiver of {key}",
    "override": "No override of {key}",
    "score": "No score by hand",
    "kept": "No earlier score is kept",
    "files": "No supplied files",
    "share": "In nobody's share",
}


class Conflict(NamedTuple):
    """A slot with several values, for a person to choose from."""

    slot: Slot
    versions: list[Version]
    seen: str


def conflicts(book: MarkBook, student: str) -> list[Conflict]:
    """Those over the student's marks, and over the items in them. With "", over any item."""
    slots = book.slots(student)
    if student:
        slots += [Slot("", "item", key) for key in book.of(student, "").items]
    return [
        Conflict(slot, book.current(slot), seen_versions(book, slot))
        for slot in slots
        if book.in_conflict(slot)
    ]


def describe(book: MarkBook, change: Change) -> str:
    """Say what the change makes its slot hold."""
    value = change.value
    match value:
        case records.Item():
            return f"The item “{value.name}” counts {signed(value.points)}"
        case records.CategoryMark():
            return f"{change.key}: {_category_mark(book, value)}"
        case records.Comment():
            where = f" at {place(value.file, value.line)}" if value.file else ""
            points = f" ({signed(value.points)})" if value.points else ""
            return f"Comment{where}{points}: {value.text}"
        case records.Waiver():
            return f"Waived {change.key}: {value.reason}"
        case records.Override():
            outcome = "passed" if value.passed else "failed"
            return f"Counted as {outcome}, {change.key}: {value.reason}"
        case records.GivenScore():
            return f"Gave {worth(value.points)} in all: {value.reason}"
        case records.KeptScore():
            return f"Kept {worth(value.points)} from the tests and findings of an earlier grading"
        case records.SuppliedFiles():
            return f"Supplied {counted(len(value.files), 'file')}: {value.reason}"
        case records.Share():
            return f"In the share of {value.marker}"
        case None:
            return _EMPTIED[change.kind].format(key=change.key)


def _category_mark(book: MarkBook, mark: records.CategoryMark) -> str:
    parts = [] if mark.points is None else [f"{show_points(mark.points)} given"]
    for key in mark.items:
        item = book.item(key)
        parts.append(item.name if item else key)
    if not mark.done:
        parts.append("still to be read")
    return "; ".join(parts) or "no item applies"
