"""Which of a course's files belong to an assignment's tests."""

import os
import re
from pathlib import Path

from grader.errors import AssignmentError
from grader.files.ignored import is_environment, is_litter
from grader.rubric.model import Assignment
from grader.rubric.paths import list_files


def test_sources(assignment: Assignment) -> dict[str, bytes]:
    """The tests, their conftest files, helpers and data, by path relative to the rubric.

    A folder of tests counts whole. The course's own folder may also hold a class's work, so there
    only what the tests mention counts.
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
    root, programs = assignment.root, program_folders(assignment)
    found = {path for paths in assignment.test_files.values() for path in paths}
    shared = {root}
    for folder in {path.parent for path in found}:
        if any(each.is_relative_to(folder) for each in (root, *programs)):
            shared.add(folder)
        else:
            found.update(list_files(folder).values())
        shared.update(parent for parent in folder.parents if parent.is_relative_to(root))
    barred = {folder / name for folder in (*programs, *shared) for name in assignment.template}
    barred |= {*programs, assignment.rubric}
    waiting = {entry for folder in shared for entry in folder.iterdir()} - barred
    # A folder above the tests holds other assignments' tests too.
    waiting -= {parent for path in found for parent in path.parents}
    waiting -= {parent for path in programs for parent in path.parents}
    while True:
        text = b"\n".join(path.read_bytes() for path in found if path.suffix == ".py")
        named = {entry for entry in waiting if _is_mentioned(entry, text.decode(errors="replace"))}
        if not named:
            return found
        waiting -= named
        for entry in named:
            found.update(list_files(entry).values() if entry.is_dir() else [entry])


def _is_mentioned(entry: Path, text: str) -> bool:
    name, is_folder = entry.name, entry.is_dir()
    if name in ("conftest.py", "__init__.py"):
        return True
    stem = name.removesuffix(".py")
    if stem not in text or is_litter(name, folder=is_folder, in_environment=False):
        return False
    stem = re.escape(stem)
    imported = rf"^\s*(from|import)\b.*\b{stem}\b|pytest_plugins.*\b{stem}\b"
    quoted = rf"""["'/]{re.escape(name)}["'/]"""
    pattern = f"{imported}|{quoted}" if is_folder or name.endswith(".py") else quoted
    return bool(re.search(pattern, text, re.MULTILINE)) and not (
        is_environment(name, os.listdir(entry)) if is_folder else not entry.is_file()
    )
