"""A test's own functions and subclasses, taken apart so that the child can rebuild them."""

import inspect
import types
from typing import Any

from grader.boundary.course import Course
from grader.unpatched import OWN_BUILTINS
from grader.wire.mirrors import Mirror

__builtins__ = OWN_BUILTINS

_MACHINERY = ("__classcell__", "__classdictcell__", "__dict__", "__weakref__", "__orig_bases__")


def describe_function(function: Any) -> dict[str, Any]:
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


def flatten_class(
    course: Course, bases: tuple[type, ...], body: dict[str, Any]
) -> tuple[tuple[type, ...], tuple[tuple[str, Any], ...]]:
    """The bases that the child has too, and the members, with those of the test's own mixins."""
    members: dict[str, Any] = {}
    shared = []
    for base in reversed(bases):
        if issubclass(type(base), Mirror) or not course.has_module(base.__module__):
            shared.append(base)
            continue
        for mixin in base.__mro__[-2::-1]:
            members |= vars(mixin)
    members |= body
    return tuple(shared[::-1]), tuple(pair for pair in members.items() if pair[0] not in _MACHINERY)
