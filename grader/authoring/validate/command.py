"""`grader validate`: all that would go wrong on the day, at once."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from grader.authoring.scored_tests import stakes_of
from grader.authoring.validate import expected_grades as samples
from grader.authoring.validate import reference as soundness
from grader.authoring.validate import suite_lint as reading
from grader.errors import AssignmentError
from grader.grading import Grader
from grader.languages.authoring import names_to_author
from grader.languages.interface import language_named
from grader.packaging import leaks
from grader.rubric.load import load_rubric, open_assignment
from grader.rubric.model import Assignment, Rubric
from grader.rubric.problems import Problem
from grader.running.messages import ReferenceRun
from grader.running.reference_run import point_faults, suite_files
from grader.running.suite_files import test_sources
from grader.test_id import TestId


@dataclass(frozen=True)
class Validation:
    """What was found in one assignment, errors first."""

    assignment: str
    tests: int
    """How many the reference passes."""
    problems: tuple[Problem, ...]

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
    opened, faults = [], []
    for name in names_to_author(loaded, assignment):
        try:
            opened.append(open_assignment(loaded, name))
        except AssignmentError as error:
            faults.append(str(error))
    if faults:
        raise AssignmentError("\n".join(faults))
    return [_validate(loaded, each, repeat) for each in opened]


def _validate(rubric: Rubric, assignment: Assignment, repeat: int | None) -> Validation:
    sources, language = test_sources(assignment), language_named(assignment.table.language)
    toolkit = language.toolkit() if language.toolkit else None
    baseline = ReferenceRun(groups={})
    problems = [*reading.check_assertions(assignment, sources)]
    problems += reading.check_strays(assignment, rubric)
    try:
        with Grader(assignment) as grader:
            baseline, faults = grader.run_reference()
            problems += soundness.check_reference(grader, (baseline, faults), toolkit, repeat)
            grader.adopt(baseline)
            problems += _check_grades(grader, baseline, is_whole=not faults)
    except AssignmentError as error:
        problems.append(soundness.as_problem(assignment, str(error)))
    problems += leaks.check_kit(assignment, baseline, sources, toolkit)
    problems.sort(key=lambda problem: (problem.severity, problem.file, problem.line))
    tests = sum(len(group.tests) for group in baseline.groups.values())
    return Validation(assignment.name, tests, tuple(dict.fromkeys(problems)))


def _check_grades(grader: Grader, baseline: ReferenceRun, *, is_whole: bool) -> Iterator[Problem]:
    assignment = grader.assignment
    stakes = stakes_of(assignment, baseline)
    yield from samples.check_grade_of_reference(grader)
    yield from samples.check_grade_of_template(grader, stakes)
    if is_whole:
        faults = point_faults(assignment, baseline)
        yield from (soundness.as_problem(assignment, fault) for fault in faults)
        yield from samples.check_unscored(assignment, stakes)
    doubt = 0 if is_whole else _points_in_doubt(assignment, baseline)
    for known in assignment.table.known:
        yield from samples.check_known(grader, known, doubt)


def _points_in_doubt(assignment: Assignment, baseline: ReferenceRun) -> float:
    """Where the reference fails a test, the suite's points are shared among too few."""
    groups = baseline.groups.values()
    passed = {test.key for group in groups for test in group.tests}
    failed = {key for group in groups for key in group.profile.collected} - passed
    whole = {TestId.parse(key).file for key in passed} - {TestId.parse(key).file for key in failed}
    suites = assignment.table.suites
    return sum(s.points for s in suites if not whole.issuperset(suite_files(assignment, s)))
