"""A running child as its supervisor sees it, on any system."""

import abc
import signal
from typing import NamedTuple, Protocol

from grader.sandbox.limits import FILE_MB, INTERPRETER_MB, MB, PROCESSES, THREADS
from grader.sandbox.workdir import Workdir
from grader.unpatched import OWN_BUILTINS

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


class Usage(NamedTuple):
    memory: int
    threads: int
    processes: int


class Child(abc.ABC):
    """A confined process, and the two pipes to it."""

    def __init__(self, pid: int, workdir: Workdir) -> None:
        self.pid = pid
        self.workdir = workdir
        self.killed = False
        self._code: int | None = None
        self._cpu = 0.0
        workdir.live_children += 1

    @abc.abstractmethod
    def write(self, data: bytes, timeout: float) -> int:
        """How many bytes it took: 0 at the timeout. Raises `BrokenPipeError` if it has gone."""

    @abc.abstractmethod
    def read(self, timeout: float) -> bytes | None:
        """Some of its output: None at the timeout, and `b""` at the end."""

    @abc.abstractmethod
    def cpu_seconds(self) -> float:
        """The CPU time of all its threads so far."""

    @abc.abstractmethod
    def is_waiting(self) -> bool:
        """Whether it sleeps or is blocked, as opposed to running or waiting for a core."""

    def excess(self) -> str | None:
        """Which limit other than time it has passed, in words for the student."""
        if not self.killed:
            usage = self._usage()
            if usage.processes > PROCESSES:
                return f"Your code started more than {PROCESSES} processes."
            if usage.threads > THREADS:
                return f"Your code started more than {THREADS} threads."
            if usage.memory > (self.workdir.memory_mb + INTERPRETER_MB) * MB:
                return f"Your code used more than {self.workdir.memory_mb} MB of memory."
        return self.workdir.excess()

    def ending(self) -> str:
        """How it ended, in words for the student. Ask before `kill`."""
        code = self._code if self.killed else self._exit_code()
        if code is None:
            return "Your code closed the grader's connection to it, so the test could not go on."
        if code in _WINDOWS_SEGFAULTS:
            return _SEGFAULT
        if code >= 0:
            return f"Your code ended the program (exit code {code}) before the test was done."
        name = next((known.name for known in signal.Signals if known == -code), str(-code))
        return _BY_SIGNAL.get(name, f"The program was ended by the signal {name}.")

    def kill(self) -> None:
        """End it and all that it started, and wait until they are gone."""
        if not self.killed:
            self.cpu_seconds()
            self.killed = True
            self.workdir.live_children -= 1
            self._code = self._destroy()

    @abc.abstractmethod
    def _usage(self) -> Usage: ...

    @abc.abstractmethod
    def _exit_code(self) -> int | None:
        """Negative for a signal. None if it still runs after `ENDING_SECONDS`."""

    @abc.abstractmethod
    def _destroy(self) -> int | None:
        """Kill and reap it, close its pipes, and return its exit code."""


class Starter(Protocol):
    """One system's way to start children."""

    def layers(self) -> list[str]: ...

    def readable(self) -> list[str]:
        """The paths that children may read even inside a hidden folder."""

    def warm(self, entry: str) -> None: ...

    def start(
        self, workdir: Workdir, entry: str, argv: list[str], readable: list[str]
    ) -> Child: ...

    def close(self) -> None: ...
