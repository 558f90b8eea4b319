"""What the file of an LMS provides: a `DownloadFormat`, and optionally a `GradebookFormat`.

Each has one abstract method. Everything else has a default, which only an unusual LMS overrides.
"""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from grader.classroom.people import Person, PersonIndex
from grader.classroom.sheets.reader import Sheet, squash
from grader.files.browse import Folder

if TYPE_CHECKING:
    from grader.classroom.downloads.reader import Entry

# As in `Lab <Numeric MaxPoints:10>` and `Lab [Total Pts: up to 10 Score]`.
_MAXIMUM_IN_HEADING = re.compile(r"(?:MaxPoints:|\[[^\]]*: (?:up to )?)(\d+(?:[.,]\d+)?)")
_MAXIMUM_COLUMNS = (
    "maximumgrade",
    "bestwertung",
    "notemaximale",
    "calificacionmaxima",
    "notamaxima",
)


@dataclass(frozen=True)
class Piece:
    """One file or folder of a download, with all that its name says about it."""

    item: str
    """Its name in the download's top folder."""
    owner: str
    """An ID that all pieces of one student or group share."""
    members: tuple[Person, ...]
    path: str | None = None
    """Where the work is, relative to the top folder. None if it is no work, as for a receipt."""
    name: str = ""
    """What the student called the file. Empty for a folder, whose contents are the work."""
    attempt: str = ""
    """A label that all pieces of one attempt share."""
    submitted: datetime | None = None
    upload: int = 0
    """The LMS's number for the file, which rises with time. 0 if it gives none."""
    marked_late: bool = False
    typed: bool = False
    """Whether it is text or a link that was typed into the LMS."""
    return_as: str = ""
    """Put before `feedback.html`, it makes the name under which the LMS takes feedback back."""


class DownloadFormat(ABC):
    """How one LMS names the files and folders of its bulk download.

    It has no state: one instance serves every download. `downloads/sections.py` asks each format
    for its `pieces` of a folder, and takes the first whose pieces are convincing.
    `downloads/reader.py` then groups those pieces into one entry for each student or group.
    """

    own_files: frozenset[str] = frozenset()
    """Files that the LMS itself adds to a download. They are not reported as unplaced."""
    renames_feedback = False
    """Whether a student gets the feedback under the name of their own file."""
    gives_lms_ids = False
    """Whether the download identifies students by the LMS's own number, `Person.lms_id`."""

    @abstractmethod
    def pieces(self, folder: Folder) -> Iterable[Piece]:
        """The files and folders directly in `folder` that are named in this LMS's way."""

    def is_convincing(self, matching: int, others: int) -> bool:
        """Whether a folder is this LMS's download, if so many of its items match and do not."""
        # A plain class may hold a few entries from an LMS.
        return 2 * matching >= others

    def submissions_without_parsing(self, folder: Folder) -> set[str] | None:
        """The submissions in a folder that may be a student's, if `pieces` is unsafe to call on it.

        None means that `pieces` is safe.
        """
        return None

    def owner_key(self, piece: Piece) -> tuple[str, ...]:
        """Pieces with equal keys are the work of one student or group."""
        return (piece.owner,)

    def restore_file_names(
        self, work: list[Piece], wanted: set[str]
    ) -> tuple[list[Piece], list[str]]:
        """Undo the LMS's renaming of one attempt's files. Also returns notes for the student."""
        return work, []

    def join_groups(self, entries: list[Entry]) -> list[Entry]:
        """Merge entries that are copies of one group's work."""
        return entries

    def identity_in(self, index: PersonIndex, person: Person) -> Person:
        """A person from the download, without any ID that would find a stranger in `index`."""
        return person

    def gradebook_id(self, person: Person) -> str:
        """The ID that the download would have given somebody who is only on the roster."""
        if self.gives_lms_ids:
            return person.lms_id or person.student_id or person.label
        return person.label


class Grade(NamedTuple):
    """One student's score, ready to be written."""

    student: str
    """The gradebook's ID for the student."""
    person: Person
    points: str


@dataclass
class NewSheet:
    """A file for an LMS to import, made without a template."""

    header_rows: list[list[str]]
    student_rows: dict[str, list[str]] = field(default_factory=dict)
    """By `Grade.student`. Somebody who has no ID that the LMS knows gets no row."""
    notes: list[str] = field(default_factory=list)
    """Advice for the instructor."""


class GradebookFormat(ABC):
    """What one LMS's gradebook imports and exports.

    It has no state. `gradebook_export.py` calls `new_sheet`, and `gradebook_template.py` uses the
    rest to fill in a template, which is the instructor's own export from the LMS.
    """

    heading_suffix: re.Pattern[str]
    """What the LMS writes after an assignment's title in the heading of its column."""
    grade_headings: frozenset[str] = frozenset()
    """Squashed headings that mark the grade column, whatever the assignment is called."""
    quotes_every_cell = False
    empty_cell_erases_grade = False
    """If so, a template loses the rows of students who get no grade."""
    keeps_byte_order_mark = True
    """Whether a template with such a mark goes back in its own encoding, and not plain UTF-8."""

    @abstractmethod
    def new_sheet(self, title: str, maximum: str, grades: Sequence[Grade]) -> NewSheet:
        """The rows that give the assignment called `title` these grades."""

    def person_in_template(self, template: Sheet, person: Person) -> Person:
        """Correct what the roster reader made of a template's row."""
        return person

    def identity_in(self, index: PersonIndex, person: Person) -> Person:
        """A graded person, without any ID that would find a stranger in the template's `index`."""
        return person

    def template_notes(self, template: Sheet, grades: Sequence[str]) -> list[str]:
        """Advice for uploading the template, once it holds these grades."""
        return []

    def maximum_cells(self, template: Sheet, column: int) -> list[str]:
        """The texts that may give a column's maximum: in its heading, a row or a column."""
        cells: list[str] = _MAXIMUM_IN_HEADING.findall(template.header[column])
        for row in template.rows:
            if squash(row.cells[0]) == "pointspossible":
                cells.append(row.cells[column])
        for position, heading in enumerate(template.header):
            if template.rows and squash(heading) in _MAXIMUM_COLUMNS:
                cells.append(template.rows[0].cells[position])
        return cells
