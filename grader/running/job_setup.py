"""Describe an assignment to a worker, and a submission as a job's files."""

import os
import posixpath
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from grader.files.storage import cache_folder
from grader.languages.interface import language_named
from grader.rubric.model import Assignment, Suite
from grader.rubric.paths import list_files
from grader.running.messages import GradescopeSetup, WorkerSetup
from grader.running.suite_files import as_utf8, program_folders, relative_path

FILE_CHECK = "check_submitted_files"
"""The function of gradescope-utils by which a test asks what was handed in."""
GRADESCOPE_FOLDER = b"/autograder/"
"""How a path begins that a test expects on Gradescope."""
_COSTLY_FEATURES = ("mock", "caplog", "filterwarnings", "record_property", FILE_CHECK)
"""A worker loads what these need only if the word occurs in the tests."""


def worker_setup(
    assignment: Assignment,
    suites: Sequence[Suite],
    sources: Mapping[str, bytes],
    hidden: Sequence[str],
) -> WorkerSetup:
    """Describe the worker of these separate suites."""
    table = assignment.table
    code = b"\n".join(data for name, data in sources.items() if name.endswith(".py"))
    files = [file for suite in suites for file in assignment.test_files[suite.name]]
    return WorkerSetup(
        language=table.language,
        root=as_utf8(assignment.root),
        files=list(map(as_utf8, files)),
        modules=sorted(required_modules(assignment)),
        homes=list(map(as_utf8, program_folders(assignment))),
        submit=table.submit,
        solution=_solution_files(assignment),
        test_data=_test_data(assignment, sources, files),
        hidden=list(hidden),
        workspace="",
        plugins=list(table.plugins),
        mentions=[word for word in _COSTLY_FEATURES if word.encode() in code],
        gradescope=gradescope_setup(assignment, suites, sources),
        seconds=table.limits.seconds,
        memory_mb=table.limits.memory_mb,
        watch=what_to_watch(assignment),
    )


def gradescope_setup(
    assignment: Assignment, suites: Sequence[Suite], sources: Mapping[str, bytes]
) -> GradescopeSetup:
    defaults = {}
    for suite in suites:
        if suite.default_visibility:
            for path in assignment.test_files[suite.name]:
                defaults[relative_path(path, assignment)] = suite.default_visibility
    modules = []
    for name, data in sources.items():
        if name.endswith(".py") and GRADESCOPE_FOLDER in data:
            parts = name.removesuffix(".py").removesuffix("/__init__").split("/")
            modules += [".".join(parts[start:]) for start in range(len(parts))]
    return GradescopeSetup(default_visibility=defaults, modules_with_paths=tuple(modules))


def what_to_watch(assignment: Assignment) -> Any:
    """What a child is to observe of live objects, for inspection."""
    if not assignment.table.structure:
        return None
    return language_named(assignment.table.language).inspector().watch(assignment)


def required_modules(assignment: Assignment) -> set[str]:
    """The top-level names under which the tests import the program."""
    files = [*assignment.table.submit, *assignment.provided, *assignment.support]
    return language_named(assignment.table.language).module_names(files)


def hidden_paths(assignment: Assignment, hide: Iterable[Path | str]) -> list[str]:
    """List what no submission may read: the course, every test, the cache, and `hide`."""
    hidden = {assignment.root, cache_folder(), *program_folders(assignment), *map(Path, hide)}
    hidden.update(assignment.root / entry for entry in assignment.faulty)
    for files in assignment.test_files.values():
        for file in files:
            hidden.add(file.parent)
    return sorted(as_utf8(path.absolute()) for path in hidden)


def _solution_files(assignment: Assignment) -> list[str]:
    """List the paths at which the course may have its own copy of a submitted file."""
    paths = []
    for folder in {*program_folders(assignment), assignment.root}:
        for name in assignment.table.submit:
            paths.append(os.path.join(as_utf8(folder), name))
    return paths


def _test_data(
    assignment: Assignment, sources: Mapping[str, bytes], files: list[Path]
) -> dict[str, str]:
    """Map each relative name that a test may use for a data file to the file's path.

    The instructor may have run pytest from the course's folder or from the tests' own.
    """
    folders = sorted({posixpath.dirname(relative_path(file, assignment)) for file in files})
    paths = {}
    for name in sources:
        if name.endswith(".py"):
            continue
        spellings = [posixpath.relpath(name, folder or ".") for folder in folders]
        for spelling in (*spellings, name):
            if not spelling.startswith("../"):
                paths[spelling] = os.path.normpath(os.path.join(as_utf8(assignment.root), name))
    for name, path in data_paths(assignment).items():
        if not name.startswith("../"):
            paths.setdefault(name, as_utf8(path))
    return paths


def data_paths(assignment: Assignment) -> dict[str, Path]:
    """The files that the rubric lists under `data`, by their paths from the rubric."""
    files: list[Path] = []
    for entry in assignment.table.data:
        path = Path(os.path.normpath(assignment.root / entry))
        if path.is_dir():
            files += list_files(path).values()
        elif path.is_file():
            files.append(path)
    return {relative_path(file, assignment): file for file in files}
