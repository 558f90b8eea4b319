"""Apply the staff's sheets of extensions and adjustments to a class, and charge for lateness."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, time, timedelta
from pathlib import Path

from grader.classroom.enrolment import Student
from grader.classroom.lateness import in_utc, late_adjustment
from grader.classroom.people import PersonIndex
from grader.classroom.sheets.dates import day_comes_first, parse_moment
from grader.classroom.sheets.reader import Row, Sheet, read_sheet, squash
from grader.classroom.sheets.roster import IDENTITY, NEEDS_IDENTITY, person_in
from grader.results import Adjustment
from grader.rubric.late import Late
from grader.scoring import stored
from grader.text import counted

_EXTENSION_HEADINGS = IDENTITY | {
    "days": "days extradays extensiondays daysextension",
    "hours": "hours extrahours extensionhours",
    "deadline": "deadline newdeadline extendeddeadline due duedate newduedate dueat until "
    "extendeduntil extendedto extension date",
    "time": "time duetime",
}
_ADJUSTMENT_HEADINGS = IDENTITY | {
    "points": "points adjustment pts marks change delta",
    "comment": "comment comments reason note notes",
}
_VALUE_COLUMNS = ("points", "deadline", "days", "hours")
_MIDNIGHT = time(0, 0)


def read_extensions(path: Path) -> Sheet:
    needs = {"a column `deadline`, `days` or `hours`": ("deadline", "days", "hours")}
    sheet = read_sheet(path, _EXTENSION_HEADINGS, {**NEEDS_IDENTITY, **needs})
    # Without its brackets, "Extension (days)" is also a heading for deadlines.
    position = sheet.columns.get("deadline")
    if position is not None:
        heading = squash(sheet.header[position])
        if heading in ("extensiondays", "extensionhours"):
            del sheet.columns["deadline"]
    return sheet


def read_adjustments(path: Path) -> Sheet:
    needs = {"a column `points`": ("points",), "a column `comment`": ("comment",)}
    return read_sheet(path, _ADJUSTMENT_HEADINGS, {**NEEDS_IDENTITY, **needs})


def apply_extensions(students: list[Student], sheet: Sheet, policy: Late | None) -> list[str]:
    """Give students their own deadlines. Returns notes for staff."""
    if policy is None or policy.deadline is None:
        if sheet.rows:
            return [f"{sheet.name} has no effect: the rubric sets no deadline."]
        return []
    day_first = day_comes_first(sheet.get(row, "deadline") for row in sheet.rows)
    notes: list[str] = []
    rows_at_midnight = []
    granted_in: dict[str, str] = {}
    for row, named in rows_with_students(students, sheet, notes):
        deadline = _new_deadline(sheet, row, policy, policy.deadline, day_first)
        if deadline is None:
            continue
        local = deadline.astimezone(policy.zone)
        if deadline < in_utc(policy.deadline, policy):
            raise sheet.error_in(row, f"{local:%Y-%m-%d %H:%M} is before the deadline.")
        # A spreadsheet gives a bare date this time, and so takes the last day away.
        if sheet.get(row, "deadline") and local.time() == _MIDNIGHT:
            rows_at_midnight.append(str(row.number))
        for student in named:
            if student.extension not in (None, deadline):
                where = granted_in.get(student.id, "an earlier sheet")
                raise sheet.error_in(row, f"{student.id} has another extension in {where}.")
            student.extension = deadline
            granted_in[student.id] = f"row {row.number}"
    if rows_at_midnight:
        notes.append(
            f"{sheet.name}, row {', '.join(rows_at_midnight)}: 00:00 was read as the start of "
            "that day. For its end, leave the time out."
        )
    return notes


def _new_deadline(
    sheet: Sheet, row: Row, policy: Late, usual: datetime, day_first: bool | None
) -> datetime | None:
    """The row's date in UTC, or else the `usual` deadline plus its days and hours, if any."""
    extra = {}
    for unit in ("days", "hours"):
        if sheet.get(row, unit):
            extra[unit] = float(sheet.number(row, unit))
    date = sheet.get(row, "deadline")
    try:
        if date:
            text = f"{date} {sheet.get(row, 'time')}".strip()
            return in_utc(parse_moment(text, policy.zone, day_first), policy)
        # Adding in the course's zone keeps the time of day when the clocks change.
        local = in_utc(usual, policy).astimezone(policy.zone)
        if extra:
            return in_utc(local + timedelta(**extra), policy)
    except (ValueError, OverflowError) as error:
        raise sheet.error_in(row, error) from None
    return None


def apply_adjustments(students: list[Student], sheet: Sheet) -> list[str]:
    """Add the sheet's points to its students. Returns notes for staff."""
    notes: list[str] = []
    for row, named in rows_with_students(students, sheet, notes):
        comment = sheet.get(row, "comment")
        if not sheet.get(row, "points") and not comment:
            continue
        points = stored(sheet.number(row, "points"))
        # An unquoted `1,5` would give 1 point and the comment "5".
        if not comment or comment.isdigit():
            raise sheet.error_in(row, "it needs a comment in words, which the student will read.")
        for student in named:
            student.adjustments.append(Adjustment(kind="manual", points=points, comment=comment))
    return notes


def rows_with_students(
    students: list[Student], sheet: Sheet, notes: list[str]
) -> Iterator[tuple[Row, list[Student]]]:
    """Yield each row with the student, or the members of the group, that it names.

    A row that fits nobody comes with an empty list, and adds to `notes`.
    """
    index = PersonIndex([student.person for student in students])
    by_id = {student.id: student for student in students}
    by_group = _by_group(students)
    for row in sheet.rows:
        person = person_in(sheet, row)
        if squash(row.cells[0]) in ("total", "sum") and not (person and index.find(person)):
            continue
        if person is None:
            if any(sheet.get(row, meaning) for meaning in _VALUE_COLUMNS):
                raise sheet.error_in(row, "it names no student.")
            continue
        label = person.label or person.group
        gradebook_id = sheet.get(row, "student")
        if gradebook_id in by_id:
            named = [by_id[gradebook_id]]
        else:
            named = [students[position] for position in index.find(person)]
        if len(named) > 1:
            ids = " or ".join(student.id for student in named)
            raise sheet.error_in(row, f'"{label}" may be {ids}. Put that ID in a column `student`.')
        named = named or by_group.get(squash(label), [])
        if not named:
            notes.append(f'{sheet.name}, row {row.number}: nobody in this class is "{label}".')
        yield row, named


def _by_group(students: list[Student]) -> dict[str, list[Student]]:
    """The members of each group, by its squashed name."""
    members: defaultdict[str, list[Student]] = defaultdict(list)
    for student in students:
        group = squash(student.person.group)
        if group:
            members[group].append(student)
    return members


def charge_lateness(students: list[Student], policy: Late | None, max_score: float) -> list[str]:
    """Add each late penalty. Returns notes for staff on the times that were missing or unclear."""
    if policy is None:
        return []
    if policy.deadline is None:
        return ["Nobody was charged for lateness: the rubric's `late` table has no `deadline`."]
    # A group hands in once, so the longest extension of any member serves them all.
    extensions: defaultdict[str, list[datetime]] = defaultdict(list)
    for student in students:
        if student.entry and student.extension:
            extensions[student.entry.id].append(student.extension)
    without_time = 0
    any_without_zone = False
    for student in students:
        if student.entry is None:
            continue
        if student.submitted is None:
            without_time += 1
            if student.entry.marked_late:
                student.doubts.append("Marked late by the LMS, but not charged: it gives no time.")
            continue
        if student.submitted.tzinfo is None:
            any_without_zone = True
        deadline = max(extensions[student.entry.id], default=None)
        penalty = late_adjustment(policy, student.submitted, max_score, deadline=deadline)
        if penalty:
            student.adjustments.insert(0, penalty)
    notes = []
    if without_time:
        notes.append(
            f"The download has no submission times for {counted(without_time, 'student')}, so the "
            "late policy was not applied to them. A roster with a column `submitted` can supply "
            "times."
        )
    if any_without_zone:
        notes.append(f"Submission times came without a zone, and were read as {policy.zone}.")
    return notes
