"""Turn the sheets of `batch --marks` into actions in the marks files.

A row replaces what its own marker gave before. Against anybody else's mark it is a conflict.
"""

import hashlib
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
from msgspec.structs import replace

from grader.classroom.adjustments import rows_with_students
from grader.classroom.enrolment import Student
from grader.classroom.sheets.reader import Row, Sheet, read_sheet, squash
from grader.classroom.sheets.roster import IDENTITY, NEEDS_IDENTITY
from grader.errors import InputError
from grader.marks.book import MarkBook
from grader.marks.records import CategoryMark, Change, Comment, Slot, Value
from grader.marks.scheme import Scheme
from grader.results import show_points
from grader.rubric.manual import Manual
from grader.scoring import exact, stored
from grader.suggestions import listing

UNNAMED = "sheet"
"""The marker of a row that names none."""

_HEADINGS = IDENTITY | {
    "category": "category criterion",
    "points": "points pointsearned earned pts marks mark score",
    "comment": "comment comments feedback reason note notes",
    "file": "file filename",
    "line": "line lines linenumber",
    "marker": "marker markedby grader gradedby ta",
}
# As in `12`, `12.0` and `12-15`.
_LINES = re.compile(r"(\d{1,7})(?:[.,]0+)?(?: ?[-\u2013] ?(\d{1,7}))?")


@dataclass
class _Import:
    """All that one marker's rows say in one run."""

    sheets: list[str] = field(default_factory=list)
    values: defaultdict[Slot, list[Value]] = field(default_factory=lambda: defaultdict(list))
    """Two sheets may disagree, and so give a slot two values."""
    covered: set[tuple[str, str]] = field(default_factory=set)
    """Each student and category that has a row."""


class MarkSheets:
    """The marks sheets of one run. Making it checks them, and `record` saves what is new."""

    def __init__(self, paths: Sequence[Path], students: list[Student], scheme: Scheme) -> None:
        self.notes: list[str] = []
        self._scheme = scheme
        self._imports: defaultdict[str, _Import] = defaultdict(_Import)
        needs = {"a column `category`": ("category",), "a column `points`": ("points",)}
        for path in paths:
            sheet = read_sheet(path, _HEADINGS, {**NEEDS_IDENTITY, **needs})
            self._read(sheet, path.name, students)

    def _read(self, sheet: Sheet, name: str, students: list[Student]) -> None:
        first_rows: dict[tuple[str, Slot], tuple[Row, CategoryMark]] = {}
        for row, named in rows_with_students(students, sheet, self.notes):
            if not sheet.get(row, "points") and not sheet.get(row, "comment"):
                continue
            category = self._category(sheet, row)
            mark = _mark_in(sheet, row, category)
            comment = _comment_in(sheet, row, category)
            marker = sheet.get(row, "marker") or UNNAMED
            found = self._imports[marker]
            found.sheets.append(name)
            for student in named:
                found.covered.add((student.id, category.name))
                if comment:
                    found.values[Slot(student.id, "comment", _key(marker, comment))] = [comment]
                if mark is None:
                    continue
                slot = Slot(student.id, "category", category.name)
                first_row, first_mark = first_rows.setdefault((marker, slot), (row, mark))
                if first_mark != mark:
                    raise sheet.error_in(
                        row,
                        f"row {first_row.number} gives {student.id} other points for "
                        f"{category.name}. Give the points earned once, and leave them empty "
                        "beside further comments.",
                    )
                if mark not in found.values[slot]:
                    found.values[slot].append(mark)

    def _category(self, sheet: Sheet, row: Row) -> Manual:
        if not self._scheme.manual:
            raise InputError(f"{sheet.name} has marks, but the rubric has no `manual` category.")
        name = sheet.get(row, "category")
        alike = [each for each in self._scheme.manual if squash(each.name) == squash(name)]
        category = alike[0] if len(alike) == 1 else self._scheme.category(name)
        if category is None:
            names = listing((each.name for each in self._scheme.manual), "or")
            raise sheet.error_in(row, f'the category is "{name}", but must be {names}.')
        return category

    def record(self, book: MarkBook, files: Mapping[str, str]) -> None:
        """Add each marker's new rows to their file. `files` has each student's fingerprint."""
        for marker, found in self._imports.items():
            wanted: dict[Slot, Sequence[Value | None]] = dict(found.values)
            for slot in _dropped_comments(book, marker, found):
                wanted[slot] = [None]
            changes = []
            for slot, values in wanted.items():
                # The same sheet, given again, must not undo what was decided since.
                if set(values) != _last_imported(book, marker, slot):
                    changes += _changes(book, marker, slot, values, files.get(slot.student, ""))
            if changes:
                self._note_replaced(book, changes)
                sheets = ", ".join(dict.fromkeys(found.sheets))
                book.record(replace(book.new_action(marker, changes), sheet=sheets))

    def _note_replaced(self, book: MarkBook, changes: list[Change]) -> None:
        for change in changes:
            for action, earlier in book.replaced_by(change):
                if isinstance(earlier.value, CategoryMark) and earlier.value != change.value:
                    self.notes.append(
                        f"A sheet replaced the mark of {change.student} for {change.key}, which "
                        f"came from {action.sheet or action.marker}."
                    )


def _mark_in(sheet: Sheet, row: Row, category: Manual) -> CategoryMark | None:
    if not sheet.get(row, "points"):
        return None
    points = sheet.number(row, "points")
    if not 0 <= points <= exact(category.points):
        raise sheet.error_in(
            row,
            f"{show_points(float(points))} is not from 0 to {show_points(category.points)}, the "
            f"maximum of {category.name}. Give the points earned.",
        )
    return CategoryMark(points=stored(points))


def _comment_in(sheet: Sheet, row: Row, category: Manual) -> Comment | None:
    text = sheet.get(row, "comment")
    if not text:
        return None
    if text.isdigit():  # An unquoted `1,5` would give 1 point and the comment "5".
        raise sheet.error_in(row, f'the comment "{text}" has no words. Is it part of the points?')
    comment = Comment(text, sheet.get(row, "file"), category=category.name)
    cell = sheet.get(row, "line")
    if not cell:
        return comment
    lines = _LINES.fullmatch(cell)
    if not lines or not 0 < int(lines[1]) <= int(lines[2] or lines[1]):
        raise sheet.error_in(row, f'"{cell}" is no line. Write one as 12, or a range as 12-15.')
    return replace(comment, line=int(lines[1]), last_line=int(lines[2] or lines[1]))


def _key(marker: str, comment: Comment) -> str:
    """The same row always gives the same comment."""
    return hashlib.sha256(msgspec.json.encode([marker, comment])).hexdigest()[:16]


def _dropped_comments(book: MarkBook, marker: str, found: _Import) -> list[Slot]:
    """The comments of this marker's earlier sheets, where the new rows no longer have them."""
    dropped = []
    for student, category in sorted(found.covered):
        for slot in book.slots(student):
            comment = book.value(slot)
            if not isinstance(comment, Comment) or comment.category != category:
                continue
            if slot.key == _key(marker, comment) and slot not in found.values:
                dropped.append(slot)
    return dropped


def _last_imported(book: MarkBook, marker: str, slot: Slot) -> set[Value | None]:
    versions = [each for each in book.versions(slot) if each.action.marker == marker]
    imported = [each for each in versions if each.action.sheet]
    return {each.change.value for each in imported if each.action is imported[-1].action}


def _changes(
    book: MarkBook, marker: str, slot: Slot, values: Sequence[Value | None], files: str
) -> list[Change]:
    replaces = [
        version.action.id
        for version in book.current(slot)
        if version.action.marker == marker or version.change.value is None
    ]
    return [replace(book.change(slot, value, files), replaces=tuple(replaces)) for value in values]
