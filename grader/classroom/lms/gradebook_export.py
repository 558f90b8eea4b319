"""The gradebook file that each LMS imports: written afresh, or filled into the LMS's own export."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, get_args

from msgspec.structs import replace

from grader.classroom.class_results import ClassResults, StudentRow
from grader.classroom.gradebook import csv_text
from grader.classroom.people import Directory, Person
from grader.classroom.sheets.reader import Row, Sheet, squash, tidy
from grader.classroom.sheets.roster import person_in, read_roster
from grader.errors import InputError
from grader.results import show_points
from grader.text import clip

LMS = Literal["canvas", "moodle", "brightspace", "blackboard"]
LMS_NAMES: tuple[LMS, ...] = get_args(LMS)

# What each LMS writes after an assignment's title in the heading of its column.
_DECORATION = {
    "canvas": re.compile(r" \(\d+\)$"),
    "moodle": re.compile(r" \((Real|Percentage|Letter)\)$"),
    "brightspace": re.compile(r" Points Grade( <.*)?$"),
    "blackboard": re.compile(r" \[.*\] ?\|\d+$"),
}
_WORKSHEET_GRADE = {"grade", "bewertung", "note", "calificacion", "nota", "valutazione", "cijfer"}
_EXCUSED = {"ex", "excused", "exempt"}
_MAXIMUM = re.compile(r"(?:MaxPoints:|\[[^\]]*: (?:up to )?)(\d+(?:[.,]\d+)?)")
_NO_ID = "Neither the download nor a roster gives an ID that {} knows."


@dataclass
class Table:
    data: bytes = b""
    left_out: dict[str, str] = field(default_factory=dict)
    """Students who have a score, but no row."""
    notes: list[str] = field(default_factory=list)


def blank_sheet(results: ClassResults, lms: LMS, column: str | None) -> Table:
    table = Table()
    title, maximum = column or results.title, show_points(results.max_score)
    scores = {each: show_points(each.score) for each in results.students if each.score is not None}
    people = {each: _as_known_to(lms, each.person, results.layout) for each in scores}
    lead: list[list[str]] = []
    if lms == "canvas":
        header = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", title]
        lead = [["Points Possible", "", "", "", "", maximum]]
        rows = {
            each: [
                who.name or who.label,
                who.lms_id,
                who.student_id,
                who.username or who.email,
                who.section,
                scores[each],
            ]
            for each, who in people.items()
            if who.label
        }
    elif lms == "moodle" and any(who.lms_id for who in people.values()):
        header = ["Identifier", "Full name", "Grade", "Last modified (grade)"]
        rows = {
            each: [f"Participant {who.lms_id}", who.name, scores[each], "-"]
            for each, who in people.items()
            if who.lms_id
        }
        table.notes.append("Upload it in the assignment, as a grading worksheet.")
        if not any(who.group for who in people.values()):
            table.notes.append(
                "If groups handed in, pass Moodle's own worksheet as --template instead: "
                "the download has a group's number, which is no participant's."
            )
    elif lms == "moodle":
        keys = {"email": "email", "username": "username", "student_id": "idnumber"}
        key = max(keys, key=lambda key: sum(bool(getattr(who, key)) for who in people.values()))
        header = [keys[key], title]
        rows = {each: [getattr(who, key), scores[each]] for each, who in people.items()}
        rows = {each: row for each, row in rows.items() if row[0]}
    elif lms == "brightspace":
        grade = title if _DECORATION[lms].search(title) else f"{title} Points Grade"
        header = ["OrgDefinedId", "Username", grade, "End-of-Line Indicator"]
        rows = {
            each: [
                *(key and f"#{key}" for key in (who.student_id, who.username)),
                scores[each],
                "#",
            ]
            for each, who in people.items()
            if who.student_id or who.username
        }
    else:
        has_id = "|" in title
        header = ["Username", title if has_id else f"{title} [Total Pts: {maximum} Score]"]
        rows = {each: [who.username, scores[each]] for each, who in people.items() if who.username}
        if not has_id:
            table.notes.append(
                "Without its column's ID, an Original course makes this a text column worth no "
                "points. Pass Blackboard's own export as --template to avoid that."
            )
    if scores and not rows:
        raise InputError(
            f"{_NO_ID.format(lms.title())} Pass {lms.title()}'s own gradebook export as "
            "--template, or run `grader batch` again with --roster."
        )
    table.left_out = {
        each.student: _NO_ID.format(lms.title()) for each in scores if each not in rows
    }
    for student in _rivals({each: replace(people[each], section="") for each in rows}, table):
        del rows[student]
    table.data = csv_text([header, *lead, *rows.values()], quote_all=lms == "blackboard").encode()
    _note_excess(results, table)
    return table


def _as_known_to(lms: LMS, person: Person, layout: str) -> Person:
    """One LMS's number for a student is somebody else's in another."""
    foreign = layout in ("canvas", "moodle", "brightspace") and layout != lms
    return replace(person, lms_id="") if foreign else person


def filled_template(
    results: ClassResults, lms: LMS, path: Path, column: str | None, *, scale: bool
) -> Table:
    table = Table()
    sheet = read_roster(path)
    place = _grade_column(sheet, results, lms, column)
    listed = [(row, who) for row in sheet.rows if (who := _listed(sheet, row, lms))]
    directory = Directory([who for _, who in listed])
    rows: dict[StudentRow, Row] = {}
    for student in _with_members(results, [who for _, who in listed]):
        if student.score is not None:
            person = _as_known_to(lms, student.person, results.layout)
            if lms == "moodle":
                person = directory.without_group_number(person)
            found = directory.find(person)
            if len(found) == 1 and squash(listed[found[0]][0].cells[place]) in _EXCUSED:
                table.left_out[student.student] = f"Excused in {path.name}, which stands."
            elif len(found) == 1:
                rows[student] = listed[found[0]][0]
            else:
                table.left_out[student.student] = (
                    f"{len(found) or 'No'} rows of {path.name} fit. A roster with IDs may help."
                )
    for student in _rivals({each: row.number for each, row in rows.items()}, table):
        del rows[student]
    if table.left_out and not rows:
        raise InputError(f"No row of {path} is clearly that of a graded student.")
    factor = _factor(sheet, place, results, table, scale=scale)
    uses_commas = any(re.fullmatch(r"\d+,\d+", cell) for row in sheet.rows for cell in row.cells)
    replaced = []
    for student, row in rows.items():
        points = show_points((student.score or 0) * factor)
        if (old := _number(row.cells[place])) is not None and show_points(old) != points:
            replaced.append(f"{student.student} ({show_points(old)} -> {points})")
        row.cells[place] = points.replace(".", ",") if uses_commas else points
    # To Canvas, an empty cell is a grade to erase.
    unfilled = {row.number for row, _ in listed} - {row.number for row in rows.values()}
    kept = [row.cells for row in sheet.rows if lms != "canvas" or row.number not in unfilled]
    text = csv_text([sheet.header, *kept], sheet.separator, quote_all=lms == "blackboard")
    keeps_encoding = lms != "canvas" and sheet.encoding in ("utf-16", "utf-8-sig")
    table.data = text.encode(sheet.encoding if keeps_encoding else "utf-8")
    table.notes.insert(0, f'The grades are in the column "{sheet.header[place]}".')
    if replaced:
        table.notes.append(f"They replace other grades there: {clip(', '.join(replaced), 400)}")
    _note_excess(results, table)
    return table


def _with_members(results: ClassResults, listed: list[Person]) -> Iterator[StudentRow]:
    """A group that no roster split up stands for the template's members."""
    groups: defaultdict[str, list[Person]] = defaultdict(list)
    for person in listed:
        if squash(person.group):
            groups[squash(person.group)].append(person)
    for student in results.students:
        own = student.person
        members = [] if own.group else groups.get(squash(own.name or own.username), [])
        yield from [replace(student, person=member) for member in members] or [student]


def _listed(sheet: Sheet, row: Row, lms: LMS) -> Person | None:
    person = person_in(sheet, row)
    if person and lms == "canvas" and "id" in sheet.columns and "student_id" not in sheet.columns:
        return replace(person, lms_id=person.student_id, student_id="")
    return person


def _rivals(claims: Mapping[StudentRow, Hashable], table: Table) -> list[StudentRow]:
    """Those with a claim to the same row. Which of their scores counts is not ours to guess."""
    counts = Counter(claims.values())
    rivals = [student for student, claim in claims.items() if counts[claim] > 1]
    table.left_out |= {each.student: "Another submission fits the same student." for each in rivals}
    return rivals


def _grade_column(sheet: Sheet, results: ClassResults, lms: LMS, column: str | None) -> int:
    headings = {at: tidy(cell) for at, cell in enumerate(sheet.header)}
    headings = {at: text for at, text in headings.items() if at not in sheet.columns.values()}
    titles = {
        at: squash(_DECORATION[lms].sub("", re.sub(r"^Assignment: ", "", text)))
        for at, text in headings.items()
    }
    items = [
        at
        for at, text in headings.items()
        if _DECORATION[lms].search(text) and not titles[at].endswith("total")
    ]
    if column:
        choices = [
            [at for at, text in headings.items() if text == column],
            [at for at, title in titles.items() if title == squash(column)],
        ]
    else:
        ours = {squash(results.title), squash(results.assignment)}
        choices = [
            [at for at, title in titles.items() if title in ours],
            [at for at, title in titles.items() if title in _WORKSHEET_GRADE and lms == "moodle"],
            # A lone column that holds grades already may be another assignment's.
            items if len(items) == 1 and _is_unused(sheet, items[0]) else [],
        ]
    found = next(filter(None, choices), [])
    if len(found) == 1:
        return found[0]
    problem = f'no single column "{column}"' if column else f'no column for "{results.title}"'
    listing = "".join(f"\n  {headings[at]}" for at in found or items or headings)
    raise InputError(f"{sheet.name} has {problem}. Name one of these with --column:{listing}")


def _is_unused(sheet: Sheet, place: int) -> bool:
    """Whether most students have no grade in the column yet."""
    cells = [tidy(row.cells[place]) for row in sheet.rows if person_in(sheet, row)]
    return 2 * sum(cell[:1].isdigit() for cell in cells) <= len(cells)


def _factor(sheet: Sheet, place: int, results: ClassResults, table: Table, *, scale: bool) -> float:
    """What converts our points to the column's."""
    cells = [found[1] for found in _MAXIMUM.finditer(sheet.header[place])]
    cells += [row.cells[place] for row in sheet.rows if squash(row.cells[0]) == "pointspossible"]
    cells += [
        row.cells[at]
        for at, heading in enumerate(sheet.header)
        for row in sheet.rows[:1]
        if squash(heading) in ("maximumgrade", "bestwertung", "notemaximale")
    ]
    theirs = next((number for number in map(_number, cells) if number is not None), None)
    if scale:
        if not theirs or not results.max_score:
            raise InputError(f"{sheet.name} gives no maximum to scale to.")
        return theirs / results.max_score
    if theirs is not None and theirs != results.max_score:
        table.notes.append(
            f"The column is out of {show_points(theirs)}, but these scores are out of "
            f"{show_points(results.max_score)}. To convert them, add --scale."
        )
    return 1


def _number(cell: str) -> float | None:
    text = tidy(cell).replace(",", ".")
    return float(text) if re.fullmatch(r"\d{1,9}(\.\d+)?", text) else None


def _note_excess(results: ClassResults, table: Table) -> None:
    if above := [
        each.student for each in results.students if (each.score or 0) > results.max_score
    ]:
        table.notes.append(
            f"Above the maximum, which Moodle skips and Brightspace caps: {', '.join(above)}."
        )
