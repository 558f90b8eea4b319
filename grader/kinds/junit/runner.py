"""`JUnitRunner`: runs jobs on the JUnit suites."""

import contextlib
from collections.abc import Collection, Iterator, Mapping

from grader.kinds.junit.build import build_suite, program_build
from grader.kinds.junit.course_files import SETTINGS, SuiteFiles, further_files, read_suite
from grader.kinds.junit.explain import Explainer
from grader.kinds.junit.jars import missing_jars
from grader.kinds.junit.jvm_child import JUNIT_MB, JUnitChild
from grader.kinds.junit.recorder import Recorder
from grader.kinds.junit.submission_run import FileRun
from grader.kinds.runner import LocalRunner, Runner, RunnerSetup
from grader.languages.java.libraries import Jar, course_jars, jar_of
from grader.permits import FileAccess, write_permits
from grader.rubric.model import Assignment, Suite
from grader.running.messages import (
    Done,
    Job,
    ReferenceProblem,
    ReferenceProfile,
    ReferenceRun,
    TestRecord,
    Verdict,
)
from grader.running.reference_run import files_given, gives, suite_files
from grader.running.time_budget import TimeBudget
from grader.running.worker_client import Report
from grader.test_id import TestId


def make_runner(setup: RunnerSetup) -> Runner:
    return JUnitRunner(setup)


class JUnitRunner(LocalRunner):
    """Runs the visible JUnit suites, or the hidden ones.

    For each job, each suite is compiled against the program and gets a JVM of its own. So no JVM
    holds two suites or two programs.
    """

    def __init__(self, setup: RunnerSetup) -> None:
        super().__init__(setup)
        self._read: dict[tuple[str, frozenset[str]], tuple[SuiteFiles, list[Jar]]] = {}

    def record(self, job: Job) -> Report:
        assignment = self.assignment
        verdicts: list[Verdict] = []
        collected: list[str] = []
        problems: list[ReferenceProblem] = []
        opened = set()
        for suite in self.suites:
            further = further_files(assignment, suite, program_build(job.program)["origins"])
            for name in further:
                opened |= {FileAccess("reads", name), FileAccess(gives(suite), name)}
            with self._child(suite, further, job) as (child, explainer):
                seconds = assignment.table.limits.seconds
                is_visible = suite.visibility == "visible"
                recorder = Recorder(child, explainer, seconds, is_visible=is_visible)
                recorder.record(suite_files(assignment, suite))
            verdicts += [Verdict(test.key, "passed", record=test) for test in recorder.tests]
            collected += recorder.collected
            problems += recorder.problems
        profile = ReferenceProfile(opened=write_permits(opened), collected=tuple(collected))
        return Report(verdicts, Done(0, profile, tuple(problems)))

    def verdicts(self, job: Job, tests: list[TestRecord]) -> Iterator[Verdict]:
        seconds = self.assignment.table.limits.seconds
        budget = TimeBudget.for_tests(
            max(test.limit or seconds for test in tests),
            [test.seconds + test.waited for test in tests],
            job.total,
        )
        collected = list(map(TestId.parse, job.profile.collected))
        for suite in self.suites:
            files = [
                file
                for file in suite_files(self.assignment, suite)
                if any(test.file == file for test in tests)
            ]
            if not files:
                continue
            with self._child(suite, files_given(suite, job.profile), job) as (child, explainer):
                for file in files:
                    chosen = [test for test in tests if test.file == file]
                    names = [test.name for test in collected if test.file == file]
                    yield from FileRun(child, explainer, budget, chosen, names, seconds).verdicts()

    @contextlib.contextmanager
    def _child(
        self, suite: Suite, further: Collection[str], job: Job
    ) -> Iterator[tuple[JUnitChild, Explainer]]:
        """Compile a suite against the job's program, and give them a folder of their own."""
        assignment = self.assignment
        key = (suite.name, frozenset(further))
        if key not in self._read:
            files = read_suite(assignment, suite, further)
            listed = course_jars(assignment)
            self._read[key] = (
                files,
                [*listed, *map(jar_of, missing_jars(files.code, listed).values())],
            )
        files, jars = self._read[key]
        build = build_suite(assignment, files, program_build(job.program), jars)
        source = {name: data for name, data in job.program.items() if name.endswith(".java")}
        working_files = _overlaid(source | job.working_files, files.data)
        resources = _overlaid(_resources(job.working_files), files.data)
        memory_mb = assignment.table.limits.memory_mb
        launcher = self.launcher()
        with launcher.workdir(memory_mb + JUNIT_MB) as workdir:
            child = JUnitChild(launcher, workdir, build, jars, working_files, resources)
            yield child, Explainer(build, memory_mb)


def jars_to_carry(
    assignment: Assignment, baseline: ReferenceRun, *, hidden: bool
) -> dict[str, bytes]:
    """Return the jars that a package must add for its JUnit suites, by file name."""
    code: list[str] = []
    for suite in assignment.table.suites:
        if suite.kind == "junit" and (hidden or suite.visibility == "visible"):
            further = files_given(suite, baseline.groups[suite.visibility].profile)
            code += read_suite(assignment, suite, further).code
    return missing_jars(code, course_jars(assignment)) if code else {}


def _resources(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Return a program's data files as its classes find them. None may steer JUnit."""
    resources = {}
    for path, data in files.items():
        name = path.rpartition("src/main/resources/")[2]
        if name != SETTINGS and not name.startswith("META-INF/") and not name.endswith(".jar"):
            resources[name] = data
    return _overlaid({}, resources)


def _overlaid(below: Mapping[str, bytes], above: Mapping[str, bytes]) -> dict[str, bytes]:
    """Join two sets of files. Of a file and a folder with one path, the one from `above` stays."""
    files: dict[str, bytes] = {}
    folders: set[str] = set()
    for name, data in (*above.items(), *below.items()):
        parents = {name[:index] for index, letter in enumerate(name) if letter == "/"}
        if name not in files and name not in folders and parents.isdisjoint(files):
            files[name] = data
            folders |= parents
    return files
