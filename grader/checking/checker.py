"""Run the visible suites and every rule, as grading does before any second try."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from grader.checking.discovery import WorkLocation, locate_work
from grader.checking.grading_version import version_problems
from grader.checking.kit_integrity import notes_on_changed_tests
from grader.checking.second_try_note import second_try_notes
from grader.checking.selection import choose_tests, only_chosen_tests
from grader.checking.visible import OpenTests, open_tests, visible_part, withheld_suites
from grader.errors import InputError
from grader.grading.assessment import assess
from grader.grading.grader import Grader, tests_by_id
from grader.intake.reader import take_submission
from grader.reports.causes import with_every_cause
from grader.results import Results, TestResult
from grader.rubric.model import Assignment
from grader.rubric.student_tests import files_handed_in
from grader.rubric.table import NOTES
from grader.running.messages import Run
from grader.running.outcomes import not_run
from grader.running.suite_files import test_sources
from grader.submission import Submission
from grader.suggestions import listing


@dataclass(frozen=True)
class Check:
    """The results of one check, and what was checked."""

    assignment: Assignment
    tree: Mapping[str, bytes]
    """Every file of the work, by its path."""
    submission: Submission
    results: Results


class Checker:
    """Checks the work in one location, as often as it is asked.

    Use it in a `with` block, which ends its test process. Each check reads the rubric and the work
    again. The test process starts at the first check, and is kept until the assignment or its
    tests change. It is given the visible suites only, and never runs their secret tests on
    the work.
    """

    def __init__(self, location: WorkLocation, *, require_sandbox: bool = False) -> None:
        self._location = location
        self._require_sandbox = require_sandbox
        self._grader: Grader | None = None
        self._open: OpenTests
        """The tests that `_grader` runs."""
        self._loaded: object = None  # the assignment and tests that `_grader` was started with

    def __enter__(self) -> "Checker":
        return self

    def __exit__(self, *_: object) -> None:
        self._close_grader()

    def check(self, select: str | None = None, ignored: Collection[Path] = ()) -> Check:
        """Check the work as it is now. `ignored` names files in its folder that are not work."""
        assignment, tree = self._location.read(ignored)
        visible = visible_part(assignment)
        grader = None
        if visible.table.suites:
            grader = self._grader_for(assignment, visible)
        submission = take_submission(self._location.work.resolve().name, tree, assignment)
        if select is not None:
            if grader is None:
                raise InputError("This assignment has no visible test for -k to choose.")
            results = _check_chosen_tests(grader, self._open.assignment, submission, select)
        elif grader is None:
            results = assess(
                visible, submission, Run(suites={}, withheld=withheld_suites(assignment))
            )
        else:
            run = grader.run(submission, second_try=False)
            run.withheld = self._open.withheld + withheld_suites(assignment)
            results = assess(self._open.assignment, submission, run, grader.diagnose)
        notes = (*results.notes, *notes_on_changed_tests(assignment), *_own_test_notes(assignment))
        if select is None:
            notes += tuple(second_try_notes(assignment, results))
        problems = (*results.problems, *version_problems(assignment, submission))
        return Check(assignment, tree, submission, replace(results, notes=notes, problems=problems))

    def _grader_for(self, assignment: Assignment, visible: Assignment) -> Grader:
        """Return a grader that is ready, and start a new one if the tests have changed."""
        loaded = (visible, test_sources(visible))
        if self._grader is None or loaded != self._loaded:
            self._close_grader()
            self._loaded = None
            hide = [self._location.work]
            for paths in assignment.test_files.values():
                hide += [path.parent for path in paths]
            self._grader = Grader(visible, require_sandbox=self._require_sandbox, hide=hide)
            self._grader.warm()
            self._open = open_tests(visible, self._grader.baseline())
            self._grader.adopt(self._open.baseline)
            self._loaded = loaded
        self._grader.warm()
        return self._grader

    def _close_grader(self) -> None:
        if self._grader is not None:
            self._grader.close()


def _own_test_notes(assignment: Assignment) -> list[str]:
    """Say what grading adds to a kit's run of the student's own tests."""
    files = files_handed_in(assignment)
    if not files or assignment.reference is not None:
        return []
    return [
        f"Here, your tests in {listing(files)} ran only on your own code. Grading runs them on a "
        "correct solution, where a test that fails counts for nothing, and then on faulty "
        "versions. You earn points for each faulty version that they catch."
    ]


def _check_chosen_tests(
    grader: Grader, assignment: Assignment, submission: Submission, expression: str
) -> Results:
    """Run only the tests that a `-k` expression chooses."""
    tests = {}
    for suite in assignment.table.suites:
        tests[suite.name] = tests_by_id(assignment, suite, grader.baseline())
    chosen = choose_tests(expression, tests)
    run = grader.run(submission, select=chosen.__contains__, second_try=False)
    # A test's points depend on the others of its suite, so they are all there while it is scored.
    suites: dict[str, list[TestResult]] = {}
    for suite in assignment.table.suites:
        ran = {test.id: test for test in run.suites[suite.name]}
        suites[suite.name] = [
            ran.get(test_id) or not_run(suite, test_id, record)
            for test_id, record in tests[suite.name].items()
        ]
    results = assess(assignment, submission, replace(run, suites=suites), grader.diagnose)
    return with_every_cause(only_chosen_tests(results, expression, chosen))


def all_passed(results: Results) -> bool:
    """Whether every test passed, but for extra credit, and no rule is broken."""
    if results.status != "graded" or results.problems:
        return False
    if any(each.deduction or each.rule not in NOTES for each in results.findings):
        return False
    for suite in results.suites:
        if not suite.extra_credit and any(test.outcome != "passed" for test in suite.tests):
            return False
    return True


def check(
    work: Path | str | None = None,
    *,
    rubric: Path | str | None = None,
    assignment: str | None = None,
    select: str | None = None,
    require_sandbox: bool = False,
) -> Results:
    """Run the visible suites and every rule on a folder: by default, the kit around this one.

    `max_score` leaves out the hidden suites, which `withheld` lists. `select` is an expression as
    for pytest's `-k`. With it, the results hold only those tests and their points.
    """
    location = locate_work(work, rubric, assignment)
    with Checker(location, require_sandbox=require_sandbox) as checker:
        return checker.check(select).results
