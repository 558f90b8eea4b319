"""Fill a class's grades into a template: the instructor's own export of the LMS's gradebook."""

import codecs
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from grader.classroom.class_results import ClassResults, StudentRow
from grader.classroom.gradebook_export import (
    CONFLICT,
    ExportFile,
    above_maximum_notes,
    as_known_to,
    in_conflict,
)
from grader.classroom.lms.interface import GradebookFormat
from grader.classroom.lms.registry import gradebook_format
from grader.classroom.people import Person, PersonIndex
from grader.classroom.sheets.reader import Row, Sheet, squash, tidy
from grader.classroom.sheets.roster import person_in, read_roster
from grader.errors import InputError
from grader.results import show_points
from grader.spreadsheets import csv_text
from grader.text import clip

_EXCUSED = {"ex", "excused", "exempt"}
_LONGEST_LIST_OF_REPLACED = 400


def filled_template(
    results: ClassResults, lms: str, path: Path, column: str | None, *, scale: bool
) -> ExportFile:
    """The template at `path`, with our grades in one column and all else as it was.

    `column` names that column. With `scale`, scores are converted to its maximum.
    """
    template = _Template(path, lms, results, column)
    rows = template.match_students()
    factor = template.scale_factor(scale=scale)
    template.write_grades(rows, factor)
    return template.finished(rows)


class _Template:
    """A template while it is being filled in. It collects the notes and those who are left out."""

    def __init__(self, path: Path, lms: str, results: ClassResults, column: str | None) -> None:
        self._path = path
        self._lms = lms
        self._results = results
        self._format = gradebook_format(lms)
        self._sheet = read_roster(path)
        self._column = _grade_column(self._sheet, self._format, results, column)
        self._notes = [f'The grades are in the column "{self._sheet.header[self._column]}".']
        self._left_out: dict[str, str] = {}
        # The rows that name somebody, and at the same positions the people whom they name.
        self._student_rows: list[Row] = []
        self._people: list[Person] = []
        for row in self._sheet.rows:
            person = person_in(self._sheet, row)
            if person:
                self._student_rows.append(row)
                self._people.append(self._format.person_in_template(self._sheet, person))

    def match_students(self) -> dict[StudentRow, Row]:
        """The template's row for each student with a score who clearly has one."""
        index = PersonIndex(self._people)
        name = self._path.name
        rows = {}
        for student in _with_groups_expanded(self._results, self._people):
            if student.score is None:
                continue
            person = as_known_to(self._lms, student.person, self._results.layout)
            positions = index.find(self._format.identity_in(index, person))
            if len(positions) != 1:
                self._left_out[student.student] = (
                    f"{len(positions) or 'No'} rows of {name} fit. A roster with IDs may help."
                )
                continue
            row = self._student_rows[positions[0]]
            if squash(row.cells[self._column]) in _EXCUSED:
                self._left_out[student.student] = f"Excused in {name}, which stands."
            else:
                rows[student] = row
        for student in in_conflict({student: row.number for student, row in rows.items()}):
            self._left_out[student.student] = CONFLICT
            del rows[student]
        if self._left_out and not rows:
            raise InputError(f"No row of {self._path} is clearly that of a graded student.")
        return rows

    def scale_factor(self, *, scale: bool) -> float:
        """What our points are multiplied by. Without `scale`, another maximum is only noted."""
        ours = self._results.max_score
        theirs = self._maximum()
        if scale:
            if not theirs or not ours:
                raise InputError(f"{self._sheet.name} gives no maximum to scale to.")
            return theirs / ours
        if theirs is not None and theirs != ours:
            self._notes.append(
                f"The column is out of {show_points(theirs)}, but these scores are out of "
                f"{show_points(ours)}. To convert them, add --scale."
            )
        return 1

    def write_grades(self, rows: dict[StudentRow, Row], factor: float) -> None:
        """Put each score in its row, and note the other grades that this replaces."""
        decimal_mark = _decimal_mark(self._sheet)
        replaced = []
        for student, row in rows.items():
            points = show_points((student.score or 0) * factor)
            old = _number(row.cells[self._column])
            if old is not None and show_points(old) != points:
                replaced.append(f"{student.student} ({show_points(old)} -> {points})")
            row.cells[self._column] = points.replace(".", decimal_mark)
        grades = [row.cells[self._column] for row in rows.values()]
        self._notes += self._format.template_notes(self._sheet, grades)
        if replaced:
            listing = clip(", ".join(replaced), _LONGEST_LIST_OF_REPLACED)
            self._notes.append(f"They replace other grades there: {listing}")

    def finished(self, filled: dict[StudentRow, Row]) -> ExportFile:
        dropped: set[int] = set()
        if self._format.empty_cell_erases_grade:
            dropped = {row.number for row in self._student_rows}
            dropped -= {row.number for row in filled.values()}
        lines = [self._sheet.header]
        for row in self._sheet.rows:
            if row.number not in dropped:
                lines.append(row.cells)
        text = csv_text(lines, self._sheet.separator, quote_all=self._format.quotes_every_cell)
        notes = [*self._notes, *above_maximum_notes(self._results)]
        return ExportFile(text.encode(self._output_encoding()), self._left_out, notes)

    def _maximum(self) -> float | None:
        for cell in self._format.maximum_cells(self._sheet, self._column):
            number = _number(cell)
            if number is not None:
                return number
        return None

    def _output_encoding(self) -> str:
        """UTF-8, unless the LMS is to get back the byte-order mark that it wrote."""
        data = self._sheet.data
        # UTF-32's little-endian mark starts with UTF-16's.
        if not self._format.keeps_byte_order_mark or data.startswith(codecs.BOM_UTF32_LE):
            return "utf-8"
        if data.startswith(codecs.BOM_UTF8):
            return "utf-8-sig"
        if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return "utf-16"
        return "utf-8"


def _with_groups_expanded(results: ClassResults, listed: list[Person]) -> Iterator[StudentRow]:
    """The students, with each group that no roster split up replaced by the template's members."""
    members_by_group: defaultdict[str, list[Person]] = defaultdict(list)
    for person in listed:
        if squash(person.group):
            members_by_group[squash(person.group)].append(person)
    for student in results.students:
        person = student.person
        members = members_by_group.get(squash(person.name or person.username))
        if members and not person.group:
            for member in members:
                yield replace(student, person=member)
        else:
            yield student


def _grade_column(
    sheet: Sheet, gradebook: GradebookFormat, results: ClassResults, column: str | None
) -> int:
    """The position of the column that `column` names, or else of this assignment's column."""
    headings = {}
    titles = {}  # Each heading without the LMS's additions, squashed.
    assignments = []
    for position, cell in enumerate(sheet.header):
        if position in sheet.columns.values():
            continue  # It says who the student is.
        heading = tidy(cell)
        title = squash(gradebook.heading_suffix.sub("", heading.removeprefix("Assignment: ")))
        headings[position] = heading
        titles[position] = title
        if gradebook.heading_suffix.search(heading) and not title.endswith("total"):
            assignments.append(position)

    if column:
        found = _positions_of(headings, column) or _positions_of(titles, squash(column))
        problem = f'no single column "{column}"'
    else:
        # A lone column that holds grades already may be another assignment's.
        has_one_unused = len(assignments) == 1 and _is_unused(sheet, assignments[0])
        found = _positions_of(titles, squash(results.title), squash(results.assignment))
        found = found or _positions_of(titles, *gradebook.grade_headings)
        if not found and has_one_unused:
            found = assignments
        problem = f'no column for "{results.title}"'
    if len(found) == 1:
        return found[0]
    listing = "".join(f"\n  {headings[position]}" for position in found or assignments or headings)
    raise InputError(f"{sheet.name} has {problem}. Name one of these with --column:{listing}")


def _positions_of(texts: dict[int, str], *wanted: str) -> list[int]:
    return [position for position, text in texts.items() if text in wanted]


def _is_unused(sheet: Sheet, column: int) -> bool:
    """Whether at least half of the students have no grade in the column yet."""
    students = 0
    with_grade = 0
    for row in sheet.rows:
        if person_in(sheet, row):
            students += 1
            if tidy(row.cells[column])[:1].isdigit():
                with_grade += 1
    return 2 * with_grade <= students


def _decimal_mark(sheet: Sheet) -> str:
    for row in sheet.rows:
        if any(re.fullmatch(r"\d+,\d+", cell) for cell in row.cells):
            return ","
    return "."


def _number(cell: str) -> float | None:
    text = tidy(cell).replace(",", ".")
    if re.fullmatch(r"\d{1,9}(\.\d+)?", text):
        return float(text)
    return None
