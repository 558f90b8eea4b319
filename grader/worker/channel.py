"""A worker's end of its conversation with the grader."""

import contextlib
import select
import sys
import traceback
from collections.abc import Iterator
from typing import TypeVar

import msgspec

from grader.errors import AssignmentError, GraderError
from grader.running.messages import Broke, Event, Verdict
from grader.unpatched import OWN_BUILTINS, os
from grader.worker.surrogates import encodable

__builtins__ = OWN_BUILTINS

_Message = TypeVar("_Message")
_encode = msgspec.json.Encoder().encode


class Channel:
    """The standard input and output of a worker, which it moves out of the tests' way.

    A worker's forks all share it, and only the youngest uses it. The grader sends one message and
    then waits, so no process ever reads ahead into a message that is another's.
    """

    def __init__(self) -> None:
        self._source = os.fdopen(os.dup(0), "rb")
        self._sink = os.fdopen(os.dup(1), "wb")
        self._grader = os.getppid()
        null = os.open(os.devnull, os.O_RDWR)
        for descriptor in (0, 1, 2):
            os.dup2(null, descriptor)
        if sys.platform == "linux":
            self._hang_up = select.poll()
            self._hang_up.register(self._source, select.POLLHUP)

    def receive(self, kind: type[_Message]) -> _Message | None:
        """Wait for the next message, or return None if the grader sends no more."""
        line = self._source.readline()
        if not line:
            return None
        return msgspec.json.decode(line, type=kind)

    def send(self, event: Event) -> None:
        try:
            data = _encode(event)
        except UnicodeError:  # a submission's text can hold half a character
            data = _encode(encodable(msgspec.to_builtins(event)))
        self._sink.write(data + b"\n")
        if not isinstance(event, Verdict):  # it goes with the next `Started`
            self._sink.flush()

    def grader_has_gone(self) -> bool:
        if sys.platform == "linux":  # a fork's parent is not the grader
            return bool(self._hang_up.poll(0))
        return os.getppid() != self._grader

    @contextlib.contextmanager
    def reporting_errors(self) -> Iterator[None]:
        """Send the grader any exception as `Broke`, and go on after the block."""
        with contextlib.suppress(OSError):
            try:
                yield
            except (AssignmentError, GraderError) as error:
                self.send(Broke(str(error), isinstance(error, AssignmentError)))
            except BaseException:
                self.send(Broke(f"The grader's test process failed.\n{traceback.format_exc()}"))
