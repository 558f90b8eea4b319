"""What staff decide beside the tests: extensions, adjustments, and so each late penalty."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, time, timedelta
from pathlib import Path

from grader.classroom.enrolment import Student
from grader.classroom.lateness import instant, late_adjustment
from grader.classroom.people import Directory
from grader.classroom.sheets.dates import day_comes_first, parse_moment
from grader.classroom.sheets.reader import Row, Sheet, read_sheet, squash
from grader.classroom.sheets.roster import IDENTITY, NEEDS_IDENTITY, person_in
from grader.results import Adjustment
from grader.rubric.late import Late
from grader.scoring import stored
from grader.text import counted

_EXTENSIONS = IDENTITY | {
    "days": "days extradays extensiondays daysextension",
    "hours": "hours extrahours extensionhours",
    "deadline": "deadline newdeadline extendeddeadline due duedate newduedate dueat until "
    "extendeduntil extendedto extension date",
    "time": "time duetime",
}
_ADJUSTMENTS = IDENTITY | {
    "points": "points adjustment pts marks change delta",
    "comment": "comment comments reason note notes",
}


def read_extensions(path: Path) -> Sheet:
    needs = {"a column `deadline`, `days` or `hours`": ("deadline", "days", "hours")}
    sheet = read_sheet(path, _EXTENSIONS, {**NEEDS_IDENTITY, **needs})
    if (place := sheet.columns.get("deadline")) is not None:
        for unit in ("days", "hours"):
            if squash(sheet.header[place]) == f"extension{unit}":
                del sheet.columns["deadline"]
    return sheet


def read_adjustments(path: Path) -> Sheet:
    needs = {"a column `points`": ("points",), "a column `comment`": ("comment",)}
    return read_sheet(path, _ADJUSTMENTS, {**NEEDS_IDENTITY, **needs})


def extend(students: list[Student], sheet: Sheet, policy: Late | None) -> list[str]:
    """Give students their own deadlines. Returns what staff should know, in words."""
    if policy is None or policy.deadline is None:
        return [f"{sheet.name} has no effect: the rubric sets no deadline."] * bool(sheet.rows)
    order = day_comes_first(sheet.get(row, "deadline") for row in sheet.rows)
    unused: list[str] = []
    midnights: list[str] = []
    granted_in: dict[str, int] = {}
    for row, found in _addressees(students, sheet, unused):
        deadline = _deadline(sheet, row, policy, policy.deadline, order)
        if deadline and deadline < instant(policy.deadline, policy):
            raise sheet.fault(
                row, f"{deadline.astimezone(policy.zone):%Y-%m-%d %H:%M} is before the deadline."
            )
        # A spreadsheet gives a bare date this time, and so takes the last day away.
        if (
            deadline
            and sheet.get(row, "deadline")
            and deadline.astimezone(policy.zone).time() == time()
        ):
            midnights.append(str(row.number))
        for student in found if deadline else ():
            if student.extension not in (None, deadline):
                raise sheet.fault(
                    row, f"{student.id} has another extension in row {granted_in[student.id]}."
                )
            student.extension, granted_in[student.id] = deadline, row.number
    if midnights:
        unused.append(
            f"{sheet.name}, row {', '.join(midnights)}: 00:00 was read as the start of that day. "
            "For its end, leave the time out."
        )
    return unused


def _deadline(
    sheet: Sheet, row: Row, policy: Late, usual: datetime, day_first: bool | None
) -> datetime | None:
    extra = {
        unit: float(sheet.number(row, unit)) for unit in ("days", "hours") if sheet.get(row, unit)
    }
    try:
        if cell := sheet.get(row, "deadline"):
            moment = parse_moment(
                f"{cell} {sheet.get(row, 'time')}".strip(), policy.zone, day_first
            )
            return instant(moment, policy)
        # Adding in the course's zone keeps the time of day when the clocks change.
        local = instant(usual, policy).astimezone(policy.zone)
        return instant(local + timedelta(**extra), policy) if extra else None
    except (ValueError, OverflowError) as error:
        raise sheet.fault(row, error) from None


def adjust(students: list[Student], sheet: Sheet) -> list[str]:
    """Add the sheet's points to its students. Returns what could not be applied, in words."""
    unused: list[str] = []
    for row, found in _addressees(students, sheet, unused):
        comment = sheet.get(row, "comment")
        if not sheet.get(row, "points") and not comment:
            continue
        points = stored(sheet.number(row, "points"))
        if not comment or comment.isdigit():
            raise sheet.fault(row, "it needs a comment in words, which the student will read.")
        for student in found:
            student.adjustments.append(Adjustment(kind="manual", points=points, comment=comment))
    return unused


def _addressees(
    students: list[Student], sheet: Sheet, unused: list[str]
) -> Iterator[tuple[Row, list[Student]]]:
    """Each row with the student, or the members of the group, that it names."""
    directory = Directory([student.person for student in students])
    by_id = {student.id: student for student in students}
    groups: defaultdict[str, list[Student]] = defaultdict(list)
    for student in students:
        if group := squash(student.person.group):
            groups[group].append(student)
    for row in sheet.rows:
        person = person_in(sheet, row)
        if squash(row.cells[0]) in ("total", "sum") and not (person and directory.find(person)):
            continue
        if person is None:
            values = ("points", "deadline", "days", "hours")
            if any(sheet.get(row, meaning) for meaning in values):
                raise sheet.fault(row, "it names no student.")
            continue
        label = person.label or person.group
        if exact := by_id.get(sheet.get(row, "student")):
            found = [exact]
        else:
            found = [students[place] for place in directory.find(person)]
        if len(found) > 1:
            ids = " or ".join(student.id for student in found)
            raise sheet.fault(row, f'"{label}" may be {ids}. Put that ID in a column `student`.')
        found = found or groups.get(squash(label), [])
        if not found:
            unused.append(f'{sheet.name}, row {row.number}: nobody in this class is "{label}".')
        yield row, found


def charge_lateness(students: list[Student], policy: Late | None, max_score: float) -> list[str]:
    """Add each late penalty. Returns, in words, what the download leaves open."""
    if policy is None:
        return []
    if policy.deadline is None:
        return ["Nobody was charged for lateness: the rubric's `late` table has no `deadline`."]
    # A group hands in once, so the longest extension of any member serves them all.
    extensions: defaultdict[str, list[datetime]] = defaultdict(list)
    for student in students:
        if student.entry and student.extension:
            extensions[student.entry.id].append(student.extension)
    untimed = zoneless = 0
    for student in students:
        if student.entry is None:
            continue
        if student.submitted is None:
            untimed += 1
            if student.entry.marked_late:
                student.doubts.append("Marked late by the LMS, but not charged: it gives no time.")
            continue
        zoneless += student.submitted.tzinfo is None
        deadline = max(extensions[student.entry.id], default=None)
        if penalty := late_adjustment(policy, student.submitted, max_score, deadline=deadline):
            student.adjustments.insert(0, penalty)
    notes = []
    if untimed:
        notes.append(
            f"The download has no submission times for {counted(untimed, 'student')}, so the late "
            "policy was not applied to them. A roster with a column `submitted` can supply times."
        )
    if zoneless:
        notes.append(f"Submission times came without a zone, and were read as {policy.zone}.")
    return notes
