"""`Child` and `Backend`, the two interfaces that each system implements. Runs in the supervisor."""

import abc
import contextlib
import signal
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from grader.sandbox.limits import FILE_MB, INTERPRETER_MB, MB, PROCESSES, THREADS
from grader.sandbox.workdir import Workdir
from grader.unpatched import OWN_BUILTINS, os

__builtins__ = OWN_BUILTINS

START_SECONDS = 120
"""How long the sandbox's own steps may take. Only a machine in trouble comes near it."""
ENDING_SECONDS = 2
"""How long a process may take to end after its channel has closed."""

_SEGFAULT = (
    "Your code crashed the program (a segmentation fault). "
    "Very deep recursion is the most common cause."
)
_BY_SIGNAL = {
    "SIGSEGV": _SEGFAULT,
    "SIGBUS": _SEGFAULT,
    "SIGABRT": "Your code aborted the program.",
    "SIGKILL": "The program was killed, by your code or because it used too much memory.",
    "SIGXFSZ": f"Your code wrote a file larger than {FILE_MB} MB.",
}
_WINDOWS_SEGFAULTS = (0xC0000005, 0xC00000FD)


def is_crash(exit_code: int) -> bool:
    """Whether the system ended a process: by a signal or, on Windows, for a bad memory access."""
    return exit_code < 0 or exit_code in _WINDOWS_SEGFAULTS


class ResourceUsage(NamedTuple):
    """What a child and its descendants hold at one moment. `memory` is resident bytes."""

    memory: int
    threads: int
    processes: int


class Child(abc.ABC):
    """The supervisor's handle on one confined process and the two pipes to it.

    A backend returns it once the process has started. It enforces nothing by itself: the caller
    polls `cpu_seconds` and `excess`, and calls `kill` when a limit is passed. Every child must be
    killed in the end, even one that has exited, and its launcher sees to that.

    After `kill`, `pid` may belong to another process. So a killed child is never measured again,
    and answers from the values that it last saw.
    """

    def __init__(self, pid: int, workdir: Workdir) -> None:
        self.pid = pid
        self.workdir = workdir
        self.killed = False
        self._code: int | None = None
        self._cpu = 0.0
        workdir.live_children += 1

    @abc.abstractmethod
    def write(self, data: bytes, timeout: float) -> int:
        """Write some of `data`, and return the number of bytes written: 0 at the timeout.

        Raises `BrokenPipeError` if the child has gone.
        """

    @abc.abstractmethod
    def read(self, timeout: float) -> bytes | None:
        """Return some of the child's output: None at the timeout, and `b""` at the end."""

    @abc.abstractmethod
    def cpu_seconds(self) -> float:
        """The CPU time of all its threads so far."""

    @abc.abstractmethod
    def is_waiting(self) -> bool:
        """Whether it sleeps or is blocked, as opposed to running or waiting for a core."""

    def excess(self) -> str | None:
        """A message for the student if the child has passed a limit other than time, else None."""
        if not self.killed:
            usage = self._usage()
            if usage.processes > PROCESSES:
                return f"Your code started more than {PROCESSES} processes."
            if usage.threads > THREADS:
                return f"Your code started more than {THREADS} threads."
            if usage.memory > (self.workdir.memory_mb + INTERPRETER_MB) * MB:
                return f"Your code used more than {self.workdir.memory_mb} MB of memory."
        return self.workdir.excess()

    def exit_code(self) -> int | None:
        """The exit code, negative for a signal. None if it still runs after `ENDING_SECONDS`."""
        return self._code if self.killed else self._exit_code()

    def send_signal(self, number: int) -> None:
        if not self.killed:
            with contextlib.suppress(OSError):  # It has ended.
                os.kill(self.pid, number)

    def ending(self) -> str:
        """A message for the student that says how the process ended. Call it before `kill`."""
        code = self.exit_code()
        if code is None:
            return "Your code closed the grader's connection to it, so the test could not go on."
        if code in _WINDOWS_SEGFAULTS:
            return _SEGFAULT
        if code >= 0:
            return f"Your code ended the program (exit code {code}) before the test was done."
        name = _signal_name(-code)
        return _BY_SIGNAL.get(name, f"The program was ended by the signal {name}.")

    def kill(self) -> None:
        """End it and all that it started, and wait until they are gone."""
        if not self.killed:
            self.cpu_seconds()  # Takes the last reading, while there is a process to ask.
            self.killed = True
            self.workdir.live_children -= 1
            self._code = self._destroy()

    @abc.abstractmethod
    def _usage(self) -> ResourceUsage: ...

    @abc.abstractmethod
    def _exit_code(self) -> int | None:
        """`exit_code`, of a child that has not been killed."""

    @abc.abstractmethod
    def _destroy(self) -> int | None:
        """Kill and reap it, close its pipes, and return its exit code."""


def _signal_name(number: int) -> str:
    try:
        return signal.Signals(number).name
    except ValueError:
        return str(number)


class Backend(Protocol):
    """One operating system's way to start children. Each `Launcher` has one."""

    def layers(self) -> list[str]:
        """The names of the layers of confinement that children get."""

    def readable(self) -> list[str]:
        """The paths that children may read even inside a hidden folder."""

    def warm(self, entry: str) -> None:
        """Begin to import the module of `entry`, if that makes later starts quicker."""

    def start(
        self,
        workdir: Workdir,
        entry: str,
        argv: list[str],
        readable: list[str],
        streams: Sequence[int] = (),
    ) -> Child:
        """Start the Python function `entry` or, if that is empty, the program `argv`."""

    def close(self) -> None:
        """End the helper process."""
