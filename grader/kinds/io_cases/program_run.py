"""One run of a program with real standard streams, in a confined child that is held to limits."""

import contextlib
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from threading import Thread
from time import monotonic
from typing import Any, Literal

import msgspec

from grader.boundary.faults import Fault
from grader.boundary.supervisor import CpuAllowance
from grader.errors import GraderError
from grader.sandbox.child import ENDING_SECONDS, START_SECONDS, Child, is_crash

_OUTPUT_MB = 8
_MOST_OUTPUT_BYTES = _OUTPUT_MB << 20
_KEPT_ERROR_BYTES = 1 << 16
_CHUNK = 1 << 16
_SLICE = 0.02
"""Seconds between two checks of the limits."""
_LONGEST_COUNTED_WAIT = 0.06
_FLOOD = f"Your code printed more than {_OUTPUT_MB} MB. Look for a loop that never ends."


class Uncaught(msgspec.Struct):
    """The exception that ended a program, by its own account. See `Console.start`."""

    cause: Literal["error", "unwritten", "missing", "memory"]
    name: str
    message: str
    frames: Any


@dataclass
class Ending:
    """All that a run came to. The program is untrusted, so any of it may be made up."""

    output: str
    errors: str
    """The end of what it wrote to standard error."""
    exit_code: int | None
    uncaught: Uncaught | None
    fault: Fault | None
    """Set if it passed a limit or crashed."""
    seconds: float
    waited: float


class ProgramRun:
    """Feeds a program its input, collects its output, and ends it if it passes a limit.

    A thread serves each stream, so that the program may read and write in any order.
    """

    def __init__(self, allowance: CpuAllowance, grace: float) -> None:
        """`grace` is the CPU time that the language may take to start."""
        self._allowance = allowance
        self._grace = grace
        self._output = bytearray()
        self._errors = bytearray()
        self._has_started = False
        self._waited = 0.0

    def run(self, start: Callable[[Sequence[int]], Child], data: bytes) -> Ending:
        """Run the child that `start` makes from three standard streams, on the input `data`."""
        their_input, feed = os.pipe()
        output, their_output = os.pipe()
        errors, their_errors = os.pipe()
        Thread(target=_write_all, args=(feed, data), daemon=True).start()
        readers = [
            Thread(target=self._read_output, args=(output,), daemon=True),
            Thread(target=self._read_errors, args=(errors,), daemon=True),
        ]
        for reader in readers:
            reader.start()
        theirs = (their_input, their_output, their_errors)
        try:
            child = start(theirs)
        finally:
            for fd in theirs:
                os.close(fd)
        fault = None
        exit_code = None
        try:
            exit_code = self._wait(child, readers)
        except Fault as error:
            fault = error
        finally:
            child.kill()
        for reader in readers:
            reader.join(ENDING_SECONDS)
        if not self._has_started:  # none of the program's code has run
            said = _as_text(self._errors)[-2000:] or fault or ""
            raise GraderError(f"The sandboxed process did not start. {said}".strip())
        text, uncaught = _split_report(bytes(self._errors))
        return Ending(
            output=_as_text(self._output),
            errors=_as_text(text),
            exit_code=exit_code,
            uncaught=uncaught,
            fault=fault,
            seconds=max(0, child.cpu_seconds() - self._grace),
            waited=self._waited,
        )

    def _wait(self, child: Child, readers: Sequence[Thread]) -> int:
        """Return the exit code, or raise a `Fault`."""
        while True:
            began = monotonic()
            exit_code = None
            reading = [reader for reader in readers if reader.is_alive()]
            if reading:
                reading[0].join(_SLICE)
                # If this process was the one kept waiting, the excess is not the child's.
                if reading[0].is_alive() and child.is_waiting():
                    self._waited += min(monotonic() - began, _LONGEST_COUNTED_WAIT)
                elif not reading[0].is_alive():
                    continue
            else:
                exit_code = child.exit_code()
                if exit_code is None and child.is_waiting():  # it has closed its streams
                    self._waited += ENDING_SECONDS
            self._check(child)
            if exit_code is not None and is_crash(exit_code):
                raise Fault("crashed", child.ending())
            if exit_code is not None:
                return exit_code

    def _check(self, child: Child) -> None:
        if len(self._output) > _MOST_OUTPUT_BYTES:
            raise Fault("crashed", _FLOOD)
        allowance = self._allowance if self._has_started else CpuAllowance(START_SECONDS)
        late = allowance.overrun(child.cpu_seconds() - self._grace, self._waited)
        if late:
            raise Fault("timeout", late)
        excess = child.excess()
        if excess:
            raise Fault("crashed", excess)

    def _read_output(self, fd: int) -> None:
        with open(fd, "rb", buffering=0) as pipe:
            while data := pipe.read(_CHUNK):
                if len(self._output) <= _MOST_OUTPUT_BYTES:
                    self._output += data

    def _read_errors(self, fd: int) -> None:
        with open(fd, "rb", buffering=0) as pipe:
            while data := pipe.read(_CHUNK):
                if not self._has_started and b"\0" in data:
                    self._has_started = True
                    self._errors.clear()
                    data = data.partition(b"\0")[2]
                self._errors = (self._errors + data)[-_KEPT_ERROR_BYTES:]


def _write_all(fd: int, data: bytes) -> None:
    with contextlib.suppress(OSError), open(fd, "wb") as pipe:  # it need not read all its input
        pipe.write(data)


def _as_text(data: bytes | bytearray) -> str:
    return data.decode(errors="replace").replace(os.linesep, "\n")


def _split_report(errors: bytes) -> tuple[bytes, Uncaught | None]:
    """Take the report of an uncaught exception out of standard error, if it has one."""
    before, mark, rest = errors.rpartition(b"\0")
    line, _, after = rest.partition(b"\n")
    with contextlib.suppress(msgspec.MsgspecError, ValueError, RecursionError):
        if mark:
            return before + after, msgspec.json.decode(line, type=Uncaught)
    return errors, None
