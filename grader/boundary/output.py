"""Connects the submission's input, output, warnings and log records to the test's own."""

import contextlib
import sys
import warnings
from collections.abc import Callable
from typing import Any

from grader.unpatched import OWN_BUILTINS
from grader.wire.checks import require_int, require_str

__builtins__ = OWN_BUILTINS

DELIVERED = 5 << 20
"""Characters that reach one test. The child stops sooner, but it cannot be trusted to."""
KEPT = 4000
"""Characters that reach the report."""
_CHARACTERS_PER_WARNING = 100
_LONGEST_LOGGER_NAME = 200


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

    def restart(self) -> None:
        """Forget the last test's output."""
        self._kept = ""
        self._count = 0
        self.stub = None
        self.warning_as_error = None

    @property
    def output(self) -> str:
        """The printed text, for the report."""
        if self._count > KEPT:
            return self._kept + "\n[the rest is left out]"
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
            elif kind == "warning":
                category = decode(parts[0])
                text = require_str(parts[1])
                # Counting it any earlier would mark printed text as cut when it is whole.
                if self._count > KEPT:
                    self._count += _CHARACTERS_PER_WARNING
                if issubclass(category, Warning):
                    self._warn(category, text)
            elif kind == "log":
                _log(*parts[:4], *map(decode, parts[4:]))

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


def read_input(by_line: Any, size: Any, *as_bytes: Any) -> Any:
    """Read from whatever the test has put in `sys.stdin`."""
    stream = sys.stdin.buffer if as_bytes else sys.stdin
    if not by_line:
        return stream.read(size)
    if size >= 0:
        return stream.readline(require_int(size))
    return stream.readline()  # a test's fake may take no size


def _log(name: str, level: int, text: str, level_was_chosen: bool, *details: Any) -> None:
    """`details` are the function's name, the line, and the exception that was being handled."""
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
    logger.handle(record)
