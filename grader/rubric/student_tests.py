"""Which of an assignment's files are the tests that students write."""

import dataclasses
import os
from pathlib import Path
from typing import Final

from msgspec.structs import replace

from grader.rubric.model import Assignment, AssignmentTable, Suite

KIND: Final = "student-tests"


def name_handed_in(model: Path, root: Path, table: AssignmentTable) -> str:
    """Return the path in a submission of the file for which `model` is the model."""
    for entry in (table.reference, table.template):
        folder = os.path.normpath(root / (entry or table.template))
        if model.is_relative_to(folder) and model.relative_to(folder).as_posix() in table.submit:
            return model.relative_to(folder).as_posix()
    alike = [name for name in table.submit if name.endswith(f"/{model.name}")]
    return alike[0] if alike and model.name not in table.submit else model.name


def files_handed_in(assignment: Assignment, suite: Suite | None = None) -> list[str]:
    """List the test files that students hand in for one suite, or for all."""
    models = assignment.test_files[suite.name] if suite else assignment.files_of_kind(KIND)
    return [name_handed_in(model, assignment.root, assignment.table) for model in models]


def without_student_tests(assignment: Assignment) -> Assignment:
    """Return the assignment as it would be if students wrote no tests."""
    files = files_handed_in(assignment)
    if not files:
        return assignment

    def others(program: dict[str, bytes]) -> dict[str, bytes]:
        return {name: data for name, data in program.items() if name not in files}

    suites = tuple(suite for suite in assignment.table.suites if suite.kind != KIND)
    submit = tuple(name for name in assignment.table.submit if name not in files)
    return dataclasses.replace(
        assignment,
        table=replace(assignment.table, suites=suites, submit=submit),
        template=others(assignment.template),
        reference=assignment.reference and others(assignment.reference),
        test_files={suite.name: assignment.test_files[suite.name] for suite in suites},
        faulty={},
    )
