"""`Runner`, the interface by which `Grader` runs suites of any kind, and a base for the kinds."""

import abc
import importlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from grader.kinds.table import KINDS
from grader.results import Isolation, Sandbox, Visibility
from grader.rubric.model import Assignment, Suite
from grader.running.messages import Job, TestRecord, Verdict
from grader.running.worker_client import Report
from grader.sandbox.launcher import Launcher


class Runner(Protocol):
    """Runs some of an assignment's suites on one program after another: `Job` in, `Report` out.

    A job without `tests` is the reference run, which finds them. Its report has a verdict with a
    `record` for each test that the reference passes, and a `Done` with the problems and a profile.
    The profile's `collected` has every key, and its `opened` has `reads PATH` for each further file
    of the course that the tests need, which is how those reach a kit.

    A test's key is `FILE::NAME`, where `FILE` is one of its suite's files, relative to the rubric.
    """

    def start(self) -> None:
        """Begin to start whatever is slow to start, without waiting for it."""

    def sandbox(self) -> Sandbox:
        """Wait until it is ready, and return the confinement that submissions get."""

    def submit(self, job: Job) -> None:
        """Hand over a job, which may run in the background. `collect` must follow."""

    def collect(self, job: Job) -> Report:
        """Finish the submitted job."""

    def dismiss(self) -> None:
        """Tell its processes to end, without waiting for them."""

    def close(self) -> None:
        """End its processes, and remove its files. It starts again if it is used again."""


class LazySandbox:
    """A launcher that starts on first use, and again after `close`.

    It never holds a test, so visible and hidden suites can have the same one.
    """

    def __init__(self, hidden: Sequence[str]) -> None:
        self.hidden = hidden
        """The paths that no child may read."""
        self._launcher: Launcher | None = None
        self._confinement: Sandbox | None = None

    def launcher(self, entry: str = "") -> Launcher:
        """Return the launcher. A new one begins to import `entry`, for its Python children."""
        if self._launcher is None:
            self._launcher = Launcher(map(Path, self.hidden))
            if entry:
                self._launcher.warm(entry)
        return self._launcher

    def confinement(self) -> Sandbox:
        if self._confinement is None:
            self._confinement = self.launcher().probe()
        return self._confinement

    def close(self) -> None:
        launcher = self._launcher
        self._launcher = None
        if launcher is not None:
            launcher.close()


@dataclass(frozen=True)
class RunnerSetup:
    """What one runner is made from. Its suites are alike in visibility and in isolation."""

    assignment: Assignment
    suites: Sequence[Suite]
    sources: Mapping[str, bytes]
    """The files of all the assignment's tests, hidden ones too, by path from the rubric."""
    sandbox: LazySandbox

    @property
    def visibility(self) -> Visibility:
        return self.suites[0].visibility

    @property
    def isolation(self) -> Isolation:
        return self.suites[0].isolation


class LocalRunner(abc.ABC):
    """A `Runner` with no process of its own: it starts confined children from the grader's.

    A subclass writes `record` and `verdicts`.
    """

    entry = ""
    """The `module:function` that its Python children run, so that it can be imported ahead."""

    def __init__(self, setup: RunnerSetup) -> None:
        self.assignment = setup.assignment
        self.suites = setup.suites
        self.sources = setup.sources
        self._sandbox = setup.sandbox

    @abc.abstractmethod
    def record(self, job: Job) -> Report:
        """Do the reference run."""

    @abc.abstractmethod
    def verdicts(self, job: Job, tests: list[TestRecord]) -> Iterator[Verdict]:
        """Run these tests on the job's program, and yield a verdict for each."""

    def launcher(self) -> Launcher:
        return self._sandbox.launcher(self.entry)

    def start(self) -> None:
        self.launcher()

    def sandbox(self) -> Sandbox:
        self.start()
        return self._sandbox.confinement()

    def submit(self, job: Job) -> None:
        self.start()

    def collect(self, job: Job) -> Report:
        if job.tests is None:
            return self.record(job)
        report = Report()
        for verdict in self.verdicts(job, job.tests):
            report.verdicts.append(verdict)
            if job.stop_at_failure and verdict.outcome != "passed":
                break
        return report

    def dismiss(self) -> None:  # noqa: B027 - there is no process to tell
        pass

    def close(self) -> None:
        self._sandbox.close()


def runners_for(
    assignment: Assignment, sources: Mapping[str, bytes], hidden: Sequence[str]
) -> list[tuple[RunnerSetup, Runner]]:
    """Make the runners of all the suites. Kinds that name the same module run together.

    They come in the order of `KINDS`, separate before shared, and visible before hidden.
    """
    runners = []
    for module in dict.fromkeys(kind.runner for kind in KINDS.values()):
        groups: dict[tuple[bool, bool], list[Suite]] = {}
        for suite in assignment.table.suites:
            if KINDS[suite.kind].runner == module:
                way = (suite.isolation == "shared", suite.visibility == "hidden")
                groups.setdefault(way, []).append(suite)
        sandbox = LazySandbox(hidden)
        for way in sorted(groups):
            setup = RunnerSetup(assignment, groups[way], sources, sandbox)
            runners.append((setup, importlib.import_module(module).make_runner(setup)))
    return runners
