"""Classes and constants that both sides know by name. A name never causes an import here."""

import builtins
import collections
import dataclasses
import inspect
import sys
import types
from typing import Any

from grader.unpatched import OWN_BUILTINS
from grader.wire import scalars as atoms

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
"""These keep all their state in `__dict__`, and cross as real instances."""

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
"""Asked for one of these, a test's dataclass gives only each field's name and `init`."""

FRAMEWORKS = frozenset(
    {"unittest", "_pytest", "pytest", "pluggy", "pytest_timeout", "bdb", "doctest", "grader"}
)
"""Their classes steer a test run: one of unittest's exceptions ends a test as passed."""

_INERT_MODULES = frozenset({"abc", "collections.abc", "enum", "numbers"})
_ALIASES = {("_thread", "lock"): "LockType", ("_csv", "reader"): "Reader"}
VIEWS = [type(view) for view in (vars(sys).keys(), vars(sys).values(), vars(sys).items())]
_UNNAMED = {
    kind.__name__: kind
    for kind in (*vars(types).values(), *VIEWS)
    if isinstance(kind, type) and kind.__module__ == "builtins"
}


def loaded_class(module: str, name: str) -> type | None:
    """The class of this name in a module that is already loaded."""
    home = sys.modules.get(module)
    if home is None or module.partition(".")[0] in FRAMEWORKS:
        return None
    found = object.__getattribute__(home, "__dict__").get(_ALIASES.get((module, name), name))
    if module == "builtins":
        found = _UNNAMED.get(name, found)
    return found if issubclass(type(found), type) and found.__module__ == module else None


def is_inert(kind: type) -> bool:
    """Whether the class does no harm, whoever chooses what it is called with or inherited by."""
    return (
        kind.__module__ in _INERT_MODULES
        or (kind.__module__, kind.__name__) in (("typing", "Generic"), ("typing", "Protocol"))
        or kind in (type, *RECORDS, *atoms.TYPES)
    )
