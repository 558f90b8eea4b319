"""A test's function is a real function here, so that it binds, wraps and inspects like one."""

import functools
import weakref
from collections.abc import Callable
from inspect import Parameter, Signature
from typing import Any

from grader.unpatched import OWN_BUILTINS

__builtins__ = OWN_BUILTINS

_KIND: Any = type(Parameter.POSITIONAL_ONLY)


@functools.cache
def _factory(required: tuple[str, ...], is_async: bool) -> Any:
    """Required parameters are spelled out, because decorators read `__code__.co_argcount`."""
    named = "".join(f"{name}, " for name in required)
    head, wait = ("async def", "await ") if is_async else ("def", "")
    source = (
        f"def make(__send):\n {head} callback({named}*__more, **__keys):\n"
        f"  return {wait}__send(({named}*__more,), __keys)\n return callback"
    )
    made: dict[str, Any] = {}
    exec(compile(source, "<test>", "exec"), made)
    return made["make"]


def make_callback(about: dict[str, Any], call: Callable[..., Any]) -> Any:
    """`about["parameters"]` has each one's name, kind, and whether it has a default."""
    parameters = about.pop("parameters", None)
    required = [
        name
        for name, kind, optional in parameters or ()
        if kind <= Parameter.POSITIONAL_OR_KEYWORD and not optional
    ]
    make = _factory(tuple(required), about.pop("async"))

    def send(arguments: Any, keys: Any) -> Any:
        return call(itself(), None, arguments, keys)

    function = make(send)
    itself: Any = weakref.ref(function)  # a cycle would keep it from being released
    for name, value in about.items():
        setattr(function, name, value)
    if parameters is not None:
        function.__signature__ = Signature(
            [
                Parameter(name, _KIND(kind), default=... if optional else Parameter.empty)
                for name, kind, optional in parameters
            ]
        )
    return function
