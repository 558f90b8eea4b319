"""A test's own functions and classes, taken apart so that the child can rebuild them."""

from __future__ import annotations

import ast
import inspect
import linecache
import sys
import types
from collections.abc import Container
from functools import lru_cache
from traceback import walk_stack
from typing import TYPE_CHECKING, Any

from grader.boundary.code_origin import CodeOrigin
from grader.boundary.guards.attributes import ROUTINES
from grader.unpatched import OWN_BUILTINS
from grader.wire import known_types as names
from grader.wire.proxies import ProxyClass
from grader.wire.type_hints import split_hint

if TYPE_CHECKING:
    from grader.boundary.bridge import Bridge
    from grader.wire.encoding import Encoder

__builtins__ = OWN_BUILTINS

_parse = lru_cache(maxsize=8)(ast.parse)
_MACHINERY = ("__classcell__", "__classdictcell__", "__dict__", "__weakref__", "__orig_bases__")


class Callbacks:
    def __init__(self, bridge: Bridge) -> None:
        self._bridge = bridge
        self._methods: dict[Any, Any] = {}

    def keep_only(self, ids: Container[int]) -> None:
        self._methods = {key: each for key, each in self._methods.items() if id(each) in ids}

    def encode(self, encoder: Encoder, value: Any) -> Any:
        """The form of a value of which the child makes its own, or None."""
        kind = type(value)
        if place := self._bridge.attribute_guard.library_name(value):
            return encoder.define("name", value, *place)
        if kind in ROUTINES:
            return self._function(encoder, value)
        if kind is property:
            return ["property", *encoder.values([value.fget, value.fset, value.fdel])]
        if kind is staticmethod or kind is classmethod:
            return [kind.__name__, encoder.value(value.__func__)]
        if kind.__module__ == "sqlite3" and hasattr(kind, "__grader_move__"):
            return value.__grader_move__(encoder)
        if kind.__module__ == "logging" and kind.__name__ in ("Logger", "RootLogger"):
            return encoder.define("logger", value, value.name if value.parent else None)
        return None

    def _function(self, encoder: Encoder, value: Any) -> Any:
        owner = getattr(value, "__self__", None)
        if owner is not None and not issubclass(type(owner), types.ModuleType):
            # `listener.notify` is a new object each time, yet the child must find it in a list.
            key = (id(owner), id(getattr(value, "__func__", None)), value.__name__)
            value = self._methods.setdefault(key, value)
            if number := self._bridge.table.numbers.get(id(value)):
                return [number]
        about = _describe_function(value)
        if type(value) is types.FunctionType and (hints := _plain_hints(value)):
            about["hints"] = {name: encoder.value(hint) for name, hint in hints.items()}
        return encoder.define("function", value, about)


def _plain_hints(function: Any) -> dict[str, Any]:
    """The annotations that pass the child nothing of the test's."""
    try:
        return {name: hint for name, hint in function.__annotations__.items() if _is_plain(hint)}
    except NameError:  # since Python 3.14 they are evaluated only now
        return {}


def _is_plain(hint: Any) -> bool:
    if parts := split_hint(hint):
        return all(map(_is_plain, parts))
    return (
        id(hint) in names.TYPE_NAMES
        or id(hint) in names.CONSTANT_NAMES
        or type(hint) in (type(None), str)
        or issubclass(type(hint), ProxyClass)
    )


def _describe_function(function: Any) -> dict[str, Any]:
    """Its names and parameters. Default values stay here: they may be expected answers."""
    about: dict[str, Any] = {
        "__name__": function.__name__,
        "__qualname__": function.__qualname__,
        "__module__": str(getattr(function, "__module__", "")),
        "__doc__": function.__doc__ if type(function.__doc__) is str else None,
        "async": inspect.iscoroutinefunction(function),
    }
    if type(getattr(function, "__func__", function)) is types.FunctionType:
        listed = inspect.signature(function, follow_wrapped=False).parameters.values()
        about["parameters"] = [[p.name, p.kind + 0, p.default is not p.empty] for p in listed]
    return about


def decorated_class(origin: CodeOrigin, cls: type) -> tuple[str, tuple[()], dict[str, Any]] | None:
    """The name, bases and body of a class that is being passed to its one decorator.

    Nothing else holds it yet. So it can be made in the child, where a decorator may change it.
    """
    frames = (frame for frame, _ in walk_stack(sys._getframe()))
    frame = next((each for each in frames if origin.has_file(each.f_code.co_filename)), None)
    if frame is None or cls.__bases__ != (object,) or not origin.has_module(cls.__module__):
        return None
    if not any(
        isinstance(node, ast.ClassDef)
        and (node.name, len(node.decorator_list)) == (cls.__name__, 1)
        and node.decorator_list[0].lineno <= frame.f_lineno <= node.lineno
        for node in ast.walk(_parse("".join(linecache.getlines(frame.f_code.co_filename))))
    ):
        return None
    slot = types.MemberDescriptorType
    body = {name: each for name, each in vars(cls).items() if type(each) is not slot}
    body["__qualname__"] = cls.__qualname__
    for function in [each for each in body.values() if type(each) is types.FunctionType]:
        cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
        if "__class__" in cells and cells["__class__"].cell_contents is cls:
            body["__classcell__"] = cells["__class__"]
    return cls.__name__, (), body


def flatten_class(
    origin: CodeOrigin, bases: tuple[type, ...], body: dict[str, Any]
) -> tuple[tuple[type, ...], tuple[tuple[str, Any], ...]]:
    """The bases that the child has too, and the members, with those of the test's own mixins."""
    members: dict[str, Any] = {}
    shared = []
    for base in reversed(bases):
        if issubclass(type(base), ProxyClass) or not origin.has_module(base.__module__):
            shared.append(base)
            continue
        for mixin in base.__mro__[-2::-1]:
            members |= vars(mixin)
    members |= body
    return tuple(shared[::-1]), tuple(pair for pair in members.items() if pair[0] not in _MACHINERY)
