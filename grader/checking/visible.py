"""An assignment as a student has it."""

import dataclasses

from msgspec.structs import replace

from grader.results import Withheld
from grader.rubric.model import Assignment
from grader.running.reference_run import from_manifest


def visible_part(assignment: Assignment) -> Assignment:
    suites = tuple(suite for suite in assignment.table.suites if suite.visibility == "visible")
    return dataclasses.replace(
        assignment,
        table=replace(assignment.table, suites=suites),
        test_files={suite.name: assignment.test_files[suite.name] for suite in suites},
    )


def withheld_suites(assignment: Assignment) -> tuple[Withheld, ...]:
    """The hidden suites' names and points. In a kit, the manifest has them."""
    table = assignment.table
    listed = from_manifest(assignment.root / table.manifest).withheld if table.manifest else ()
    hidden = [suite for suite in table.suites if suite.visibility == "hidden"]
    return (*listed, *(Withheld(suite.name, suite.points) for suite in hidden))
