"""`Grader`: runs an assignment's tests on one submission after another."""

import logging
import posixpath
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from grader.errors import AssignmentError, GraderError, InputError
from grader.grading.assessment import assess
from grader.grading.borrowing import reference_helpers
from grader.grading.second_tries import may_get_second_try, second_tries
from grader.kinds.runner import Runner, RunnerSetup, runners_for
from grader.languages.interface import language_named
from grader.results import Diagnosis, Results, Sandbox
from grader.rubric.model import Assignment, Suite
from grader.running import reference_problems, reference_run
from grader.running.job_setup import FILE_CHECK, GRADESCOPE_FOLDER, hidden_paths, what_to_watch
from grader.running.messages import (
    GroupName,
    Job,
    ReferenceProblem,
    ReferenceProfile,
    ReferenceRun,
    Run,
    TestRecord,
    Verdict,
)
from grader.running.outcomes import result_of
from grader.running.program import program_of, submitted_source, working_files_of
from grader.running.suite_files import test_sources
from grader.running.time_budget import TotalTime
from grader.sandbox.launcher import protect_this_process
from grader.submission import Submission

_ChosenTests = dict[str, dict[str, TestRecord]]
"""The tests to run, by their suite's name and then by their ID."""


class Grader:
    """Grades submissions to one assignment, with its tests loaded once. Use it in `with`.

    It owns the runners of the suites, and visible and hidden suites never have the same one. The
    secret tests of visible suites have runners of their own too. All start on first use and end at
    `close`.

    Before the first submission it runs the reference, or
    loads a stored run of it. That run decides which tests there are, so every submission gets the
    same.

    `hide` names further paths that no submission may read, such as the class's work. With
    `two_cores`, the hidden tests run while the visible ones do, and the verdicts are the same.
    Without `experiments`, diagnosis runs no test again.
    """

    def __init__(
        self,
        assignment: Assignment,
        *,
        require_sandbox: bool = False,
        hide: Iterable[Path | str] = (),
        two_cores: bool = False,
        experiments: bool = True,
    ) -> None:
        protect_this_process()
        self.assignment = assignment
        self._language = language_named(assignment.table.language)
        self._require_sandbox = require_sandbox
        self._two_cores = two_cores
        self._experiments = experiments
        sources = test_sources(assignment)
        self._key = reference_run.content_key(assignment, sources)
        self._watch = what_to_watch(assignment)
        self._checks_files = any(FILE_CHECK.encode() in data for data in sources.values())
        self._looks_at_files = any(GRADESCOPE_FOLDER in data for data in sources.values())
        self._make_runners = partial(
            runners_for, assignment, sources, hidden_paths(assignment, hide)
        )
        self._runners = self._make_runners()
        self._apart: list[tuple[RunnerSetup, Runner]] = []
        self._baseline: ReferenceRun | None = None

    def __enter__(self) -> "Grader":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        for _, runner in self._runners + self._apart:
            runner.dismiss()
        for _, runner in self._runners + self._apart:
            runner.close()
        self._language.execution().close()
        if self.assignment.table.is_inspected:
            self._language.inspector().close()

    def warm(self) -> None:
        """Begin to start the test processes, without waiting for them."""
        for _, runner in reversed(self._runners):  # hidden suites tend to be the longer
            runner.start()

    def sandbox(self) -> Sandbox:
        """The confinement in force. Raises `InputError` if more was required."""
        self.warm()
        if not self._runners:  # a kit whose suites are all hidden runs nothing
            return Sandbox(files_hidden=True, network_blocked=True)
        _, runner = self._runners[-1]
        sandbox = runner.sandbox()
        if self._require_sandbox and not sandbox.files_hidden:
            raise InputError(
                "This system cannot hide files from a submission, and --require-sandbox was "
                "given. Grade on Linux 5.13 or later."
            )
        return sandbox

    def baseline(self) -> ReferenceRun:
        """The reference run, which fixes the tests. Raises `AssignmentError` if it is faulty."""
        if self._require_sandbox:
            self.sandbox()
        if self._baseline is None:
            found = self._load_or_run_reference()
            problems = list(reference_problems.point_problems(self.assignment, found))
            reference_problems.refuse_if_any(self.assignment, problems)
            self._baseline = found
        return self._baseline

    def _load_or_run_reference(self) -> ReferenceRun:
        assignment = self.assignment
        if assignment.table.manifest is not None:
            return reference_run.from_manifest(assignment.root / assignment.table.manifest)
        found = reference_run.cached(assignment, self._key)
        if found is None:
            found, problems = self._try_reference(seed=0)
            reference_problems.refuse_if_any(assignment, problems)
            reference_run.remember(assignment, found, self._key)
        return found

    def run_reference(self, *, seed: int = 0) -> tuple[ReferenceRun, list[str]]:
        """Run the reference afresh. Return the tests that it passes, and a line for each fault."""
        found, problems = self._try_reference(seed)
        return found, reference_problems.sentences(problems)

    def _try_reference(self, seed: int) -> tuple[ReferenceRun, list[ReferenceProblem]]:
        if self.assignment.reference is None:
            raise AssignmentError("A student kit has no reference.")
        self.sandbox()
        job = self._job(self.assignment.reference, None, ReferenceProfile(), seed=seed)
        job.handed_in = self._handed_in(self.assignment.reference)
        jobs = [(runner, replace(job, group=setup.visibility)) for setup, runner in self._runners]
        for runner, own_job in reversed(jobs):
            runner.submit(own_job)
        reports = [(own_job.group, runner.collect(own_job)) for runner, own_job in jobs]
        if any(report.done.profile and report.done.profile.set_aside for _, report in reports):
            job = replace(job, group="apart")
            for _, runner in self._runners_apart():
                runner.submit(job)
                reports.append(("apart", runner.collect(job)))
        found, problems = reference_run.from_reports(self.assignment, reports)
        if problems:
            errors = self._language.execution().compile_errors(job.program)
            problems = reference_problems.with_compile_errors(self.assignment, problems, errors)
        return found, problems

    def _runners_apart(self) -> list[tuple[RunnerSetup, Runner]]:
        """Return a second runner for the visible pytest suites, which runs their secret tests.

        A child that has met a secret test could repeat its input in a visible failure.
        """
        if not self._apart:
            for setup, runner in self._make_runners():
                has_pytest = any(suite.kind == "pytest" for suite in setup.suites)
                if has_pytest and setup.visibility == "visible":
                    self._apart.append((setup, runner))
        return self._apart

    def _handed_in(self, paths: Iterable[str]) -> tuple[str, ...]:
        """Return the paths for a job. Unless a test asks, they must not make two runs differ."""
        return tuple(sorted(set(paths))) if self._checks_files else ()

    def adopt(self, baseline: ReferenceRun) -> None:
        """Run these tests from now on, even if the reference run that found them had faults."""
        self._baseline = baseline

    def run_key(self, submission: Submission) -> str:
        """A hash of all that `run` depends on. Points and penalties are not in it."""
        digests = self.baseline().digests
        paths = self._handed_in(submission.handed_in)
        return reference_run.digest(self._key, digests, self._watch, submission.files, paths)

    def run(
        self,
        submission: Submission,
        *,
        select: Callable[[str], bool] | None = None,
        second_try: bool = True,
        stop_at_failure: bool = False,
    ) -> Run:
        """Run the tests, or those whose ID `select` accepts.

        `stop_at_failure` ends the visible tests, and the hidden ones, at their first failure.
        """
        assignment = self.assignment
        sandbox = self.sandbox()
        baseline = self.baseline()
        chosen: _ChosenTests = {}
        every_test = []
        to_run = []
        for suite in assignment.table.suites:
            chosen[suite.name] = {}
            for name, test in tests_by_id(assignment, suite, baseline).items():
                every_test.append((suite, test))
                if select is None or select(name):
                    chosen[suite.name][name] = test
                    to_run.append((suite, test))
        handed_in = self._handed_in([*submission.files, *submission.handed_in])
        run_tests = partial(self._verdicts, total=self._total_time(every_test), handed_in=handed_in)
        deferred: frozenset[str] = frozenset()
        if second_try and not stop_at_failure:
            deferred = may_get_second_try(assignment, to_run)
        verdicts = run_tests(
            submission.files, to_run, stop_at_failure=stop_at_failure, deferred=deferred
        )
        passed_on_retry: set[str] = set()
        if second_try:
            passed_on_retry = second_tries(assignment, submission, every_test, verdicts, run_tests)
        run = Run(suites={}, withheld=baseline.withheld, sandbox=sandbox)
        for suite in assignment.table.suites:
            run.suites[suite.name] = results = []
            for name, test in chosen[suite.name].items():
                verdict = verdicts.get(test.key)
                if verdict is not None:
                    retried = test.key in passed_on_retry
                    results.append(result_of(suite, name, test, verdict, passed_on_retry=retried))
                    if verdict.observed is not None:
                        run.observed.append((_group(suite, test) != "visible", verdict.observed))
                elif not stop_at_failure:
                    raise GraderError("The test process skipped a test.")
        return run

    def grade(self, submission: Submission) -> Results:
        """Run every test on the submission, inspect it, score it, and diagnose its failures."""
        return assess(self.assignment, submission, self.run(submission), self.diagnose)

    def diagnose(self, submission: Submission, results: Results) -> tuple[Diagnosis, ...]:
        """Find the mistakes behind a submission's failed tests. It never raises an error."""
        if all(test.outcome == "passed" for suite in results.suites for test in suite.tests):
            return ()
        from grader.diagnosis.diagnoser import Diagnoser  # right work does not even load it

        def run_tests(
            files: Mapping[str, bytes], tests: list[tuple[Suite, TestRecord]], **options: bool
        ) -> dict[str, Verdict]:
            return self._verdicts(files, tests, self._total_time(tests), **options)

        assignment = self.assignment
        try:
            records = {}
            for suite in assignment.table.suites:
                records[suite.name] = tests_by_id(assignment, suite, self.baseline())
            reference = assignment.reference or {}
            needed = reference_helpers(assignment, assignment.table.submit if reference else ())
            helpers = {file: reference[file] for file in needed}
            run = run_tests if self._experiments else None
            return Diagnoser(assignment, submission, results, records, run, helpers).diagnoses()
        except Exception:  # the grade stands, and its failures can still be grouped
            logging.getLogger(__name__).exception("Could not diagnose %r.", submission.name)
            return ()

    def _total_time(self, tests: list[tuple[Suite, TestRecord]]) -> TotalTime:
        seconds = self.assignment.table.limits.seconds
        return TotalTime.for_tests(
            max((test.limit or seconds for _, test in tests), default=seconds),
            [test.seconds + test.waited for _, test in tests],
        )

    def _job(
        self,
        files: Mapping[str, bytes],
        tests: list[TestRecord] | None,
        profile: ReferenceProfile,
        seed: int = 0,
    ) -> Job:
        program = program_of(self.assignment, files)
        working_files = working_files_of(self.assignment, program)
        if self._looks_at_files:
            working_files |= submitted_source(self.assignment, files)
        program = self._language.execution().build(self.assignment, program)
        return Job(
            program=program, working_files=working_files, tests=tests, profile=profile, seed=seed
        )

    def _verdicts(
        self,
        files: Mapping[str, bytes],
        tests: list[tuple[Suite, TestRecord]],
        total: TotalTime,
        **options: Any,
    ) -> dict[str, Verdict]:
        """Run tests on a program, and return their verdicts by key.

        `options` are further fields of each `Job`. No verdict depends on how another job went.
        """
        jobs = []
        runners: list[tuple[GroupName, RunnerSetup, Runner]] = []
        runners += [(setup.visibility, setup, runner) for setup, runner in self._runners]
        if "apart" in self.baseline().groups:
            runners += [("apart", setup, runner) for setup, runner in self._runners_apart()]
        for group, setup, runner in runners:
            names = {suite.name for suite in setup.suites}
            records = [
                test
                for suite, test in tests
                if suite.name in names and _group(suite, test) == group
            ]
            if records:
                profile = reference_run.profile_for(
                    self.assignment, self.baseline(), setup.suites, group
                )
                job = self._job(files, records, profile)
                jobs.append((runner, replace(job, total=total, **options)))
        if self._two_cores:
            for runner, job in reversed(jobs):
                runner.submit(job)
        verdicts = {}
        for runner, job in jobs:
            if not self._two_cores:
                runner.submit(job)
            for verdict in runner.collect(job).verdicts:
                verdicts[verdict.key] = verdict
        return verdicts


def _group(suite: Suite, test: TestRecord) -> GroupName:
    if suite.visibility == "visible" and test.is_secret:
        return "apart"
    return suite.visibility


def try_reference(grader: Grader, seed: int = 0) -> tuple[ReferenceRun, list[ReferenceProblem]]:
    """Like `Grader.run_reference`, but with the problems as data. This is not public API."""
    return grader._try_reference(seed)


def calls_of(grader: Grader, tests: list[tuple[Suite, TestRecord]]) -> dict[str, bytes]:
    """Run tests on the reference, and return each one's `Verdict.calls` by key. Not public API."""
    reference = grader.assignment.reference or {}
    verdicts = grader._verdicts(reference, tests, grader._total_time(tests), with_calls=True)
    return {key: verdict.calls for key, verdict in verdicts.items()}


def tests_by_id(
    assignment: Assignment, suite: Suite, baseline: ReferenceRun
) -> dict[str, TestRecord]:
    """Return a suite's tests by their IDs, which begin below the folder that its files share."""
    folders = [posixpath.dirname(file) for file in reference_run.suite_files(assignment, suite)]
    common = posixpath.commonpath(folders)
    return {
        test.key.removeprefix(f"{common}/"): test
        for test in reference_run.tests_of(assignment, suite, baseline)
    }
