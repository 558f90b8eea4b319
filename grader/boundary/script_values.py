"""Writes the values of a `CallLog` as Python that can be run, for `reproduction.py`."""

import math
from collections.abc import Iterator
from typing import Any

from grader.boundary.call_log import RemoteNote, Sample, Step
from grader.unpatched import OWN_BUILTINS

__builtins__ = OWN_BUILTINS

_LONGEST_TEXT = 400
_LONGEST_INT_BITS = 900
_BRACKETS: dict[type, str] = {list: "[{}]", tuple: "({})", set: "{{{}}}", dict: "{{{}}}"}


def scalar(value: Any) -> str | None:
    """Write None, a truth value, a number or a string. One that is too long gives None."""
    if type(value) is float and not math.isfinite(value):
        return f"float('{value}')"
    if type(value) is int and value.bit_length() > _LONGEST_INT_BITS:
        return None
    if type(value) is str and len(value) > _LONGEST_TEXT:
        return None
    return repr(value)


def bracketed(kind: type, parts: list[str]) -> str:
    """Write a list, tuple, set or dictionary of items that are already written."""
    inner = ", ".join(parts)
    if kind is set and not parts:
        return "set()"
    if kind is tuple and len(parts) == 1:
        inner += ","
    return _BRACKETS[kind].format(inner)


def number_of(noted: Any) -> int | None:
    """Return the number of an object or a container that both sides know."""
    if type(noted) in (Sample, RemoteNote):
        number: int | None = noted.number
        return number
    return None


def operands(step: Step) -> list[Any]:
    return [step.target, *step.arguments]


def places_in(noted: Any, place: str = "{}") -> Iterator[tuple[int, str]]:
    """Yield the number of each object inside a container, with a format that reaches it."""
    if type(noted) is not Sample:
        return
    for index, item in enumerate(noted.items):
        inside = {}
        if noted.kind is dict and len(item.items) == 2:
            key, value = item.items
            inside = {f"list({place})[{index}]": key, f"list({place}.values())[{index}]": value}
        elif noted.kind is set:
            inside = {f"list({place})[{index}]": item}
        elif noted.kind is not dict:
            inside = {f"{place}[{index}]": item}
        for where, each in inside.items():
            number = number_of(each)
            if number is not None and (type(each) is RemoteNote or each.kind is not tuple):
                yield number, where
            yield from places_in(each, where)


def numbers_used(step: Step) -> set[int | None]:
    """Return the numbers of a step's target and arguments, and of the objects inside them."""
    numbers = set()
    for noted in operands(step):
        numbers.add(number_of(noted))
        numbers.update(number for number, _ in places_in(noted))
    return numbers - {None}


def holds_objects(noted: Any) -> bool:
    """Whether this is one of the submission's objects, or a container with one in it."""
    if type(noted) is Sample:
        return any(map(holds_objects, noted.items))
    return type(noted) is RemoteNote and noted.number is not None


def readable(code: str, noted: Any) -> str:
    """Wrap code whose value is like `noted`, so that printing it shows no memory address."""
    if type(noted) is str:
        return f"repr({code})"
    if type(noted) is not Sample or not holds_objects(noted):
        return code
    if noted.kind is dict:
        values = [item.items[-1] for item in noted.items if item.items]
        value = "value"
        if any(type(each) is Sample and holds_objects(each) for each in values):
            value = "sorted(map(str, value))"
        elif any(map(holds_objects, values)):
            value = "str(value)"
        return f"{{str(key): {value} for key, value in {code}.items()}}"
    if noted.kind is set:
        return f"sorted(str(each) for each in {code})"
    return f"[str(each) for each in {code}]"
