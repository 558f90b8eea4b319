"""Find the student's own helper modules and data files, to be graded with the required ones.

A file's *path* is where it lies in what was handed in. Its *place* is where it would lie in the
program that is graded, which has no wrapper folders.
"""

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
from grader.intake.package_places import places_by_package
from grader.intake.required_files import RequiredFiles, named_files
from grader.intake.shadowed_helpers import refuse_if_relied_on
from grader.languages.interface import language_named
from grader.languages.source_files import FileConventions
from grader.rubric.model import Assignment
from grader.suggestions import listing

DATA_FILE_BYTES = MB
DATA_BYTES = 10 * MB
DATA_FILES = 200
_LONGEST_PLACE_BYTES = 200
# What some file system could not store. Writing the program out must never fail.
_UNWRITABLE = re.compile(
    r'[\x00-\x1f<>:"|?*]|[ .](/|\Z)|(\A|/)(con|prn|aux|nul|com\d|lpt\d)(\.|/|\Z)', re.IGNORECASE
)
_COMPILED = (".class", ".jar", ".so", ".pyd", ".dll", ".dylib")


@dataclass
class HelperFiles:
    """What becomes of the files of a submission other than the required ones."""

    origins: dict[str, str] = field(default_factory=dict)
    """The path of each file that is graded with the work, by its place."""
    provided: dict[str, str] = field(default_factory=dict)
    """The provided file that replaces each copy, by the copy's path in the tree."""
    used: set[str] = field(default_factory=set)
    """The paths in the tree that the program imports or names."""
    notes: list[str] = field(default_factory=list)


def find_helper_files(
    name: str,
    tree: Mapping[str, bytes],
    assignment: Assignment,
    required: RequiredFiles,
    free: FreeFiles,
) -> HelperFiles:
    """Choose the files that join the required ones. `name` is the submission's.

    Source joins if the work uses it. Small data always does: its name may be computed.
    """
    conventions = language_named(assignment.table.language).files
    helpers = HelperFiles()
    if not required.chosen:
        return helpers
    places = _paths_by_place(tree, assignment, required)
    helpers.provided = _remove_template_files(places, assignment)
    pool = {place: tree[paths[0]] for place, paths in places.items()}
    program = {wanted: tree[match.path] for wanted, match in required.chosen.items()}
    needed = _needed(program, pool, conventions)
    reserved_places = {place for place in pool if _is_reserved(place, conventions)}
    users = program | {place: pool[place] for place in needed - reserved_places}
    shadowed = {places[place][0]: place for place in sorted(needed & reserved_places)}
    refuse_if_relied_on(name, shadowed, pool, users)
    folder = _ProgramFolder([*assignment.template, *assignment.support, *assignment.data])
    shadowing = _shadowing_prefixes(assignment, conventions)
    reserved = []
    too_large = []
    # What the program needs comes first, so that it gets the space.
    for place in sorted(needed) + sorted(places.keys() - needed):
        path = places[place][0]
        is_needed = place in needed
        if is_needed:
            helpers.used.update(places[place])
        if conventions.is_source(place):
            if place in reserved_places:
                reserved.append(path)
                continue
            if not is_needed or place.startswith(shadowing):
                continue
            _refuse_two_versions(name, place, places[place], tree, required)
        elif not _is_data(place, pool[place], is_needed, free):
            continue
        elif not folder.reserve_data(len(pool[place])):
            too_large.append(path)
            continue
        if folder.claim(place):
            helpers.origins[place] = path
    helpers.notes = _left_out_notes(reserved, too_large)
    return helpers


def _needed(
    program: dict[str, bytes], pool: dict[str, bytes], conventions: FileConventions
) -> set[str]:
    """Return the files of `pool` that the program uses, or may use by a computed name or path."""
    needed = conventions.needed(program, pool)
    used = program | {place: pool[place] for place in needed}
    sources = {place: data for place, data in used.items() if conventions.is_source(place)}
    possible = conventions.may_load(sources, pool)
    if not possible:
        return needed
    return possible | conventions.needed(program | {place: pool[place] for place in possible}, pool)


def _is_reserved(place: str, conventions: FileConventions) -> bool:
    top = place.partition("/")[0].removesuffix(conventions.suffix)
    return conventions.is_source(place) and top in conventions.reserved


def _paths_by_place(
    tree: Mapping[str, bytes], assignment: Assignment, required: RequiredFiles
) -> dict[str, list[str]]:
    """Group the files other than the required ones by place, those nearest the work first."""

    def distance(path: str) -> tuple[bool, int, str]:
        return not _is_beside(path, required), -len(required.wrapper_of(path)), path

    conventions = language_named(assignment.table.language).files
    declared = places_by_package(tree, assignment, required) if conventions.flat else {}
    chosen = {match.path for match in required.chosen.values()}
    places: dict[str, list[str]] = {}
    for path in sorted(tree.keys() - chosen, key=distance):
        place = declared.get(path) or path.removeprefix(required.wrapper_of(path))
        places.setdefault(place, []).append(path)
    return places


def _remove_template_files(places: dict[str, list[str]], assignment: Assignment) -> dict[str, str]:
    """Take the copies of the template's files out of `places`.

    Return the provided file that replaces each copy, by the copy's path.
    """
    provided: dict[str, str] = {}
    for wanted, matches in match_files(places, named_files(assignment)).items():
        for match in matches:
            if match.in_place and not match.root:
                paths = places.pop(match.path)
                if wanted not in assignment.table.submit:
                    provided |= dict.fromkeys(paths, wanted)
    for place in places.keys() & assignment.template:
        provided |= dict.fromkeys(places.pop(place), place)
    return provided


def _shadowing_prefixes(assignment: Assignment, conventions: FileConventions) -> tuple[str, ...]:
    """Return the starts of the places at which a student's source would hide the instructor's.

    A package `card/` would hide a provided `card.py`, and `pkg.py` a provided `pkg/`.
    """
    prefixes = []
    for path in (*assignment.template, *assignment.support):
        if conventions.is_source(path):
            prefixes.append(path.removesuffix(conventions.suffix) + "/")
            if "/" in path:
                prefixes.append(posixpath.dirname(path) + conventions.suffix)
    return tuple(prefixes)


def _is_data(place: str, data: bytes, is_needed: bool, free: FreeFiles) -> bool:
    """Whether the program may read this file, which is not source."""
    if place.endswith(_COMPILED):
        return False
    return is_needed or not (place in free or archive_kind(place, data))


def _left_out_notes(reserved: list[str], too_large: list[str]) -> list[str]:
    notes = []
    if reserved:
        notes.append(f"Left out, as the standard library has the name: {listing(reserved)}.")
    if too_large:
        notes.append(
            f"Left out: {listing(too_large)}. Data files may have {DATA_FILE_BYTES // MB} MB "
            f"each, up to {DATA_BYTES // MB} MB and {DATA_FILES} files in all."
        )
    return notes


def _is_beside(path: str, required: RequiredFiles) -> bool:
    """Whether the path lies in the same folder as a required file."""
    folder = posixpath.dirname(path)
    return any(posixpath.dirname(match.path) == folder for match in required.chosen.values())


def _refuse_two_versions(
    name: str, place: str, paths: list[str], tree: Mapping[str, bytes], required: RequiredFiles
) -> None:
    """Raise `InputError` if files that differ have an equal claim to one place."""
    near = [path for path in paths if _is_beside(path, required)] or paths
    versions = {decode_text(tree[path])[0].strip(): path for path in near}
    if len(versions) > 1:
        raise InputError(
            f"In {name}, {listing(versions.values())} could each be `{place}`. They differ, so "
            "nothing was graded. Keep only the version that should count."
        )


class _ProgramFolder:
    """The space left in the program's folder, on a file system that may ignore case."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._files: set[str] = set()
        self._folders: set[str] = set()
        self._data_bytes_left = DATA_BYTES
        self._data_files_left = DATA_FILES
        for path in taken:
            self.claim(path)

    def reserve_data(self, size: int) -> bool:
        """Count a data file against the limits. Return False if it does not fit."""
        if size > min(DATA_FILE_BYTES, self._data_bytes_left) or not self._data_files_left:
            return False
        self._data_bytes_left -= size
        self._data_files_left -= 1
        return True

    def claim(self, path: str) -> bool:
        """Take a place for a file. Return False if it clashes, or could not be written."""
        file = path.casefold()
        parts = file.split("/")
        folders = ["/".join(parts[:end]) for end in range(1, len(parts))]
        if file in self._files or file in self._folders or self._files.intersection(folders):
            return False
        if _UNWRITABLE.search(path) or len(path.encode()) > _LONGEST_PLACE_BYTES:
            return False
        self._files.add(file)
        self._folders.update(folders)
        return True
