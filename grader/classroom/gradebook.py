"""Write `gradebook.csv`."""

from grader.classroom.class_results import ClassResults, StudentRow
from grader.results import show_points
from grader.spreadsheets import csv_text

# The gradebook has these columns, with one for each suite after the first five.
_BEFORE_SUITES = ("student", "name", "status", "score", "max_score")
_POINT_COLUMNS = ("deductions", "late_penalty", "adjustment")
_PERSON_COLUMNS = ("student_id", "lms_id", "username", "email", "section", "group")
_AFTER_SUITES = (*_POINT_COLUMNS, "submitted", "late", *_PERSON_COLUMNS, "notes")


def gradebook(results: ClassResults) -> str:
    """The text of `gradebook.csv`."""
    rows = [[*_BEFORE_SUITES, *map(_suite_heading, results.suites), *_AFTER_SUITES]]
    for student in results.students:
        rows.append(_row(student, results))
    return csv_text(rows)


def _suite_heading(name: str) -> str:
    if name.casefold() in _BEFORE_SUITES + _AFTER_SUITES:
        return f"{name} (suite)"
    return name


def _row(student: StudentRow, results: ClassResults) -> list[str]:
    late_penalty = -sum(each.points for each in student.adjustments if each.kind == "late")
    manual = [each for each in student.adjustments if each.kind == "manual"]
    if student.score is None:
        score = ""
        breakdown = [""] * (len(results.suites) + len(_POINT_COLUMNS))
    else:
        score = show_points(student.score)
        adjustment = sum(each.points for each in manual)
        parts = [*student.suites, student.deductions, late_penalty, adjustment]
        breakdown = list(map(show_points, parts))
    comments = [each.comment for each in manual]
    return [
        student.student,
        student.person.name,
        student.status,
        score,
        show_points(results.max_score),
        *breakdown,
        student.submitted,
        "yes" if late_penalty or student.marked_late else "",
        *(getattr(student.person, column) for column in _PERSON_COLUMNS),
        " ".join([*student.attention, *comments]),
    ]
