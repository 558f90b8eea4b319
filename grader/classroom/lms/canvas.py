"""Canvas: its download, whose files are named `NAME[_LATE]_USER_UPLOAD_FILE`, and its gradebook.

A person's name may end in a number, and a file's name may begin with one. So `team_2_31_88_lab.py`
has two readings, and the rest of the download decides between them.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from math import log
from operator import attrgetter
from statistics import median
from typing import NamedTuple

from msgspec import structs

from grader.classroom.lms.interface import DownloadFormat, Grade, GradebookFormat, NewSheet, Piece
from grader.classroom.people import Person
from grader.classroom.sheets.reader import Sheet
from grader.files.browse import Folder

_AFTER_USER = r"_(?:(?P<upload>\d{1,20})_(?P<file>.+)|(?:text|link)\.html)"
_ANONYMOUS = re.compile(rf"(?P<late>LATE_)?anon_(?P<token>[^\W_]+){_AFTER_USER}")
_AFTER_NAME = re.compile(rf"_(?P<late>LATE_|late_)?(?P<user>\d{{1,20}}){_AFTER_USER}")
# Canvas keeps combining accents and vowel signs, which are no `\w` to Python.
_NAME = re.compile(r"[\w\x80-\U0010ffff-]*")
# What Canvas adds to the name of a repeated upload: a counter or a UUID.
_REPEAT_MARK = re.compile(r"-(\d{1,3}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})(?=(\.\w+)*$)")
_MOST_DIGITS_ENDING_A_NAME = 2


class CanvasDownload(DownloadFormat):
    """One flat folder of everybody's files. It has no times, only a mark on late work."""

    renames_feedback = True
    gives_lms_ids = True

    def pieces(self, folder: Folder) -> Iterator[Piece]:
        for item, reading in _read_names(folder.files).items():
            owner = reading.user or f"anon_{reading.token}"
            members = (Person(name=reading.person, lms_id=reading.user),)
            if not reading.file:
                yield Piece(item, owner, members, marked_late=reading.late, typed=True)
                continue
            yield Piece(
                item,
                owner,
                members,
                path=item,
                name=reading.file,
                upload=int(reading.upload),
                marked_late=reading.late,
                return_as=item.removesuffix(reading.file),
            )

    def is_convincing(self, matching: int, others: int) -> bool:
        # Names can fit Canvas's pattern by chance, so more of them are needed.
        return matching >= others

    def restore_file_names(
        self, work: list[Piece], wanted: set[str]
    ) -> tuple[list[Piece], list[str]]:
        """Canvas stores a second `lab.py` as `lab-1.py`, and the student never sees that name."""
        if not any(piece.upload for piece in work):
            return work, []
        uploads_by_name: defaultdict[str, list[Piece]] = defaultdict(list)
        for piece in sorted(work, key=attrgetter("upload")):
            name = piece.name
            if name.casefold() not in wanted:
                name = _REPEAT_MARK.sub("", name)
            uploads_by_name[name].append(piece)
        kept = []
        notes = []
        for name, uploads in uploads_by_name.items():
            if len(uploads) == 1:
                kept.append(replace(uploads[0], name=name))
            elif name.casefold() in wanted or uploads[0].name == name:
                kept.append(replace(uploads[-1], name=name))
                notes.append(f"Of {len(uploads)} uploads of {name}, this is the latest.")
            else:
                kept += uploads  # `part-1.zip` and `part-2.zip` are two files.
        return kept, notes


class CanvasGradebook(GradebookFormat):
    """A row for each student, under a row that gives each assignment's maximum."""

    heading_suffix = re.compile(r" \(\d+\)$")
    empty_cell_erases_grade = True
    keeps_byte_order_mark = False

    def new_sheet(self, title: str, maximum: str, grades: Sequence[Grade]) -> NewSheet:
        header = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", title]
        sheet = NewSheet([header, ["Points Possible", "", "", "", "", maximum]])
        for student, person, points in grades:
            if person.label:
                sheet.student_rows[student] = [
                    person.name or person.label,
                    person.lms_id,
                    person.student_id,
                    person.username or person.email,
                    person.section,
                    points,
                ]
        return sheet

    def person_in_template(self, template: Sheet, person: Person) -> Person:
        """The column `ID` holds Canvas's own number, even where it is the only ID."""
        if "id" in template.columns and "student_id" not in template.columns:
            return structs.replace(person, lms_id=person.student_id, student_id="")
        return person


@dataclass(frozen=True, kw_only=True)
class _Reading:
    """One way to split a file's name into Canvas's fields."""

    person: str = ""
    user: str = ""
    token: str = ""
    """It stands in place of the person and the user where marking is anonymous."""
    late: bool
    upload: str
    file: str
    """Empty, as is `upload`, for text or a link."""


class _Objections(NamedTuple):
    """What speaks against a reading, weightiest first. The smallest tuple wins."""

    unknown_user: bool
    odd_number_sizes: int
    conflicts_with_others: bool
    long_number_ends_name: bool
    file_looks_like_fields: bool


class _NameChooser:
    """Chooses among the readings of one name, by what all the names of the download show."""

    def __init__(self, all_readings: Iterable[list[_Reading]]) -> None:
        self._known_users: set[tuple[str, str]] = set()
        # These two count first readings apart from second ones, and so on.
        self._upload_uses: Counter[tuple[int, str]] = Counter()
        self._names_of_user: defaultdict[tuple[int, str], set[str]] = defaultdict(set)
        users = []
        uploads = []
        for readings in all_readings:
            for position, reading in enumerate(readings):
                if reading.upload:
                    self._upload_uses[position, reading.upload] += 1
                self._names_of_user[position, reading.user].add(reading.person)
            first = readings[0]
            if len(readings) == 1 and first.user:
                self._known_users.add((first.person, first.user))
                users.append(int(first.user))
                if first.upload:
                    uploads.append(int(first.upload))
        self._usual_user = median(users or [0])
        self._usual_upload = median(uploads or [0])

    def likeliest(self, readings: list[_Reading]) -> _Reading:
        objections = [self._objections(readings, position) for position in range(len(readings))]
        return readings[objections.index(min(objections))]

    def _objections(self, readings: list[_Reading], position: int) -> _Objections:
        reading = readings[position]
        user_gap = _size_gap(reading.user, self._usual_user)
        upload_gap = _size_gap(reading.upload, self._usual_upload)
        # No two files have one number, and no user has two names.
        shares_upload = self._upload_uses[position, reading.upload] > 1
        shares_user = len(self._names_of_user[position, reading.user]) > 1
        # Every later reading takes the first reading's user for a part of the person's name.
        first_user_is_long = len(readings[0].user) > _MOST_DIGITS_ENDING_A_NAME
        return _Objections(
            unknown_user=(reading.person, reading.user) not in self._known_users,
            odd_number_sizes=user_gap + upload_gap,
            conflicts_with_others=shares_upload or shares_user,
            long_number_ends_name=position > 0 and first_user_is_long,
            file_looks_like_fields=bool(re.match(r"\d+_|(text|link)\.html", reading.file)),
        )


def _read_names(items: Iterable[str]) -> dict[str, _Reading]:
    """The likeliest reading of each item that Canvas named. Empty if they only look like its."""
    readings_by_item = {}
    for item in items:
        readings = list(_readings(item))
        if readings:
            readings_by_item[item] = readings
    chooser = _NameChooser(readings_by_item.values())
    chosen = {}
    name_of_user: dict[str, str] = {}
    for item, readings in readings_by_item.items():
        reading = chooser.likeliest(readings)
        # `ann_2026_03_lab.py` and `bo_2026_03_lab.py` are not one user's files.
        if reading.user and name_of_user.setdefault(reading.user, reading.person) != reading.person:
            return {}
        chosen[item] = reading
    return chosen


def _size_gap(number: str, usual: float) -> int:
    """How many factors of four lie between a number and the usual one.

    Canvas counts up, so the numbers in one download are of like size.
    """
    if not number or not usual:
        return 0
    return int(abs(log((int(number) + 1) / (usual + 1), 4)))


def _readings(item: str) -> Iterator[_Reading]:
    """Every reading of a file's name, from the shortest person's name to the longest."""
    anonymous = _ANONYMOUS.fullmatch(item)
    if anonymous:
        late, token, upload, file = anonymous.groups("")
        yield _Reading(token=token, late=bool(late), upload=upload, file=file)
        return
    shortest_name_end = None
    for underscore in re.finditer("_", item):
        name_end = underscore.start()
        fields = _AFTER_NAME.fullmatch(item, name_end)
        if not fields or not _NAME.fullmatch(item, 0, name_end):
            continue
        late, user, upload, file = fields.groups("")
        if shortest_name_end is None:
            shortest_name_end = name_end
        else:
            # Only further numbers can belong to the name, and no ID begins with a zero.
            adds_only_numbers = re.fullmatch(r"(_\d+)+", item[shortest_name_end:name_end])
            if not adds_only_numbers or user.startswith("0") or upload.startswith("0"):
                continue
        yield _Reading(person=item[:name_end], user=user, late=bool(late), upload=upload, file=file)


DOWNLOAD = CanvasDownload()
GRADEBOOK = CanvasGradebook()
