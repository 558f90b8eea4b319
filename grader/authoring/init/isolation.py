"""Find the suites of an existing project that must be shared, or hidden, to work."""

from collections.abc import Collection

from msgspec.structs import replace

from grader.grading.grader import Grader, try_reference
from grader.rubric.model import Assignment
from grader.running.messages import ReferenceProblem, ReferenceRun
from grader.running.reference_run import suite_files, tests_of
from grader.test_id import TestId

Outcome = tuple[ReferenceRun, list[ReferenceProblem]]


def share_where_needed(assignment: Assignment) -> tuple[Assignment, Outcome]:
    """Return the assignment with each suite shared that needs it, and its reference run.

    A shared suite promises less, so a suite stays separate unless that is shown to be its trouble.
    A JUnit suite with a hidden test is hidden whole.
    """
    baseline, problems = _run_reference(assignment)
    if secrets := [problem for problem in problems if problem.kind == "secret"]:
        assignment = _changed(assignment, _suites_with(secrets, assignment), visibility="hidden")
        baseline, problems = _run_reference(assignment)
    tried: set[str] = set()
    # A file that cannot be collected may hide the problems of others, so look again afterwards.
    while suspects := _suites_with(problems, assignment) - tried:
        tried |= suspects
        when_shared, _ = _run_reference(_changed(assignment, suspects, isolation="shared"))
        refusals = [problem for problem in problems if problem.kind == "needs-shared"]
        helped = _suites_with(refusals, assignment)
        for suite in assignment.table.suites:
            before = tests_of(assignment, suite, baseline)
            after = tests_of(assignment, suite, when_shared)
            if suite.name in suspects and len(after) > len(before):
                helped.add(suite.name)
        if helped:
            assignment = _changed(assignment, helped, isolation="shared")
            baseline, problems = _run_reference(assignment)
    return assignment, (baseline, problems)


def _run_reference(assignment: Assignment) -> Outcome:
    with Grader(assignment) as grader:
        return try_reference(grader)


def _suites_with(problems: list[ReferenceProblem], assignment: Assignment) -> set[str]:
    """Return the names of the suites that have these problems. One of no test may be any's."""
    suite_of = {}
    for suite in assignment.table.suites:
        suite_of.update(dict.fromkeys(suite_files(assignment, suite), suite.name))
    names = set()
    for problem in problems:
        file = TestId.parse(problem.test).file or problem.file
        if file in suite_of:
            names.add(suite_of[file])
        elif problem.kind != "advice":
            names.update(suite_of.values())
    return names


def _changed(assignment: Assignment, names: Collection[str], **keys: str) -> Assignment:
    suites = []
    for suite in assignment.table.suites:
        suites.append(replace(suite, **keys) if suite.name in names else suite)
    table = replace(assignment.table, suites=tuple(suites))
    return Assignment(**{**vars(assignment), "table": table})
