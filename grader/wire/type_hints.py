"""Annotations such as `list[int] | None` are sent by value, so that a test can compare them."""

import operator
import typing
from functools import reduce
from types import GenericAlias, UnionType
from typing import Any

from grader.unpatched import OWN_BUILTINS

__builtins__ = OWN_BUILTINS

_FORMS = (
    "Callable Collection Counter DefaultDict Deque Dict FrozenSet Generator Hashable Iterable "
    "Iterator List Literal Mapping MutableMapping MutableSequence NoReturn Optional OrderedDict "
    "Sequence Set Tuple Type Union"
)
_TYPING = {name: getattr(typing, name) for name in _FORMS.split()}
_NAMES = {id(form): name for name, form in _TYPING.items()}
# The classes of subscripted forms are private to `typing`, so they are taken from samples.
_SAMPLES = (
    _TYPING["Dict"][int, str],
    _TYPING["Union"][int, str],
    _TYPING["Literal"][1],
    _TYPING["Callable"][[], int],
)
_KINDS = {id(type(sample)) for sample in _SAMPLES}


def split_hint(value: Any) -> list[Any] | None:
    """Return the name of an annotation's form and then its parts, or None for any other value."""
    kind = type(value)
    if kind is GenericAlias:
        return ["alias", value.__origin__, *value.__args__]
    if kind is UnionType:
        return ["either", *value.__args__]
    if id(value) in _NAMES:
        return [_NAMES[id(value)]]
    if id(kind) in _KINDS and value.__args__:
        name = _NAMES.get(id(value.__origin__), value._name)
        if name in _TYPING:
            return [name, *value.__args__]
    return None


def join_hint(name: str, *parts: Any) -> Any:
    """Rebuild the annotation that `split_hint` took apart."""
    if name == "alias":
        return GenericAlias(parts[0], parts[1:])
    if name == "either":
        return reduce(operator.or_, parts)
    if name == "Callable" and parts and parts[0] is not ...:
        parts = ([*parts[:-1]], parts[-1])
    return _TYPING[name][parts] if parts else _TYPING[name]
