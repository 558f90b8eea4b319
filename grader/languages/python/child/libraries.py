"""Find the child's own copy of a library's module, function or logger that a test has passed."""

from importlib import import_module
from typing import Any

from grader.unpatched import OWN_BUILTINS

__builtins__ = OWN_BUILTINS


def named(module: str, path: str) -> Any:
    """Return what a dotted path names in a module. An empty path names the module itself."""
    value: Any = import_module(module)
    for name in filter(None, path.split(".")):
        value = getattr(value, name)
    return value


def logger(name: str | None) -> Any:
    return import_module("logging").getLogger(name)
