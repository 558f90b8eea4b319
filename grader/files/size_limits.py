"""Limit how much one submission may hold, and which paths it may use."""

import posixpath
import re
import unicodedata
from dataclasses import dataclass
from typing import NoReturn

from grader.errors import InputError

MB = 1024 * 1024
RATIO_APPLIES_ABOVE = 10 * MB
_LONGEST_PATH = 1000
# How many entries, folders and ignored files included, may be listed for each file allowed.
_ENTRIES_PER_FILE = 20


@dataclass(frozen=True, kw_only=True)
class TreeLimits:
    """The most that is read. Ignored files do not count. The defaults suit one submission."""

    megabytes: int = 50
    """Of all files together, unpacked."""
    files: int = 5000
    depth: int = 20
    """Folders within folders."""
    ratio: int = 100
    """Unpacked size over packed size, of a zip that unpacks to more than 10 MB."""
    nesting: int = 3
    """Zips within what was handed in. With 0, an inner zip stays a file like any other."""


class ReadBudget:
    """What is left of the `TreeLimits` while one submission is read.

    A reader makes one budget for a submission and passes it into each zip within, so nesting
    gains nothing. Every file is counted before it is read. A method that finds a limit passed
    raises `InputError`, with a message that starts with the submission's `name`.
    """

    def __init__(self, name: str, limits: TreeLimits) -> None:
        self.name = name
        self.limits = limits
        self.passed_over: set[str] = set()
        """The ignored entries that the reader has met. A folder ends in a slash."""
        self._bytes_left = limits.megabytes * MB
        self._files_left = limits.files
        self._entries_left = limits.files * _ENTRIES_PER_FILE

    def refuse(self, reason: str) -> NoReturn:
        raise InputError(f"{self.name} {reason}")

    @property
    def past_the_ratio(self) -> str:
        """The reason for refusing an archive that unpacks to too much for its size."""
        return (
            f"passes the limit on the compression ratio: it unpacks to over {self.limits.ratio} "
            "times its size. Hand in only the files that were asked for."
        )

    def count_entries(self, entries: int) -> None:
        """Count listed entries, even folders and ignored files: listing them takes time too."""
        self._entries_left -= entries
        if self._entries_left < 0:
            self._refuse_count()

    def count_file(self, path: str, size: int) -> None:
        """Count a file before it is read."""
        self.check_depth(path)
        self._files_left -= 1
        self._bytes_left -= size
        if self._files_left < 0:
            self._refuse_count()
        if self._bytes_left < 0:
            self.refuse(
                f"is too large: with `{path}` its size passes the limit of "
                f"{self.limits.megabytes} MB. Hand in only the files that were asked for."
            )

    def check_depth(self, path: str) -> None:
        if path.count("/") > self.limits.depth:
            self.refuse(
                f"is nested too deeply: `{path}` passes the depth limit of "
                f"{self.limits.depth} folders. Hand in only the files that were asked for."
            )

    def clean_path(self, path: str) -> str:
        """Return the path in relative POSIX form with composed accents. Refuse one that escapes."""
        if len(path) > _LONGEST_PATH:
            self.refuse(f"has a path past the limit of {_LONGEST_PATH} characters: `{path[:60]}`.")
        cleaned = posixpath.normpath(unicodedata.normalize("NFC", path).replace("\\", "/"))
        if leads_outside(cleaned):
            self.refuse(f"has a path that leads outside it: `{path}`. Pack the files again.")
        return cleaned

    def refuse_link(self, path: str) -> NoReturn:
        self.refuse(f"has a link that leads outside it: `{path}`. Hand in the file itself.")

    def add_file(self, tree: dict[str, bytes], path: str, data: bytes) -> None:
        """Add a file to the tree, unless a different file has its path already."""
        if tree.setdefault(path, data) != data:
            self.refuse(f"holds two different files named `{path}`. Hand in only one of them.")

    def _refuse_count(self) -> NoReturn:
        self.refuse(
            f"has too many files: the limit is {self.limits.files}. "
            "Hand in only the files that were asked for."
        )


def leads_outside(path: str) -> bool:
    """Whether a normalised POSIX path is absolute, on any system, or climbs above its root."""
    return bool(re.match(r"/|[A-Za-z]:(/|\Z)|\.\.(/|\Z)", path))
