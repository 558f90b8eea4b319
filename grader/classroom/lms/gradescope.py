"""Gradescope's "Export Submissions": a folder for each submission, and a YAML file of their owners.

Grading on Gradescope's own machines is another matter: see `grader/classroom/gradescope.py`.
"""

import re
from collections.abc import Iterator
from typing import Any

from grader.classroom.lms.interface import DownloadFormat, Piece
from grader.classroom.people import Person
from grader.classroom.sheets.dates import moment_or_none
from grader.errors import InputError
from grader.files.browse import Folder

_METADATA = "submission_metadata.yml"
_SUBMISSION_LINE = re.compile(r"submission_\w+:")
_KEY_LINE = re.compile(r"  ['\"]?:(?P<key>\w+)['\"]?:")


class GradescopeDownload(DownloadFormat):
    """The metadata gives each submission's time and all the members of its group."""

    own_files = frozenset({_METADATA})

    def pieces(self, folder: Folder) -> Iterator[Piece]:
        if _METADATA not in folder.files:
            return
        import yaml

        # The base loader leaves every value as text, so that an ID keeps its zeros.
        loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
        try:
            records = yaml.load("".join(_needed_lines(folder.lines(_METADATA))), loader)
            for item, record in (records or {}).items():
                yield _piece(item, record)
        except (yaml.YAMLError, AttributeError) as error:
            raise InputError(f"Cannot read Gradescope's {_METADATA}: {error}") from error

    def is_convincing(self, matching: int, others: int) -> bool:
        return True  # The metadata file is proof enough.

    def submissions_without_parsing(self, folder: Folder) -> set[str] | None:
        """A student could hand in a file with the metadata's name. That YAML is never parsed."""
        if _METADATA not in folder.files:
            return None
        return {name for name in folder.folders if name.startswith("submission_")}

    def gradebook_id(self, person: Person) -> str:
        return person.student_id or person.email or person.label


def _piece(item: str, record: dict[str, Any]) -> Piece:
    members = []
    for submitter in record.get(":submitters") or ():
        members.append(
            Person(
                name=_text(submitter, ":name"),
                student_id=_text(submitter, ":sid"),
                email=_text(submitter, ":email"),
            )
        )
    return Piece(
        item,
        members[0].label if len(members) == 1 else item,
        tuple(members) or (Person(),),
        path=item,
        attempt=item,
        submitted=moment_or_none(record.get(":created_at", "")),
    )


def _text(record: dict[str, str], key: str) -> str:
    """A value, with YAML's spellings of null as the empty string."""
    value = record.get(key, "").strip()
    return "" if value in ("~", "null") else value


def _needed_lines(lines: Iterator[str]) -> Iterator[str]:
    """Drop old results and attempts, which are most of the file and not always valid YAML."""
    keep = False
    for line in lines:
        key_line = _KEY_LINE.match(line)
        if key_line:
            keep = key_line["key"] in ("submitters", "created_at")
        elif _SUBMISSION_LINE.match(line):
            keep = True
        if keep and not line.startswith("..."):
            yield line


DOWNLOAD = GradescopeDownload()
