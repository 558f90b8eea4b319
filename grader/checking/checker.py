"""Run the visible suites and every rule, as grading does before any second try."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from grader.checking.discovery import Place, find_place
from grader.checking.kit_integrity import alteration_notes
from grader.checking.selection import choose_tests, narrowed
from grader.checking.visible import visible_part, withheld_suites
from grader.errors import InputError
from grader.grading import Grader, assess, tests_by_id
from grader.intake.reader import take_submission
from grader.results import Results, TestResult
from grader.rubric.model import Assignment
from grader.running.messages import Run
from grader.running.suite_files import test_sources
from grader.submission import Submission


@dataclass(frozen=True)
class Check:
    assignment: Assignment
    tree: Mapping[str, bytes]
    submission: Submission
    results: Results


class Checker:
    """Checks one place as often as it is asked, with the tests kept loaded. Use it in `with`."""

    def __init__(self, place: Place, *, require_sandbox: bool = False) -> None:
        self._place = place
        self._require_sandbox = require_sandbox
        self._grader: Grader | None = None
        self._loaded: object = None

    def __enter__(self) -> "Checker":
        return self

    def __exit__(self, *_: object) -> None:
        if self._grader is not None:
            self._grader.close()

    def check(self, select: str | None = None, ignored: Collection[Path] = ()) -> Check:
        """`ignored` names files in the work's folder that are no part of it."""
        assignment, tree = self._place.read(ignored)
        visible = visible_part(assignment)
        grader = self._grader_for(assignment, visible) if visible.table.suites else None
        submission = take_submission(self._place.work.resolve().name, tree, assignment)
        if select is not None:
            if grader is None:
                raise InputError("This assignment has no visible test for -k to choose.")
            results = _check_some(grader, submission, select)
        else:
            run = grader.run(submission, second_try=False) if grader else Run(suites={})
            run.withheld = withheld_suites(assignment)
            results = assess(visible, submission, run)
        notes = (*results.notes, *alteration_notes(assignment))
        return Check(assignment, tree, submission, replace(results, notes=notes))

    def _grader_for(self, assignment: Assignment, visible: Assignment) -> Grader:
        loaded = (visible, test_sources(visible))
        if self._grader is None or loaded != self._loaded:
            self.__exit__()
            folders = [path.parent for paths in assignment.test_files.values() for path in paths]
            hide = [self._place.work, *folders]
            self._grader = Grader(visible, require_sandbox=self._require_sandbox, hide=hide)
            self._loaded = loaded
        self._grader.warm()
        return self._grader


def _check_some(grader: Grader, submission: Submission, expression: str) -> Results:
    tests = {
        suite.name: tests_by_id(grader.assignment, suite, grader.baseline())
        for suite in grader.assignment.table.suites
    }
    chosen = choose_tests(expression, tests)
    run = grader.run(submission, select=chosen.__contains__, second_try=False)
    # A test's points depend on the others of its suite, so they are all there while it is scored.
    suites = {}
    for suite, members in tests.items():
        ran = {test.id: test for test in run.suites[suite]}
        suites[suite] = [
            ran.get(name) or TestResult(id=name, outcome="not-run", weight=test.weight)
            for name, test in members.items()
        ]
    results = assess(grader.assignment, submission, replace(run, suites=suites))
    return narrowed(results, expression, chosen)


def all_hold(results: Results) -> bool:
    """Whether every test passed and no rule is broken."""
    passed = all(test.outcome == "passed" for suite in results.suites for test in suite.tests)
    return results.status == "graded" and passed and not results.findings and not results.problems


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
    with Checker(find_place(work, rubric, assignment), require_sandbox=require_sandbox) as checker:
        return checker.check(select).results
