"""Classes and constants that both sides know by name. Looking up a name never imports anything."""

import builtins
import collections
import dataclasses
import inspect
import sys
import types
from typing import Any

from grader.unpatched import OWN_BUILTINS
from grader.wire import scalars

__builtins__ = OWN_BUILTINS

VALUE_BASES = (int, float, complex, str, bytes, tuple, frozenset)
CONTAINERS = (
    *(list, dict, set, bytearray, collections.deque, collections.OrderedDict),
    *(collections.defaultdict, collections.Counter),
)
RECORDS = (
    *(collections.ChainMap, collections.UserDict, collections.UserList, collections.UserString),
    types.SimpleNamespace,
)
"""These keep all their state in `__dict__`, and are sent as real instances."""

_ERRORS = [
    value
    for value in vars(builtins).values()
    if isinstance(value, type) and issubclass(value, BaseException)
]
_BUILTIN: list[type] = [object, bool, type(None), *VALUE_BASES, *CONTAINERS, *_ERRORS]
TYPES = {kind.__name__: kind for kind in _BUILTIN}
TYPE_NAMES = {id(kind): name for name, kind in TYPES.items()}

CONSTANTS: dict[str, Any] = {
    "not-implemented": NotImplemented,
    "ellipsis": ...,
    "any": Any,
    "no-default": inspect.Parameter.empty,
    # A test asks whether a class overrides one of these by comparing with it.
    **{
        f"object.{name}": vars(object)[f"__{name}__"]
        for name in ("init", "eq", "ne", "lt", "le", "gt", "ge", "hash", "str", "repr", "format")
    },
    # `dataclasses.fields` tells these apart by identity.
    **{
        f"dataclasses.{name}": getattr(dataclasses, name)
        for name in ("MISSING", "_FIELD", "_FIELD_CLASSVAR", "_FIELD_INITVAR")
    },
}
CONSTANT_NAMES = {id(value): name for name, value in CONSTANTS.items()}

DATACLASS_MARKS = ("__dataclass_fields__", "__dataclass_params__")
"""When the child asks a test's dataclass for these, it gets only each field's name and `init`."""

FRAMEWORKS = frozenset(
    {"unittest", "_pytest", "pytest", "pluggy", "pytest_timeout", "bdb", "doctest", "grader"}
)
"""Packages whose classes control a test run. One of unittest's exceptions even passes a test."""

_HARMLESS_MODULES = frozenset({"abc", "collections.abc", "enum", "numbers"})
_ALIASES = {("_thread", "lock"): "LockType", ("_csv", "reader"): "Reader"}
"""Classes that their module holds under another name than their own."""
VIEWS: list[type] = [type({}.keys()), type({}.values()), type({}.items())]
_UNNAMED = {
    kind.__name__: kind
    for kind in (*vars(types).values(), *VIEWS)
    if isinstance(kind, type) and kind.__module__ == "builtins"
}
"""Builtin classes, such as that of generators, which the module `builtins` does not hold."""


def loaded_class(module: str, name: str) -> type | None:
    """Return the class of this name, if its module is already loaded and is no test framework."""
    home = sys.modules.get(module)
    if home is None or module.partition(".")[0] in FRAMEWORKS:
        return None
    namespace = object.__getattribute__(home, "__dict__")
    found: type | None = namespace.get(_ALIASES.get((module, name), name))
    if module == "builtins":
        found = _UNNAMED.get(name, found)
    if issubclass(type(found), type) and found.__module__ == module:
        return found
    return None


def is_harmless(kind: type) -> bool:
    """Whether a class is safe even if the child chooses its arguments or its subclasses."""
    return (
        kind.__module__ in _HARMLESS_MODULES
        or (kind.__module__, kind.__name__) in (("typing", "Generic"), ("typing", "Protocol"))
        or kind in (type, *RECORDS, *scalars.TYPES)
    )
