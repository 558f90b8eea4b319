"""Join a download to a roster: one student for each row of the gradebook."""

import os
import re
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime

from msgspec.structs import replace

from grader.classroom.downloads.reader import Download, Entry
from grader.classroom.people import Directory, Person
from grader.classroom.sheets.dates import day_comes_first, parse_moment
from grader.classroom.sheets.reader import Row, Sheet, squash
from grader.classroom.sheets.roster import people_in
from grader.results import Adjustment
from grader.rubric.late import Late

_UNFIT = r'[\x00-\x1f<>:"/\\|?*]|[. ]$|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))'
_UNFIT_FOR_FOLDER = re.compile(_UNFIT if os.name == "nt" else r"[\x00/]|^\.\.?$", re.IGNORECASE)


@dataclass
class Student:
    id: str
    person: Person
    entry: Entry | None
    """None if nothing was handed in. The members of a group share one."""
    folder: str = ""
    """The name of the student's folder under `students/`."""
    submitted: datetime | None = None
    return_as: str = ""
    extension: datetime | None = None
    adjustments: list[Adjustment] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)


def enrol(download: Download, roster: Sheet | None, policy: Late | None) -> list[Student]:
    """Everybody in the download or on the roster, sorted by ID."""
    rows = people_in(roster) if roster else []
    listed = [person for _, person in rows]
    times = _times(roster, [row for row, _ in rows], policy) if roster and policy else {}
    students, places, open_to = _match(download, listed)
    claims = Counter(places.values())
    for index, place in places.items():
        student = students[index]
        if claims[place] > 1:
            student.doubts.append(
                f"{claims[place]} submissions fit the roster's {listed[place].label}. "
                "Remove those that should not count."
            )
        student.person = _merge(listed[place], student.person)
        student.submitted = student.submitted or times.get(place)
    students += [
        Student(_id_for(person, download.layout), person, None, doubts=_may_be(open_to[place]))
        for place, person in enumerate(listed)
        if place not in claims
    ]
    _make_distinct(students)
    return sorted(students, key=lambda student: (student.id.casefold(), student.id))


def _may_be(ids: list[str]) -> list[str]:
    return [f"The work of {' or '.join(ids)} may be theirs."] if ids else []


def _match(
    download: Download, listed: list[Person]
) -> tuple[list[Student], dict[int, int], defaultdict[int, list[str]]]:
    """The download's students, their places on the roster, and who else may hold each place."""
    directory = Directory(listed)
    groups: defaultdict[str, list[int]] = defaultdict(list)
    for place, person in enumerate(listed):
        if squash(person.group):
            groups[squash(person.group)].append(place)
    students: list[Student] = []
    places: dict[int, int] = {}
    open_to: defaultdict[int, list[str]] = defaultdict(list)
    for entry in download.entries:
        work = entry if entry.parts or entry.refusal else None
        first = entry.members[0]
        team = groups.get(squash(first.name or first.username)) if len(entry.members) == 1 else None
        for place in team or ():
            places[len(students)] = place
            student_id = _id_for(listed[place], download.layout)
            students.append(
                Student(
                    student_id,
                    listed[place],
                    work,
                    submitted=entry.submitted,
                    return_as=entry.return_as[0],
                )
            )
        for member, return_as in () if team else zip(entry.members, entry.return_as, strict=True):
            if len(entry.members) > 1:
                member = member.completed_by(Person(group=entry.id))
            if download.layout == "moodle":
                member = directory.without_group_number(member)
            student_id = entry.id if len(entry.members) == 1 else member.label or entry.id
            student = Student(
                student_id, member, work, submitted=entry.submitted, return_as=return_as
            )
            found = directory.find(member)
            for place in found:
                open_to[place].append(student_id)
            if len(found) == 1:
                places[len(students)] = found[0]
            elif found:
                labels = ", ".join(listed[place].label for place in found)
                student.doubts.append(f"May be any of {labels}. Add the LMS's IDs to the roster.")
            elif listed:
                student.doubts.append("Not on the roster.")
            students.append(student)
    _refuse_shared_names(students, places, listed)
    return students, places, open_to


def _refuse_shared_names(
    students: list[Student], places: dict[int, int], listed: list[Person]
) -> None:
    """Two of the LMS's students with one name cannot both be the roster's one."""
    claims = Counter(places.values())
    for index, place in list(places.items()):
        own, other = students[index].person, listed[place]
        if claims[place] > 1 and own.lms_id and own.lms_id not in (other.lms_id, other.student_id):
            del places[index]
            students[index].doubts.append(
                f"One of {claims[place]} who may be the roster's {other.label}. "
                "Add the LMS's IDs to the roster."
            )


def _merge(listed: Person, own: Person) -> Person:
    person = listed.completed_by(own)
    if not listed.username and own.username in (listed.student_id, listed.email, listed.name):
        person = replace(person, username="")  # The folder was named after something else.
    # A roster's plain `id` column may turn out to hold the LMS's numbers.
    return replace(person, student_id="") if person.student_id == person.lms_id else person


def _id_for(person: Person, layout: str) -> str:
    """The ID that the student would have had in the download."""
    if layout in ("canvas", "moodle", "brightspace"):
        return person.lms_id or person.student_id or person.label
    if layout == "gradescope":
        return person.student_id or person.email or person.label
    return person.label


def _times(roster: Sheet, rows: list[Row], policy: Late) -> dict[int, datetime]:
    cells = [roster.get(row, "submitted") for row in rows]
    order = day_comes_first(cells)
    times = {}
    for place, (row, cell) in enumerate(zip(rows, cells, strict=True)):
        try:
            if cell:
                times[place] = parse_moment(cell, policy.zone, order, needs_time=True)
        except ValueError as error:
            raise roster.fault(row, error) from None
    return times


def _make_distinct(students: list[Student]) -> None:
    ids: set[str] = set()
    folders: set[str] = set()
    # Elsewhere `Ann` and `ann` are usually one folder.
    fold = str if sys.platform == "linux" else str.casefold
    encoding = sys.getfilesystemencoding()
    for student in students:
        base, number = student.id, 1
        fit = _UNFIT_FOR_FOLDER.sub("_", base).encode(encoding, "xmlcharrefreplace")
        fit_name = fit[:230].decode(encoding, "ignore")
        while True:
            suffix = f"~{number}" if number > 1 else ""
            student.id, student.folder = base + suffix, fit_name + suffix
            if student.id not in ids and fold(student.folder) not in folders:
                break
            number += 1
        ids.add(student.id)
        folders.add(fold(student.folder))
