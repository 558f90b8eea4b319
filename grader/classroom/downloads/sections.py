"""Where in a source the students lie: at its top, in a wrapper, or in a folder or zip per section.

A name proves little, so the shape of the whole decides. One student's folders never do.
"""

import contextlib
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from grader.classroom.lms.layouts import BOOKKEEPING, LAYOUTS, Piece
from grader.classroom.people import Person
from grader.errors import InputError
from grader.files.browse import Folder
from grader.intake.name_matching import match_files
from grader.languages.interface import source_suffixes

_ANY_SOURCE = "|".join(map(re.escape, source_suffixes()))
_WORK = re.compile(rf"({_ANY_SOURCE}|\.(ipynb|zip|jar|tar|tgz|gz|rar|7z))(\.txt)?$", re.IGNORECASE)
_SOURCE = re.compile(rf"({_ANY_SOURCE})(\.txt)?$", re.IGNORECASE)
_ZIP = re.compile(r"\.zip$", re.IGNORECASE)
_PROJECT_FOLDERS = {"src", "bin", "out", "lib", "test", "tests"}
_VERSION = re.compile(
    r"(v|version|try|attempt|part|old|new|final|backup|draft|copy|build)[\W_]*[\d.]*(\.zip)?",
    re.IGNORECASE,
)
_MOST_SECTIONS = 40
_DEEPEST = 8


@dataclass(frozen=True)
class Section:
    """One folder of a source, and the students' work that lies directly in it."""

    name: str
    """Empty if the class is not divided."""
    folder: Folder
    layout: str
    pieces: list[Piece]
    opened: Collection[str]
    """Its folders and zips that are sections themselves."""


def find_sections(
    folder: Folder, expected: Collection[str], name: str = "", depth: int = 0
) -> Iterator[Section]:
    """`folder`, and then each one within it that holds students. `expected` may be empty."""
    layout, pieces = _recognise(folder)
    inner: dict[str, Folder] = {}
    if layout == "plain" and depth < _DEEPEST:
        inner = _wrapped(folder, wanted_names(expected)) or _divided(folder, expected)
    if layout == "plain":
        pieces = [_as_required(piece, expected) for piece in pieces if piece.item not in inner]
    yield Section(name, folder, layout, pieces, inner.keys())
    for each in inner.values():
        own = each.name if len(inner) > 1 else name
        yield from find_sections(each, expected, own, depth + 1)


def wanted_names(expected: Collection[str]) -> set[str]:
    """The names of the required files, and of their packages."""
    return {part.casefold() for name in expected for part in name.split("/")}


def is_one_submission(folder: Folder, wanted: set[str]) -> bool:
    files = {name.casefold() for name in folder.files}
    others = {name.casefold() for name in folder.folders} - wanted - _PROJECT_FOLDERS
    return bool(files & wanted) and not others and not any(map(_ZIP.search, files))


def _recognise(folder: Folder) -> tuple[str, list[Piece]]:
    plain = list(_plain(folder))
    for layout, parse in LAYOUTS.items():
        if pieces := list(parse(folder)):
            items = {piece.item for piece in pieces}
            others = sum(each.item not in items for each in plain)
            # A plain class may hold a few entries from an LMS, and Canvas's names also by chance.
            if layout == "gradescope" or len(items) * (1 if layout == "canvas" else 2) >= others:
                return layout, pieces
    return "plain", plain


def _plain(folder: Folder) -> Iterator[Piece]:
    # GitHub Classroom clones `lab2-submissions/lab2-LOGIN`.
    assignment, marker, _ = folder.name.rpartition("-submissions")
    owners = {name: _ZIP.sub("", name) for name in folder.folders}
    for name in folder.files:
        if _WORK.search(name) and name[0] != ".":
            owners[name] = (_ZIP if _ZIP.search(name) else _SOURCE).sub("", name)
    counts = Counter(owners.values())
    for item, owner in owners.items():
        person = Person(username=owner.removeprefix(f"{assignment}-") if marker else owner)
        name = "" if item in folder.folders else item
        yield Piece(item, owner if counts[owner] == 1 else item, (person,), path=item, name=name)


def _as_required(piece: Piece, expected: Collection[str]) -> Piece:
    """A lone `ann.py` bears its student's name, so it is the one such file that is asked for."""
    ending = _SOURCE.search(piece.name)
    fitting = [name for name in expected if ending and name.endswith(ending[1].lower())]
    return replace(piece, name=fitting[0]) if len(fitting) == 1 else piece


def _wrapped(folder: Folder, wanted: set[str], depth: int = 0) -> dict[str, Folder]:
    """The only folder here, if it holds a class and not one student's work."""
    if len(folder.folders) != 1 or any(map(_WORK.search, folder.files)) or depth == _DEEPEST:
        return {}
    [item] = folder.folders
    inner = folder.open(item)
    layout, pieces = _recognise(inner)
    names = {piece.item.casefold() for piece in pieces}
    is_project = 3 * len(names & _PROJECT_FOLDERS) >= len(names) > 0
    if layout != "plain" or (not is_project and _wrapped(inner, wanted, depth + 1)):
        return {item: inner}
    has_source = any(name.endswith(source_suffixes()) for name in names)
    if is_project or names & wanted or (has_source and not wanted and not folder.archive):
        return {}
    return {item: inner} if len(names) > 1 else {}


def _divided(folder: Folder, expected: Collection[str]) -> dict[str, Folder]:
    """The folders and zips here that hold students, if most of them hold several."""
    items = [piece.item for piece in _plain(folder)]
    inner: dict[str, Folder] = {}
    found: list[set[str]] = []
    has_download = False
    for item in items if len(items) <= _MOST_SECTIONS else ():
        # What cannot be opened is left to be refused as one student's work.
        with contextlib.suppress(InputError):
            if item in folder.folders or _ZIP.search(item):
                opened = folder.open(item)
                layout, students = _students(opened, expected, alone=len(items) == 1)
                if students:
                    inner[item] = opened
                    found.append(students)
                    has_download |= layout != "plain" and len(students) > 1
    count, several = sum(map(len, found)), sum(len(students) > 1 for students in found)
    # Half will do for a download beside a late student, or a section beside one of one student.
    half_will_do = has_download or len(inner) == len(items) < count - 1
    is_most = 2 * several + half_will_do > len(items)
    # Where everybody has a `shapes/` and a `games/`, those are no students.
    differ = 2 * len(set().union(*found)) + has_download > count
    return inner if is_most and differ else {}


def _students(
    folder: Folder, expected: Collection[str], *, alone: bool, depth: int = 0
) -> tuple[str, set[str]]:
    """The layout, and who would have work here if this were a section. `alone`: it has no peer."""
    folder = folder.without_links()
    if folder.files.keys() & BOOKKEEPING["gradescope"]:  # No student's YAML is to be parsed.
        return "gradescope", {name for name in folder.folders if name.startswith("submission_")}
    layout, pieces = _recognise(folder)
    loose = set(filter(_SOURCE.search, folder.files))
    if match_files(loose, expected):
        return "plain", set()
    if layout != "plain":
        return layout, {piece.owner for piece in pieces}
    if len(pieces) == 1 and depth < _DEEPEST and not _SOURCE.search(pieces[0].name):
        deeper = _students(folder.open(pieces[0].item), expected, alone=alone, depth=depth + 1)
        if len(deeper[1]) > 1:
            return deeper
    sources = sum(bool(_SOURCE.search(name)) for name in expected)
    if alone and len(pieces) > 1 and _divided(folder, expected):
        return layout, {piece.item for piece in pieces}
    if loose and not expected and not (alone and folder.archive):
        return layout, set()
    names = {
        piece.item
        for piece in pieces
        if piece.item.casefold() not in _PROJECT_FOLDERS | wanted_names(expected)
        and not _VERSION.fullmatch(piece.item)
    }
    # Students have the same files, and the packages of one program do not.
    holders = {
        name: _sources(folder.open(name), expected) for name in names & folder.folders.keys()
    }
    counts = Counter(file for files in holders.values() for file in files)
    common = max(sorted(counts), key=counts.__getitem__, default="")
    students = {name for name, files in holders.items() if common in files}
    students |= set(filter(_ZIP.search, names))
    if sources <= 1 and (alone or len(loose) > 2):
        students |= loose
    return layout, students


def _sources(folder: Folder, expected: Collection[str], depth: int = 0) -> set[str]:
    """The required files that lie in or below a folder, or any source if none is known."""
    files = {name for name in folder.files if _SOURCE.search(name) and name != "__init__.py"}
    found = set(match_files(files, expected)) if expected else files
    found |= {".zip" for name in folder.files if _ZIP.search(name)}
    for name in folder.without_links().folders if depth < _DEEPEST and not found else ():
        found |= _sources(folder.open(name), expected, depth + 1)
    return found
