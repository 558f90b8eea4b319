"""Annotations such as `list[int] | None` cross by value, so that a test can compare them."""

import operator
import typing
from functools import reduce
from types import GenericAlias, UnionType
from typing import Any

from grader.unpatched import OWN_BUILTINS

__builtins__ = OWN_BUILTINS

_ALIASES = ("List", "Dict", "Set", "FrozenSet", "Tuple", "Deque", "Iterable", "Sequence", "Union")
_TYPING = {name: getattr(typing, name) for name in _ALIASES}
_KINDS = {id(type(_TYPING[name][int, str])) for name in ("Dict", "Union")}


def split_hint(value: Any) -> list[Any] | None:
    """The name of the annotation's form, and then its parts. None for any other value."""
    kind = type(value)
    if kind is GenericAlias:
        return ["alias", value.__origin__, *value.__args__]
    if kind is UnionType:
        return ["either", *value.__args__]
    if id(kind) in _KINDS:
        name = "Union" if value.__origin__ is typing.Union else value._name
        if name in _TYPING:
            return [name, *value.__args__]
    return None


def join_hint(name: str, *parts: Any) -> Any:
    if name == "alias":
        return GenericAlias(parts[0], parts[1:])
    if name == "either":
        return reduce(operator.or_, parts)
    return _TYPING[name][parts]
