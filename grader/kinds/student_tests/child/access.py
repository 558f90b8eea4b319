"""What a student's test may do to a version's objects. Whatever is not allowed here is refused.

A test may use the program, but not look at its code. Nor may it get hold of a library's functions,
with which it could run code of its own in the version's process.
"""

import dataclasses
import functools
import inspect
import types
from collections.abc import Collection
from typing import Any

from grader.wire import known_types
from grader.wire.operations import OPERATIONS
from grader.wire.proxies import ProxyClass

_SPECIAL_NAMES = frozenset(
    {"__name__", "__qualname__", "__module__", "__init__", "__members__", "__match_args__"}
    | {*known_types.DATACLASS_MARKS, *OPERATIONS}
)
# A format string can name any attribute of its arguments.
_REFUSED_NAMES = frozenset({"format", "format_map"})
_CODE = (types.CodeType, types.FrameType, types.TracebackType)
_DATA_LIBRARIES = frozenset(
    "array builtins collections dataclasses datetime decimal fractions io itertools queue random "
    "re".split()
)
"""The modules whose objects a test may use, if the program hands it one."""


class Access:
    """The rules for one program, which consists of the modules named in `modules`."""

    def __init__(self, modules: Collection[str]) -> None:
        self._modules = modules

    def get(self, target: Any, name: str) -> Any:
        """Return an attribute. One that is out of bounds raises `AttributeError`."""
        if name == "__dict__" and self.owns(target):
            names = [each for each in vars(target) if not each.startswith("__")]
            return {each: vars(target)[each] for each in names if self._shows(target, each)}
        self._check_name(target, name)
        value = getattr(target, name)
        if not self._may_leave(target, value):
            raise _refusal(name)
        return value

    def names(self, target: Any) -> list[str]:
        """List the public names."""
        public = [name for name in dir(target) if not name.startswith("_")]
        return [name for name in public if self._shows(target, name)]

    def check_change(self, target: Any, name: str) -> None:
        """Raise `AttributeError` unless a test may set or delete this attribute."""
        if name.startswith("__") or not self.owns(target):
            raise _refusal(name)

    def check_call(self, target: Any) -> None:
        """A library's class reaches the tests just by being the class of some object."""
        if isinstance(target, type) and not self.owns(target):
            raise TypeError(f"A test cannot call `{target.__name__}` through the program.")

    def owns(self, value: Any) -> bool:
        """Whether this is a module or a class of the program, or an instance of such a class."""
        if isinstance(value, types.ModuleType):
            return value.__name__ in self._modules
        kind = value if isinstance(value, type) else type(value)
        return kind.__module__ in self._modules

    def _shows(self, target: Any, name: str) -> bool:
        try:
            self._check_name(target, name)
            return self._may_leave(target, inspect.getattr_static(target, name))
        except AttributeError:
            return False

    def _check_name(self, target: Any, name: str) -> None:
        if name.startswith("__"):
            is_allowed = name in _SPECIAL_NAMES and (self.owns(target) or "name" in name)
        elif self._defines(target, name):
            is_allowed = True
        elif name in _REFUSED_NAMES:
            is_allowed = False
        elif name.startswith("_"):
            is_allowed = isinstance(target, dataclasses.Field)  # for `asdict` and the like
        elif isinstance(target, type | types.ModuleType):
            is_allowed = self.owns(target)
        else:
            library = type(target).__module__.lstrip("_")
            is_allowed = self.owns(target) or library in _DATA_LIBRARIES or _is_wrapper(target)
        if not is_allowed:
            raise _refusal(name)

    def _defines(self, target: Any, name: str) -> bool:
        """Whether the program itself gave its object this attribute, and no library's base did."""
        if not self.owns(target):
            return False
        kind = target if isinstance(target, type) else type(target)
        holders = [target, *filter(self.owns, kind.__mro__)]
        return any(name in getattr(holder, "__dict__", ()) for holder in holders)

    def _may_leave(self, target: Any, value: Any) -> bool:
        if isinstance(type(value), ProxyClass):
            return True  # it is the test's own
        if isinstance(value, _CODE):
            return False
        if isinstance(value, types.ModuleType):
            return self.owns(value)
        if isinstance(target, types.ModuleType) and callable(value) and not _is_wrapper(value):
            is_error = isinstance(value, type) and issubclass(value, BaseException)
            return is_error or getattr(value, "__module__", None) in self._modules
        return True


def _is_wrapper(value: Any) -> bool:
    """Whether the program made this out of a function, with `functools`."""
    return type(value).__module__ == functools.__name__


def _refusal(name: str) -> AttributeError:
    return AttributeError(f"`{name}` is not one of the program's own names that a test may use")
