"""Gradescope's autograder zip: one assignment of the course, and two scripts."""

import os
from collections.abc import Sequence

from msgspec.structs import replace

from grader.classroom.gradescope import COURSE, unfinished_results
from grader.languages.interface import language_named
from grader.packaging.rubrics import below_shared_folder, joined, rubric_text
from grader.packaging.scripts import filled_in
from grader.rubric.load import FILE_NAME
from grader.rubric.model import Assignment
from grader.running.messages import ReferenceRun
from grader.running.reference_run import course_files, suite_files
from grader.running.suite_files import relative_path

_MACHINE_MB = 768
_OWN_MB = 150


def course_copy(assignment: Assignment, baseline: ReferenceRun) -> tuple[dict[str, bytes], str]:
    """The assignment's files with their paths to one another, and where its rubric lies."""
    table = assignment.table

    def relative(entry: str) -> str:
        return relative_path(assignment.root / os.path.normpath(entry), assignment)

    reference, template = relative(table.reference or ""), relative(table.template)
    support, data = tuple(map(relative, table.support)), tuple(map(relative, table.data))
    files = course_files(assignment, baseline)
    files |= {joined(template, name): each for name, each in assignment.template.items()}
    files |= {joined(reference, name): each for name, each in (assignment.reference or {}).items()}
    files |= {entry: assignment.support[os.path.basename(entry)] for entry in support}
    for entry in data:
        for name, contents in assignment.data.items():
            top, _, rest = name.partition("/")
            if top == os.path.basename(os.path.normpath(assignment.root / entry)):
                files[joined(entry, rest)] = contents
    files[FILE_NAME] = rubric_text(
        assignment,
        "Written by `grader package`. Change the course's own rubric, and package it again.",
        reference=reference,
        template=template,
        support=support,
        data=data,
        suites=[replace(each, tests=tuple(suite_files(assignment, each))) for each in table.suites],
    )
    home = joined(COURSE, below_shared_folder(assignment.root, files))
    return {joined(home, name): each for name, each in sorted(files.items())}, f"{home}/{FILE_NAME}"


def memory_warnings(assignment: Assignment) -> list[str]:
    limit = assignment.table.limits.memory_mb
    said = (
        f"A submission may use {limit} MB, and the grader about {_OWN_MB} more. Choose a larger "
        f"machine on Gradescope than the default, which has {_MACHINE_MB} MB."
    )
    return [said] if limit + _OWN_MB > _MACHINE_MB else []


def scripts(
    assignment: Assignment, rubric: str, install: Sequence[str], *, reveal: bool
) -> dict[str, bytes]:
    values = {
        "rubric": rubric,
        "install": install,
        "tools": language_named(assignment.table.language).tools,
        "reveal": reveal,
        "unfinished": unfinished_results().decode().strip(),
    }
    return {name: filled_in(name, **values) for name in ("setup.sh", "run_autograder")}
