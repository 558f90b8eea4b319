"""Keeps one child alive and within its limits. It handles frames, not their meaning."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from secrets import token_hex
from time import monotonic
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from grader.boundary.faults import Fault
from grader.errors import GraderError
from grader.results import Outcome
from grader.sandbox.launcher import Child, Workdir
from grader.unpatched import OWN_BUILTINS
from grader.wire.frames import WireError, frame_size, pack, unpack

if TYPE_CHECKING:
    from grader.languages.interface import Runtime

__builtins__ = OWN_BUILTINS

WAITING_FACTOR = 3
"""A test may sleep or block for this many times its CPU limit."""
_SECONDS_PER_MESSAGE = 100e-6
_BYTES_PER_MESSAGE = 500
_MESSAGES_BETWEEN_CHECKS = 200
_FIRST_SLICE = 0.002
_LONGEST_SLICE = 0.05
"""A wait for the child is cut into slices of these many seconds, with a check after each."""
_LONGEST_COUNTED_WAIT = 0.06
SLOW_SECONDS = 0.02
"""Until a test has taken this much of the child's time, its memory and files are not looked at."""
_TRICKLE_BYTES = 512
_PIPE_BYTES = 4000
_OBSERVATION_BYTES = 200_000
GARBLED = "Your code disturbed the grader's connection to it, so the test could not go on."


@dataclass(frozen=True)
class CpuAllowance:
    """What the child may use until the next allowance."""

    seconds: float
    """CPU time, not wall time: a busy grading machine must not change a grade."""
    traffic: float = float("inf")
    """For this many messages, the CPU time of passing them is not charged to the submission."""
    waiting: float = 0
    """Seconds of sleep, if that is more than `WAITING_FACTOR` gives."""
    shortened: str = ""
    """Why the limit is lower than the rubric's, if it is."""

    def overrun(self, cpu: float, waited: float) -> str | None:
        """A message for the student if these seconds of work or of sleep are too many."""
        why = f" (shortened, because {self.shortened})" if self.shortened else ""
        if cpu > self.seconds:
            return (
                f"Your code ran past the time limit of {self.seconds:.3g} s{why}. "
                "Look for a loop or a recursion that never ends."
            )
        if waited > max(self.seconds * WAITING_FACTOR, self.waiting):
            return (
                f"Your code waited past the time limit{why}. "
                "Look for a `sleep`, or a wait for something that never comes."
            )
        return None


class Usage(NamedTuple):
    """What the child has used since the last allowance."""

    cpu: float = 0
    waited: float = 0
    traffic: float = 0


class Supervisor:
    """Starts the sandboxed child, exchanges frames with it, and ends it when it passes a limit.

    `load` installs a program, and `start` gives it a child. Each test then has `allow`, any number
    of `exchange`s, and `finish`. A child that finishes cleanly serves the next test too.

    No wait is unbounded: the limits are checked after each short slice of waiting. When a `Fault`
    is raised, the child has already been ended.
    """

    def __init__(
        self, runtime: Runtime, workdir: Workdir, on_wait: Callable[[float], None]
    ) -> None:
        """`on_wait` hears of time spent waiting for the child, which is not the test's own."""
        self.workdir = workdir
        self.traffic = 0.0
        self.waited = 0.0
        self.runtime = runtime
        self.on_wait = on_wait
        self.script_seconds = 0.0
        """CPU time of the scripts that the test has started."""
        self.end_scripts: Callable[[], None] = lambda: None
        self._child: Child | None = None
        self._opening = b""
        self._rewound = False
        """The child has gone back to the end of the collection by itself."""
        self._buffer = bytearray()
        self.allowance = CpuAllowance(0)
        self._cpu_before = self._cpu_last = 0.0
        self._next_check = 0.0
        self._also_check: Callable[[], None] | None = None
        self._seconds = 0.0
        """The time used under earlier allowances, which `take_seconds` has not yet returned."""

    def load(self, files: Mapping[str, bytes], opening: bytes) -> None:
        """Put another program in the sandbox. `opening` is the first frame for each child."""
        self.stop()
        try:
            self.workdir.install(files)
        except OSError as error:
            raise GraderError(f"Cannot copy the submission into the sandbox: {error}") from error
        self._opening = opening

    @property
    def alive(self) -> bool:
        return self._child is not None

    def start(self) -> None:
        """Start a child if there is none. No student code runs, so a failure is the grader's."""
        if self._child is None:
            seconds = self.take_seconds()
            self._child = self.runtime.start(self.workdir)
            self.allow(CpuAllowance(60))
            try:
                reply = unpack(self.exchange(self._opening))
            except (Fault, ValueError) as error:
                raise GraderError(f"The sandboxed process did not start: {error}") from error
            if reply["op"] != "return":
                raise GraderError(f"The sandboxed process did not start: {reply}")
            self.take_seconds()  # starting is not the submission's time
            self._seconds = seconds

    def stop(self) -> None:
        """End the child, if there is one."""
        self.end_scripts()
        child = self._child
        if child is not None:
            self._child = None
            self._cpu_last = child.cpu_seconds()
            child.kill()
            self._rewound = False
            self._buffer.clear()

    def allow(self, allowance: CpuAllowance, also_check: Callable[[], None] | None = None) -> None:
        """Start counting afresh, against this allowance. Each `check` calls `also_check` too."""
        self._seconds += self.cpu_used + self.waited
        self._also_check = also_check
        self.allowance = allowance
        self.traffic = self.waited = self.script_seconds = 0.0
        self._next_check = _MESSAGES_BETWEEN_CHECKS
        self._cpu_before = self._cpu_last = self._child.cpu_seconds() if self._child else 0

    @property
    def cpu_used(self) -> float:
        """The CPU seconds of the child, and of any scripts, since the last allowance."""
        child = self._child
        now = child.cpu_seconds() if child else self._cpu_last
        return now - self._cpu_before + self.script_seconds

    def usage(self) -> Usage:
        return Usage(self.cpu_used, self.waited, self.traffic)

    def take_seconds(self) -> float:
        """Return the CPU time and the sleep of all children since this was last called."""
        self.allow(self.allowance)
        seconds = self._seconds
        self._seconds = 0.0
        return seconds

    def exchange(self, frame: bytes) -> bytes:
        """Send one frame, and return the next frame that the child sends."""
        self._send(frame)
        reply = self._receive()
        self.traffic += traffic_of(frame, reply)
        if self.traffic > self._next_check:
            self._next_check = self.traffic + _MESSAGES_BETWEEN_CHECKS
            self.check()
        return reply

    def replay(self, transcript: Sequence[tuple[bytes, bytes]]) -> bool:
        """Send recorded frames again, and tell whether the same replies came."""
        if self._rewound:
            self._rewound = False
            return True
        start = 0
        while start < len(transcript):
            stop = _end_of_batch(transcript, start)
            self._send(b"".join([sent for sent, _ in transcript[start:stop]]))
            for sent, expected in transcript[start:stop]:
                self.traffic += traffic_of(sent, expected)
                if self._buffer.startswith(expected):
                    del self._buffer[: len(expected)]
                elif self._receive() != expected:
                    self.stop()
                    return False
            start = stop
        return True

    def finish(self) -> Any:
        """End a test, and return what the child observed. A child in any doubt is ended too."""
        self.end_scripts()
        if self._child is None:
            return None
        token = token_hex(6)  # text, whose encoding is always itself
        self.allow(CpuAllowance(1))
        try:
            frame = self.exchange(pack({"op": "finish", "args": [token]}))
            reply = unpack(frame) if len(frame) < _OBSERVATION_BYTES else {}
        except (Fault, Exception):
            reply = {}
        if reply.get("args") != [token] or reply.get("clean") is not True or self._buffer:
            self.stop()
        self._rewound = self.alive and reply.get("rewound") is True
        return reply.get("observed")

    def check(self) -> None:
        """Raise a `Fault` if the child has passed a limit."""
        self._check_clocks()
        excess = self._running().excess()
        if excess:
            self._end("crashed", excess)

    def _check_clocks(self) -> None:
        self.check_time(self.allowance, Usage())
        if self._also_check:
            self._also_check()

    def check_time(self, allowance: CpuAllowance, since: Usage) -> None:
        """Raise a `Fault` if the child has used more than `allowance` since an earlier `usage`."""
        late = self._overrun(allowance, since)
        if late:
            self._end("timeout", late)

    def overrun(self) -> str | None:
        """A message for the student if a time limit is passed. Any thread may ask."""
        return self._overrun(self.allowance, Usage())

    def _overrun(self, allowance: CpuAllowance, since: Usage) -> str | None:
        credit = min(self.traffic - since.traffic, allowance.traffic) * _SECONDS_PER_MESSAGE
        cpu = self.cpu_used - since.cpu - credit - self.runtime.grace
        return allowance.overrun(cpu, self.waited - since.waited)

    def _running(self) -> Child:
        if self._child is None:
            raise Fault("crashed", GARBLED)
        return self._child

    def _send(self, frame: bytes) -> None:
        child = self._running()
        waited = 0.0
        try:
            sent = child.write(frame, _FIRST_SLICE)
            while sent < len(frame):
                began = monotonic()
                taken = child.write(memoryview(frame)[sent:], _slice(waited))  # type: ignore[arg-type]
                sent += taken
                if not taken:
                    waited += self._idle(began)
        except BrokenPipeError:
            self._end("crashed", child.ending())

    def _receive(self) -> bytes:
        child, buffer = self._running(), self._buffer
        waited = 0.0
        try:
            while len(buffer) < (size := frame_size(buffer) if buffer else 1):
                began = monotonic()
                data = child.read(_slice(waited) if waited else _FIRST_SLICE)
                if data is None:
                    waited += self._idle(began)
                elif not data:
                    self._end("crashed", child.ending())
                elif not buffer and len(data) == frame_size(data):
                    return data
                else:
                    buffer += data
                    # A trickle must not put off the limits.
                    if len(data) < _TRICKLE_BYTES < len(buffer):
                        self._idle(began)
        except WireError:
            self._end("crashed", GARBLED)
        frame = bytes(buffer[:size])
        del buffer[:size]
        return frame

    def _idle(self, began: float) -> float:
        """Account for a wait that started at `began`, check the limits, and return its length."""
        elapsed = monotonic() - began
        self.on_wait(elapsed)
        if self._running().is_waiting():
            # If this process was the one kept waiting, the excess is not the child's.
            self.waited += min(elapsed, _LONGEST_COUNTED_WAIT)
        if self.cpu_used + self.waited > SLOW_SECONDS:
            self.check()
        else:
            self._check_clocks()
        return elapsed

    def _end(self, outcome: Outcome, message: str) -> NoReturn:
        self.stop()
        raise Fault(outcome, message)


def traffic_of(sent: bytes, reply: bytes) -> float:
    """One exchange, counted in short messages."""
    return 1 + (len(sent) + len(reply)) / _BYTES_PER_MESSAGE


def _end_of_batch(transcript: Sequence[tuple[bytes, bytes]], start: int) -> int:
    """Return the index after the last frame to send together with the one at `start`.

    No more is sent at once than any pipe holds, or both sides could wait to write.
    """
    size = len(transcript[start][0])
    for index in range(start + 1, len(transcript)):
        size += len(transcript[index][0])
        if size >= _PIPE_BYTES:
            return index
    return len(transcript)


def _slice(waited: float) -> float:
    """Return how long to wait next: briefly at first, so that most of a short sleep counts too."""
    return min(max(_FIRST_SLICE, waited / 4), _LONGEST_SLICE)
