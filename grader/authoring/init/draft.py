"""Draft the rubric of an existing project: its name, its suites and their points."""

import json
import math
import posixpath
import re
from collections import Counter
from pathlib import Path

from msgspec.structs import replace

from grader.authoring.init.isolation import share_where_needed
from grader.authoring.scored_tests import scored_tests_of
from grader.authoring.validate.expected_grades import template_verdicts
from grader.grading.grader import Grader
from grader.rubric.load import load_rubric, open_assignment
from grader.rubric.model import AssignmentTable, Limits, Suite
from grader.suggestions import listing
from grader.test_id import TestId
from grader.text import counted

_HIDDEN = re.compile(r"(?<![a-z])(hidden|private|secret)(?![a-z])", re.IGNORECASE)
_GENERIC_NAMES = ("src", "solution", "reference", "tests", "")
_TIME_LIMIT_FACTOR = 10
"""The time limit is at least this many times what the slowest test takes."""
_SHARED_LINES = (
    "# These tests work only in one process with the submission.",
    "# There, work that is written to cheat could read them and forge their results.",
    'isolation = "shared"',
)


def assignment_name(target: Path, submit: tuple[str, ...]) -> str:
    """The name of the solution's only module or package, or else that of the folder."""
    modules = {file.removesuffix(".py").partition("/")[0] for file in submit}
    modules -= set(_GENERIC_NAMES)
    name = modules.pop() if len(modules) == 1 else target.name
    return re.sub(r"[^A-Za-z0-9_]+", "-", name).strip("-") or "assignment"


def suites_for(test_files: list[str]) -> tuple[Suite, ...]:
    """One suite for each file. Its points are a placeholder until `with_points` sets them."""
    shared = posixpath.commonpath(list(map(posixpath.dirname, test_files)))
    titles = [_title(posixpath.relpath(path, shared or ".")) for path in test_files]
    suites = []
    for title, path in zip(titles, test_files, strict=True):
        suites.append(
            Suite(
                name=title if titles.count(title) == 1 else path,
                tests=(path,),
                points=1,
                visibility="hidden" if _HIDDEN.search(path) else "visible",
            )
        )
    return tuple(suites)


def _title(path: str) -> str:
    words = re.split(r"[\W_]+", path.removesuffix(".py"))
    kept = [word for word in words if word.lower() not in ("test", "tests", "")]
    return " ".join(kept).capitalize() or "Tests"


def with_points(
    folder: Path, name: str, table: AssignmentTable
) -> tuple[AssignmentTable, list[str]]:
    """Run the solution and the stubs in `folder`, to set points, isolation and the time limit.

    Each test function that the stubs fail is worth a point. Also returns notes for the instructor.
    """
    assignment, (baseline, faults) = share_where_needed(open_assignment(load_rubric(folder), name))
    shared = {suite.name for suite in assignment.table.suites if suite.isolation == "shared"}
    with Grader(assignment) as grader:
        grader.adopt(baseline)
        verdicts = template_verdicts(grader, scored_tests_of(assignment, baseline))

    # Both hold pairs of a suite's name and a test function.
    passed_by_stubs = set()
    weighted = set()
    slowest = 0.0
    for test, result in verdicts:
        if result.outcome == "passed":
            passed_by_stubs.add((test.suite.name, test.function))
        if test.record.weight:
            weighted.add((test.suite.name, test.function))
        if not test.record.limit:
            slowest = max(slowest, test.record.seconds)

    counts = Counter(suite_name for suite_name, _ in weighted - passed_by_stubs)
    suites = []
    for suite in table.suites:
        points = counts[suite.name]
        if faults and not points:
            points = 1  # its tests may count once the solution passes them
        unscored = [function for owner, function in passed_by_stubs if owner == suite.name]
        if suite.name in shared:
            suite = replace(suite, isolation="shared")
        suites.append(replace(suite, points=points, unscored=tuple(sorted(unscored))))
    seconds = max(table.limits.seconds, math.ceil(_TIME_LIMIT_FACTOR * slowest))

    notes = _notes_on_suites(suites)
    if faults:
        notes.append("The solution does not pass every test here. `grader validate` says why.")
        notes += _notes_on_misplaced_tests(table)
    return replace(table, suites=tuple(suites), limits=Limits(seconds=seconds)), notes


def _notes_on_suites(suites: list[Suite]) -> list[str]:
    total = sum(suite.points or 0 for suite in suites)
    notes = [f"Each test file is a suite, and each test function is worth a point: {total} in all."]
    hidden = [suite.name for suite in suites if suite.visibility == "hidden"]
    if hidden:
        notes.append(f"Hidden from students: {listing(hidden)}.")
    else:
        notes.append('Students get every test. To hide a suite, set its `visibility` to "hidden".')
    shared = [suite.name for suite in suites if suite.isolation == "shared"]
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
    for key in ("reference", "template", "submit", "data", "plugins"):
        lines += _setting(key, getattr(table, key))
    if table.limits != Limits():
        lines += _setting("limits.seconds", table.limits.seconds)
    for suite in table.suites:
        lines += ["", f"[[assignments.{name}.suites]]"]
        for key in ("name", "tests", "points", "visibility", "unscored"):
            lines += _setting(key, getattr(suite, key))
        if suite.isolation == "shared":
            lines += _SHARED_LINES
    return "\n".join([*lines, ""]).encode()


def _setting(key: str, value: object) -> list[str]:
    """One line of TOML, or none for an empty value. JSON spells these values as TOML does."""
    if value in (None, ()):
        return []
    return [f"{key} = {json.dumps(value, ensure_ascii=False)}"]
