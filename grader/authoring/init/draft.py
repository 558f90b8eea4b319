"""Draft the rubric of an existing project: its name, its suites and their points."""

import json
import math
import posixpath
import re
from pathlib import Path

from msgspec.structs import replace

from grader.authoring.init.isolation import share_where_needed
from grader.authoring.scored_tests import ScoredTest, scored_tests_of
from grader.authoring.validate.expected_grades import template_verdicts
from grader.grading.grader import Grader
from grader.grading.points import with_suites
from grader.kinds.table import KINDS
from grader.reports.wording import worth
from grader.results import TestResult
from grader.rubric.load import load_rubric, open_assignment
from grader.rubric.model import AssignmentTable, Limits, Suite
from grader.suggestions import listing
from grader.test_id import TestId
from grader.text import counted

_GENERIC_NAMES = ("src", "solution", "reference", "tests", "Main", "")
_TIME_LIMIT_FACTOR = 10
"""The time limit is at least this many times what the slowest test takes."""
_SHARED_LINES = (
    "# These tests work only in one process with the submission.",
    "# There, work that is written to cheat could read them and forge their results.",
    'isolation = "shared"',
)


def assignment_name(target: Path, submit: tuple[str, ...]) -> str:
    """The name of the solution's only module or package, or else that of the folder."""
    modules = {posixpath.splitext(file)[0].partition("/")[0] for file in submit}
    modules -= set(_GENERIC_NAMES)
    name = modules.pop() if len(modules) == 1 else target.name
    return re.sub(r"[^A-Za-z0-9_]+", "-", name).strip("-") or "assignment"


def with_points(
    folder: Path, name: str, table: AssignmentTable
) -> tuple[AssignmentTable, list[str]]:
    """Run the solution and the stubs in `folder`, to set points, isolation and the time limit.

    Also returns notes for the instructor.
    """
    assignment, (baseline, faults) = share_where_needed(open_assignment(load_rubric(folder), name))
    with Grader(assignment) as grader:
        grader.adopt(baseline)
        verdicts = template_verdicts(grader, scored_tests_of(assignment, baseline))

    kinds_with_points = {
        test.suite.kind for test, _ in verdicts if test.record.weight_kind == "points"
    }
    suites = []
    for suite in assignment.table.suites:
        own = [(test, result) for test, result in verdicts if test.suite.name == suite.name]
        if any(test.record.weight_kind == "points" for test, _ in own):
            suites.append(replace(suite, points=None))
        elif suite.kind in kinds_with_points:
            suites.append(replace(suite, points=0))  # On Gradescope such tests earn nothing.
        else:
            suites.append(_with_weights_as_points(suite, own, has_faults=bool(faults)))
    slowest = max((test.record.seconds for test, _ in verdicts if not test.record.limit), default=0)
    seconds = max(table.limits.seconds, math.ceil(_TIME_LIMIT_FACTOR * slowest))

    notes = _notes_on_suites(suites, scored_tests_of(with_suites(assignment, suites), baseline))
    for drafted, suite in zip(table.suites, suites, strict=True):
        if drafted.visibility != suite.visibility:
            notes.append(
                f"`{suite.tests[0]}` has a hidden test, so its whole suite is hidden. To show "
                "its other tests, move them to a file and a suite of their own."
            )
    if faults:
        notes.append("The solution does not pass every test here. `grader validate` says why.")
        if table.language == "python":
            notes += _notes_on_misplaced_tests(table)
    return replace(table, suites=tuple(suites), limits=Limits(seconds=seconds)), notes


def _with_weights_as_points(
    suite: Suite, verdicts: list[tuple[ScoredTest, TestResult]], *, has_faults: bool
) -> Suite:
    """Make each test function that the stubs fail worth its weight, and leave the rest unscored."""
    unscored = {test.function for test, result in verdicts if result.outcome == "passed"}
    weights = {test.function: test.record.weight for test, _ in verdicts}
    points = sum(weights[function] for function in weights if function not in unscored)
    if has_faults and not points:
        points = 1  # its tests may count once the solution passes them
    return replace(suite, points=points, unscored=tuple(sorted(unscored)))


def _notes_on_suites(suites: list[Suite], tests: list[ScoredTest]) -> list[str]:
    notes = []
    for suite in suites:
        own = [test for test in tests if test.suite.name == suite.name]
        points = worth(float(sum(test.points for test in own)))
        if suite.points is None:
            points += ", as the tests declare"
        note = f"Suite `{suite.name}` ({suite.kind}): {counted(len(own), 'test')}, {points}."
        if hidden := sum(test.is_hidden for test in own):
            note += f" Hidden from students: {'all' if hidden == len(own) else hidden}."
        notes.append(note)
    if not any(test.is_hidden for test in tests):
        notes.append('Students get every test. To hide a suite, set its `visibility` to "hidden".')
    shared = [suite.name for suite in suites if _is_shared_by_choice(suite)]
    if shared:
        notes.append(
            f"The tests of {listing(shared)} work only in one process with the submission, so "
            'the rubric gives them `isolation = "shared"`. Work that is written to cheat could '
            "read them and forge their results."
        )
    unscored = []
    for suite in suites:
        for function in suite.unscored:
            unscored.append(TestId.parse(function).name)
    if unscored:
        count = counted(len(unscored), "test")
        notes.append(f"The stubs pass {count}, left unscored: {listing(sorted(unscored))}.")
    return notes


def _is_shared_by_choice(suite: Suite) -> bool:
    return suite.isolation == "shared" and "separate" in KINDS[suite.kind].isolations


def _notes_on_misplaced_tests(table: AssignmentTable) -> list[str]:
    packages = {
        posixpath.normpath(f"{table.reference}/{file.partition('/')[0]}") for file in table.submit
    }
    test_files: list[str] = []
    for suite in table.suites:
        test_files += suite.tests
    notes = []
    for package in sorted(packages):
        if any(file.startswith(f"{package}/") for file in test_files):
            notes.append(
                f"Tests cannot run from inside the package `{package}`, which students replace. "
                "Move them to a folder beside it, and import the package by its full name."
            )
    return notes


def rubric_file(name: str, table: AssignmentTable) -> bytes:
    """The text of `rubric.toml`, laid out for the instructor to edit."""
    lines = ["# Paths are relative to this file.", "", f"[assignments.{name}]"]
    if table.language != "python":
        lines += _setting("language", table.language)
    for key in ("reference", "template", "submit", "libraries", "support", "data", "plugins"):
        lines += _setting(key, getattr(table, key))
    if table.limits != Limits():
        lines += _setting("limits.seconds", table.limits.seconds)
    for suite in table.suites:
        lines += ["", f"[[assignments.{name}.suites]]"]
        lines += _setting("name", suite.name)
        if suite.kind != "pytest":
            lines += _setting("kind", suite.kind)
        for key in ("tests", *KINDS[suite.kind].keys, "points", "visibility", "unscored"):
            lines += _setting(key, getattr(suite, key))
        if _is_shared_by_choice(suite):
            lines += _SHARED_LINES
    return "\n".join([*lines, ""]).encode()


def _setting(key: str, value: object) -> list[str]:
    """One line of TOML, or none for an empty value. JSON spells these values as TOML does."""
    if value in (None, ()):
        return []
    return [f"{key} = {json.dumps(value, ensure_ascii=False)}"]
