"""The student's own files that are graded along with the required ones."""

import posixpath
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from grader.errors import InputError
from grader.files.archives import archive_kind
from grader.files.decoding import decode_text
from grader.files.size_limits import MB
from grader.intake.allowed_files import FreeFiles
from grader.intake.name_matching import match_files
from grader.intake.required_files import Picks, named_files
from grader.languages.interface import language_named
from grader.rubric.model import Assignment
from grader.suggestions import listing

DATA_FILE_BYTES = MB
DATA_BYTES = 10 * MB
DATA_FILES = 200
# What some file system could not store. Writing the program out must never fail.
_UNWRITABLE = re.compile(
    r'[\x00-\x1f<>:"|?*]|[ .](/|\Z)|(\A|/)(con|prn|aux|nul|com\d|lpt\d)(\.|/|\Z)', re.IGNORECASE
)
_COMPILED = (".class", ".jar", ".so", ".pyd", ".dll", ".dylib")


@dataclass
class Companions:
    origins: dict[str, str] = field(default_factory=dict)
    """Where each file that comes along lay, by its path in the program."""
    provided: dict[str, str] = field(default_factory=dict)
    """The provided file that replaces each copy, by the copy's path in the tree."""
    used: set[str] = field(default_factory=set)
    """The paths in the tree that the program imports or names."""
    notes: list[str] = field(default_factory=list)


def gather(
    name: str, tree: Mapping[str, bytes], assignment: Assignment, picks: Picks, free: FreeFiles
) -> Companions:
    """Source comes along if the work uses it. Small data always does: its name may be computed."""
    conventions = language_named(assignment.table.language).files
    found = Companions()
    if not picks.chosen:
        return found
    places = _places(tree, assignment, picks)
    for wanted, matches in match_files(places, named_files(assignment)).items():
        for match in matches:
            if match.in_place and not match.root:
                paths = places.pop(match.path)
                if wanted not in assignment.table.submit:
                    found.provided |= dict.fromkeys(paths, wanted)
    for provided in places.keys() & assignment.template:
        found.provided |= dict.fromkeys(places.pop(provided), provided)
    pool = {place: tree[paths[0]] for place, paths in places.items()}
    program = {wanted: tree[match.path] for wanted, match in picks.chosen.items()}
    needed = conventions.needed(program, pool)
    room = _Room([*assignment.template, *assignment.support, *assignment.data])
    # A package `card/` would hide a provided `card.py`, and `pkg.py` a provided `pkg/`.
    ours = list(filter(conventions.is_source, [*assignment.template, *assignment.support]))
    hiding = tuple(path.removesuffix(conventions.suffix) + "/" for path in ours)
    hiding += tuple(posixpath.dirname(path) + conventions.suffix for path in ours if "/" in path)
    reserved, too_large = [], []
    for place in sorted(places, key=lambda place: (place not in needed, place)):
        path, data = places[place][0], pool[place]
        if place in needed:
            found.used.update(places[place])
        if conventions.is_source(place):
            if place.partition("/")[0].removesuffix(conventions.suffix) in conventions.reserved:
                reserved.append(path)
                continue
            if place not in needed or place.startswith(hiding):
                continue
            _refuse_rivals(name, place, places[place], tree, picks)
        elif place.endswith(_COMPILED) or (
            place not in needed and (place in free or archive_kind(place, data))
        ):
            continue
        elif not room.fits_data(len(data)):
            too_large.append(path)
            continue
        if room.take(place):
            found.origins[place] = path
    if reserved:
        found.notes.append(f"Left out, as the standard library has the name: {listing(reserved)}.")
    if too_large:
        found.notes.append(
            f"Left out: {listing(too_large)}. Data files may have {DATA_FILE_BYTES // MB} MB "
            f"each, up to {DATA_BYTES // MB} MB and {DATA_FILES} files in all."
        )
    return found


def _places(
    tree: Mapping[str, bytes], assignment: Assignment, picks: Picks
) -> dict[str, list[str]]:
    """The other files by where they would lie in the program, those beside the work first."""
    conventions = language_named(assignment.table.language).files
    taken = {match.path for match in picks.chosen.values()}
    places: dict[str, list[str]] = {}
    for path in sorted(
        tree.keys() - taken,
        key=lambda path: (not _is_beside(path, picks), -len(picks.wrapper_of(path)), path),
    ):
        if conventions.flat and conventions.is_source(path):
            places.setdefault(posixpath.basename(path), []).append(path)
        else:
            places.setdefault(path.removeprefix(picks.wrapper_of(path)), []).append(path)
    return places


def _is_beside(path: str, picks: Picks) -> bool:
    folder = posixpath.dirname(path)
    return any(posixpath.dirname(match.path) == folder for match in picks.chosen.values())


def _refuse_rivals(
    name: str, place: str, paths: list[str], tree: Mapping[str, bytes], picks: Picks
) -> None:
    near = [path for path in paths if _is_beside(path, picks)] or paths
    versions = {decode_text(tree[path])[0].strip(): path for path in near}
    if len(versions) > 1:
        raise InputError(
            f"In {name}, {listing(versions.values())} could each be `{place}`. They differ, so "
            "nothing was graded. Keep only the version that should count."
        )


class _Room:
    """The space left in the program's folder, on a file system that may ignore case."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._files: set[str] = set()
        self._folders: set[str] = set()
        self._bytes, self._count = DATA_BYTES, DATA_FILES
        for path in taken:
            self.take(path)

    def fits_data(self, size: int) -> bool:
        if size > min(DATA_FILE_BYTES, self._bytes) or not self._count:
            return False
        self._bytes -= size
        self._count -= 1
        return True

    def take(self, path: str) -> bool:
        parts = path.casefold().split("/")
        *folders, file = ("/".join(parts[: end + 1]) for end in range(len(parts)))
        if file in self._files or file in self._folders or self._files.intersection(folders):
            return False
        if _UNWRITABLE.search(path) or len(path.encode()) > 200:
            return False
        self._files.add(file)
        self._folders.update(folders)
        return True
