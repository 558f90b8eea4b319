"""Write `gradebook.csv`."""

from grader.classroom.class_results import ClassResults, StudentRow
from grader.results import show_points
from grader.spreadsheets import csv_text

# The gradebook has these columns, with one for each suite and category after the first five.
_BEFORE_SUITES = ("student", "name", "status", "score", "max_score")
_POINT_COLUMNS = ("deductions", "late_penalty", "adjustment")
_PERSON_COLUMNS = ("student_id", "lms_id", "username", "email", "section", "group")
_AFTER_SUITES = (*_POINT_COLUMNS, "submitted", "late", *_PERSON_COLUMNS, "notes")


def gradebook(results: ClassResults) -> str:
    """The text of `gradebook.csv`."""
    suites = [_heading(name, "suite", ()) for name in results.suites]
    manual = [_heading(each.name, "manual", results.suites) for each in results.scheme.manual]
    rows = [[*_BEFORE_SUITES, *suites, *manual, *_AFTER_SUITES]]
    for student in results.students:
        rows.append(_row(student, results))
    return csv_text(rows)


def _heading(name: str, kind: str, taken: tuple[str, ...]) -> str:
    if name.casefold() in _BEFORE_SUITES + _AFTER_SUITES or name in taken:
        return f"{name} ({kind})"
    return name


def _row(student: StudentRow, results: ClassResults) -> list[str]:
    late_penalty = -sum(each.points for each in student.adjustments if each.kind == "late")
    comments = [each.comment for each in student.adjustments if each.kind == "manual"]
    if student.marks:
        comments += student.marks.remarks
    return [
        student.student,
        student.person.name,
        student.status,
        _cell(student.score),
        show_points(results.max_score),
        *map(_cell, _breakdown(student, results, late_penalty)),
        student.submitted,
        "yes" if late_penalty or student.marked_late else "",
        *(getattr(student.person, column) for column in _PERSON_COLUMNS),
        " ".join([*student.attention, *comments]),
    ]


def _breakdown(
    student: StudentRow, results: ClassResults, late_penalty: float
) -> list[float | None]:
    """The parts of the score. An unmarked student has those that are known."""
    nothing: list[float | None] = [None] * (len(results.suites) + len(results.scheme.manual))
    if student.status in ("ungraded", "missing"):
        return [*nothing, None, None, None]
    if student.marks and student.marks.is_given:
        return [*nothing, None, late_penalty, student.adjusted]
    suites = student.suites or nothing[: len(results.suites)]
    manual = student.marks.manual if student.marks else ()
    return [*suites, *manual, student.deductions, late_penalty, student.adjusted]


def _cell(points: float | None) -> str:
    return "" if points is None else show_points(points)
