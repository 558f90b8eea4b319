"""Moodle: its download, named `NAME_NUMBER_assignsubmission_PLUGIN`, and its two grade imports.

Moodle numbers groups and participants separately, and the download does not say which kind a
number is. So group 31 must never be taken for participant 31.
"""

from __future__ import annotations

import hashlib
import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from msgspec import structs

from grader.classroom.lms.interface import DownloadFormat, Grade, GradebookFormat, NewSheet, Piece
from grader.classroom.people import Person, PersonIndex, have_unrelated_names
from grader.classroom.sheets.reader import Sheet
from grader.classroom.sheets.roster import PARTICIPANT_WORD
from grader.errors import InputError
from grader.files.browse import Folder

if TYPE_CHECKING:
    from grader.classroom.downloads.reader import Entry

_ITEM = re.compile(
    r"(?P<name>.*?)_(?:(?P<number>\d+)_)?assignsubmission_"
    r"(?P<plugin>file|onlinetext|[a-z]+)(?:_(?P<file>.*))?"
)
# The fields of `Person` that a grade import can go by, best first, with their headings.
_IMPORT_KEYS = {"email": "email", "username": "username", "student_id": "idnumber"}


class MoodleDownload(DownloadFormat):
    """A folder for each participant or group, or their files side by side. It has no times."""

    gives_lms_ids = True

    def pieces(self, folder: Folder) -> Iterator[Piece]:
        for item in [*folder.folders, *folder.files]:
            match = _ITEM.fullmatch(item)
            if not match:
                continue
            name, number, plugin, file = match.groups("")
            return_as = item[: match.start("plugin")] + "file"
            if item in folder.folders:
                file = ""
                return_as += "_/" if item.endswith("_") else "/"
            else:
                return_as += "_"
            person = Person(name=name, lms_id=number)
            if PARTICIPANT_WORD.fullmatch(name):  # Blind marking hides the name.
                person = Person(lms_id=number)
            yield Piece(
                item,
                number or name,
                (person,),
                path=item if plugin == "file" else None,
                name=file,
                typed=plugin == "onlinetext",
                return_as=return_as,
            )

    def owner_key(self, piece: Piece) -> tuple[str, ...]:
        """One number can be a group's and a participant's, so the name counts too."""
        return (piece.owner, piece.members[0].name)

    def join_groups(self, entries: list[Entry]) -> list[Entry]:
        """Older Moodle gives each member a copy of the group's files, under `GROUP-MEMBER`."""
        hyphenated = sum("-" in entry.members[0].name for entry in entries)
        if 2 * hyphenated <= len(entries):
            return entries  # Jean-Luc and Jean-Paul are no group, even with the same files.
        joined = []
        copies_by_work: defaultdict[Hashable, list[Entry]] = defaultdict(list)
        for entry in entries:
            start_of_name, hyphen, _ = entry.members[0].name.partition("-")
            if hyphen and entry.parts:
                copies_by_work[start_of_name, _fingerprint(entry)].append(entry)
            else:
                joined.append(entry)
        for copies in copies_by_work.values():
            joined.append(_group_entry(copies))
        return joined

    def identity_in(self, index: PersonIndex, person: Person) -> Person:
        return _without_group_number(index, person)


class MoodleGradebook(GradebookFormat):
    """An assignment's grading worksheet if participant numbers are known, else a grade import."""

    heading_suffix = re.compile(r" \((Real|Percentage|Letter)\)$")
    # A worksheet's headings follow the language of the interface.
    grade_headings = frozenset(
        {"grade", "bewertung", "note", "calificacion", "nota", "valutazione", "cijfer"}
    )

    def new_sheet(self, title: str, maximum: str, grades: Sequence[Grade]) -> NewSheet:
        if any(grade.person.lms_id for grade in grades):
            return _grading_worksheet(grades)
        return _grade_import(title, grades)

    def template_notes(self, template: Sheet, grades: Sequence[str]) -> list[str]:
        # A German worksheet heads its participants `ID`, so the cells must tell.
        is_worksheet = any(PARTICIPANT_WORD.match(row.cells[0]) for row in template.rows)
        return _worksheet_notes(grades) if is_worksheet or "participant" in template.columns else []

    def identity_in(self, index: PersonIndex, person: Person) -> Person:
        return _without_group_number(index, person)


def _without_group_number(index: PersonIndex, person: Person) -> Person:
    """Drop a number that the index has under an unrelated name: it is then a group's."""
    for holder in index.with_lms_id(person.lms_id):
        if have_unrelated_names(person, holder):
            return structs.replace(person, lms_id="")
    return person


def _fingerprint(entry: Entry) -> Hashable:
    """A value that is equal for entries with the same files. An unreadable one equals no other."""
    try:
        return tuple((path, hashlib.sha256(data).digest()) for path, data in entry.tree().items())
    except InputError:
        return entry.id


def _group_entry(copies: list[Entry]) -> Entry:
    """One entry in place of the members' copies. The group's name is what their names share."""
    if len(copies) == 1:
        return copies[0]
    names = [entry.members[0].name.split("-") for entry in copies]
    shared = 1
    # The last part of each name is always the member's own.
    while all(len(name) > shared + 1 and name[shared] == names[0][shared] for name in names):
        shared += 1
    group = "-".join(names[0][:shared])
    members = []
    return_as = []
    for entry, name in zip(copies, names, strict=True):
        own_name = "-".join(name[shared:])
        members.append(Person(name=own_name, lms_id=entry.members[0].lms_id, group=group))
        return_as.append(entry.return_as[0])
    return replace(copies[0], id=group, members=tuple(members), return_as=tuple(return_as))


def _grading_worksheet(grades: Sequence[Grade]) -> NewSheet:
    sheet = NewSheet([["Identifier", "Full name", "Grade", "Last modified (grade)"]])
    for student, person, points in grades:
        if person.lms_id:
            sheet.student_rows[student] = [f"Participant {person.lms_id}", person.name, points, "-"]
    sheet.notes.append("Upload it in the assignment, as a grading worksheet.")
    sheet.notes += _worksheet_notes([grade.points for grade in grades])
    if not any(grade.person.group for grade in grades):
        sheet.notes.append(
            "If groups handed in, pass Moodle's own worksheet as --template instead: "
            "the download has a group's number, which is no participant's."
        )
    return sheet


def _worksheet_notes(grades: Sequence[str]) -> list[str]:
    """Name the ways in which Moodle would skip a row without a word.

    A time in the row would not help: it goes stale as soon as the feedback is uploaded.
    """
    notes = [
        'Tick the box "Allow updating records that have been modified more recently in Moodle". '
        "Otherwise Moodle skips each student who has a grade or feedback there already."
    ]
    if "0" in grades:
        notes.append("Some versions of Moodle skip a grade of 0. Check those after the upload.")
    return notes


def _grade_import(title: str, grades: Sequence[Grade]) -> NewSheet:
    """Two columns: the kind of ID that most students have, and the grade."""

    def students_with(key: str) -> int:
        return sum(1 for grade in grades if getattr(grade.person, key))

    key = max(_IMPORT_KEYS, key=students_with)
    sheet = NewSheet([[_IMPORT_KEYS[key], title]])
    for student, person, points in grades:
        if getattr(person, key):
            sheet.student_rows[student] = [getattr(person, key), points]
    return sheet


DOWNLOAD = MoodleDownload()
GRADEBOOK = MoodleGradebook()
