"""What the child may do with the objects that a test has passed it. All else is refused.

A refusal is an ordinary exception in the child.
"""

import copy
import dataclasses
import inspect
import io
import sys
import types
from typing import Any

from grader.boundary.code_origin import CodeOrigin
from grader.boundary.importer import ModuleProxy
from grader.unpatched import OWN_BUILTINS
from grader.wire import known_types as names
from grader.wire.coroutines import Tasks
from grader.wire.peer import apply_operation, split_arguments
from grader.wire.proxies import Proxy, ProxyClass
from grader.wire.scalars import write_atom

__builtins__ = OWN_BUILTINS

ROUTINES = (
    *(types.FunctionType, types.BuiltinFunctionType, types.MethodType, types.MethodWrapperType),
    *(types.MethodDescriptorType, types.WrapperDescriptorType),
)
_INTERNALS = (types.ModuleType, types.FrameType, types.CodeType, types.TracebackType, super)
_SUSPENDED = (types.GeneratorType, types.CoroutineType, types.AsyncGeneratorType)
_RESUMING = ("send", "throw", "close", "asend", "athrow", "aclose")
_SAFE_LIBRARIES = frozenset(
    "builtins _io io tempfile queue _queue _thread threading random collections _collections "
    "collections.abc itertools functools operator re array _csv csv http ipaddress textwrap "
    "enum time".split()
)
"""No method of their objects reads a file by name or evaluates text."""
_HARMLESS_NAMES = frozenset(
    "_fields _asdict _replace _make _name_ _value_ __name__ __qualname__ __doc__ __match_args__ "
    "__members__".split()
)


class AttributeGuard:
    def __init__(self, origin: CodeOrigin) -> None:
        self._origin = origin
        self.tasks = Tasks()
        self.set_by_child: set[str] = set()
        self.recording = False
        self.private: set[str] = set()
        """The private attributes of the tests' own classes that the reference uses anywhere."""
        self.denied: list[str] = []
        """For the instructor, if the reference fails."""

    def library_name(self, value: Any) -> tuple[str, str] | None:
        """Where the child finds its own copy of a library's module or function."""
        if issubclass(type(value), types.ModuleType):
            home, path = value.__name__, ""
        elif type(value).__module__.startswith("numpy") and callable(value):
            home, path = getattr(value, "__module__", "numpy"), getattr(value, "__name__", "?")
        elif type(value) in ROUTINES:
            owner = getattr(value, "__objclass__", value)
            home, path = getattr(owner, "__module__", None), getattr(value, "__qualname__", "")
            if home in ("io", "_io") and path == "open":
                home = "builtins"
        else:
            return None
        if home not in sys.modules or self._origin.has_module(home) or _is_framework(home):
            return None
        found: Any = sys.modules[home]
        if type(found) is ModuleProxy:
            return None  # the submission's
        for name in filter(None, path.split(".")):
            found = getattr(found, name, None)
        return (home, path) if found is value else None

    def perform(self, op: str, target: Any, arguments: list[Any]) -> Any:
        role = self._role(target)
        if op == "call" and arguments[0] is None and role != "closed":
            positional, keys = split_arguments(arguments[1], arguments[2:])
            return target(*positional, **keys)
        if role in ("closed", "function"):
            self._deny(target, "")
        if op == "call":
            positional, keys = split_arguments(arguments[1], arguments[2:])
            return self._get(role, target, arguments[0])(*positional, **keys)
        if op == "get":
            return self._get(role, target, arguments[0])
        if op == "operate":
            if arguments[0].startswith("bind") and role != "mock":  # that only calls the mock
                self._deny(target, "__get__")
            return apply_operation(arguments[0], target, arguments[1:])
        if op == "names":
            return tuple(name for name in dir(target) if not name.startswith("_"))
        if op == "copy":
            return copy.deepcopy(target) if arguments[0] else copy.copy(target)
        if op == "await" and inspect.isawaitable(target):
            return self.tasks.poll(target, *arguments)
        if op in ("set", "delete"):
            return self._change(role, target, *arguments)
        return self._deny(target, op)

    def _role(self, target: Any) -> str:
        kind = type(target)
        if issubclass(kind, (Proxy, ProxyClass, *_INTERNALS)) or self.library_name(target):
            return "closed"
        if kind in ROUTINES:
            return "function"
        mock = sys.modules.get("unittest.mock")
        if mock and issubclass(kind, mock.NonCallableMock):
            return "mock"
        cls = target if issubclass(kind, type) else kind
        if any(_is_framework(base.__module__) for base in cls.__mro__):
            return "closed"
        if self._origin.has_module(cls.__module__):
            return "own"
        if cls is target or (id(kind) in names.TYPE_NAMES and kind is not object):
            return "closed"
        if (kind.__module__, kind.__name__) in (("argparse", "Namespace"), ("string", "Template")):
            return "own"
        return "library" if kind.__module__ in _SAFE_LIBRARIES else "closed"

    def _get(self, role: str, target: Any, name: str) -> Any:
        if type(name) is not str:
            raise TypeError("an attribute's name is a string")
        if name == "__dict__" and role == "own":
            state = vars(target)
            shown = {key: state[key] for key in state if key[0] != "_" or key in self.set_by_child}
            whole = type(state) is dict and len(shown) == len(state)
            return state if whole else types.MappingProxyType(shown)
        if name == "__class__" and role == "mock":  # the class that it was given as its `spec`
            return None if target.__class__ is type(target) else target.__class__
        if name in names.DATACLASS_MARKS and role == "own" and hasattr(target, name):
            return tuple((field.name, field.init) for field in dataclasses.fields(target))
        if name not in _HARMLESS_NAMES and self._is_hidden(role, target, name):
            raise AttributeError(f"{type(target).__name__!r} object has no attribute {name!r}")
        if (
            (role == "mock" and _controls_mock(name))
            or (type(target) in _SUSPENDED and name not in _RESUMING)
            # A format string can name attributes, and so walk them.
            or (name in ("format", "format_map") and hasattr(target, "casefold") and role != "mock")
        ):
            self._deny(target, name)
        value = getattr(target, name)
        if role == "library" and not (
            (type(value) in ROUTINES and getattr(value, "__self__", target) is target)
            or type(value) in (type(None), bool, int, float, str)
            or write_atom(value)
            or isinstance(value, io.IOBase)
            or name in ("fieldnames", "func", "args", "keywords")
        ):
            self._deny(target, name)
        return value

    def _is_hidden(self, role: str, target: Any, name: str) -> bool:
        if not name.startswith("_") or name in self.set_by_child:
            return False
        if role != "own" or name.startswith("__"):
            return True
        owner = target if issubclass(type(target), type) else type(target)
        permit = f"private:{owner.__name__}.{name}"
        if self.recording:
            self.private.add(permit)
        return permit not in self.private

    def _change(self, role: str, target: Any, name: str, *value: Any) -> None:
        is_method = not isinstance(target, type) and callable(getattr(type(target), name, None))
        if (
            role == "library"
            or name.startswith("__")
            or is_method
            or (role == "mock" and (_controls_mock(name) or name.startswith("_")))
            or (
                name.startswith("_")
                and hasattr(target, name)
                and self._is_hidden(role, target, name)
            )
        ):
            self._deny(target, name)
        if role == "own":
            self.set_by_child.add(name)
        if value:
            setattr(target, name, *value)
        else:
            delattr(target, name)

    def _deny(self, target: Any, name: str) -> None:
        what = f"`{name}` of " if name else ""
        reason = f"A submission may not use {what}the test's `{type(target).__name__}` object."
        if len(self.denied) < 5 and reason not in self.denied:
            self.denied.append(reason)
        raise AttributeError(reason)


def _is_framework(module: Any) -> bool:
    return str(module).partition(".")[0] in names.FRAMEWORKS


def _controls_mock(name: str) -> bool:
    mock = sys.modules["unittest.mock"]
    return (
        name.startswith(("assert", "await_"))
        or name == "method_calls"
        or name in vars(mock.NonCallableMock)
    ) and not name.startswith("__")
