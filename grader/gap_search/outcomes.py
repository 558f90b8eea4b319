"""`Outcome`: what can be observed of one call, as plain data that can be compared and written.

A result is read through a *view*: Python code, with `$` for the result, that gives plain data. The
reference's result chooses the view, and the submissions and the written test use the same one. So
a test that the search writes checks exactly what the search compared.
"""

import datetime
import math
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from typing import Any, Literal, NamedTuple

from grader.wire.proxies import Proxy, descriptor_of

RELATIVE_TOLERANCE = 1e-6
ABSOLUTE_TOLERANCE = 1e-9
RESULT = -1
"""In a `Point`, the call's result and not an argument."""

_MOST_VALUES = 2000
_DEEPEST = 12
_LONGEST_TEXT = 5000
_LONGEST_INT_BITS = 3000
_LAZY_VIEW = "list(islice($, 200))"
_CONTAINERS = (list, tuple, set, frozenset, dict)


class Outcome(NamedTuple):
    """How one call ended, or what it did to one of its arguments."""

    kind: Literal["value", "returned", "raised", "halted", "unchanged"]
    """`returned` has no value that could be compared. `halted` is a timeout or a crash."""
    value: Any = None
    """Plain data. For `raised`, the names of the exception's classes. For `halted`, the cause."""
    view: str = "$"
    caught_as: str = ""
    """For `raised`, the nearest class that a test can name, with its module if it needs one."""
    on_purpose: bool = False
    """For `raised`: by a statement of the program, and not by an accident such as a bad index."""

    @property
    def ending(self) -> str:
        return self.kind if self.kind in ("raised", "halted") else "returned"

    @property
    def exception(self) -> str:
        return self.caught_as.rpartition(".")[2]


UNCHANGED = Outcome("unchanged")
RETURNED = Outcome("returned")
Point = tuple[int, int]
"""The index of a call in its script, and that of an argument or else `RESULT`."""
Outcomes = dict[Point, Outcome]
"""Of one run of a script. It has no point for an unchanged argument, or a call that was not run."""


@dataclass(frozen=True, repr=False)
class Opaque:
    """Stands for what is not plain data."""

    label: str

    def __repr__(self) -> str:
        return f"<{self.label}>"


def view_of(value: Any, read_as_text: frozenset[str], depth: int = 0) -> str:
    """Choose a view for a result. `read_as_text` has the classes whose `str` the tests use."""
    kind = type(value)
    if issubclass(kind, Proxy):
        return _view_of_object(value, read_as_text)
    if isinstance(value, _CONTAINERS) and value and depth < _DEEPEST:
        return _view_of_container(value, read_as_text, depth)
    if kind in (Decimal, Fraction):
        return "float($)"
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        return "str($)"
    if kind.__module__ == "numpy":
        return "$.tolist()"
    if kind.__name__ in ("range", "deque"):
        return _LAZY_VIEW
    return "$"


def _view_of_object(value: Any, read_as_text: frozenset[str]) -> str:
    descriptor = descriptor_of(value)
    if type(value).__name__ in read_as_text:
        return "str($)"
    if issubclass(type(value), Enum):
        return "$.name" if type(value.name) is str else "$.name()"
    if descriptor.library and "iterate" in descriptor.operations:
        return _LAZY_VIEW
    return "$"


def _view_of_container(value: Any, read_as_text: frozenset[str], depth: int) -> str:
    def of_items(items: Any, name: str) -> str:
        views = {view_of(item, read_as_text, depth + 1) for item in list(items)[:_MOST_VALUES]}
        return max(sorted(views), key=len).replace("$", name)

    suffix = str(depth + 1) if depth else ""
    key, each = f"key{suffix}", f"each{suffix}"
    if isinstance(value, dict):
        pair = f"{of_items(value, key)}: {of_items(value.values(), each)}"
        if pair != f"{key}: {each}":
            return f"{{{pair} for {key}, {each} in $.items()}}"
    elif (item := of_items(value, each)) != each:
        if isinstance(value, set | frozenset):
            return f"sorted({item} for {each} in $)"
        return f"[{item} for {each} in $]"
    return "$"


def plain(value: Any) -> Any:
    """Copy a value of any size as builtin data. What is not such data becomes `Opaque`."""
    if value is None or type(value) in (bool, float):
        return value
    room = _MOST_VALUES

    def copy(value: Any, depth: int) -> Any:
        nonlocal room
        room -= 1
        kind = type(value)
        if room < 0 or depth > _DEEPEST:
            raise OverflowError
        if not issubclass(kind, _CONTAINERS):
            return _scalar(value)
        if issubclass(kind, dict):
            return {copy(key, depth + 1): copy(each, depth + 1) for key, each in dict.items(value)}
        base: Any = next(base for base in _CONTAINERS if issubclass(kind, base))
        return base(copy(each, depth + 1) for each in base.__iter__(value))

    try:
        return copy(value, 0)
    except (OverflowError, TypeError):  # a key may be of a hashable subclass of `list`
        return Opaque("a very large value")


def _scalar(value: Any) -> Any:
    """Copy a number or a text. None of the program's code runs, even for a subclass."""
    kind = type(value)
    if value is None or kind is bool:
        return value
    if issubclass(kind, float):
        return float.__float__(value)
    if issubclass(kind, int):
        if int.bit_length(value) > _LONGEST_INT_BITS:
            raise OverflowError
        return int.__add__(value, 0)
    if kind is bytes or issubclass(kind, str):
        text = value if type(value) is bytes else str.__str__(value)
        if len(text) > _LONGEST_TEXT:
            raise OverflowError
        return text
    return Opaque(f"{kind.__name__} object")


def is_plain(data: Any) -> bool:
    """Whether nothing in a copy is `Opaque`, so that a test can expect it."""
    if isinstance(data, dict):
        return is_plain(list(data.items()))
    if isinstance(data, _CONTAINERS):
        return all(map(is_plain, data))
    return not isinstance(data, Opaque) and not (type(data) is str and " at 0x" in data)


def agrees(expected: Outcome, actual: Outcome) -> bool:
    """Whether a test that expects the one outcome would pass on the other."""
    if expected.ending != actual.ending:
        return False
    if expected.kind == "raised":
        return expected.exception in actual.value
    if expected.kind in ("returned", "halted"):
        return True
    return expected.kind == actual.kind and _are_close(expected.value, actual.value)


def _are_close(expected: Any, actual: Any) -> bool:
    """As `==`, but with the tolerances for a float that is not in a set or a key."""
    if expected == actual:
        return True
    is_number = type(actual) in (int, float) and abs(actual) < 1e300
    if type(expected) is float and math.isfinite(expected) and is_number:
        tolerance = max(RELATIVE_TOLERANCE * abs(expected), ABSOLUTE_TOLERANCE)
        return bool(abs(expected - actual) <= tolerance)
    if type(expected) is not type(actual):
        return False
    if type(expected) is float:
        return math.isnan(expected) and math.isnan(actual)
    if type(expected) is dict and expected.keys() == actual.keys():
        return all(_are_close(expected[key], actual[key]) for key in expected)
    if type(expected) in (list, tuple) and len(expected) == len(actual):
        return all(map(_are_close, expected, actual))
    return False
