"""Connects the submission's input, output, warnings and log records to the test's own."""

import contextlib
import sys
import warnings
from collections.abc import Callable
from copy import copy
from io import StringIO
from itertools import islice
from typing import Any

from grader.unpatched import OWN_BUILTINS
from grader.wire.checks import require_int, require_str

__builtins__ = OWN_BUILTINS

DELIVERED = 5 << 20
"""Characters that reach one test. The child stops sooner, but it cannot be trusted to."""
KEPT = 4000
"""Characters that reach the report."""
_CUT = "\n[the rest is left out]"
_CHARACTERS_PER_WARNING = 100
_LONGEST_LOGGER_NAME = 200
_STREAMS = ("stdin", "stdout", "stderr")
_MOST_STREAMS = 1000
_MOST_UNREAD_CHARACTERS = 1000
"""Past so many redirections in one test, the child's streams follow each further one."""


class OutputRelay:
    """Replays in the test process what the child printed, warned of and logged during one test.

    So `capsys`, `pytest.warns` and `caplog` work as usual. The start of the printed text is also
    kept for the report. Every event comes from the untrusted child, and may have any shape.
    """

    def __init__(self) -> None:
        self._kept = ""
        self._count = 0
        self.stub: BaseException | None = None
        """The `NotImplementedError` that ended a script. The test sees only an exit code."""
        self.warning_as_error: Warning | None = None
        """A warning that the test's filters made an error. The bridge raises it in the test."""
        self._streams: dict[str, list[Any]] = {name: [None] for name in _STREAMS}
        """Each object that has been a standard stream in this test, after the collection's."""
        self._numbers_sent: list[int] = []

    def begin_collection(self) -> None:
        self._streams = {name: [getattr(sys, name)] for name in _STREAMS}

    def changed_streams(self) -> list[int] | None:
        """Return the number of each standard stream, unless the child has been told of them."""
        numbers = [_number_in(self._streams[name], getattr(sys, name)) for name in _STREAMS]
        if numbers == self._numbers_sent:
            return None
        self._numbers_sent = numbers
        return numbers

    def kept_stream(self, name: str, number: Any) -> Any:
        """Return a stream that the submission has kept. Any other number means the original."""
        streams = self._streams[name]
        if 0 <= require_int(number) < len(streams):
            return streams[number]
        return getattr(sys, f"__{name}__")

    def restart(self) -> None:
        """Forget the last test's output."""
        self._kept = ""
        self._count = 0
        self.stub = None
        self.warning_as_error = None
        self._numbers_sent = []
        for streams in self._streams.values():
            del streams[1:]

    @property
    def output(self) -> str:
        """The printed text, for the report."""
        if self._count > KEPT:
            return self._kept + _CUT
        return self._kept

    def deliver(self, events: list[Any], decode: Callable[[Any], Any]) -> None:
        """Replay the events of one message. `decode` turns an encoded value into an object."""
        for kind, *parts in events:
            if self._count > DELIVERED:
                return
            if kind == "out":
                self._write(sys.stdout, "".join(parts))
            elif kind == "err":
                self._write(sys.stderr, "".join(parts))
            elif kind == "kept":
                self._write(self.kept_stream(*parts[:2]), "".join(parts[2:]))
            elif kind == "warning":
                category = decode(parts[0])
                text = require_str(parts[1])
                # Counting it any earlier would mark printed text as cut when it is whole.
                if self._count > KEPT:
                    self._count += _CHARACTERS_PER_WARNING
                if issubclass(category, Warning):
                    self._warn(category, text)
            elif kind == "log":
                _log(None, *parts[:4], *map(decode, parts[4:]))
            elif kind == "stopped-log":
                _log(*parts[:5], *map(decode, parts[5:]))

    def _warn(self, category: Any, text: str) -> None:
        try:
            warnings.warn_explicit(text, category, "<submission>", 1)
        except Warning as error:
            self.warning_as_error = self.warning_as_error or error

    def _write(self, stream: Any, text: str) -> None:
        self._kept += text[: KEPT - len(self._kept)]
        self._count += len(text)
        with contextlib.suppress(ValueError, OSError, AttributeError):  # the test closed it
            stream.write(text)
            if sys.__stdout__ and stream is sys.__stdout__:  # `capfd` reads its descriptor
                sys.__stdout__.flush()


def start_of(output: str) -> str:
    """Return as much of some printed text as reaches the report."""
    if len(output) > KEPT:
        return output[:KEPT] + _CUT
    return output


def _number_in(streams: list[Any], stream: Any) -> int:
    for number, known in enumerate(streams):
        if known is stream:
            return number
    if len(streams) < _MOST_STREAMS:
        streams.append(stream)
    return len(streams) - 1


def read_input(stream: Any, by_line: Any, size: Any, *as_bytes: Any) -> Any:
    """Read from what the test has put in `sys.stdin`."""
    if as_bytes:
        stream = stream.buffer
    if not by_line:
        return stream.read(size)
    if size >= 0:
        return stream.readline(require_int(size))
    return stream.readline()  # a test's fake may take no size


def unread_lines(source: Any, most: int) -> list[str]:
    """Return the next lines of a `StringIO`, or of a mock's `side_effect`, without taking them."""
    if type(source) is StringIO:
        position = source.tell()
        lines = source.readlines(_MOST_UNREAD_CHARACTERS)  # right work pays for this too
        source.seek(position)
        return [line.removesuffix("\n") for line in lines[:most]]
    script: Any = getattr(source, "__dict__", {}).get("_mock_side_effect")
    if type(script) not in (type(iter([])), type(iter(()))):
        return []
    return [line for line in islice(copy(script), most) if type(line) is str]


def _log(
    last: str | None, name: str, level: int, text: str, level_was_chosen: bool, *details: Any
) -> None:
    """Log a record of the child's. `last` names the logger that does not propagate it, if any.

    `details` are the function's name, the line, and the exception that was being handled.
    """
    import logging

    logger = logging.getLogger(require_str(name)[:_LONGEST_LOGGER_NAME])
    level = require_int(level)
    if level_was_chosen is not True and not logger.isEnabledFor(level):
        return
    function, line, error = details or ("", 0, None)
    exc_info: Any = None
    if issubclass(type(error), BaseException):
        exc_info = (type(error), error, None)
    record = logger.makeRecord(
        logger.name,
        level,
        "",
        require_int(line),
        require_str(text),
        (),
        exc_info,
        require_str(function),
    )
    if last is None:
        logger.handle(record)
        return
    for handler in _handlers_up_to(logger, last):
        if level >= handler.level:
            handler.handle(record)


def _handlers_up_to(logger: Any, last: str) -> list[Any]:
    """Return the handlers of a record that goes no higher than the logger named `last`."""
    handlers = list(logger.handlers)
    while logger.propagate and logger.parent:
        if logger.name == last:
            # pytest attaches its own handlers to such a logger, as well as to the root.
            for handler in logger.root.handlers:
                if type(handler).__name__ == "LogCaptureHandler":
                    handlers.append(handler)
            break
        logger = logger.parent
        handlers += logger.handlers
    return list(dict.fromkeys(handlers))
