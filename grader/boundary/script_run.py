"""One run of a script of the submission, in a confined process, watched from the test process."""

from __future__ import annotations

import contextlib
import signal
from collections.abc import Callable, Sequence
from threading import Event, Lock, Thread
from time import monotonic, process_time
from typing import TYPE_CHECKING, Any

from grader.boundary.faults import Fault
from grader.boundary.output import DELIVERED
from grader.boundary.remote_errors import break_off_message
from grader.errors import GraderError
from grader.sandbox.child import START_SECONDS, Child
from grader.sandbox.workdir import Workdir
from grader.unpatched import OWN_BUILTINS, os
from grader.wire.frames import WireError, unpack

if TYPE_CHECKING:
    from grader.boundary.bridge import Bridge

__builtins__ = OWN_BUILTINS

_CHUNK = 1 << 16
_SLICE = 0.025
"""Seconds between two checks of the limits."""
_LONGEST_COUNTED_WAIT = 0.06
_IDLE_SHARE = 0.1
"""While the test and the submission use less than this share of a core, they count as waiting."""
_REPORT_BYTES = 50_000
_START_TRAFFIC = 500
"""A script's start and end are not charged to the submission. They count as so many messages."""


class ScriptRun:
    """A running script, and the threads that copy its streams and hold it to the test's limits.

    The test may block on the script's output in any way it likes, so a thread does the watching.
    Past a limit, that thread kills the script and gives the bridge a fault, which fails the test.
    Only that thread reads from the child and kills it.

    The script gets new pipes, never a descriptor of the test's.
    """

    def __init__(
        self,
        bridge: Bridge,
        runs: list[ScriptRun],
        child: Child,
        request: bytes,
        copiers: Sequence[Thread],
    ) -> None:
        """`runs` are all of this test's. The run is over only when the `copiers` have ended."""
        self.pid = child.pid
        self.exit_code: int | None = None
        self.fault: Fault | None = None
        self.error: GraderError | None = None
        self.ended = Event()
        self._bridge = bridge
        self._supervisor = bridge.supervisor
        self._runs = runs
        self._child = child
        self._copiers = copiers
        self._stopping = False
        self._signalling = Lock()
        self._cpu = child.cpu_seconds()
        self._supervisor.traffic += _START_TRAFFIC
        runs.append(self)
        Thread(target=self._watch, args=(request,), daemon=True).start()

    def send_signal(self, number: int) -> None:
        with self._signalling:  # Once the child is reaped, its pid may be another process's.
            self._child.send_signal(number)

    def stop(self) -> None:
        """Kill the script, if it still runs, and wait until it is gone."""
        self._stopping = True
        self.send_signal(getattr(signal, "SIGKILL", signal.SIGTERM))
        self._copiers = ()
        self.ended.wait(START_SECONDS)

    def _watch(self, request: bytes) -> None:
        try:
            try:
                self._follow(request)
            except Fault as fault:
                self.fault = fault
                self._bridge.fault = self._bridge.fault or fault
            finally:
                with self._signalling:
                    self._child.kill()
                self.exit_code = self._child.exit_code()
            for copier in self._copiers:
                while self._copiers and copier.is_alive():
                    copier.join(_SLICE)
        except GraderError as error:
            self.error = error
        finally:
            self.ended.set()

    def _follow(self, request: bytes) -> None:
        """Send the request, and check the limits until the script has ended."""
        child = self._child
        report = b""
        while not self._stopping:
            began = monotonic()
            work = self._work_done()
            if request:
                with contextlib.suppress(BrokenPipeError):
                    request = request[child.write(request, _SLICE) :]
            self._supervisor.workdir.share_scratch()
            data = child.read(_SLICE)
            has_ended = data == b"" and child.exit_code() is not None
            report = (report + (data or b""))[:_REPORT_BYTES]
            self._count_cpu()
            if data is None:  # If this process was kept waiting, the excess is not the script's.
                self._count_wait(min(monotonic() - began, _LONGEST_COUNTED_WAIT), work)
            elif not has_ended:  # It has closed or is misusing its pipe.
                self._count_wait(monotonic() - began, work)
            self._check()
            if has_ended:
                self._read_report(report)
                return

    def _work_done(self) -> float:
        return process_time() + self._supervisor.cpu_used

    def _count_cpu(self) -> None:
        cpu = self._child.cpu_seconds()
        self._supervisor.script_seconds += cpu - self._cpu
        self._cpu = cpu

    def _count_wait(self, elapsed: float, work_before: float) -> None:
        """Put a slice of time down to the scripts' work, to their sleep, or to the test itself."""
        supervisor = self._supervisor
        live = [run for run in self._runs if not run._child.killed]
        if live[:1] != [self]:  # Time passes once, however many scripts there are.
            return
        if not all(run._child.is_waiting() for run in live):
            supervisor.on_wait(elapsed)
        elif self._work_done() - work_before < elapsed * _IDLE_SHARE:
            # Otherwise they wait for input while the test computes, and are not the slow ones.
            supervisor.on_wait(elapsed)
            supervisor.waited += elapsed

    def _check(self) -> None:
        late = self._supervisor.overrun()
        if late:
            raise Fault("timeout", late)
        excess = self._child.excess()
        if excess:
            raise Fault("crashed", excess)

    def _read_report(self, frame: bytes) -> None:
        """Take note of the exception that ended the script. The report is untrusted."""
        try:
            report: Any = unpack(frame) if frame else {}
        except Exception:
            return
        if report.get("op") == "fault":
            memory_mb = self._supervisor.workdir.memory_mb
            message = break_off_message(WireError("memory"), memory_mb, from_submission=False)
            raise Fault("crashed", str(message))
        if report.get("frames"):
            self._bridge.events.stub = self._bridge.raised(NotImplementedError(), report)


def copy_input(source: int, target: int, workdir: Workdir) -> None:
    """Pass on what the test writes, and with it any file that the test has made meanwhile."""

    def share(data: bytes) -> bytes:
        workdir.share_scratch()
        return data

    Thread(target=_copy, args=(source, target, share), daemon=True).start()


def copy_output(source: int, target: int) -> Thread:
    """Pass on what a script writes, up to the limit on output. The rest is dropped."""
    room = DELIVERED

    def cut(data: bytes) -> bytes:
        nonlocal room
        data = data[:room]
        room -= len(data)
        return data

    thread = Thread(target=_copy, args=(source, target, cut), daemon=True)
    thread.start()
    return thread


def _copy(source: int, target: int, prepare: Callable[[bytes], bytes]) -> None:
    """Copy from one descriptor to another until either ends, and then close both."""
    with contextlib.suppress(OSError):  # The reader has gone, and so the writer finds out.
        while data := os.read(source, _CHUNK):
            data = prepare(data)
            while data:
                data = data[os.write(target, data) :]
    os.close(source)
    os.close(target)
