"""`grader validate`: run every check on an assignment, and list all the problems at once."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from grader.authoring.scored_tests import scored_tests_of
from grader.authoring.validate import (
    declarations,
    expected_grades,
    reference,
    suite_lint,
    suite_settings,
)
from grader.errors import AssignmentError
from grader.grading.grader import Grader, try_reference
from grader.grading.points import with_points
from grader.languages.authoring import names_to_author
from grader.languages.interface import language_named
from grader.packaging import leaks
from grader.rubric.load import load_rubric, open_assignment
from grader.rubric.model import Assignment, Rubric
from grader.rubric.problems import Problem
from grader.running.messages import ReferenceRun
from grader.running.reference_problems import point_problems
from grader.running.reference_run import suite_files
from grader.running.suite_files import test_sources
from grader.test_id import TestId


@dataclass(frozen=True)
class Validation:
    """What was found in one assignment, errors first."""

    assignment: str
    tests: int
    """How many the reference passes."""
    problems: tuple[Problem, ...]
    notes: tuple[str, ...] = ()
    """What staff should know, although it is no fault, in words."""

    @property
    def errors(self) -> list[Problem]:
        return [problem for problem in self.problems if problem.severity == "error"]

    @property
    def warnings(self) -> list[Problem]:
        return [problem for problem in self.problems if problem.severity == "warning"]


def validate(
    *, rubric: Path | str | None = None, assignment: str | None = None, repeat: int | None = None
) -> list[Validation]:
    """Check the named assignment, or all of them. The reference runs `repeat` times.

    Raises `AssignmentError` only for a rubric whose keys or paths are wrong.
    """
    loaded = load_rubric(rubric)
    opened = []
    faults = []
    for name in names_to_author(loaded, assignment):
        try:
            opened.append(open_assignment(loaded, name))
        except AssignmentError as error:
            faults.append(str(error))
    if faults:
        raise AssignmentError("\n".join(faults))
    return [_validate(loaded, each, repeat) for each in opened]


def _validate(rubric: Rubric, assignment: Assignment, repeat: int | None) -> Validation:
    sources = test_sources(assignment)
    language = language_named(assignment.table.language)
    toolkit = language.toolkit() if language.toolkit else None
    baseline = ReferenceRun(groups={})
    problems = [*suite_lint.check_assertions(assignment, sources)]
    problems += suite_lint.check_strays(assignment, rubric)
    problems += declarations.check_markers(assignment)
    problems += suite_settings.check_second_tries(assignment)
    try:
        with Grader(assignment) as grader:
            baseline, found = try_reference(grader)
            problems += reference.check_reference(grader, (baseline, found), toolkit, repeat)
            grader.adopt(baseline)
            problems += _check_grades(grader, baseline, is_whole=not found)
    except AssignmentError as error:
        message = str(error).removeprefix(f"{assignment.rubric.name}: ")
        problems.append(reference.cannot_run(assignment, message))
    problems += leaks.check_kit(assignment, baseline, sources, toolkit)
    problems.sort(key=lambda problem: (problem.severity, problem.file, problem.line))
    tests = sum(len(group.tests) for group in baseline.groups.values())
    notes = tuple(suite_settings.isolation_notes(assignment))
    return Validation(assignment.name, tests, tuple(dict.fromkeys(problems)), notes)


def _check_grades(grader: Grader, baseline: ReferenceRun, *, is_whole: bool) -> Iterator[Problem]:
    """Grade the reference, the template and the known submissions, and check their scores.

    `is_whole` says that the reference run had no problem, so that `baseline` has every test.
    """
    assignment = grader.assignment
    scored_tests = scored_tests_of(assignment, baseline)
    yield from expected_grades.check_grade_of_reference(grader)
    yield from expected_grades.check_grade_of_template(grader, scored_tests)
    if is_whole:
        for problem in point_problems(assignment, baseline):
            yield reference.as_problem(assignment, problem)
        yield from declarations.check_files_have_tests(assignment, baseline)
        yield from expected_grades.check_unscored(assignment, scored_tests)
    doubt = 0 if is_whole else _points_in_doubt(assignment, baseline)
    for known in assignment.table.known:
        yield from expected_grades.check_known(grader, known, doubt)


def _points_in_doubt(assignment: Assignment, baseline: ReferenceRun) -> float:
    """Add up the suites in which the reference fails a test: too few tests share their points."""
    files_with_passes = set()
    files_with_failures = set()
    passed = {test.key for group in baseline.groups.values() for test in group.tests}
    for key in passed:
        files_with_passes.add(TestId.parse(key).file)
    for group in baseline.groups.values():
        for key in set(group.profile.collected) - passed:
            files_with_failures.add(TestId.parse(key).file)
    sound_files = files_with_passes - files_with_failures
    points: float = 0
    for suite in with_points(assignment, baseline).table.suites:
        if not sound_files.issuperset(suite_files(assignment, suite)):
            points += suite.points or 0
    return points
