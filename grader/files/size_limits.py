"""How much may be handed in, and which paths."""

import posixpath
import re
import unicodedata
from dataclasses import dataclass
from typing import NoReturn

from grader.errors import InputError

MB = 1024 * 1024
_LONGEST_PATH = 1000


@dataclass(frozen=True, kw_only=True)
class TreeLimits:
    """The most that is read. Litter does not count. The defaults suit one submission."""

    megabytes: int = 50
    """Of all files together, unpacked."""
    files: int = 5000
    depth: int = 20
    """Folders within folders."""
    ratio: int = 100
    """Unpacked size over packed size, of a zip that unpacks to more than 10 MB."""
    nesting: int = 3
    """Zips within what was handed in. With 0, an inner zip stays a file like any other."""


class Allowance:
    """What is left of the limits while one submission is read, through all of its zips."""

    def __init__(self, name: str, limits: TreeLimits) -> None:
        self.name = name
        self.limits = limits
        self._bytes = limits.megabytes * MB
        self._files = limits.files
        self._entries = limits.files * 20

    def refuse(self, reason: str) -> NoReturn:
        raise InputError(f"{self.name} {reason}")

    def look_at(self, entries: int) -> None:
        """Count folders and litter too, generously: even listing them takes time."""
        self._entries -= entries
        if self._entries < 0:
            self._refuse_count()

    def spend(self, path: str, size: int) -> None:
        """Count a file before it is read."""
        self.check_depth(path)
        self._files -= 1
        self._bytes -= size
        if self._files < 0:
            self._refuse_count()
        if self._bytes < 0:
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

    def clean(self, path: str) -> str:
        """The path in relative POSIX form, with accents composed. One that escapes is refused."""
        if len(path) > _LONGEST_PATH:
            self.refuse(f"has a path past the limit of {_LONGEST_PATH} characters: `{path[:60]}`.")
        cleaned = posixpath.normpath(unicodedata.normalize("NFC", path).replace("\\", "/"))
        if leads_outside(cleaned):
            self.refuse(f"has a path that leads outside it: `{path}`. Pack the files again.")
        return cleaned

    def refuse_link(self, path: str) -> NoReturn:
        self.refuse(f"has a link that leads outside it: `{path}`. Hand in the file itself.")

    def keep(self, tree: dict[str, bytes], path: str, data: bytes) -> None:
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
