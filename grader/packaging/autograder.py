"""Gradescope's autograder zip: one assignment of the course, and two scripts."""

import os
from collections.abc import Sequence

from msgspec.structs import replace

from grader.classroom.gradescope import COURSE, unfinished_results
from grader.languages.interface import language_named
from grader.packaging.language_version import grading_version
from grader.packaging.rubrics import joined, moved_into, path_from_shared_folder, rubric_text
from grader.packaging.scripts import render_script
from grader.rubric.load import FILE_NAME
from grader.rubric.model import Assignment
from grader.running.messages import ReferenceRun
from grader.running.reference_run import course_files, suite_files
from grader.running.suite_files import relative_path

_DEFAULT_MACHINE_MB = 768
_GRADER_MB = 150
_LIBRARIES = ".libraries"


def course_copy(assignment: Assignment, baseline: ReferenceRun) -> tuple[dict[str, bytes], str]:
    """The assignment's files by their paths in the zip, and the path of its rubric there.

    The files keep their positions relative to one another.
    """
    table = assignment.table

    def relative(entry: str) -> str:
        return relative_path(assignment.root / os.path.normpath(entry), assignment)

    reference = relative(table.reference or "")
    template = relative(table.template)
    support = tuple(map(relative, table.support))
    data = tuple(map(relative, table.data))
    files = course_files(assignment, baseline)
    files |= moved_into(template, assignment.template)
    files |= moved_into(reference, assignment.reference or {})
    for entry in support:
        files[entry] = assignment.support[os.path.basename(entry)]
    for entry in data:
        entry_name = os.path.basename(os.path.normpath(assignment.root / entry))
        for name, contents in assignment.data.items():
            top, _, rest = name.partition("/")
            if top == entry_name:
                files[joined(entry, rest)] = contents
    for entry, version in assignment.faulty.items():
        if (assignment.root / entry).is_dir():
            files |= moved_into(relative(entry), version)
        else:
            (files[relative(entry)],) = version.values()
    suites = []
    for suite in table.suites:
        faulty = tuple(replace(each, path=relative(each.path)) for each in suite.faulty_entries)
        tests = tuple(suite_files(assignment, suite))
        suites.append(replace(suite, tests=tests, faulty=faulty or None))
    libraries = moved_into(_LIBRARIES, assignment.libraries)
    files |= libraries
    files[FILE_NAME] = rubric_text(
        assignment,
        "Written by `grader package`. Change the course's own rubric, and package it again.",
        reference=reference,
        template=template,
        support=support,
        data=data,
        libraries=tuple(libraries),
        suites=suites,
    )
    folder = joined(COURSE, path_from_shared_folder(assignment.root, files))
    return moved_into(folder, dict(sorted(files.items()))), f"{folder}/{FILE_NAME}"


def memory_warnings(assignment: Assignment) -> list[str]:
    """Warn if Gradescope's default machine is too small for the assignment's memory limit."""
    limit = assignment.table.limits.memory_mb
    if limit + _GRADER_MB <= _DEFAULT_MACHINE_MB:
        return []
    return [
        f"A submission may use {limit} MB, and the grader about {_GRADER_MB} more. Choose a larger "
        f"machine on Gradescope than the default, which has {_DEFAULT_MACHINE_MB} MB."
    ]


def scripts(
    assignment: Assignment, rubric: str, install: Sequence[str], *, reveal: bool
) -> dict[str, bytes]:
    """The two scripts that Gradescope runs. `install` is what `setup.sh` gives to pip."""
    values = {
        "rubric": rubric,
        "install": install,
        "tools": language_named(assignment.table.language).tools,
        "python": grading_version(assignment) if assignment.table.language == "python" else "3",
        "reveal": reveal,
        "unfinished": unfinished_results().decode().strip(),
    }
    return {name: render_script(name, **values) for name in ("setup.sh", "run_autograder")}
