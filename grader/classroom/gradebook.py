"""`gradebook.csv`, and the rule that no cell that we write can run as a formula."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from grader.classroom.class_results import ClassResults, StudentRow
from grader.results import show_points
from grader.text import legible

_FORMULA = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r\n]")
_NUMBER = re.compile(r"-(\d+([.,]\d+)?)?")
# A spreadsheet set to another separator would start a new cell here.
_INNER_FORMULA = re.compile(r"(?<=[;\t\n])(?=[\"\s]*[=+@]|[\"\s]*-\S)")
_BEFORE = ("student", "name", "status", "score", "max_score")
_AFTER = ("deductions", "late_penalty", "adjustment", "submitted", "late")
_PERSON = ("student_id", "lms_id", "username", "email", "section", "group")


def inert(cell: str) -> str:
    """The cell, with an apostrophe wherever a spreadsheet would otherwise see a formula."""
    cell = _INNER_FORMULA.sub("'", legible(cell))
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell


def csv_text(
    rows: Iterable[Sequence[str]], separator: str = ",", *, quote_all: bool = False
) -> str:
    text = io.StringIO()
    writer = csv.writer(
        text, delimiter=separator, quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL
    )
    writer.writerows([inert(cell) for cell in row] for row in rows)
    return text.getvalue()


def gradebook(results: ClassResults) -> str:
    taken = {*_BEFORE, *_AFTER, *_PERSON, "notes"}
    suites = [f"{name} (suite)" if name.casefold() in taken else name for name in results.suites]
    header = [*_BEFORE, *suites, *_AFTER, *_PERSON, "notes"]
    return csv_text([header, *(_row(student, results) for student in results.students)])


def _row(student: StudentRow, results: ClassResults) -> list[str]:
    points = [""] * (len(results.suites) + 3)
    late = -sum(each.points for each in student.adjustments if each.kind == "late")
    manual = [each for each in student.adjustments if each.kind == "manual"]
    if student.score is not None:
        parts = [*student.suites, student.deductions, late, sum(each.points for each in manual)]
        points = [show_points(part) for part in parts]
    return [
        student.student,
        student.person.name,
        student.status,
        "" if student.score is None else show_points(student.score),
        show_points(results.max_score),
        *points,
        student.submitted,
        "yes" if late or student.marked_late else "",
        *(getattr(student.person, key) for key in _PERSON),
        " ".join([*student.attention, *(each.comment for each in manual)]),
    ]
