"""Finds out which assignment a class has answered, if any.

A comparison works without one, so doubt is an error only if the user named a rubric.
"""

import contextlib
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from grader.classroom.downloads.reader import Download
from grader.errors import AssignmentError, InputError
from grader.intake.assignment_detection import choose_assignment, recognise
from grader.intake.notebooks import scripts_in
from grader.languages.interface import language_named
from grader.rubric.load import FILE_NAME, load_rubric, open_assignment
from grader.rubric.model import Assignment, Rubric

_SAMPLE_SIZE = 25


def detect_assignment(
    download: Download, path: Path | str | None, name: str | None, notes: list[str]
) -> Assignment | None:
    """Open the class's assignment, given the rubric's `path` and the assignment's `name`, if known.

    Whatever the user named must work. With neither, the nearest rubric above the current folder is
    used if it fits the class, and a line in `notes` says why if it does not.
    """
    if path is None and name is None:
        return _from_nearest_rubric(download, notes)
    rubric = load_rubric(path)
    if name is not None or len(rubric.table.assignments) == 1:
        return open_assignment(rubric, choose_assignment(rubric, name, {}))
    found = _majority_assignment(rubric, download)
    if found:
        return found
    choices = ", ".join(rubric.table.assignments)
    raise InputError(f"The class's assignment is unclear. Name it with --assignment: {choices}.")


def _from_nearest_rubric(download: Download, notes: list[str]) -> Assignment | None:
    here = Path.cwd()
    if not any((folder / FILE_NAME).is_file() for folder in (here, *here.parents)):
        return None
    try:
        found = _majority_assignment(load_rubric(), download)
    except AssignmentError as error:
        notes.append(f"The nearest rubric was not used. {str(error).splitlines()[0]}")
        return None
    if not found:
        notes.append("The nearest rubric was not used: none of its assignments fits this class.")
    return found


def _majority_assignment(rubric: Rubric, download: Download) -> Assignment | None:
    """The one assignment that most of a sample of the submissions fit, if there is one."""
    trees = []
    step = max(1, len(download.entries) // _SAMPLE_SIZE)
    for entry in download.entries[::step]:
        if entry.parts:
            with contextlib.suppress(InputError):
                trees.append(entry.tree())
    votes = Counter(recognise(rubric, tree) for tree in trees)
    for name, count in votes.items():
        if name and 2 * count > len(trees):
            return open_assignment(rubric, name)
    # Lone files are named after their students, so only their contents can tell.
    fitting = []
    for name in rubric.table.assignments:
        with contextlib.suppress(AssignmentError):
            opened = open_assignment(rubric, name)
            if 2 * sum(_defines_the_same(opened, tree) for tree in trees) > len(trees):
                fitting.append(opened)
    return fitting[0] if len(fitting) == 1 else None


def _defines_the_same(assignment: Assignment, tree: Mapping[str, bytes]) -> bool:
    """Whether `tree` defines most of the names that the template's required files define."""
    conventions = language_named(assignment.table.language).files

    def defined_names(files: Mapping[str, bytes]) -> set[str]:
        names: set[str] = set()
        for path, data in files.items():
            if conventions.is_source(path):
                names.update(conventions.defines(data))
        return names - {"main", "Main"}

    submit = assignment.table.submit
    required = {path: data for path, data in assignment.template.items() if path in submit}
    wanted = defined_names(required)
    return 2 * len(wanted & defined_names(scripts_in(tree) | dict(tree))) > len(wanted)
