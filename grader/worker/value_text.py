"""Turns a submission's values and exceptions into text of bounded size, for a failure's message."""

import re
import reprlib
from typing import Any

from grader.boundary.call_log import CallLog
from grader.boundary.call_writer import source_of, without_addresses
from grader.unpatched import OWN_BUILTINS
from grader.wire.checks import require_str
from grader.wire.proxies import Proxy

__builtins__ = OWN_BUILTINS

_LONGEST = 4000
_MOST_ITEMS = 120
_MOST_VALUES = 400
_SANDBOX_FOLDER = re.compile(r"[^\s'\"(]*workdirs-\w+[/\\]\w+[/\\](?:code|scratch)[/\\]?")


def tidy(text: str) -> str:
    """Cut text to length, and remove what differs between runs: addresses and sandbox paths."""
    if len(text) > _LONGEST:
        text = text[:_LONGEST] + " ..."
    return _SANDBOX_FOLDER.sub("", without_addresses(text))


def error_text(error: Any) -> str:
    """Return an exception's message, or nothing if the submission's `__str__` misbehaves."""
    try:
        if type(error) in (SyntaxError, IndentationError, TabError):
            return tidy(require_str(error.msg))
        return tidy(require_str(str(error)))
    except BaseException:
        return ""


def value_text(value: Any, calls: CallLog) -> str:
    """Show a value. An object without a `repr` of its own is shown as the call that made it."""
    return tidy(_BoundedRepr(calls).repr(value))


class _BoundedRepr(reprlib.Repr):
    """A `repr` of bounded size that keeps a dictionary's order."""

    def __init__(self, calls: CallLog) -> None:
        super().__init__()
        self._calls = calls
        self._values_left = _MOST_VALUES
        self.maxlevel = 8
        self.maxlist = self.maxtuple = self.maxdeque = _MOST_ITEMS
        self.maxset = self.maxfrozenset = _MOST_ITEMS
        self.maxstring = self.maxlong = _LONGEST

    def repr1(self, x: Any, level: int) -> str:
        self._values_left -= 1
        if self._values_left < 0:
            return "..."
        try:
            if type(x) is dict and level > 0:
                return self._dictionary(x, level - 1)
            if type(x) in (list, tuple, set, frozenset, str, dict):
                return super().repr1(x, level)
            text = repr(x)[:_LONGEST]
        except BaseException:
            text = f"<{type(x).__name__} object at 0x0>"
        if Proxy in type(x).__mro__ and " object at 0x" in text:
            return source_of(self._calls, x) or f"<{type(x).__name__} object>"
        return text

    def _dictionary(self, dictionary: dict[Any, Any], level: int) -> str:
        parts = []
        for key, value in list(dictionary.items())[:_MOST_ITEMS]:
            parts.append(f"{self.repr1(key, level)}: {self.repr1(value, level)}")
        if len(dictionary) > _MOST_ITEMS:
            parts.append("...")
        return "{" + ", ".join(parts) + "}"
