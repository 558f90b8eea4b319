"""Annotations such as `list[int] | None` are sent by value, so that a test can compare them.

Those that have an identity stay proxies: a type variable, a `NewType` and a `type` statement.
"""

import collections.abc
import operator
import typing
from functools import reduce
from types import FunctionType, GenericAlias, UnionType
from typing import Any

from grader.unpatched import OWN_BUILTINS

__builtins__ = OWN_BUILTINS

COLLECTION_FORMS = frozenset(
    "alias either Callable Collection Counter DefaultDict Deque Dict FrozenSet Generator Hashable "
    "Iterable Iterator List Literal Mapping MutableMapping MutableSequence NoReturn Optional "
    "OrderedDict Sequence Set Tuple Type Union".split()
)
"""While tests are collected, only these go by value, because kits hold a digest of that talk."""

_TYPING: dict[str, Any] = {"Annotated": typing.Annotated, "Union": typing.Union}
"""The forms of `typing` by name. These two are classes in some versions of Python."""
for _name in typing.__all__:
    if _name in vars(typing) and not isinstance(vars(typing)[_name], type | FunctionType | bool):
        _TYPING[_name] = vars(typing)[_name]
_NAMES = {id(form): name for name, form in _TYPING.items()}

_ABSTRACT_CALLABLE: Any = collections.abc.Callable
# The classes of subscripted forms are private, so they are taken from samples.
_Subscripted: Any = type(_TYPING["List"][int])
_Annotated: Any = type(_TYPING["Annotated"][int, ""])
_AbstractCallable: Any = type(_ABSTRACT_CALLABLE[[], int])


def forget_hints() -> None:
    """Empty the caches of `typing`, which would hand one test's classes and proxies to the next."""
    for clear_cache in vars(typing)["_cleanups"]:
        clear_cache()


def split_hint(value: Any) -> list[Any] | None:
    """Return the name of an annotation's form and then its parts, or None for any other value."""
    kind = type(value)
    if kind is GenericAlias:
        name = "starred" if getattr(value, "__unpacked__", False) is True else "alias"
        return [name, value.__origin__, *value.__args__]
    if kind is UnionType:
        return ["either", *value.__args__]
    if id(value) in _NAMES:
        return [_NAMES[id(value)]]
    if kind is _Annotated:
        return ["Annotated", value.__origin__, *value.__metadata__]
    if kind is _AbstractCallable:
        return ["abstract-callable", *value.__args__]
    if kind is typing.ForwardRef and value == typing.ForwardRef(value.__forward_arg__):
        return ["forward", value.__forward_arg__]  # it is tied to no module or class
    if issubclass(kind, _Subscripted):
        return _split_subscripted(value)
    return None


def _split_subscripted(value: Any) -> list[Any] | None:
    name = _NAMES.get(id(value.__origin__), value._name)
    if name == "Tuple" and not value.__args__:
        return ["empty-tuple"]
    if name in _TYPING and value.__args__:
        return [name, *value.__args__]
    if type(value) is _Subscripted and issubclass(type(value.__origin__), type):
        return ["generic", value.__origin__, *value.__args__]
    return None


def join_hint(name: str, *parts: Any) -> Any:
    """Rebuild the annotation that `split_hint` took apart. The parts are untrusted."""
    if name == "alias":
        return GenericAlias(parts[0], parts[1:])
    if name == "starred":
        (starred,) = typing.cast(Any, GenericAlias(parts[0], parts[1:]))
        return starred
    if name == "either":
        return _join_union(parts)
    if name == "generic":
        return _Subscripted(parts[0], parts[1:])
    if name == "forward":
        return typing.ForwardRef(parts[0])
    if name == "empty-tuple":
        return _TYPING["Tuple"][()]
    if name == "abstract-callable":
        return _join_callable(_ABSTRACT_CALLABLE, parts)
    form = _TYPING[name]
    if not parts:
        return form
    if name == "Callable":
        return _join_callable(form, parts)
    return form[parts[0]] if len(parts) == 1 else form[parts]


def _join_union(parts: tuple[Any, ...]) -> Any:
    """Build `a | b`. With a proxy among the parts, `|` would ask the other side for this again."""
    if all(issubclass(type(part), type | GenericAlias) for part in parts):
        return reduce(operator.or_, parts)
    return _TYPING["Union"][parts]


def _join_callable(form: Any, parts: tuple[Any, ...]) -> Any:
    *parameters, result = parts
    if len(parameters) == 1 and _stands_for_all_parameters(parameters[0]):
        return form[parameters[0], result]
    return form[parameters, result]


def _stands_for_all_parameters(part: Any) -> bool:
    if part is ... or isinstance(part, typing.ParamSpec):
        return True
    return issubclass(type(part), _Subscripted) and part.__origin__ is _TYPING["Concatenate"]
