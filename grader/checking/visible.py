"""Split an assignment into the suites that a student can run, and those that are withheld."""

import dataclasses

from msgspec.structs import replace

from grader.results import Withheld
from grader.rubric.model import Assignment
from grader.running.reference_run import from_manifest


def visible_part(assignment: Assignment) -> Assignment:
    """Return the assignment without its hidden suites."""
    suites = tuple(suite for suite in assignment.table.suites if suite.visibility == "visible")
    return dataclasses.replace(
        assignment,
        table=replace(assignment.table, suites=suites),
        test_files={suite.name: assignment.test_files[suite.name] for suite in suites},
    )


def withheld_suites(assignment: Assignment) -> tuple[Withheld, ...]:
    """Return the hidden suites' names and points. In a kit, the manifest has them."""
    table = assignment.table
    withheld: list[Withheld] = []
    if table.manifest:
        withheld += from_manifest(assignment.root / table.manifest).withheld
    for suite in table.suites:
        if suite.visibility == "hidden":
            withheld.append(Withheld(suite.name, suite.points or 0, suite.extra_credit))
    return tuple(withheld)
