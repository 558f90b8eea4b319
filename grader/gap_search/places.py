"""The places of a script's values, at which `variations.py` and `shrinking.py` change it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from grader.gap_search.scripts import (
    Collection,
    Made,
    Script,
    Value,
    parts_of,
    substituted,
    with_parts,
)

Role = tuple[str | int, ...]
"""What a value is for, such as "an item of the first argument of `mean`"."""


class Place(NamedTuple):
    """One value of a script."""

    path: tuple[int, ...]
    """The index of the call, of the argument, and then of each part on the way to the value."""
    role: Role
    value: Value
    is_pair: bool = False
    """It is a dictionary's key with its value, so it must keep its length."""


def places_in(script: Script) -> Iterator[Place]:
    for index, call in enumerate(script):
        first_keyword = len(call.arguments) - len(call.keywords)
        names: list[str | int] = [*range(first_keyword), *call.keywords]
        for position, argument in enumerate(call.arguments):
            yield from _inside(Place((index, position), (call.function, names[position]), argument))


def _inside(place: Place) -> Iterator[Place]:
    yield place
    value = place.value
    is_dict = isinstance(value, Collection) and value.kind is dict
    for index, part in enumerate(parts_of(value)):
        if isinstance(value, Made):
            role: Role = (value.maker.code, index)
        elif is_record(place):
            role = (*place.role, index)
        else:
            role = (*place.role, "item")
        yield from _inside(Place((*place.path, index), role, part, is_dict))


def is_record(place: Place) -> bool:
    """Whether this is a tuple whose items have different meanings, as in `("2031-03", 4.5)`."""
    value = place.value
    if not isinstance(value, Collection) or value.kind is not tuple:
        return False
    is_inside_another = len(place.path) > 2
    are_texts = {type(getattr(item, "value", None)) is str for item in value.items}
    return place.is_pair or is_inside_another or len(are_texts) > 1


def with_value(script: Script, path: tuple[int, ...], new: Value) -> Script:
    """Put another value at a place. If that changes an object, it does so wherever that is used."""
    index, position, *inside = path
    call = script[index]
    value = call.arguments[position]
    for depth, part in enumerate(inside):
        if isinstance(value, Made):
            old, changed = value, _with_part(value, inside[depth:], new)
            return substituted(script, lambda each: changed if each == old else each)  # noqa: B023
        value = parts_of(value)[part]
    arguments = list(call.arguments)
    arguments[position] = _with_part(arguments[position], inside, new)
    return (*script[:index], replace(call, arguments=tuple(arguments)), *script[index + 1 :])


def _with_part(value: Value, path: list[int], new: Value) -> Value:
    if not path:
        return new
    parts = list(parts_of(value))
    parts[path[0]] = _with_part(parts[path[0]], path[1:], new)
    return with_parts(value, tuple(parts))
