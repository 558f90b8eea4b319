"""Describe a test's own functions and classes, so that the child can build stand-ins for them.

Their code never leaves the test process: a stand-in calls back. The other end is
`languages/python/child/callbacks.py`.
"""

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
from grader.boundary.faults import unsupported
from grader.boundary.guards.attributes import ROUTINES
from grader.unpatched import OWN_BUILTINS
from grader.wire import known_types
from grader.wire.annotation_readers import evaluate_annotations
from grader.wire.proxies import ProxyClass
from grader.wire.type_hints import split_hint

if TYPE_CHECKING:
    from grader.boundary.bridge import Bridge
    from grader.wire.encoding import Encoder

__builtins__ = OWN_BUILTINS

_parse = lru_cache(maxsize=8)(ast.parse)
_MACHINERY = ("__classcell__", "__classdictcell__", "__dict__", "__weakref__", "__orig_bases__")
_AS_TEXT: dict[str, Any] = {"annotation_format": 4} if sys.version_info >= (3, 14) else {}
"""Keeps `signature` from evaluating annotations, which may name what is not defined."""


class CallbackEncoder:
    """Encodes the test's functions, descriptors and loggers, and the functions of libraries.

    It remembers the bound methods that it has sent, so that the child gets the same one each time.
    """

    def __init__(self, bridge: Bridge) -> None:
        self._bridge = bridge
        self._methods: dict[Any, Any] = {}

    def keep_only(self, ids: Container[int]) -> None:
        """Forget every bound method whose `id` is not among these."""
        self._methods = {key: each for key, each in self._methods.items() if id(each) in ids}

    def encode(self, encoder: Encoder, value: Any) -> Any:
        """Return the form of a value of which the child makes its own version, or None."""
        kind = type(value)
        if place := self._bridge.attribute_guard.library_name(value):
            return encoder.define("name", value, *place)
        if kind in ROUTINES:
            return self._function(encoder, value)
        if kind is property:
            return ["property", *encoder.values([value.fget, value.fset, value.fdel])]
        if kind is staticmethod or kind is classmethod:
            return [kind.__name__, encoder.value(value.__func__)]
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
        description = _describe_function(value)
        if type(value) is types.FunctionType and (hints := _plain_hints(value)):
            description["hints"] = {name: encoder.value(hint) for name, hint in hints.items()}
        return encoder.define("function", value, description)


def _plain_hints(function: Any) -> dict[str, Any]:
    """Return those annotations of a function that give the child none of the test's objects."""
    try:
        return {name: hint for name, hint in function.__annotations__.items() if _is_plain(hint)}
    except NameError:  # since Python 3.14 they are evaluated only now
        return {}


def _is_plain(hint: Any) -> bool:
    if parts := split_hint(hint):
        return all(map(_is_plain, parts))
    return (
        id(hint) in known_types.TYPE_NAMES
        or id(hint) in known_types.CONSTANT_NAMES
        or type(hint) in (type(None), str)
        or issubclass(type(hint), ProxyClass)
    )


def _describe_function(function: Any) -> dict[str, Any]:
    """Return a function's names and parameters. Defaults stay here: they may be the answers."""
    description: dict[str, Any] = {
        "__name__": function.__name__,
        "__qualname__": function.__qualname__,
        "__module__": str(getattr(function, "__module__", "")),
        "__doc__": function.__doc__ if type(function.__doc__) is str else None,
        "async": inspect.iscoroutinefunction(function),
    }
    if type(getattr(function, "__func__", function)) is types.FunctionType:
        listed = inspect.signature(function, follow_wrapped=False, **_AS_TEXT).parameters.values()
        description["parameters"] = [
            [p.name, int(p.kind), p.default is not p.empty] for p in listed
        ]
    return description


def decorated_class(origin: CodeOrigin, cls: type) -> tuple[str, tuple[()], dict[str, Any]] | None:
    """If a test's new class is being passed to its only decorator, return its name, bases and body.

    Nothing else holds it yet. So it can be made in the child, where a decorator may change it.
    """
    frame = _nearest_test_frame(origin)
    if frame is None or cls.__bases__ != (object,) or not origin.has_module(cls.__module__):
        return None
    if not _is_decorating(frame, cls.__name__):
        return None
    slot = types.MemberDescriptorType
    body = {name: member for name, member in vars(cls).items() if type(member) is not slot}
    body["__qualname__"] = cls.__qualname__
    for member in list(body.values()):
        if type(member) is types.FunctionType:
            cells = dict(zip(member.__code__.co_freevars, member.__closure__ or (), strict=True))
            if "__class__" in cells and cells["__class__"].cell_contents is cls:
                body["__classcell__"] = cells["__class__"]  # what `super()` reads
    return cls.__name__, (), body


def _nearest_test_frame(origin: CodeOrigin) -> types.FrameType | None:
    for frame, _ in walk_stack(sys._getframe()):
        if origin.has_file(frame.f_code.co_filename):
            return frame
    return None


def _is_decorating(frame: types.FrameType, class_name: str) -> bool:
    """Whether a frame is at the head of a `class` statement of this name with one decorator."""
    tree = _parse("".join(linecache.getlines(frame.f_code.co_filename)))
    for node in ast.walk(tree):
        if (
            isinstance(node, ast.ClassDef)
            and node.name == class_name
            and len(node.decorator_list) == 1
            and node.decorator_list[0].lineno <= frame.f_lineno <= node.lineno
        ):
            return True
    return False


def make_subclass(
    bridge: Bridge,
    origin: CodeOrigin,
    name: str,
    bases: tuple[type, ...],
    body: dict[str, Any],
    keys: dict[str, Any],
) -> Any:
    """Make a test's own subclass in the child. Its methods call back to this side."""
    remote, pairs = _flatten_class(origin, bases, body)
    if any(base.__module__ == "unittest.case" for base in remote):
        bridge.refuse(
            unsupported(
                f"derives the test case `{name}` from a class of the submission",
                "Make an instance in `setUp` instead.",
            )
        )
    subclass = bridge.request("subclass", name, remote, pairs, tuple(keys.items()))
    if "__classcell__" in body:
        body["__classcell__"].cell_contents = subclass
    return subclass


def _flatten_class(
    origin: CodeOrigin, bases: tuple[type, ...], body: dict[str, Any]
) -> tuple[tuple[type, ...], tuple[tuple[str, Any], ...]]:
    """Return the bases that the child has too, and the members, including those of test mixins."""
    members: dict[str, Any] = {}
    shared = []
    for base in reversed(bases):
        if issubclass(type(base), ProxyClass) or not origin.has_module(base.__module__):
            shared.append(base)
            continue
        for mixin in reversed(base.__mro__[:-1]):
            members |= vars(mixin)
    members |= body
    evaluate_annotations(members)
    for name in _MACHINERY:
        members.pop(name, None)
    return tuple(reversed(shared)), tuple(members.items())
