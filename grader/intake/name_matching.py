"""Recognise a wanted file under the names that people, browsers and course systems give it."""

import difflib
import functools
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from grader.notebook_script import SUFFIX, is_notebook

# What an LMS adds to a second upload: `-1`, or a UUID.
_UPLOAD_MARK = r"-\d+|-[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
# Those, and what browsers and file managers add to a copy: ` (1)`, ` 2`, ` - Copy`.
_COPY_MARKS = rf"(?:{_UPLOAD_MARK}|[ _]?\(\d+\)| \d+| (?:- )?copy| \(copy\)| ){{0,3}}"
_LEAST_SIMILARITY = 0.8


@dataclass(frozen=True)
class Match:
    """A file of a tree that may be the wanted one."""

    path: str
    wanted: str
    folders: int = 0
    """How many of the wanted file's own folders it lies in, as `a/pkg/mod.py` does in one."""

    @property
    def exact(self) -> bool:
        """Whether it has exactly the wanted file's name."""
        return posixpath.basename(self.path) == posixpath.basename(self.wanted)

    @property
    def in_place(self) -> bool:
        """Whether it lies in all of the wanted file's folders."""
        return self.folders == self.wanted.count("/")

    @property
    def root(self) -> str:
        """The wrapper folders around it, as `lab/src/` for `lab/src/pkg/mod.py`."""
        return "".join(f"{part}/" for part in self.path.split("/")[: -1 - self.folders])

    @property
    def misnamed(self) -> bool:
        """Whether the student gave it another name. Canvas adds `-1` to a second upload."""
        stem, suffix = posixpath.splitext(posixpath.basename(self.wanted))
        pattern = f"{re.escape(stem)}(?:{_UPLOAD_MARK})?{re.escape(suffix)}"
        return not re.fullmatch(pattern, posixpath.basename(_as_source(self.path, self.wanted)))


def match_files(paths: Iterable[str], wanted: Iterable[str]) -> dict[str, list[Match]]:
    """Return the paths that may be each wanted file.

    A path stands for the one wanted file that it is closest to, and for none if there is a tie.
    """
    wanted = list(wanted)
    found: defaultdict[str, list[Match]] = defaultdict(list)
    for path in paths:
        match = _closest_match(path, wanted)
        if match:
            found[match.wanted].append(match)
    return dict(found)


def resembles(path: str, wanted: str) -> bool:
    """Whether the names are similar, as `mira_set.py` or `sett.txt` is to `set.py`.

    This proves nothing alone.
    """
    wanted_stem = _squashed(posixpath.basename(wanted).split(".")[0])
    stem = _squashed(posixpath.basename(path).split(".")[0])
    if wanted_stem in stem:
        return True
    return difflib.SequenceMatcher(None, wanted_stem, stem).ratio() >= _LEAST_SIMILARITY


def _closest_match(path: str, wanted: list[str]) -> Match | None:
    matches = []
    for name in wanted:
        match = _match(path, name)
        if match:
            matches.append(match)
    if not matches:
        return None
    matches.sort(key=_closeness)
    is_tie = len(matches) > 1 and _closeness(matches[-2]) == _closeness(matches[-1])
    return None if is_tie else matches[-1]


def _closeness(match: Match) -> tuple[bool, bool, int]:
    return match.in_place, match.exact, match.folders


def _squashed(name: str) -> str:
    """Drop case and separators, so that `Big Bag` equals `big_bag`."""
    return re.sub(r"[ _-]", "", name).lower()


def _as_source(path: str, wanted: str) -> str:
    """Return the path of the source file that a notebook stands for. Any other path stays."""
    if is_notebook(path) and wanted.endswith(".py"):
        return path[: -len(SUFFIX)] + ".py"
    return path


def _match(path: str, wanted: str) -> Match | None:
    *folders, name = _as_source(path, wanted).split("/")
    *wanted_folders, wanted_name = wanted.split("/")
    if name != wanted_name and not _spellings_pattern(wanted_name).fullmatch(name):
        return None
    shared = 0
    for folder, wanted_folder in zip(reversed(folders), reversed(wanted_folders), strict=False):
        if _squashed(folder) != _squashed(wanted_folder):
            break
        shared += 1
    # Every package has an `__init__.py`, so only its folder says which it is.
    if wanted_name.startswith("__") and wanted_folders and not shared:
        return None
    return Match(path, wanted, shared)


@functools.cache
def _spellings_pattern(name: str) -> re.Pattern[str]:
    """Match a name in any case, with any separators, marks of a copy or doubled suffix."""
    stem, suffix = posixpath.splitext(name)
    letters = "[ _-]?".join(map(re.escape, _squashed(stem)))
    if stem.startswith("_"):  # `_set.py` and `set.py` can both be meant.
        letters = re.escape(stem)
    suffix = re.escape(suffix)
    return re.compile(
        rf"(?:copy of )? ?{letters}{_COPY_MARKS}{suffix}{_COPY_MARKS}(?:\.txt|{suffix}){{0,2}}",
        re.IGNORECASE,
    )
