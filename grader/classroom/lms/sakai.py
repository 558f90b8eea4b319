"""Sakai: its download, which has a folder `NAME(USERNAME)` for each student.

That folder holds `timestamp.txt`, `comments.txt`, and a folder each for the work and for feedback,
named in the language of the interface. A download "without folders" joins each path into one name,
`NAME(USERNAME)_LABEL_FILE`. With anonymous marking, `SUBMISSION-ID anonymous` names the folder.
"""

import re
from dataclasses import replace
from datetime import datetime, timezone

from grader.classroom.lms.interface import DownloadFormat, Piece
from grader.classroom.people import Person
from grader.classroom.sheets.dates import moment_or_none
from grader.files.browse import Folder
from grader.languages.interface import source_suffixes

_NAMED = r"(?P<name>.+?) ?\((?P<username>[^()]+)\)"
_ANONYMOUS = r"(?:[^_]*_)?(?P<submission>[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}) [^_]+"
_ITEM = re.compile(rf"(?P<student>{_ANONYMOUS}|{_NAMED})(?:_(?P<path>.+))?")
_FEEDBACK_LABEL = re.compile(r"feedback|comm?ent|r[eé]tro|r[uü]ckmeld|återkoppl", re.IGNORECASE)
_ENGLISH_FEEDBACK_FOLDER = "Feedback Attachment(s)"
_WORK_SUFFIXES = (*source_suffixes(), ".ipynb", ".zip", ".tar.gz", ".tgz")
_TYPED_TEXT = "submissionText.html"
# As in `Submission attachment(s)`.
_LABEL_MARK = "(s)"


class SakaiDownload(DownloadFormat):
    """It lists every student of the site, even those who handed in nothing."""

    own_files = frozenset({"grades.csv", "grades.xls", "grades.xlsx"})

    def pieces(self, folder: Folder) -> list[Piece]:
        pieces = []
        # Anybody may call a folder `Ann Lee (alee)`, so something else must show that Sakai did.
        is_sakai = False
        labels: set[str] = set()
        for item in [*folder.folders, *folder.files]:
            match = _ITEM.fullmatch(item)
            if not match:
                continue
            joined_path = match["path"]
            if item in folder.folders and not joined_path:
                inside = folder.open(item)
                is_sakai |= _has_sakais_files(inside)
                labels.update(inside.folders)
                pieces += _folder_pieces(_student_piece(folder, match), inside)
            elif item not in folder.folders and joined_path:
                label, in_folder, _ = joined_path.partition("_")
                if in_folder:
                    labels.add(label)
                is_sakai |= _LABEL_MARK in label or joined_path == "comments.txt"
                pieces.append(_file_piece(_student_piece(folder, match), joined_path))
        if not is_sakai:
            return []
        # An upload must name the folder in the download's language.
        feedback = min(filter(_FEEDBACK_LABEL.search, labels), default=_ENGLISH_FEEDBACK_FOLDER)
        return [replace(piece, return_as=f"{piece.return_as}{feedback}/") for piece in pieces]


def _student_piece(folder: Folder, match: re.Match[str]) -> Piece:
    """A piece that names the student, and holds no work yet."""
    name = match["name"] or ""
    if match["path"]:
        name = name.rpartition("_")[2]  # The assignment's title may be joined on too.
    owner = match["username"] or match["submission"]
    person = Person(name=name, username=owner)
    return Piece(match[0], owner, (person,), return_as=f"{folder.name}/{match['student']}/")


def _file_piece(student: Piece, joined_path: str) -> Piece:
    """The piece for one file of a download without folders."""
    label, _, file = joined_path.partition("_")
    typed = joined_path.endswith(_TYPED_TEXT)
    if file and not typed and not _FEEDBACK_LABEL.search(label):
        return replace(student, path=student.item, name=file)
    return replace(student, name=file, typed=typed)


def _folder_pieces(student: Piece, inside: Folder) -> list[Piece]:
    """A piece for the student, and one for each folder of work, or else for each loose file."""
    typed = any(file.endswith(_TYPED_TEXT) for file in inside.files)
    student = replace(student, submitted=_submitted(inside), typed=typed)
    work = []
    for label in inside.folders:
        if not _FEEDBACK_LABEL.search(label) and not inside.open(label).is_empty:
            work.append(replace(student, path=f"{student.item}/{label}"))
    if not work:
        for file in _loose_work(inside):
            work.append(replace(student, path=f"{student.item}/{file}", name=file))
    return [student, *work]


def _has_sakais_files(inside: Folder) -> bool:
    if any(_LABEL_MARK in label for label in inside.folders):
        return True
    # Anybody may keep a `comments.txt` beside their work, but Sakai puts the work in a folder.
    has_note = "timestamp.txt" in inside.files or "comments.txt" in inside.files
    return has_note and not _loose_work(inside)


def _loose_work(inside: Folder) -> list[str]:
    return [file for file in inside.files if file.lower().endswith(_WORK_SUFFIXES)]


def _submitted(inside: Folder) -> datetime | None:
    """The time in `timestamp.txt`: ISO 8601, or a run of digits that is in UTC."""
    if "timestamp.txt" not in inside.files:
        return None
    text = inside.text("timestamp.txt").strip()
    moment = moment_or_none(re.sub(r"^(\d{8})(\d{6})\d*$", r"\1 \2", text))
    if moment and moment.tzinfo is None:
        return moment.replace(tzinfo=timezone.utc)
    return moment


DOWNLOAD = SakaiDownload()
