"""Recognise a wanted file under the names that people, browsers and course systems give it."""

import difflib
import functools
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

_UPLOAD_MARK = r"-\d+|-[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_COPY_MARKS = rf"(?:{_UPLOAD_MARK}|[ _]?\(\d+\)| \d+| (?:- )?copy| \(copy\)| ){{0,3}}"


@dataclass(frozen=True)
class Match:
    """A file of a tree that may be the wanted one."""

    path: str
    wanted: str
    folders: int = 0
    """How many of the wanted file's own folders it lies in, as `a/pkg/mod.py` does in one."""

    @property
    def exact(self) -> bool:
        return posixpath.basename(self.path) == posixpath.basename(self.wanted)

    @property
    def in_place(self) -> bool:
        return self.folders == self.wanted.count("/")

    @property
    def root(self) -> str:
        """The wrapper folders around it, each with its slash."""
        return "".join(f"{part}/" for part in self.path.split("/")[: -1 - self.folders])

    @property
    def misnamed(self) -> bool:
        """Whether the student gave it another name. Canvas adds `-1` to a second upload."""
        stem, suffix = posixpath.splitext(posixpath.basename(self.wanted))
        pattern = f"{re.escape(stem)}(?:{_UPLOAD_MARK})?{re.escape(suffix)}"
        return not re.fullmatch(pattern, posixpath.basename(self.path))


def match_files(paths: Iterable[str], wanted: Iterable[str]) -> dict[str, list[Match]]:
    """Each wanted file's namesakes among the paths. A path stands for one file at most."""
    wanted = list(wanted)
    found: defaultdict[str, list[Match]] = defaultdict(list)
    for path in paths:
        matches = sorted(filter(None, (_match(path, name) for name in wanted)), key=_closeness)
        if matches and not any(
            _closeness(other) == _closeness(matches[-1]) for other in matches[:-1]
        ):
            found[matches[-1].wanted].append(matches[-1])
    return dict(found)


def resembles(path: str, wanted: str) -> bool:
    """A loose likeness, as of `mira_set.py` or `sett.txt` to `set.py`. It proves nothing alone."""
    ours, theirs = (_squashed(posixpath.basename(name).split(".")[0]) for name in (wanted, path))
    return ours in theirs or difflib.SequenceMatcher(None, ours, theirs).ratio() >= 0.8


def _closeness(match: Match) -> tuple[bool, bool, int]:
    return match.in_place, match.exact, match.folders


def _squashed(name: str) -> str:
    return re.sub(r"[ _-]", "", name).lower()


def _match(path: str, wanted: str) -> Match | None:
    *folders, name = path.split("/")
    *homes, wanted_name = wanted.split("/")
    if name != wanted_name and not _spellings(wanted_name).fullmatch(name):
        return None
    shared = 0
    for folder, home in zip(reversed(folders), reversed(homes), strict=False):
        if _squashed(folder) != _squashed(home):
            break
        shared += 1
    # Every package has an `__init__.py`, so only its folder says which it is.
    if wanted_name.startswith("__") and homes and not shared:
        return None
    return Match(path, wanted, shared)


@functools.cache
def _spellings(name: str) -> re.Pattern[str]:
    stem, suffix = posixpath.splitext(name)
    letters = "[ _-]?".join(map(re.escape, _squashed(stem)))
    if stem.startswith("_"):  # `_set.py` and `set.py` can both be meant.
        letters = re.escape(stem)
    suffix = re.escape(suffix)
    return re.compile(
        rf"(?:copy of )? ?{letters}{_COPY_MARKS}{suffix}{_COPY_MARKS}(?:\.txt|{suffix}){{0,2}}",
        re.IGNORECASE,
    )
