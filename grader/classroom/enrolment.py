"""Join a download to a roster, giving one `Student` for each row of the gradebook."""

import os
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from msgspec.structs import replace

from grader.classroom.downloads.reader import Download, Entry
from grader.classroom.lms.registry import download_format
from grader.classroom.people import Person, PersonIndex
from grader.classroom.sheets.reader import Sheet, squash
from grader.classroom.sheets.roster import join_rosters
from grader.marks.book import StudentMarks
from grader.results import Adjustment
from grader.rubric.late import Late

if os.name == "nt":
    _UNFIT_FOR_FOLDER = re.compile(
        r'[\x00-\x1f<>:"/\\|?*]|[. ]$|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))', re.IGNORECASE
    )
else:
    _UNFIT_FOR_FOLDER = re.compile(r"[\x00/]|^\.\.?$")
# File systems allow 255 bytes, and a name may still get an ending.
_MOST_BYTES_IN_FOLDER_NAME = 230


@dataclass
class Student:
    """One student before grading.

    `enrol` makes it, and `adjustments.py` then adds the extension and the adjustments. Within a
    class, no two have the same `id` or `folder`. Once graded, it becomes a `StudentRow`.
    """

    id: str
    person: Person
    entry: Entry | None
    """None if nothing was handed in. The members of a group share one."""
    folder: str = ""
    """The name of the student's folder under `students/`."""
    submitted: datetime | None = None
    return_as: str = ""
    """What goes before `feedback.html` in a zip that the LMS takes back."""
    extension: datetime | None = None
    """The student's own deadline."""
    adjustments: list[Adjustment] = field(default_factory=list)
    marks: StudentMarks = field(default_factory=StudentMarks)
    doubts: list[str] = field(default_factory=list)
    """What staff should look at."""


def enrol(download: Download, rosters: Sequence[Sheet], policy: Late | None) -> list[Student]:
    """Everybody in the download or on a roster, sorted by ID."""
    listed, times = join_rosters(rosters, policy)
    matcher = _RosterMatcher(listed, download.layout)
    for entry in download.entries:
        matcher.add(entry)
    students = matcher.finish(times)
    _make_ids_and_folders_unique(students)
    return sorted(students, key=lambda student: (student.id.casefold(), student.id))


class _RosterMatcher:
    """Matches a download's students to a roster's. `add` each entry, and then `finish` once.

    A position is an index into the roster's people. A match that is unclear is never guessed: it
    becomes a doubt for staff to read.
    """

    def __init__(self, listed: list[Person], layout: str) -> None:
        self._listed = listed
        self._lms = download_format(layout)
        self._index = PersonIndex(listed)
        self._positions_by_group: defaultdict[str, list[int]] = defaultdict(list)
        for position, person in enumerate(listed):
            if squash(person.group):
                self._positions_by_group[squash(person.group)].append(position)
        self._students: list[Student] = []
        self._matches: list[tuple[Student, int]] = []
        # For each position, the IDs of all the students of the download who may be that person.
        self._possible_ids: defaultdict[int, list[str]] = defaultdict(list)

    def add(self, entry: Entry) -> None:
        """Add a student for each of the people who handed in `entry`."""
        if len(entry.members) > 1:
            for member, return_as in zip(entry.members, entry.return_as, strict=True):
                member = member.completed_by(Person(group=entry.id))
                member = self._lms.identity_in(self._index, member)
                self._match(self._new_student(member.label or entry.id, member, entry, return_as))
            return
        [owner] = entry.members
        [return_as] = entry.return_as
        # The download may have only a group's name, for which the roster has the members.
        group = self._positions_by_group.get(squash(owner.name or owner.username))
        if group:
            for position in group:
                member = self._listed[position]
                student_id = self._lms.gradebook_id(member)
                student = self._new_student(student_id, member, entry, return_as)
                self._matches.append((student, position))
        else:
            owner = self._lms.identity_in(self._index, owner)
            self._match(self._new_student(entry.id, owner, entry, return_as))

    def finish(self, times: dict[int, datetime]) -> list[Student]:
        """All the students, completed from the roster. `times` has the roster's, by position."""
        self._drop_matches_of_namesakes()
        claims = self._claims()
        for student, position in self._matches:
            listed = self._listed[position]
            if claims[position] > 1:
                student.doubts.append(
                    f"{claims[position]} submissions fit the roster's {listed.label}. "
                    "Remove those that should not count."
                )
            student.person = _merge(listed, student.person)
            student.submitted = student.submitted or times.get(position)
        for position in range(len(self._listed)):
            if position not in claims:
                self._add_missing_student(position)
        return self._students

    def _new_student(
        self, student_id: str, person: Person, entry: Entry, return_as: str
    ) -> Student:
        student = Student(student_id, person, None, submitted=entry.submitted, return_as=return_as)
        if entry.parts or entry.refusal:
            student.entry = entry
        self._students.append(student)
        return student

    def _match(self, student: Student) -> None:
        positions = self._index.find(student.person)
        for position in positions:
            self._possible_ids[position].append(student.id)
        if len(positions) == 1:
            self._matches.append((student, positions[0]))
        elif positions:
            labels = ", ".join(self._listed[position].label for position in positions)
            student.doubts.append(f"May be any of {labels}. Add the LMS's IDs to the roster.")
        elif self._listed:
            student.doubts.append("Not on the roster.")

    def _claims(self) -> Counter[int]:
        """How many students are matched to each position."""
        return Counter(position for _, position in self._matches)

    def _drop_matches_of_namesakes(self) -> None:
        """Two of the LMS's students with one name cannot both be the roster's one."""
        claims = self._claims()
        kept = []
        for student, position in self._matches:
            listed = self._listed[position]
            lms_id = student.person.lms_id
            if claims[position] > 1 and lms_id and lms_id not in (listed.lms_id, listed.student_id):
                student.doubts.append(
                    f"One of {claims[position]} who may be the roster's {listed.label}. "
                    "Add the LMS's IDs to the roster."
                )
            else:
                kept.append((student, position))
        self._matches = kept

    def _add_missing_student(self, position: int) -> None:
        person = self._listed[position]
        student = Student(self._lms.gradebook_id(person), person, None)
        possible_ids = self._possible_ids[position]
        if possible_ids:
            student.doubts.append(f"The work of {' or '.join(possible_ids)} may be theirs.")
        self._students.append(student)


def _merge(listed: Person, downloaded: Person) -> Person:
    """What the roster says of a student, completed by what the download says."""
    person = listed.completed_by(downloaded)
    other_labels = (listed.student_id, listed.email, listed.name)
    if not listed.username and downloaded.username in other_labels:
        person = replace(person, username="")  # The folder was named after something else.
    if person.student_id == person.lms_id:
        # A roster's plain `id` column has turned out to hold the LMS's numbers.
        person = replace(person, student_id="")
    return person


def _make_ids_and_folders_unique(students: list[Student]) -> None:
    """Give each student a folder. Where an ID or folder is taken, both get `~2`, `~3` and so on."""
    ids: set[str] = set()
    folders: set[str] = set()
    for student in students:
        plain_id = student.id
        plain_folder = folder_name(student.id)
        student.folder = plain_folder
        number = 1
        while student.id in ids or _folder_key(student.folder) in folders:
            number += 1
            student.id = f"{plain_id}~{number}"
            student.folder = f"{plain_folder}~{number}"
        ids.add(student.id)
        folders.add(_folder_key(student.folder))


def folder_name(student_id: str) -> str:
    """The ID as a name that this machine's file system accepts."""
    encoding = sys.getfilesystemencoding()
    name = _UNFIT_FOR_FOLDER.sub("_", student_id).encode(encoding, "xmlcharrefreplace")
    return name[:_MOST_BYTES_IN_FOLDER_NAME].decode(encoding, "ignore")


def _folder_key(name: str) -> str:
    # Outside Linux, `Ann` and `ann` are usually one folder.
    return name if sys.platform == "linux" else name.casefold()
