"""Which assignment a class answers, if any. Similarity needs none, so doubt is rarely an error."""

import contextlib
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from grader.classroom.downloads.reader import Download
from grader.errors import AssignmentError, InputError
from grader.intake.assignment_detection import choose_assignment, recognise
from grader.languages.interface import language_named
from grader.rubric.load import FILE_NAME, load_rubric, open_assignment
from grader.rubric.model import Assignment, Rubric

_VOTERS = 25


def fit_assignment(
    download: Download, path: Path | str | None, name: str | None, notes: list[str]
) -> Assignment | None:
    """What was asked for must work. A rubric that merely lies above is used only if it fits."""
    if path is None and name is None:
        return _nearest(download, notes)
    rubric = load_rubric(path)
    if name is not None or len(rubric.table.assignments) == 1:
        return open_assignment(rubric, choose_assignment(rubric, name, {}))
    if found := _vote(rubric, download):
        return found
    choices = ", ".join(rubric.table.assignments)
    raise InputError(f"The class's assignment is unclear. Name it with --assignment: {choices}.")


def _nearest(download: Download, notes: list[str]) -> Assignment | None:
    here = Path.cwd()
    if not any((folder / FILE_NAME).is_file() for folder in (here, *here.parents)):
        return None
    try:
        found = _vote(load_rubric(), download)
    except AssignmentError as error:
        notes.append(f"The nearest rubric was not used. {str(error).splitlines()[0]}")
        return None
    if not found:
        notes.append("The nearest rubric was not used: none of its assignments fits this class.")
    return found


def _vote(rubric: Rubric, download: Download) -> Assignment | None:
    trees = []
    for entry in download.entries[:: len(download.entries) // _VOTERS or 1]:
        with contextlib.suppress(InputError):
            trees += [entry.tree()] if entry.parts else []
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
    conventions = language_named(assignment.table.language).files

    def names(files: Mapping[str, bytes]) -> set[str]:
        sources = (data for path, data in files.items() if conventions.is_source(path))
        return {name for data in sources for name in conventions.defines(data)} - {"main", "Main"}

    submit = assignment.table.submit
    wanted = names({path: data for path, data in assignment.template.items() if path in submit})
    return 2 * len(wanted & names(tree)) > len(wanted)
