"""Find the folders of a download that hold students.

Students may lie at its top, in a wrapper (a lone folder around the class), or in a folder or zip
for each section. A folder's name proves little, so the decision rests on the shape of the whole
download. It must never take one student's own folders for a section.

Throughout, `expected` has the paths of the files that the assignment asks for, and may be empty.
`wanted` is `wanted_names(expected)`.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from grader.classroom.lms.interface import Piece
from grader.classroom.lms.plain import ARCHIVE_SUFFIX, SOURCE_SUFFIX, WORK_SUFFIX, ZIP_SUFFIX
from grader.classroom.lms.registry import PLAIN, RECOGNITION_ORDER, download_format
from grader.errors import InputError
from grader.files.browse import Folder
from grader.intake.name_matching import match_files
from grader.languages.interface import source_suffixes
from grader.notebook_script import notebook_for

_PROJECT_FOLDERS = {"src", "bin", "out", "lib", "test", "tests"}
# What a student calls one version of the work.
_VERSION = re.compile(
    r"(v|version|try|attempt|part|old|new|final|backup|draft|copy|build)[\W_]*[\d.]*(\.zip)?",
    re.IGNORECASE,
)
_MOST_SECTIONS = 40
_MOST_LEVELS = 8
# One student may well have this many source files that the assignment does not ask for.
_MOST_SOURCES_OF_ONE_STUDENT = 2


@dataclass(frozen=True)
class Section:
    """One folder of a download, and the students' work that lies directly in it."""

    name: str
    """Empty if the class is not divided."""
    folder: Folder
    layout: str
    pieces: list[Piece]
    inner_sections: Collection[str]
    """The names of its folders and zips that are sections themselves."""


class _PossibleSection(NamedTuple):
    """What a folder would hold if it were a section."""

    layout: str
    students: set[str]


def find_sections(
    folder: Folder, expected: Collection[str], name: str = "", depth: int = 0
) -> Iterator[Section]:
    """Yield `folder` itself, and then each folder or zip within it that holds students."""
    layout, pieces = _recognise(folder)
    inner: dict[str, Folder] = {}
    if layout == PLAIN:
        if depth < _MOST_LEVELS:
            inner = _wrapper_in(folder, wanted_names(expected)) or _sections_in(folder, expected)
        pieces = [_as_required_file(piece, expected) for piece in pieces if piece.item not in inner]
    yield Section(name, folder, layout, pieces, inner.keys())
    for inner_folder in inner.values():
        inner_name = inner_folder.name if len(inner) > 1 else name
        yield from find_sections(inner_folder, expected, inner_name, depth + 1)


def wanted_names(expected: Collection[str]) -> set[str]:
    """The names of the required files and of their packages, in lower case."""
    names: set[str] = set()
    for path in expected:
        names.update(path.casefold().split("/"))
    return names


def is_one_submission(folder: Folder, wanted: set[str]) -> bool:
    """Whether the folder holds a required file, and no folder or zip that may be a student's."""
    files = set(map(str.casefold, folder.files))
    other_folders = set(map(str.casefold, folder.folders)) - wanted - _PROJECT_FOLDERS
    has_archive = any(map(ARCHIVE_SUFFIX.search, files))
    return bool(files & wanted) and not other_folders and not has_archive


def _recognise(folder: Folder) -> tuple[str, list[Piece]]:
    """The layout of the items directly in a folder, and the pieces that it finds there."""
    plain_pieces = list(download_format(PLAIN).pieces(folder))
    plain_items = {piece.item for piece in plain_pieces}
    for layout in RECOGNITION_ORDER:
        lms = download_format(layout)
        pieces = list(lms.pieces(folder))
        if not pieces:
            continue
        matching = {piece.item for piece in pieces}
        if lms.is_convincing(len(matching), len(plain_items - matching)):
            return layout, pieces
    return PLAIN, plain_pieces


def _as_required_file(piece: Piece, expected: Collection[str]) -> Piece:
    """A lone `ann.py` is named after its student, so it is the one `.py` file that is asked for."""
    suffix = SOURCE_SUFFIX.search(piece.name)
    if not suffix:
        return piece
    names = {*expected, *(notebook_for(name) for name in expected if name.endswith(".py"))}
    fitting = [name for name in names if name.endswith(suffix[1].lower())]
    if len(fitting) == 1:
        return replace(piece, name=fitting[0])
    return piece


def _wrapper_in(folder: Folder, wanted: set[str], depth: int = 0) -> dict[str, Folder]:
    """The only folder here, by its name, if it holds a class and not one student's work."""
    has_loose_work = any(map(WORK_SUFFIX.search, folder.files))
    if len(folder.folders) != 1 or has_loose_work or depth == _MOST_LEVELS:
        return {}
    [item] = folder.folders
    inner = folder.open(item)
    layout, pieces = _recognise(inner)
    if layout != PLAIN:
        return {item: inner}
    names = {piece.item.casefold() for piece in pieces}
    # Where a third of the names are `src` and its like, this is one student's project.
    if names and 3 * len(names & _PROJECT_FOLDERS) >= len(names):
        return {}
    if _wrapper_in(inner, wanted, depth + 1):
        return {item: inner}
    if names & wanted or len(names) <= 1:
        return {}
    has_source = any(name.endswith(source_suffixes()) for name in names)
    if has_source and not wanted and not folder.archive:
        return {}
    return {item: inner}


def _sections_in(folder: Folder, expected: Collection[str]) -> dict[str, Folder]:
    """The folders and zips here that hold students, by name, if most of them hold several."""
    items = [piece.item for piece in download_format(PLAIN).pieces(folder)]
    if len(items) > _MOST_SECTIONS:
        return {}
    inner = {}
    candidates = []
    for item in items:
        if item not in folder.folders and not ZIP_SUFFIX.search(item):
            continue
        try:
            opened = folder.open(item)
            candidate = _as_section(opened, expected, alone=len(items) == 1)
        except InputError:
            continue  # What cannot be opened is left to be refused as one student's work.
        if candidate.students:
            inner[item] = opened
            candidates.append(candidate)
    return inner if _are_sections(candidates, len(items)) else {}


def _are_sections(candidates: list[_PossibleSection], item_count: int) -> bool:
    """Whether a folder of `item_count` items, of which these hold students, is a divided class."""
    names: list[str] = []
    with_several = 0
    has_lms_download = False
    for layout, students in candidates:
        names += students
        if len(students) > 1:
            with_several += 1
            has_lms_download |= layout != PLAIN
    # Half will do for a download beside a late student, or a section beside one of one student.
    all_hold_students = len(candidates) == item_count
    half_will_do = has_lms_download or (all_hold_students and len(names) > item_count + 1)
    most_hold_several = _is_most(with_several, item_count, half_will_do=half_will_do)
    # Where everybody has a `shapes/` and a `games/`, those are no students.
    names_differ = _is_most(len(set(names)), len(names), half_will_do=has_lms_download)
    return most_hold_several and names_differ


def _is_most(part: int, whole: int, *, half_will_do: bool) -> bool:
    if half_will_do:
        return 2 * part >= whole
    return 2 * part > whole


def _as_section(
    folder: Folder, expected: Collection[str], *, alone: bool, depth: int = 0
) -> _PossibleSection:
    """Who would have work here if this were a section. `alone` means that nothing lies beside it.

    The folder may be a student's own, so nothing in it is trusted.
    """
    folder = folder.without_links()
    for layout in RECOGNITION_ORDER:
        submissions = download_format(layout).submissions_without_parsing(folder)
        if submissions is not None:
            return _PossibleSection(layout, submissions)
    layout, pieces = _recognise(folder)
    if match_files(_source_files(folder), expected):
        return _PossibleSection(PLAIN, set())  # A required file shows one student's work.
    if layout != PLAIN:
        return _PossibleSection(layout, {piece.owner for piece in pieces})
    if len(pieces) == 1 and depth < _MOST_LEVELS and not SOURCE_SUFFIX.search(pieces[0].name):
        deeper = _as_section(folder.open(pieces[0].item), expected, alone=alone, depth=depth + 1)
        if len(deeper.students) > 1:
            return deeper
    items = {piece.item for piece in pieces}
    return _PossibleSection(PLAIN, _plain_students(folder, items, expected, alone=alone))


def _plain_students(
    folder: Folder, items: set[str], expected: Collection[str], *, alone: bool
) -> set[str]:
    """Those of a plain folder's `items` that look like a student each."""
    if alone and len(items) > 1 and _sections_in(folder, expected):
        return items
    loose_sources = _source_files(folder)
    if loose_sources and not expected and not (alone and folder.archive):
        return set()
    parts_of_a_program = _PROJECT_FOLDERS | wanted_names(expected)
    names = set()
    for item in items:
        if item.casefold() not in parts_of_a_program and not _VERSION.fullmatch(item):
            names.add(item)
    students = _folders_with_commonest_file(folder, names & folder.folders.keys(), expected)
    students.update(filter(ARCHIVE_SUFFIX.search, names))
    # A loose source file can be a whole submission only if one source file is all that is asked.
    required_sources = list(filter(SOURCE_SUFFIX.search, expected))
    if len(required_sources) <= 1 and (alone or len(loose_sources) > _MOST_SOURCES_OF_ONE_STUDENT):
        students |= loose_sources
    return students


def _folders_with_commonest_file(
    folder: Folder, names: set[str], expected: Collection[str]
) -> set[str]:
    """Students have the same files as each other, and the packages of one program do not."""
    files_by_name = {}
    counts: Counter[str] = Counter()
    for name in names:
        files_by_name[name] = _work_below(folder.open(name), expected)
        counts.update(files_by_name[name])
    commonest = max(sorted(counts), key=counts.__getitem__, default="")
    return {name for name, files in files_by_name.items() if commonest in files}


def _work_below(folder: Folder, expected: Collection[str], depth: int = 0) -> set[str]:
    """The required files in or below a folder, or any sources if none is known. A zip is `.zip`."""
    found = _source_files(folder) - {"__init__.py"}
    if expected:
        found = set(match_files(found, expected))
    if any(map(ARCHIVE_SUFFIX.search, folder.files)):
        found.add(".zip")
    if not found and depth < _MOST_LEVELS:
        for name in folder.without_links().folders:
            found |= _work_below(folder.open(name), expected, depth + 1)
    return found


def _source_files(folder: Folder) -> set[str]:
    return set(filter(SOURCE_SUFFIX.search, folder.files))
