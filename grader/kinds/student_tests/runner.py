"""`StudentTestsRunner`: shows each faulty version as a test, which passes if it is caught."""

import posixpath
from collections import Counter
from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from grader.kinds.runner import LocalRunner, Runner, RunnerSetup
from grader.kinds.student_tests.explain import invalid_tests, load_failure
from grader.kinds.student_tests.faulty_versions import (
    FaultyVersion,
    given_versions,
    mutant_versions,
)
from grader.kinds.student_tests.relay import LOADING, TESTS_ENTRY, Bench
from grader.kinds.student_tests.trial import Trial, Version
from grader.results import Failure, Outcome
from grader.rubric.model import Suite
from grader.rubric.student_tests import files_handed_in
from grader.running.messages import (
    Done,
    Job,
    ReferenceProblem,
    ReferenceProfile,
    TestRecord,
    Verdict,
)
from grader.running.program import program_of, working_files_of
from grader.running.reference_run import suite_files
from grader.running.worker_client import Report
from grader.suggestions import listing
from grader.test_id import TestId

_VALIDITY = "tests_are_valid"
_MOST_MUTANTS = 40
_CORRECT = "a correct solution"
_MISSED = (
    "All your valid tests pass on a version that has this fault. Add a test that such a version "
    "fails, and that a correct solution passes."
)


def make_runner(setup: RunnerSetup) -> Runner:
    return StudentTestsRunner(setup)


class StudentTestsRunner(LocalRunner):
    """Runs the visible suites of students' own tests, or the hidden ones.

    A kit has no versions. There it runs the tests on the student's own code, for no points.
    """

    entry = TESTS_ENTRY

    def __init__(self, setup: RunnerSetup) -> None:
        super().__init__(setup)
        assignment = self.assignment
        self._is_kit = assignment.reference is None
        # The template may hand out a stub of the code under test, so the reference's copy wins.
        program = assignment.template | (assignment.reference or {}) | assignment.support
        self._reference = self._code_under_test(program)
        self._versions: dict[str, list[FaultyVersion]] = {}

    # The reference run.

    def record(self, job: Job) -> Report:
        verdicts = []
        problems: list[ReferenceProblem] = []
        for suite in self.suites:
            trial = self._trial(job, suite, self._reference, explain=True)
            caught, complaints = self._try_model_tests(job, suite, trial)
            file = suite_files(self.assignment, suite)[0]
            problems += [ReferenceProblem("case", file, message=each) for each in complaints]
            if caught:
                for record in _records(file, caught, trial.survey.seconds):
                    verdicts.append(Verdict(record.key, "passed", record=record))
        profile = ReferenceProfile(collected=tuple(verdict.key for verdict in verdicts))
        return Report(verdicts, Done(0, profile, tuple(problems)))

    def _try_model_tests(
        self, job: Job, suite: Suite, trial: Trial
    ) -> tuple[list[FaultyVersion], list[str]]:
        """Return the versions that the model tests catch, and the instructor's mistakes."""
        trial.caught({})  # which finds the unsteady ones
        survey = trial.survey
        if LOADING in survey.endings:
            return [], [f"the model tests do not load. {survey.endings[LOADING].text}"]
        if failure := invalid_tests(survey, self._tests(job), "the reference", with_text=True):
            return [], [f"the model tests must all pass.\n{failure.message}"]
        caught = []
        complaints = []
        for version in self._versions_of(suite):
            failed = trial.fails_on(self._program_of(version)) if survey.valid else set()
            if version.origin and not failed:
                complaints.append(
                    f"the model tests do not catch `{version.origin}`, so perhaps nobody could. "
                    "Add a test, or take it out of `faulty`."
                )
            elif version.origin and LOADING in failed:
                complaints.append(
                    f"the model tests do not load with `{version.origin}`, so any test would "
                    "catch it. Give it a fault that only a call shows."
                )
            elif failed and LOADING not in failed:
                caught.append(version)
            if len(caught) == _MOST_MUTANTS and not suite.faulty:
                break
        if not caught and not complaints:
            complaints.append("the model tests catch no mutant. Add tests, or list `faulty`.")
        return caught, complaints

    # A submission's run.

    def verdicts(self, job: Job, tests: list[TestRecord]) -> Iterator[Verdict]:
        for suite in self.suites:
            files = suite_files(self.assignment, suite)
            keys = {TestId.parse(test.key).name: test.key for test in tests if test.file in files}
            if keys:
                yield from self._verdicts_of_suite(job, suite, keys)

    def _verdicts_of_suite(
        self, job: Job, suite: Suite, keys: Mapping[str, str]
    ) -> Iterator[Verdict]:
        """`keys` are those of the tests to run, by their names."""

        def for_all(outcome: Outcome, failure: Failure) -> list[Verdict]:
            return [Verdict(key, outcome, failure) for key in keys.values()]

        wanted = files_handed_in(self.assignment, suite)
        if job.program.keys().isdisjoint(wanted):
            message = f"Your tests belong in {listing(wanted)}, and that file is missing."
            yield from for_all("missing", Failure(message=message))
            return
        subject = "your code" if self._is_kit else _CORRECT
        version = self._code_under_test(job.program) if self._is_kit else self._reference
        trial = self._trial(job, suite, version, explain=self._is_kit)
        survey = trial.survey
        if LOADING in survey.endings:
            text = self._load_error(job, suite, trial)
            yield from for_all("missing", load_failure(survey, self._tests(job), subject, text))
            return
        if not survey.collected:
            message = f"{listing(wanted)} has no test yet. A test's name starts with `test_`."
            yield from for_all("unwritten", Failure(message=message))
            return
        versions = [each for each in self._versions_of(suite) if each.name in keys]
        caught = trial.caught({each.name: self._program_of(each) for each in versions})
        for name, key in keys.items():
            failure = None
            if name == _VALIDITY:
                failure = invalid_tests(survey, self._tests(job), subject, with_text=self._is_kit)
            elif name not in caught:
                failure = Failure(message=_MISSED)
            yield Verdict(key, "failed" if failure else "passed", failure)

    def _load_error(self, job: Job, suite: Suite, trial: Trial) -> str:
        """Return the error's text, from a run that had only the student's own code in it."""
        ending = trial.survey.endings[LOADING]
        if self._is_kit:
            return ending.text
        own_code = self._code_under_test(job.program)
        own = self._trial(job, suite, own_code, explain=False).survey.endings.get(LOADING)
        if own and (own.file, own.line) == (ending.file, ending.line):
            return own.text
        return "Use only the names that the handout gives, and call them only inside tests."

    # For both.

    def _versions_of(self, suite: Suite) -> list[FaultyVersion]:
        if self._is_kit:
            return []
        if suite.name not in self._versions:
            find = given_versions if suite.faulty else mutant_versions
            self._versions[suite.name] = find(self.assignment, suite)
        return self._versions[suite.name]

    def _program_of(self, version: FaultyVersion) -> Version:
        return {**self._reference, **version.files}

    def _code_under_test(self, program: Mapping[str, bytes]) -> dict[str, bytes]:
        tests = files_handed_in(self.assignment)
        return {
            name: data
            for name, data in program.items()
            if name.endswith(".py") and name not in tests and not _is_conftest(name)
        }

    def _tests(self, job: Job) -> dict[str, bytes]:
        """The student's tests, with the helpers that are not named like any code under test."""
        return {
            name: data
            for name, data in job.program.items()
            if name.endswith(".py") and name not in self._reference
        }

    def _trial(self, job: Job, suite: Suite, version: Version, *, explain: bool) -> Trial:
        assignment = self.assignment
        working_files = dict(job.working_files)
        if version is self._reference:
            program = program_of(assignment, assignment.reference or {})
            working_files |= working_files_of(assignment, program)
        handed_in = files_handed_in(assignment, suite)
        tests = self._tests(job)
        bench = Bench(
            launcher=self.launcher(),
            files=tests,
            working_files={
                name: data for name, data in working_files.items() if not name.endswith(".py")
            },
            test_files=[name for name in handed_in if name in tests],
            modules=sorted(_module_names(self._reference)),
            memory_mb=assignment.table.limits.memory_mb,
            seed=job.seed,
            explain=explain,
        )
        return Trial(bench, version, assignment.table.limits.seconds, job.total)


def validity_test(file: str, subject: str) -> TestRecord:
    """Make the test, without points, that fails if one of the student's fails on `subject`."""
    key = str(TestId(file, _VALIDITY))
    return TestRecord(key=key, title=f"Your tests pass on {subject}", weight=0)


def _records(file: str, versions: list[FaultyVersion], seconds: float) -> list[TestRecord]:
    """Make the tests of one suite. Each version gets the same share of the points."""
    records = []
    for version in sorted(versions, key=_natural_order):
        key = str(TestId(file, version.name))
        records.append(TestRecord(key=key, title=version.title, seconds=round(seconds, 4)))
    cases = Counter(TestId.parse(record.key).function for record in records)
    return [
        validity_test(file, _CORRECT),
        *(replace(each, weight=cases[TestId.parse(each.key).function]) for each in records),
    ]


def _natural_order(version: FaultyVersion) -> int:
    """Return the number that the version's name ends in."""
    return int(version.name.removesuffix("]").replace("[", "_").rpartition("_")[2])


def _is_conftest(name: str) -> bool:
    return posixpath.basename(name) == "conftest.py"


def _module_names(program: Version) -> set[str]:
    """The dotted names of the program's modules, and of the packages that hold them."""
    names: set[str] = set()
    for file in program:
        parts = file.removesuffix(".py").removesuffix("/__init__").split("/")
        names.update(".".join(parts[: depth + 1]) for depth in range(len(parts)))
    return names
