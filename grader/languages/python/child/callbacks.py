"""A test's function is a real function here, so that it binds, wraps and inspects like one."""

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
    """Positional parameters are spelled out, because decorators read `__code__.co_argcount`."""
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
    about: dict[str, Any], call: Callable[..., Any], decode: Callable[[Any], Any]
) -> Any:
    """`about["parameters"]` has each one's name, kind, and whether it has a default."""
    parameters = about.pop("parameters", None)
    hints = {name: decode(form) for name, form in about.pop("hints", {}).items()}
    listed = [
        Parameter(
            name,
            _KIND(kind),
            default=_DEFAULT if optional else Parameter.empty,
            annotation=hints.get(name, Parameter.empty),
        )
        for name, kind, optional in parameters or ()
    ]
    signature = Signature(listed, return_annotation=hints.get("return", Signature.empty))
    positional = [each for each in listed if each.kind <= Parameter.POSITIONAL_OR_KEYWORD]
    has_defaults = any(each.default is _DEFAULT for each in listed)

    def send(arguments: Any, keys: Any) -> Any:
        if has_defaults:
            bound = signature.bind(*arguments, **keys)
            for name in [name for name, value in bound.arguments.items() if value is _DEFAULT]:
                del bound.arguments[name]
            arguments, keys = bound.args, bound.kwargs
        return call(itself(), None, arguments, keys)

    function = _factory(tuple(each.name for each in positional), about.pop("async"))(send)
    itself: Any = weakref.ref(function)  # a cycle would keep it from being released
    for name, value in about.items():
        setattr(function, name, value)
    function.__code__ = function.__code__.replace(co_name=function.__name__)
    function.__defaults__ = (
        tuple(_DEFAULT for each in positional if each.default is _DEFAULT) or None
    )
    function.__annotations__ = hints
    if parameters is not None:
        function.__signature__ = signature
    return function
