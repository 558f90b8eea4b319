"""Brightspace: its download, named `USER-FOLDER - NAME - TIME[ - FILE]`, and its gradebook."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime

from grader.classroom.lms.interface import DownloadFormat, Grade, GradebookFormat, NewSheet, Piece
from grader.classroom.people import Person
from grader.classroom.sheets.dates import moment_or_none
from grader.files.browse import Folder

_UP_TO_NEXT_FIELD = r"(?:(?! ?- ).)*?"
# A date with a year, and then a time of day, as in `Mar 4, 2026 115 PM`.
_TIME = (
    rf"{_UP_TO_NEXT_FIELD}\d{{4}}{_UP_TO_NEXT_FIELD}"
    r" \d\d?[:_]?\d\d(?:\s?[AaPp]\.?[Mm]\.?)?"
)
# Some sites put no space between a field and the hyphen after it.
_ITEM = re.compile(rf"(?P<user>\d+)-\d+ - (?P<name>.+?) ?- (?P<time>{_TIME})(?: ?- (?P<file>.+))?")


class BrightspaceDownload(DownloadFormat):
    """A folder for each attempt, or their files side by side. Times have no zone."""

    own_files = frozenset({"index.html"})
    gives_lms_ids = True

    def pieces(self, folder: Folder) -> Iterator[Piece]:
        for item in [*folder.folders, *folder.files]:
            match = _ITEM.fullmatch(item)
            if not match:
                continue
            user, name, time, file = match.groups("")
            prefix = item[: match.end("time")]
            if item in folder.folders:
                file = ""
                return_as = f"{prefix}/"
            else:
                file = file or item
                return_as = f"{prefix} - "
            yield Piece(
                item,
                user,
                (Person(name=name, lms_id=user),),
                path=item,
                name=file,
                attempt=time,
                submitted=_submitted(time),
                return_as=return_as,
            )


class BrightspaceGradebook(GradebookFormat):
    """A row for each student, in which `#` starts each ID and ends the line."""

    heading_suffix = re.compile(r" Points Grade( <.*)?$")

    def new_sheet(self, title: str, maximum: str, grades: Sequence[Grade]) -> NewSheet:
        if not self.heading_suffix.search(title):
            title = f"{title} Points Grade"
        sheet = NewSheet([["OrgDefinedId", "Username", title, "End-of-Line Indicator"]])
        for student, person, points in grades:
            if person.student_id or person.username:
                row = [_id_cell(person.student_id), _id_cell(person.username), points, "#"]
                sheet.student_rows[student] = row
        return sheet


def _submitted(time: str) -> datetime | None:
    # A file's name has no colon, so "115 PM" is a quarter past one.
    return moment_or_none(re.sub(r" (\d\d?)[:_]?(\d\d)(\D*)$", r" \1:\2\3", time))


def _id_cell(value: str) -> str:
    return f"#{value}" if value else ""


DOWNLOAD = BrightspaceDownload()
GRADEBOOK = BrightspaceGradebook()
