"""`CaseRunner`: runs the program once for each case, each time in a new child with new files."""

import contextlib
import functools
import os
from collections.abc import Iterator

from msgspec.structs import replace

from grader.boundary.supervisor import CpuAllowance
from grader.errors import AssignmentError, GraderError
from grader.kinds.io_cases.cases import OUTPUT_SUFFIXES, Case, read_cases
from grader.kinds.io_cases.program_run import Ending, ProgramRun
from grader.kinds.io_cases.verdicts import judge
from grader.kinds.runner import LocalRunner, Runner, RunnerSetup
from grader.languages.console import Main, console_for
from grader.languages.interface import language_named
from grader.results import Failure
from grader.rubric.model import Suite
from grader.running.job_setup import data_paths, required_modules
from grader.running.messages import (
    Done,
    Job,
    ReferenceProblem,
    ReferenceProfile,
    TestRecord,
    Verdict,
)
from grader.running.reference_run import suite_files
from grader.running.time_budget import TimeBudget
from grader.running.worker_client import Report
from grader.sandbox.launcher import Workdir
from grader.suggestions import suggestion

_VARIES = (
    "the reference prints something else each time, so there is no output to expect. Make the "
    "program depend on its input alone, with a fixed seed for random numbers."
)


def make_runner(setup: RunnerSetup) -> Runner:
    return CaseRunner(setup)


class CaseRunner(LocalRunner):
    """Runs the visible suites of input and output cases, or the hidden ones."""

    def __init__(self, setup: RunnerSetup) -> None:
        super().__init__(setup)
        self._language = language_named(self.assignment.table.language)
        self._console = console_for(self._language.name)
        self.entry = self._console.entry
        self._cases: dict[str, Case] = {}
        self._problems: list[ReferenceProblem] = []
        for suite in self.suites:
            cases, problems = read_cases(suite, suite_files(self.assignment, suite), self.sources)
            self._problems += problems
            if self._main_file(suite):
                self._cases |= {case.key: case for case in cases}
            else:
                self._problems.append(self._nothing_to_run(suite))

    # The reference run.

    def record(self, job: Job) -> Report:
        problems = [*self._problems, *self._answers_in_data()]
        verdicts = []
        with self._workdir(job) as workdir:
            for case in self._cases.values():
                found = self._record_case(workdir, job, case)
                if isinstance(found, TestRecord):
                    verdicts.append(Verdict(case.key, "passed", record=found))
                else:
                    problems.append(found)
        profile = ReferenceProfile(collected=tuple(self._cases))
        return Report(verdicts, Done(0, profile, tuple(problems)))

    def _record_case(self, workdir: Workdir, job: Job, case: Case) -> TestRecord | ReferenceProblem:
        allowance = CpuAllowance(self.assignment.table.limits.seconds)
        ending = self._run(workdir, job, case, allowance)
        expected = case.expected
        # An editor may have added or dropped the last line end, so the reference settles that.
        if expected is None or (case.suite.compare == "exact" and expected == ending.output + "\n"):
            expected = ending.output
        verdict = self._judge(job, case, expected, ending)
        if verdict.failure:
            return _reference_fails(case, verdict, verdict.failure)
        if case.expected is None:
            again = self._run(workdir, replace(job, seed=job.seed + 1), case, allowance)
            if self._judge(job, case, expected, again).failure:
                return ReferenceProblem("case", case.file, message=_VARIES)
        return TestRecord(
            key=case.key,
            title=f"Case {case.name}",
            seconds=round(ending.seconds, 4),
            waited=round(ending.waited, 2),
            output=None if expected == case.expected else expected,
        )

    def _nothing_to_run(self, suite: Suite) -> ReferenceProblem:
        names = [name for name in self._given_files() if name.endswith(self._language.suffix)]
        message = (
            f"the suite `{suite.name}` runs `{suite.run}`, which is not a source file of the "
            f"template or of `support`.{suggestion(suite.run or '', names)}"
        )
        return ReferenceProblem(
            "points", self.assignment.rubric.name, message=message, suite=suite.name
        )

    def _answers_in_data(self) -> Iterator[ReferenceProblem]:
        """What `data` lists is copied to where the program could read it."""
        handed_out = data_paths(self.assignment)
        for suite in self.suites:
            for file in suite_files(self.assignment, suite):
                if file.endswith(OUTPUT_SUFFIXES) and file in handed_out:
                    message = "`data` includes it, so a submission could read it. Leave it out."
                    yield ReferenceProblem("case", file, message=message)

    # A submission's run.

    def verdicts(self, job: Job, tests: list[TestRecord]) -> Iterator[Verdict]:
        seconds = self.assignment.table.limits.seconds
        budget = TimeBudget.for_tests(
            max(test.limit or seconds for test in tests),
            [test.seconds + test.waited for test in tests],
            job.total,
        )
        with self._workdir(job) as workdir:
            for test in tests:
                if budget.failed_too_long:
                    yield Verdict(test.key, "timeout", budget.cut_off(has_run=False))
                else:
                    yield self._verdict(workdir, job, test, budget)
                budget.total.check()

    def _verdict(self, workdir: Workdir, job: Job, test: TestRecord, budget: TimeBudget) -> Verdict:
        case = self._cases.get(test.key)
        expected = case.expected if case and test.output is None else test.output
        if case is None or expected is None:
            raise AssignmentError(f"The case {test.file} has lost a file. Unpack the kit again.")
        file = self._main_file(case.suite)
        if file not in job.program:
            failure = Failure(message=f"This test runs `{file}`, and that file is missing.")
            return Verdict(test.key, "missing", failure)
        limit = test.limit or self.assignment.table.limits.seconds
        ending = self._run(workdir, job, case, CpuAllowance(limit, waiting=3 * test.waited))
        verdict = self._judge(job, case, expected, ending)
        budget.charge(ending.seconds + ending.waited, None, passed=verdict.failure is None)
        return verdict

    # For both.

    def _given_files(self) -> list[str]:
        return [*self.assignment.template, *self.assignment.support]

    def _main_file(self, suite: Suite) -> str:
        """Return the file that the suite's `run` means, or nothing."""
        return self._console.file_of(suite.run or "", self._given_files()) or ""

    @contextlib.contextmanager
    def _workdir(self, job: Job) -> Iterator[Workdir]:
        """Install the job's program in a folder that no other job has used."""
        with self.launcher().workdir(self.assignment.table.limits.memory_mb) as workdir:
            with _copying():
                workdir.install({**job.program, **job.working_files})
            yield workdir

    def _run(self, workdir: Workdir, job: Job, case: Case, allowance: CpuAllowance) -> Ending:
        workdir.clear_scratch()
        with _copying():
            for name, data in job.working_files.items():
                path = workdir.scratch / name
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(data)
        modules = sorted(required_modules(self.assignment))
        main = Main(self._main_file(case.suite), case.arguments, modules, job.seed)
        start = functools.partial(self._console.start, self.launcher(), workdir, main)
        ending = ProgramRun(allowance, self._console.grace).run(start, case.input.encode())
        if ending.exit_code != 0:
            workdir.check_disk()
        if ending.uncaught:  # the sandbox's folders differ from run to run, and mean nothing
            for folder in (workdir.code, workdir.scratch):
                ending.uncaught.message = ending.uncaught.message.replace(f"{folder}{os.sep}", "")
        return ending

    def _judge(self, job: Job, case: Case, expected: str, ending: Ending) -> Verdict:
        command = self._console.command(self._main_file(case.suite), case.arguments)
        memory_mb = self.assignment.table.limits.memory_mb
        return judge(case, expected, ending, command=command, program=job.program, mb=memory_mb)


@contextlib.contextmanager
def _copying() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise GraderError(f"Cannot copy the submission into the sandbox: {error}") from error


def _reference_fails(case: Case, verdict: Verdict, failure: Failure) -> ReferenceProblem:
    message = failure.message.replace("Your program", "It")
    if (failure.expected or "").startswith("exit code "):
        message += f" If that is meant, write the code in `{case.name}.exit`, or set `exit_code`."
    return ReferenceProblem(
        "failure",
        case.file,
        test=case.key,
        outcome=verdict.outcome,
        message=message,
        expected=failure.expected,
        actual=failure.actual,
        reference_place=f"{failure.file}:{failure.line}" if failure.file else "",
    )
