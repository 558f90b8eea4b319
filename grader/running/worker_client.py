"""The grader's handle on one worker process. A worker that dies costs one test, and is replaced."""

import contextlib
import subprocess
import tempfile
from dataclasses import dataclass, field

import msgspec
from msgspec.structs import replace

from grader.errors import AssignmentError, GraderError
from grader.results import Failure, Sandbox
from grader.running.messages import Broke, Done, Event, Job, Ready, Started, Verdict, WorkerSetup
from grader.running.spawning import spawn
from grader.running.suite_files import as_utf8
from grader.sandbox.cleanup import remove_tree

_MOST_COLLECTIONS = 300
"""Each leaves a little memory behind in pytest, so after this many a worker is replaced."""
_OVERWHELMED = Failure(
    message="The test could not cope with what your code gave it. "
    "Look for a value that is endless, far too large or nested too deeply."
)
_decode = msgspec.json.Decoder(Event).decode


@dataclass
class Report:
    """Everything that a worker sent about one job."""

    verdicts: list[Verdict] = field(default_factory=list)
    done: Done = field(default_factory=lambda: Done(0))


class Worker:
    """Starts a worker process, sends it jobs, and reads its events.

    The process starts on first use, and again after `close` or after it has died. It does one job
    at a time: `submit` and then `collect`, or `run` for both. A job that is submitted while
    another is uncollected gets a new process, so that no stale event is ever read.
    """

    def __init__(self, setup: WorkerSetup) -> None:
        self._setup = setup
        self._process: subprocess.Popen[bytes] | None = None
        self._workspace = ""
        self._sandbox: Sandbox | None = None
        self._collections = 0
        self._busy = False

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
        self._collections = 0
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
        return self._sandbox

    def submit(self, job: Job) -> None:
        """Hand over a job. `collect` must follow."""
        if self._busy or self._collections > _MOST_COLLECTIONS:
            self.close()
        self.sandbox()
        self._busy = True
        self._send(job)

    def run(self, job: Job) -> Report:
        self.submit(job)
        return self.collect(job)

    def collect(self, job: Job) -> Report:
        """Wait for the submitted job. If the process dies, a new one runs the remaining tests."""
        report = Report()
        died_at: set[str | None] = set()
        while True:
            is_done, current = self._read_events(report)
            if is_done:
                self._busy = False
                return report
            if job.tests is None:
                raise AssignmentError(
                    f"{current or 'Collecting the tests'} ended or hung the test process, "
                    "with the reference."
                )
            finished = {verdict.key for verdict in report.verdicts}
            remaining = []
            for test in job.tests:
                if test.key in finished:
                    continue
                # Once may be the machine's doing. Twice in the same place is the submission's.
                if current in died_at and current in (None, test.key):
                    report.verdicts.append(Verdict(test.key, "timeout", _OVERWHELMED))
                else:
                    remaining.append(test)
            died_at.add(current)
            timeouts = sum(verdict.outcome == "timeout" for verdict in report.verdicts)
            self.submit(replace(job, tests=remaining, timeouts=job.timeouts + timeouts))

    def _read_events(self, report: Report) -> tuple[bool, str | None]:
        """Fill in the report until the job is done or the process dies.

        Return whether the job is done, and otherwise the key of any test that was under way.
        """
        current = None
        while event := self._next():
            if isinstance(event, Started):
                current = event.key
                if current is None:
                    self._collections += 1
            elif isinstance(event, Verdict):
                report.verdicts.append(event)
                current = None
            elif isinstance(event, Done):
                report.done = event
                return True, None
        return False, current

    def _send(self, message: WorkerSetup | Job) -> None:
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
