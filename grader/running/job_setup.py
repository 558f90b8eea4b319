"""Describe an assignment to a worker, and a submission as a job's files."""

import os
import posixpath
from collections.abc import Iterable, Mapping
from pathlib import Path

from grader.files.storage import cache_folder
from grader.languages.interface import language_named
from grader.results import Visibility
from grader.rubric.model import Assignment
from grader.running.messages import WorkerSetup
from grader.running.suite_files import as_utf8, program_folders, relative_path

_COSTLY = ("mock", "caplog", "filterwarnings")
_PROSE = (".md", ".pdf", ".html")


def setups_for(
    assignment: Assignment, sources: Mapping[str, bytes], hide: Iterable[Path | str]
) -> dict[Visibility, WorkerSetup]:
    """One for each visibility that has suites, the visible one first."""
    table, root = assignment.table, assignment.root
    language = language_named(table.language)
    homes = program_folders(assignment)
    every_test = [path for paths in assignment.test_files.values() for path in paths]
    hidden = {root, cache_folder(), *homes, *(path.parent for path in every_test), *map(Path, hide)}
    code = b"\n".join(data for name, data in sources.items() if name.endswith(".py"))
    modules = language.module_names([*table.submit, *assignment.provided, *assignment.support])
    watch = language.inspector().watch(assignment) if table.structure else None
    setups = {}
    visibilities: tuple[Visibility, ...] = ("visible", "hidden")
    for visibility in visibilities:
        suites = [suite for suite in table.suites if suite.visibility == visibility]
        files = [path for suite in suites for path in assignment.test_files[suite.name]]
        if files:
            setups[visibility] = WorkerSetup(
                language=table.language,
                root=as_utf8(root),
                files=list(map(as_utf8, files)),
                modules=sorted(modules),
                homes=list(map(as_utf8, homes)),
                solution=[
                    os.path.join(as_utf8(home), name)
                    for home in {*homes, root}
                    for name in table.submit
                ],
                test_data=_test_data(assignment, sources, files),
                hidden=sorted(as_utf8(path.absolute()) for path in hidden),
                workspace="",
                plugins=list(table.plugins),
                mentions=[word for word in _COSTLY if word.encode() in code],
                seconds=table.limits.seconds,
                memory_mb=table.limits.memory_mb,
                watch=watch,
            )
    return setups


def _test_data(
    assignment: Assignment, sources: Mapping[str, bytes], files: list[Path]
) -> dict[str, str]:
    """pytest may have been run from the course's folder or from the tests' own."""
    folders = sorted({posixpath.dirname(relative_path(file, assignment)) for file in files})
    names = {}
    for name in sources:
        if not name.endswith(".py"):
            for spelling in (*(posixpath.relpath(name, each or ".") for each in folders), name):
                if not spelling.startswith("../"):
                    names[spelling] = os.path.normpath(os.path.join(as_utf8(assignment.root), name))
    return names


def program_of(assignment: Assignment, files: Mapping[str, bytes]) -> dict[str, bytes]:
    """What the child may import: our provided files replace the student's copies."""
    return {**files, **assignment.provided, **assignment.support}


def working_files_of(assignment: Assignment, program: Mapping[str, bytes]) -> dict[str, bytes]:
    """The data files that each test finds in its working folder."""
    unwanted = (language_named(assignment.table.language).suffix, ".py", *_PROSE)
    own = {name: data for name, data in program.items() if not name.endswith(unwanted)}
    return own | assignment.data
