"""A class that no LMS packed: one folder, zip or source file for each student, named after them."""

import re
from collections import Counter
from collections.abc import Iterator

from grader.classroom.lms.interface import DownloadFormat, Piece
from grader.classroom.people import Person
from grader.files.archives import TAR_SUFFIX
from grader.files.browse import Folder
from grader.languages.interface import source_suffixes

_ANY_SOURCE = "|".join(map(re.escape, source_suffixes()))
WORK_SUFFIX = re.compile(
    rf"({_ANY_SOURCE}|\.(ipynb|zip|jar|tar|tgz|gz|rar|7z))(\.txt)?$", re.IGNORECASE
)
"""The ending of any file that may be a student's work."""
SOURCE_SUFFIX = re.compile(rf"({_ANY_SOURCE}|\.ipynb)(\.txt)?$", re.IGNORECASE)
ZIP_SUFFIX = re.compile(r"\.zip$", re.IGNORECASE)
ARCHIVE_SUFFIX = re.compile(f"{ZIP_SUFFIX.pattern}|{TAR_SUFFIX.pattern}", re.IGNORECASE)


class PlainDownload(DownloadFormat):
    """Every folder, and every file that looks like work, is one student's."""

    def pieces(self, folder: Folder) -> Iterator[Piece]:
        # GitHub Classroom clones `lab2-submissions/lab2-LOGIN`.
        assignment, is_clone, _ = folder.name.rpartition("-submissions")
        owners = _owners(folder)
        items_per_owner = Counter(owners.values())
        for item, owner in owners.items():
            username = owner
            if is_clone:
                username = owner.removeprefix(f"{assignment}-")
            if items_per_owner[owner] > 1:
                owner = item  # `ann/` and `ann.zip` stay two submissions.
            name = "" if item in folder.folders else item
            yield Piece(item, owner, (Person(username=username),), path=item, name=name)


def _owners(folder: Folder) -> dict[str, str]:
    """Each item that may be work, with its name less the suffix."""
    owners = {name: ZIP_SUFFIX.sub("", name) for name in folder.folders}
    for name in folder.files:
        if name.startswith(".") or not WORK_SUFFIX.search(name):
            continue
        if ARCHIVE_SUFFIX.search(name):
            owners[name] = ARCHIVE_SUFFIX.sub("", name)
        else:
            owners[name] = SOURCE_SUFFIX.sub("", name)
    return owners


DOWNLOAD = PlainDownload()
