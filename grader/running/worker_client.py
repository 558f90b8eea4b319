"""The grader's handle on one worker process. A worker that dies costs one test, and is replaced."""

import contextlib
import subprocess
import tempfile
from dataclasses import dataclass, field

import msgspec
from msgspec.structs import replace

from grader.errors import AssignmentError, GraderError
from grader.results import Sandbox
from grader.running.messages import (
    Broke,
    Done,
    Event,
    Found,
    Job,
    Ready,
    Round,
    Started,
    Verdict,
    WorkerSetup,
)
from grader.running.schedule import Schedule
from grader.running.spawning import spawn
from grader.running.suite_files import as_utf8
from grader.sandbox.cleanup import remove_tree

_decode = msgspec.json.Decoder(Event).decode


@dataclass
class Report:
    """Everything that a worker sent about one job."""

    verdicts: list[Verdict] = field(default_factory=list)
    done: Done = field(default_factory=lambda: Done(0))


@dataclass
class _RoundEnd:
    """How a round ended."""

    is_done: bool = False
    has_verdicts: bool = False
    test: str | None = None
    """The test that was under way, if the process died."""
    error: GraderError | None = None


class Worker:
    """Starts a worker process, sends it jobs, and reads its events.

    The process starts on first use, and again after `close` or after it has died. It does one job
    at a time: `submit` and then `collect`. A job that is submitted while another is uncollected
    gets a new process, so that no stale event is ever read.

    A job goes to the process in rounds, as its `Schedule` decides.
    """

    def __init__(self, setup: WorkerSetup) -> None:
        self._setup = setup
        self._process: subprocess.Popen[bytes] | None = None
        self._workspace = ""
        self._sandbox: Sandbox | None = None
        self._forks = False
        self._busy = False
        self._schedule: Schedule
        self._round: Round | None = None

    def start(self) -> None:
        """Begin to start the process, without waiting for it."""
        if self._process is not None:
            return
        try:
            self._workspace = tempfile.mkdtemp(prefix="grader-")
            self._process = spawn()
        except OSError as error:
            raise GraderError(f"Cannot start the test process: {error}") from error
        self._sandbox = None
        self._send(replace(self._setup, workspace=as_utf8(self._workspace)))

    def sandbox(self) -> Sandbox:
        """Wait until the process is ready, and return the confinement that it found."""
        self.start()
        if self._sandbox is None:
            event = self._next()
            if not isinstance(event, Ready):
                assert self._process and self._process.stderr
                said = self._process.stderr.read().decode(errors="replace")[-2000:]
                raise GraderError(f"The test process did not start. {said}".strip())
            self._sandbox = event.sandbox
            self._forks = event.forks
        return self._sandbox

    def submit(self, job: Job) -> None:
        """Hand over a job. `collect` must follow."""
        self._schedule = Schedule(job, self._setup.seconds)
        self._send_next_round()

    def collect(self, job: Job) -> Report:
        """Wait for the submitted job. If the process dies, a new one runs the remaining tests."""
        has_died = False
        while self._round:
            end = self._read_round()
            if end.is_done:
                has_died = False
            elif self._schedule.recording and end.has_verdicts:
                self._give_up(self._round, end)  # what the round had recorded is lost
            elif has_died and not end.has_verdicts:
                # Once may be the doing of the machine, or of an earlier test. Twice is not.
                self._give_up(self._round, end)
                has_died = False
            else:
                has_died = True
            self._send_next_round()
        return Report(self._schedule.verdicts(), self._schedule.done())

    def _send_next_round(self) -> None:
        self._round = self._schedule.next_round()
        if self._round:
            if self._busy:
                self.close()
            self.sandbox()
            self._busy = True
            self._send(self._round)

    def _read_round(self) -> _RoundEnd:
        """Pass events to the schedule until the round is done or the process dies."""
        end = _RoundEnd()
        try:
            while event := self._next():
                if isinstance(event, Started):
                    end.test = event.key
                elif isinstance(event, Found):
                    self._schedule.found(event.tests)
                elif isinstance(event, Verdict):
                    self._schedule.add(event)
                    end.has_verdicts = True
                    end.test = None
                elif isinstance(event, Done):
                    self._schedule.round_done(event)
                    end.is_done = True
                    self._busy = False
                    break
        except GraderError as error:
            end.error = error
        if not (end.is_done and self._forks):
            self.close()
        return end

    def _give_up(self, round_: Round, end: _RoundEnd) -> None:
        """Decide whose fault it is that the round cannot be run."""
        if end.error:
            raise end.error
        if round_.recording:
            raise AssignmentError(
                f"{end.test or 'Collecting the tests'} ended or hung the test process, "
                "with the reference."
            )
        if end.test is None:
            self._schedule.collection_overwhelmed()
        for test in round_.job.tests or ():
            if test.key == end.test:
                self._schedule.overwhelmed(test)

    def _send(self, message: WorkerSetup | Round) -> None:
        assert self._process and self._process.stdin
        with contextlib.suppress(OSError):  # reading shows that it has gone
            self._process.stdin.write(msgspec.json.encode(message) + b"\n")
            self._process.stdin.flush()

    def _next(self) -> Event | None:
        """Read the next event, or return None if the process has gone."""
        assert self._process and self._process.stdout
        line = self._process.stdout.readline()
        if not line.endswith(b"\n"):
            return None
        event: Event = _decode(line)
        if isinstance(event, Broke):
            self.close()
            if event.instructors:
                raise AssignmentError(event.reason)
            raise GraderError(event.reason)
        return event

    def dismiss(self) -> None:
        """Tell the process to end, without waiting for it."""
        if self._process and self._process.stdin:
            if self._busy:
                self._process.kill()
            with contextlib.suppress(OSError):
                self._process.stdin.close()

    def close(self) -> None:
        """End the process, wait for it, and remove its temporary folder."""
        self.dismiss()
        process = self._process
        self._process = None
        self._busy = False
        if process is not None:
            assert process.stdout and process.stderr
            process.stdout.close()
            process.stderr.close()
            process.wait()
        if self._workspace:  # also where the process never started
            remove_tree(self._workspace)
            self._workspace = ""
