"""Which of a course's files belong to an assignment's tests."""

import ast
import functools
import os
import re
import warnings
from pathlib import Path

from grader.errors import AssignmentError
from grader.files.ignored import is_environment, is_ignored
from grader.files.own_outputs import is_output
from grader.imports import imported_words
from grader.languages.interface import language_named
from grader.rubric.model import Assignment
from grader.rubric.paths import list_files


def test_sources(assignment: Assignment) -> dict[str, bytes]:
    """The tests, their conftest files, helpers and data, by path relative to the rubric.

    A folder of tests counts whole. The course's own folder may also hold a class's work, so there
    only what the tests mention counts. What the grader wrote never does.
    """
    try:
        return {
            relative_path(path, assignment): path.read_bytes() for path in sorted(_find(assignment))
        }
    except OSError as error:
        raise AssignmentError(f"Cannot read {error.filename}: {error.strerror}.") from error


test_sources.__test__ = False  # type: ignore[attr-defined]


def relative_path(path: Path, assignment: Assignment) -> str:
    return as_utf8(os.path.relpath(path, assignment.root)).replace(os.sep, "/")


def as_utf8(path: Path | str) -> str:
    """A path as the workers spell it. They use UTF-8, whatever the locale."""
    return os.fsencode(path).decode(errors="surrogateescape")


def program_folders(assignment: Assignment) -> list[Path]:
    """Where the reference and the template lie."""
    entries = (assignment.table.reference, assignment.table.template)
    return [Path(os.path.normpath(assignment.root / entry)) for entry in entries if entry]


def _find(assignment: Assignment) -> set[Path]:
    found: set[Path] = set()
    for files in assignment.test_files.values():
        found.update(files)
    shared_folders = {assignment.root}
    for folder in {path.parent for path in found}:
        if _holds_more_than_tests(folder, assignment):
            shared_folders.add(folder)
        else:
            found.update(list_files(folder).values())
        for parent in folder.parents:
            if parent.is_relative_to(assignment.root):
                shared_folders.add(parent)
    candidates = _candidates(assignment, shared_folders, found)
    # A helper that is mentioned may mention further files.
    while True:
        code = [path.read_bytes() for path in found if path.suffix == ".py"]
        mentioned = {entry for entry in candidates if _is_mentioned(entry, code)}
        if not mentioned:
            return found
        candidates -= mentioned
        for entry in mentioned:
            if entry.is_dir():
                found.update(list_files(entry).values())
            else:
                found.add(entry)


def _holds_more_than_tests(folder: Path, assignment: Assignment) -> bool:
    """Whether the rubric, the reference or the template is in this folder or below it."""
    others = (assignment.root, *program_folders(assignment))
    return any(other.is_relative_to(folder) for other in others)


def _candidates(assignment: Assignment, shared_folders: set[Path], found: set[Path]) -> set[Path]:
    """Return the entries of the shared folders that count as the tests' if a test mentions them."""
    programs = program_folders(assignment)
    entries: set[Path] = set()
    for folder in shared_folders:
        entries.update(folder.iterdir())
    entries -= {*programs, assignment.rubric}
    # A data file of the template may be the tests' own too. Its source never is.
    suffixes = (".py", language_named(assignment.table.language).suffix)
    sources = [name for name in assignment.template if name.endswith(suffixes)]
    for folder in (*programs, *shared_folders):
        for name in (*assignment.table.submit, *sources):
            entries.discard(folder / name)
    # A folder above the tests holds other assignments' tests too.
    for path in (*found, *programs):
        entries.difference_update(path.parents)
    return entries


def _is_mentioned(entry: Path, code: list[bytes]) -> bool:
    """Whether one of these Python files imports the file or folder, or quotes its name."""
    name = entry.name
    is_folder = entry.is_dir()
    if name in ("conftest.py", "__init__.py"):
        return True
    stem = name.removesuffix(".py")
    # Parsing is slow, and few files so much as spell the name.
    suspects = [source for source in code if os.fsencode(stem) in source]
    if not suspects or is_ignored(name, folder=is_folder, in_environment=False):
        return False
    quoted = re.compile(rb"""["'/]%b["'/]""" % re.escape(os.fsencode(name)))
    is_named = any(quoted.search(source) for source in suspects)
    if not is_named and (is_folder or name.endswith(".py")):
        is_named = any(stem in _imported_by(source) for source in suspects)
    if not is_named or is_output(entry):
        return False
    if is_folder:
        return not is_environment(name, os.listdir(entry))
    return entry.is_file()


@functools.lru_cache(maxsize=256)
def _imported_by(source: bytes) -> set[str]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return imported_words(ast.parse(source))
    except (SyntaxError, ValueError):
        return set()  # collecting the tests reports it
