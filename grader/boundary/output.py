"""The submission's output, warnings and log records, passed to whatever the test listens with."""

import contextlib
import sys
import warnings
from collections.abc import Callable
from typing import Any

from grader.unpatched import OWN_BUILTINS

__builtins__ = OWN_BUILTINS

DELIVERED = 5 << 20
"""Characters that reach one test. The child stops sooner, but it cannot be trusted to."""
KEPT = 4000
"""Characters that reach the report."""


class OutputRelay:
    def __init__(self) -> None:
        self._kept = ""
        self._count = 0
        self.stub: BaseException | None = None
        """What ended a script of this test. The test itself sees only an exit code."""

    def restart(self) -> None:
        self._kept, self._count, self.stub = "", 0, None

    @property
    def output(self) -> str:
        return self._kept + ("\n[the rest is left out]" if self._count > KEPT else "")

    def deliver(self, events: list[Any], decode: Callable[[Any], Any]) -> None:
        for kind, *parts in events:
            if self._count > DELIVERED:
                return
            if kind == "out" or kind == "err":
                self._write(sys.stdout if kind == "out" else sys.stderr, "".join(parts))
            elif kind == "warning":
                category, text = decode(parts[0]), parts[1] + ""
                self._count += 100 * (self._count > KEPT)
                if issubclass(category, Warning):
                    _warn(category, text)
            elif kind == "log":
                _log(*parts[:4], *map(decode, parts[4:]))

    def _write(self, stream: Any, text: str) -> None:
        self._kept += text[: KEPT - len(self._kept)]
        self._count += len(text)
        with contextlib.suppress(ValueError, OSError, AttributeError):  # the test closed it
            stream.write(text)


def _warn(category: Any, text: str) -> None:
    with contextlib.suppress(Warning):
        warnings.warn_explicit(text, category, "<submission>", 1)


def _log(name: str, level: int, text: str, level_was_chosen: bool, *details: Any) -> None:
    """`details` are the function's name, the line, and the exception that was being handled."""
    import logging

    logger = logging.getLogger(name[:200] + "")
    if level_was_chosen is True or logger.isEnabledFor(level + 0):
        function, line, error = details or ("", 0, None)
        info: Any = (type(error), error, None) if issubclass(type(error), BaseException) else None
        place = logger.name, level + 0, "", line + 0
        logger.handle(logger.makeRecord(*place, text + "", (), info, function + ""))
