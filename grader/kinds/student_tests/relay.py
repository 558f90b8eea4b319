"""One run of a student's tests on one version: starts both children, and passes messages along."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import msgspec

from grader.boundary.faults import Fault
from grader.boundary.supervisor import GARBLED, CpuAllowance, Supervisor
from grader.errors import GraderError
from grader.kinds.student_tests.messages import REPORT, Collected, Ended, TestsSetup
from grader.sandbox.launcher import Child, Launcher, Workdir
from grader.wire.frames import HEADER, pack

TESTS_ENTRY = "grader.kinds.student_tests.child.tests_side:main"
_VERSION_ENTRY = "grader.kinds.student_tests.child.version_side:main"
MOST_TESTS = 1000
LOADING = ""
"""Stands for the ID of a test while the files are loaded."""
_REPORT_START = f'{{"op":"{REPORT}"'.encode()
_FREE_MESSAGES = 50_000
"""In one test, passing this many messages is not charged as the test's time."""


class _Report(msgspec.Struct):
    args: tuple[Collected | Ended]


@dataclass(frozen=True, kw_only=True)
class Bench:
    """All that is the same in every run of one student's tests."""

    launcher: Launcher
    files: Mapping[str, bytes]
    """The tests and their helpers. No file of a version is among them."""
    working_files: Mapping[str, bytes]
    test_files: list[str]
    modules: list[str]
    memory_mb: int
    seed: int
    explain: bool = False


@dataclass
class Run:
    """What one run came to."""

    collected: list[str] = field(default_factory=list)
    endings: dict[str, Ended] = field(default_factory=dict)
    """By the test's ID, or under `LOADING` if the files did not load."""
    conversation: bytearray = field(default_factory=bytearray)
    """A hash of each message between the two children."""
    said_by_end: dict[str, int] = field(default_factory=dict)
    """The length of `conversation` when each test ended."""
    seconds: float = 0

    def with_outcome(self, outcome: str) -> set[str]:
        return {test for test, ending in self.endings.items() if ending.outcome == outcome}

    def differs_from(self, other: "Run", test: str) -> bool:
        """Whether this test had met anything, by its end, that the other run did not."""
        return not other.conversation.startswith(self.conversation[: self.said_by_end[test]])


@dataclass(frozen=True, kw_only=True)
class Plan:
    """Which tests to run, and for how long."""

    only: Collection[str] | None = None
    skip: Collection[str] = ()
    seconds_each: float
    seconds_in_all: float
    """No test starts after this long."""
    stop_at_failure: bool = False


def run_tests(bench: Bench, version: Mapping[str, bytes], plan: Plan) -> Run:
    """Run the tests in new processes and a new folder. A loop or a crash ends the run."""
    with bench.launcher.workdir(bench.memory_mb) as workdir:
        relay = _Relay(bench, version, workdir)
        relay.follow(plan)
        if workdir.is_disk_full():
            relay.stop()
            workdir.check_disk()
        return relay.run


class _Entry:
    """The `Runtime` of children that all run one function."""

    grace = 0.0

    def __init__(self, launcher: Launcher, entry: str) -> None:
        self._launcher = launcher
        self._entry = entry
        launcher.warm(entry)

    def start(self, workdir: Workdir) -> Child:
        return self._launcher.start_python(workdir, self._entry)

    def close(self) -> None:
        """The launcher ends the children."""


class _Relay:
    """The two children of one run. They share a folder, so a test can pass a file that it wrote."""

    def __init__(self, bench: Bench, version: Mapping[str, bytes], workdir: Workdir) -> None:
        self.run = Run()
        folder = str(workdir.code)
        sources = {name: data.decode(errors="replace") for name, data in version.items()}
        setup = TestsSetup(
            folder=folder,
            test_files=bench.test_files,
            modules=bench.modules,
            seed=bench.seed,
            explain=bench.explain,
        )
        openings = {
            _VERSION_ENTRY: [folder, sources, bench.seed],
            TESTS_ENTRY: [msgspec.to_builtins(setup)],
        }
        self._children = []
        for entry, arguments in openings.items():
            child = Supervisor(_Entry(bench.launcher, entry), workdir, lambda _: None)
            child.load(
                {**bench.working_files, **bench.files}, pack({"op": "open", "args": arguments})
            )
            self._children.append(child)
        self._version, self._tests = self._children
        try:
            for name, data in bench.working_files.items():
                path = workdir.scratch / name
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(data)
        except OSError as error:
            raise GraderError(f"Cannot copy the data into the sandbox: {error}") from error
        for child in self._children:
            child.start()

    def stop(self) -> None:
        for child in self._children:
            child.stop()

    def follow(self, plan: Plan) -> None:
        run = self.run
        report = self._step([], plan)
        if not isinstance(report, Collected):
            self._note(LOADING, Ended("failed", report.file, report.line, report.text))
            return
        run.collected = report.tests
        positions = {}
        for position, test in enumerate(report.tests[:MOST_TESTS]):
            if test and test not in plan.skip and (plan.only is None or test in plan.only):
                positions[test] = position
        request = sorted(positions.values())
        for position in request.copy():
            ending = self._step(request, plan)
            request = []
            if not isinstance(ending, Ended):
                ending = Ended("failed", text=GARBLED)
            self._note(report.tests[position], ending)
            is_enough = plan.stop_at_failure and ending.outcome == "failed"
            if is_enough or not self._tests.alive or run.seconds > plan.seconds_in_all:
                return

    def _note(self, test: str, ending: Ended) -> None:
        self.run.endings[test] = ending
        self.run.said_by_end[test] = len(self.run.conversation)

    def _step(self, request: list[int], plan: Plan) -> Collected | Ended:
        """Let the tests go on until their next report."""
        for child in self._children:
            child.allow(CpuAllowance(plan.seconds_each, traffic=_FREE_MESSAGES))
        try:
            frame = self._tests.exchange(pack({"op": "return", "args": request}))
            while not frame.startswith(_REPORT_START, HEADER):
                frame = self._tests.exchange(self._ask_version(frame))
            return msgspec.json.decode(frame[HEADER:], type=_Report).args[0]
        except Fault as fault:
            self.stop()
            return Ended("failed", text=fault.failure.message)
        except (msgspec.MsgspecError, ValueError, RecursionError):
            self.stop()
            return Ended("failed", text=GARBLED)
        finally:
            self.run.seconds += sum(child.take_seconds() for child in self._children)

    def _ask_version(self, frame: bytes) -> bytes:
        reply = b""  # to loop or to crash is an answer too
        try:
            reply = self._version.exchange(frame)
            return reply
        finally:
            self.run.conversation += hash((frame, reply)).to_bytes(8, "big", signed=True)
