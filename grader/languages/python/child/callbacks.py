"""Build the stand-in for a test's function. The other end is `boundary/callbacks.py`.

The stand-in is a real function, so that it binds, wraps and inspects like one. All it does is call
back to the test process.
"""

import functools
import weakref
from collections.abc import Callable
from inspect import Parameter, Signature
from typing import Any

from grader.unpatched import OWN_BUILTINS

__builtins__ = OWN_BUILTINS

_KIND: Any = type(Parameter.POSITIONAL_ONLY)


class _Default:
    """Stands for a default value, which stays with the test: it may be an expected answer."""

    def __repr__(self) -> str:
        return "..."


_DEFAULT = _Default()


@functools.cache
def _factory(names: tuple[str, ...], is_async: bool) -> Any:
    """Compile a function that makes stand-ins with these positional parameters.

    The parameters are spelled out, because decorators read `__code__.co_argcount`.
    """
    named = "".join(f"{name}, " for name in names)
    head, wait = ("async def", "await ") if is_async else ("def", "")
    source = (
        f"def make(__send):\n {head} callback({named}*__more, **__keys):\n"
        f"  return {wait}__send(({named}*__more,), __keys)\n return callback"
    )
    made: dict[str, Any] = {}
    exec(compile(source, "<test>", "exec"), made)
    return made["make"]


def make_callback(
    description: dict[str, Any], call: Callable[..., Any], decode: Callable[[Any], Any]
) -> Any:
    """Return the stand-in for a described function. It sends its calls through `call`."""
    parameters = description.pop("parameters", None)
    hints = {name: decode(form) for name, form in description.pop("hints", {}).items()}
    signature = _signature(parameters or (), hints)
    positional_names = []
    positional_defaults = []
    has_defaults = False
    for parameter in signature.parameters.values():
        has_defaults |= parameter.default is _DEFAULT
        if parameter.kind <= Parameter.POSITIONAL_OR_KEYWORD:
            positional_names.append(parameter.name)
            if parameter.default is _DEFAULT:
                positional_defaults.append(_DEFAULT)

    def send(arguments: Any, keys: Any) -> Any:
        if has_defaults:  # leave them out, so that the real function uses its own
            bound = signature.bind(*arguments, **keys)
            for name, value in list(bound.arguments.items()):
                if value is _DEFAULT:
                    del bound.arguments[name]
            arguments, keys = bound.args, bound.kwargs
        return call(itself(), None, arguments, keys)

    function = _factory(tuple(positional_names), description.pop("async"))(send)
    itself: Any = weakref.ref(function)  # a cycle would keep it from being released
    for name, value in description.items():  # `__name__`, `__doc__` and the like
        setattr(function, name, value)
    function.__code__ = function.__code__.replace(co_name=function.__name__)
    function.__defaults__ = tuple(positional_defaults) or None
    function.__annotations__ = hints
    if parameters is not None:
        function.__signature__ = signature
    return function


def _signature(parameters: Any, hints: dict[str, Any]) -> Signature:
    listed = []
    for name, kind, has_default in parameters:
        default = _DEFAULT if has_default else Parameter.empty
        annotation = hints.get(name, Parameter.empty)
        listed.append(Parameter(name, _KIND(kind), default=default, annotation=annotation))
    return Signature(listed, return_annotation=hints.get("return", Signature.empty))
