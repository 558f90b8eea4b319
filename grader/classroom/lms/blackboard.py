"""Blackboard: its download, named `TITLE_USERNAME_attempt_TIME_FILE`, and its gradebook.

Each attempt also has a receipt, `TITLE_USERNAME_attempt_TIME.txt`, which gives the student's name
and what the student called each file.
"""

import re
from collections.abc import Iterator, Sequence

from grader.classroom.lms.interface import DownloadFormat, Grade, GradebookFormat, NewSheet, Piece
from grader.classroom.people import Person
from grader.classroom.sheets.dates import moment_or_none
from grader.files.browse import Folder

# The first time is Blackboard's. A later one is part of what the student called the file.
_ITEM = re.compile(
    r"(?P<prefix>.+?_.+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|\.txt)"
)
# A receipt's first line, as in `Name: Mira Voss (mvoss)`.
_RECEIPT_STUDENT = re.compile(
    r"\s*[^:\n]+: *(?P<name>.*?)(?: \((?P<username>[^()]+)\))?\s*$", re.MULTILINE
)
_RECEIPT_FILE = re.compile(r"^\s+Original filename: (.+)\n\s+Filename: (.+)$", re.MULTILINE)


class BlackboardDownload(DownloadFormat):
    """One flat folder of every attempt's files and receipt. Times have no zone."""

    def pieces(self, folder: Folder) -> Iterator[Piece]:
        matches = list(filter(None, map(_ITEM.fullmatch, folder.files)))
        title = _assignment_title(matches)
        people, original_names = _read_receipts(folder, matches)
        for match in matches:
            item = match[0]
            prefix, time, file = match.groups("")
            person = people.get(prefix, Person())
            if not person.username:
                person = person.completed_by(Person(username=_username(prefix, title)))
            original_path = original_names.get(item, file)
            year, month, day, hour, minute, second = time.split("-")
            yield Piece(
                item,
                person.username,
                (person,),
                path=item if file else None,
                name=re.split(r"[/\\]", original_path)[-1],
                attempt=time,
                submitted=moment_or_none(f"{year}-{month}-{day} {hour}:{minute}:{second}"),
                typed=not file,
                return_as=f"{prefix}_attempt_{time}_",
            )


class BlackboardGradebook(GradebookFormat):
    """A row for each username. A column's heading ends in its ID, as in `Lab [...] |60417`."""

    heading_suffix = re.compile(r" \[.*\] ?\|\d+$")
    quotes_every_cell = True

    def new_sheet(self, title: str, maximum: str, grades: Sequence[Grade]) -> NewSheet:
        has_column_id = "|" in title
        if has_column_id:
            sheet = NewSheet([["Username", title]])
        else:
            sheet = NewSheet([["Username", f"{title} [Total Pts: {maximum} Score]"]])
            sheet.notes.append(
                "Without its column's ID, an Original course makes this a text column worth no "
                "points. Pass Blackboard's own export as --template to avoid that."
            )
        for student, person, points in grades:
            if person.username:
                sheet.student_rows[student] = [person.username, points]
        return sheet


def _assignment_title(matches: list[re.Match[str]]) -> str:
    """The words that all names start with. Both a title and a username may hold underscores."""
    # The last word of a prefix always belongs to the username.
    prefixes = [match["prefix"].split("_")[:-1] for match in matches]
    shared = []
    for words in zip(*prefixes, strict=False):
        if len(set(words)) > 1:
            break
        shared.append(words[0])
    return "_".join(shared)


def _username(prefix: str, title: str) -> str:
    if title:
        return prefix.removeprefix(f"{title}_")
    return prefix.rpartition("_")[2]


def _read_receipts(
    folder: Folder, matches: list[re.Match[str]]
) -> tuple[dict[str, Person], dict[str, str]]:
    """The student for each `TITLE_USERNAME`, and the original name of each stored file."""
    people = {}
    original_names = {}
    for match in matches:
        if match["file"] is not None:
            continue
        receipt = folder.text(match[0])
        student = _RECEIPT_STUDENT.match(receipt)
        if student:
            name, username = student.groups("")
            people[match["prefix"]] = Person(name=name, username=username)
        for original, stored in _RECEIPT_FILE.findall(receipt):
            original_names[stored.strip()] = original.strip()
    return people, original_names


DOWNLOAD = BlackboardDownload()
GRADEBOOK = BlackboardGradebook()
