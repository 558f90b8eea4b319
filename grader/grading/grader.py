"""Grades one submission: runs the tests, inspects the source, and scores. Runs in the grader.

`grade` does it all in one call. `Grader` keeps the tests loaded for many submissions.
"""

import contextlib
import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from msgspec.structs import replace

from grader.errors import AssignmentError, GraderError, InputError
from grader.files.trees import read_tree
from grader.intake.reader import choose_assignment, take_submission
from grader.languages.interface import Observation, language_named
from grader.results import Results, Sandbox, SuiteResult, TestResult, Visibility
from grader.rubric.load import load_rubric, open_assignment
from grader.rubric.model import Assignment, Suite
from grader.running import reference_problems, reference_run
from grader.running.job_setup import program_of, setups_for, working_files_of
from grader.running.messages import (
    Job,
    ReferenceProblem,
    ReferenceProfile,
    ReferenceRun,
    Run,
    TestRecord,
    Verdict,
)
from grader.running.suite_files import test_sources
from grader.running.worker_client import Worker
from grader.sandbox.launcher import protect_this_process
from grader.scoring import score, ungraded
from grader.submission import Submission

_LONGEST_CODE_LINE = 300

_ChosenTests = dict[str, dict[str, TestRecord]]
"""The tests to run, by their suite's name and then by their ID."""


class Grader:
    """Grades submissions to one assignment, with its tests loaded once. Use it in `with`.

    It owns one worker process for the visible tests and one for the hidden tests. They start on
    first use and end at `close`. Before the first submission it runs the reference, or loads a
    stored run of it. That run decides which tests there are, so every submission gets the same.

    `hide` names further paths that no submission may read, such as the class's work. With
    `two_cores`, the hidden tests run while the visible ones do, and the verdicts are the same.
    """

    def __init__(
        self,
        assignment: Assignment,
        *,
        require_sandbox: bool = False,
        hide: Iterable[Path | str] = (),
        two_cores: bool = False,
    ) -> None:
        protect_this_process()
        self.assignment = assignment
        self._language = language_named(assignment.table.language)
        self._require_sandbox = require_sandbox
        self._two_cores = two_cores
        sources = test_sources(assignment)
        self._key = reference_run.content_key(assignment, sources)
        self._setups = setups_for(assignment, sources, hide)
        self._workers = {each: Worker(setup) for each, setup in self._setups.items()}
        self._baseline: ReferenceRun | None = None

    def __enter__(self) -> "Grader":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        for worker in self._workers.values():
            worker.dismiss()
        for worker in self._workers.values():
            worker.close()
        self._language.execution().close()
        if self.assignment.table.is_inspected:
            self._language.inspector().close()

    def warm(self) -> None:
        """Begin to start the test processes, without waiting for them."""
        for worker in reversed(self._workers.values()):  # hidden suites tend to be the longer
            worker.start()

    def sandbox(self) -> Sandbox:
        """The confinement in force. Raises `InputError` if more was required."""
        self.warm()
        if not self._workers:  # a kit whose suites are all hidden runs nothing
            return Sandbox(files_hidden=True, network_blocked=True)
        sandbox = next(reversed(self._workers.values())).sandbox()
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
        for worker in reversed(self._workers.values()):
            worker.submit(job)
        reports = {each: worker.collect(job) for each, worker in self._workers.items()}
        return reference_run.from_reports(self.assignment, reports)

    def adopt(self, baseline: ReferenceRun) -> None:
        """Run these tests from now on, even if the reference run that found them had faults."""
        self._baseline = baseline

    def run_key(self, submission: Submission) -> str:
        """A hash of all that `run` depends on. Points and penalties are not in it."""
        watch = [setup.watch for setup in self._setups.values()]
        return reference_run.digest(self._key, self.baseline().digests, watch, submission.files)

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
        to_run = []
        for suite in assignment.table.suites:
            chosen[suite.name] = {}
            for name, test in tests_by_id(assignment, suite, baseline).items():
                if select is None or select(name):
                    chosen[suite.name][name] = test
                    to_run.append((suite, test))
        verdicts, timeouts = self._verdicts(
            submission.files, to_run, 0, stop_at_failure=stop_at_failure
        )
        passed_on_retry: set[str] = set()
        if second_try:
            passed_on_retry = self._second_try(submission, chosen, verdicts, timeouts)
        run = Run(suites={}, withheld=baseline.withheld, sandbox=sandbox)
        for suite in assignment.table.suites:
            run.suites[suite.name] = results = []
            for name, test in chosen[suite.name].items():
                verdict = verdicts.get(test.key)
                if verdict is not None:
                    results.append(_result(name, test, verdict, test.key in passed_on_retry))
                    if verdict.observed is not None:
                        run.observed.append((suite.visibility == "hidden", verdict.observed))
                elif not stop_at_failure:
                    raise GraderError("The test process skipped a test.")
        return run

    def grade(self, submission: Submission) -> Results:
        """Run every test on the submission, inspect it, and score it."""
        return assess(self.assignment, submission, self.run(submission))

    def _job(
        self,
        files: Mapping[str, bytes],
        tests: list[TestRecord] | None,
        profile: ReferenceProfile,
        seed: int = 0,
    ) -> Job:
        program = program_of(self.assignment, files)
        working_files = working_files_of(self.assignment, program)
        program = self._language.execution().build(self.assignment, program)
        return Job(
            program=program, working_files=working_files, tests=tests, profile=profile, seed=seed
        )

    def _verdicts(
        self,
        files: Mapping[str, bytes],
        tests: list[tuple[Suite, TestRecord]],
        timeouts: int,
        **options: int,
    ) -> tuple[dict[str, Verdict], int]:
        """Run tests on a program. Return their verdicts by key, and the new count of timeouts.

        `timeouts` is the count so far, and `options` are further fields of each `Job`.
        """
        groups: defaultdict[Visibility, list[TestRecord]] = defaultdict(list)
        for suite, test in tests:
            groups[suite.visibility].append(test)
        recorded = self.baseline().groups
        jobs = {}
        for visibility in self._workers:
            if visibility in groups:
                job = self._job(files, groups[visibility], recorded[visibility].profile)
                jobs[visibility] = replace(job, **options)
        early_job = None
        if self._two_cores and len(jobs) > 1 and not timeouts:
            # Timeouts shorten the later limits, so this run counts only if there are none.
            early_job = replace(jobs["hidden"], stop_at_timeout=True)
            self._workers["hidden"].submit(early_job)
        verdicts: dict[str, Verdict] = {}
        for visibility, job in jobs.items():
            worker = self._workers[visibility]
            report = None
            if early_job and visibility == "hidden":
                report = worker.collect(early_job)
            if report is None or timeouts or report.done.timeouts:
                report = worker.run(replace(job, timeouts=timeouts))
            timeouts = report.done.timeouts
            for verdict in report.verdicts:
                verdicts[verdict.key] = verdict
        return verdicts, timeouts

    def _second_try(
        self,
        submission: Submission,
        chosen: _ChosenTests,
        verdicts: Mapping[str, Verdict],
        first_timeouts: int,
    ) -> set[str]:
        """Run failed tests again, with the reference's copy of each file that they do not judge.

        So a mistake in one file does not cost the tests of another. Only the keys of the tests
        that now pass are returned, because a message could reveal the reference.
        """
        reference = self.assignment.reference
        if not reference:
            return set()
        own = submission.files
        failed = defaultdict(list)
        for suite in self.assignment.table.suites:
            if suite.judges and all(file in own for file in suite.judges):
                for test in chosen[suite.name].values():
                    if test.key in verdicts and verdicts[test.key].outcome != "passed":
                        failed[frozenset(suite.judges)].append((suite, test))
        passed = set()
        timeouts = 0
        for judged, tests in failed.items():
            others = {name: reference[name] for name in {*self.assignment.table.submit} - judged}
            if all(own.get(name) == data for name, data in others.items()):
                continue  # it would be the same program again
            files = {**reference, **own, **others}
            again, timeouts = self._verdicts(
                files, tests, timeouts, explain=False, forgiven=first_timeouts
            )
            for key, verdict in again.items():
                if verdict.outcome == "passed":
                    passed.add(key)
        return passed


def try_reference(grader: Grader, seed: int = 0) -> tuple[ReferenceRun, list[ReferenceProblem]]:
    """Like `Grader.run_reference`, but with the problems as data. This is not public API."""
    return grader._try_reference(seed)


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


def _result(name: str, test: TestRecord, verdict: Verdict, passed_on_retry: bool) -> TestResult:
    return TestResult(
        id=name,
        outcome="passed" if passed_on_retry else verdict.outcome,
        weight=test.weight,
        title=test.title,
        hint=test.hint,
        failure=verdict.failure,
        output=verdict.output,
        second_try=passed_on_retry,
    )


def assess(assignment: Assignment, submission: Submission, run: Run) -> Results:
    """Inspect and score. No student code runs, so a stored `Run` can be assessed again."""
    language = language_named(assignment.table.language)
    reword = language.execution().reword
    findings = list(submission.findings)
    if assignment.table.is_inspected:
        seen = [Observation(data, hidden) for hidden, data in run.observed]
        findings += language.inspector().inspect(assignment, submission, seen)
    sources = {}
    lines = {}
    for name, data in program_of(assignment, submission.files).items():
        if name.endswith(language.suffix):
            text = data.decode(errors="replace")
            lines[name] = text.split("\n")
            if name in submission.files:
                sources[name] = text
    suites = []
    for suite in assignment.table.suites:
        tests = [reword(assignment, _with_code(test, lines)) for test in run.suites[suite.name]]
        suites.append(
            SuiteResult(
                name=suite.name,
                visibility=suite.visibility,
                judges=suite.judges,
                tests=tuple(tests),
            )
        )
    results = Results(
        assignment=assignment.name,
        title=assignment.title,
        language=language.name,
        submission=submission.name,
        status="graded",
        suites=tuple(suites),
        findings=tuple(findings),
        withheld=run.withheld,
        problems=submission.problems,
        notes=submission.notes,
        sandbox=run.sandbox,
        sources=sources,
        origins={name: path for name, path in submission.origins.items() if name in sources},
    )
    return score(results, assignment.table)


def _with_code(test: TestResult, lines: Mapping[str, list[str]]) -> TestResult:
    """Add the line of source to each frame of the test's traceback."""
    if test.failure is None or not test.failure.traceback:
        return test
    frames = []
    for frame in test.failure.traceback:
        file_lines = lines.get(frame.file, [])
        code = ""
        if 0 < frame.line <= len(file_lines):  # the child reported the number
            code = file_lines[frame.line - 1].strip()[:_LONGEST_CODE_LINE]
        frames.append(replace(frame, code=code))
    return replace(test, failure=replace(test.failure, traceback=tuple(frames)))


def grade(
    submission: Path | str,
    *,
    rubric: Path | str | None = None,
    assignment: str | None = None,
    out: Path | str | None = None,
    reveal: bool = False,
    require_sandbox: bool = False,
) -> Results:
    """Grade a folder, a zip or a single file, and write the reports into `out` if it is given.

    Raises `AssignmentError` for the instructor's fault and `InputError` for a refused input.
    On a `GraderError`, the reports say `ungraded`.
    """
    path = Path(submission)
    loaded = load_rubric(rubric)
    tree = read_tree(path)
    opened = open_assignment(loaded, choose_assignment(loaded, assignment, tree))
    work = take_submission(path.resolve().name, tree, opened)
    hide: list[Path | str] = [path]
    if out:
        hide.append(out)
    try:
        with Grader(opened, require_sandbox=require_sandbox, hide=hide, two_cores=True) as grader:
            results = grader.grade(work)
    except GraderError as error:
        if out is not None:
            with contextlib.suppress(GraderError):
                _write(ungraded(opened, work.name, str(error)), out, reveal=False)
        raise
    if out is not None:
        _write(results, out, reveal=reveal)
    return results


def _write(results: Results, out: Path | str, *, reveal: bool) -> None:
    from grader.reports.formats.html import write_reports

    write_reports(results, out, reveal=reveal)
