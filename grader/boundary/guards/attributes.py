"""The allow-list of what the child may do with the objects that a test has passed it.

Without it, a submission could walk from any such object to the test's globals and its answers.
A refusal is an ordinary `AttributeError` in the child.
"""

import copy
import dataclasses
import inspect
import io
import sys
import types
from typing import Any, Literal

from grader.boundary.code_origin import CodeOrigin
from grader.boundary.guards.policy import Policy
from grader.boundary.importer import ModuleProxy
from grader.permits import PrivateAttribute
from grader.unpatched import OWN_BUILTINS
from grader.wire import known_types
from grader.wire.coroutines import Tasks
from grader.wire.libraries.registry import ADAPTERS
from grader.wire.peer import apply_operation, split_arguments
from grader.wire.proxies import Proxy, ProxyClass
from grader.wire.scalars import write_scalar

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
"""Names with an underscore that are public all the same."""
_OPEN_LIBRARY_ATTRIBUTES = ("fieldnames", "func", "args", "keywords")
"""Those of `csv.DictReader` and `functools.partial`."""
_PLAIN_RECORDS = (("argparse", "Namespace"), ("string", "Template"))
_MAX_DENIALS = 5

_Role = Literal["closed", "function", "mock", "own", "library"]
"""How far an object is open to the child.

- `closed`: not at all.
- `function`: it may only be called.
- `mock`: it may be used, but not configured or asked about its calls.
- `own`: a class of the tests, or an instance of one. Its public attributes are open.
- `library`: an object of a safe library. Its methods and plain attributes may be read.
"""


class AttributeGuard:
    """Carries out the child's requests on the test's objects, or refuses them.

    A private attribute is open only if the child set it in this test, or if the reference used it.
    """

    def __init__(self, origin: CodeOrigin, policy: Policy) -> None:
        self.policy = policy
        self._origin = origin
        self.tasks = Tasks()
        self.set_by_child: set[str] = set()
        self.denied: list[str] = []
        """The first refusals of this test. The instructor sees them if the reference fails."""

    def begin_test(self) -> None:
        self.tasks.forget()
        self.denied.clear()
        self.set_by_child.clear()

    def library_name(self, value: Any) -> tuple[str, str] | None:
        """If `value` is a library's module or function, return where the child finds its own copy.

        That is a module's name, and a dotted path in the module.
        """
        place = _claimed_place(value)
        if place is None:
            return None
        home, path = place
        if home not in sys.modules or self._origin.has_module(home) or _is_framework(home):
            return None
        found: Any = sys.modules[home]
        if type(found) is ModuleProxy:
            return None  # the submission's
        for name in filter(None, path.split(".")):
            found = getattr(found, name, None)
        return (home, path) if found is value else None

    def perform(self, op: str, target: Any, arguments: list[Any]) -> Any:
        """Carry out one request of the child on `target`, if the target's role allows it."""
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

    def _role(self, target: Any) -> _Role:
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
        if cls is target or (id(kind) in known_types.TYPE_NAMES and kind is not object):
            return "closed"
        if (kind.__module__, kind.__name__) in _PLAIN_RECORDS:
            return "own"
        return "library" if kind.__module__ in _SAFE_LIBRARIES else "closed"

    def _get(self, role: _Role, target: Any, name: str) -> Any:
        if type(name) is not str:
            raise TypeError("an attribute's name is a string")
        if name == "__dict__" and role == "own":
            return self._visible_state(target)
        if name == "__class__" and role == "mock":  # the class that it was given as its `spec`
            return None if target.__class__ is type(target) else target.__class__
        if name in known_types.DATACLASS_MARKS and role == "own" and hasattr(target, name):
            return tuple((field.name, field.init) for field in dataclasses.fields(target))
        if name not in _HARMLESS_NAMES and self._is_hidden(role, target, name):
            raise AttributeError(f"{type(target).__name__!r} object has no attribute {name!r}")
        if _is_dangerous(role, target, name):
            self._deny(target, name)
        value = getattr(target, name)
        if role == "library" and not _is_open_library_attribute(target, name, value):
            self._deny(target, name)
        return value

    def _visible_state(self, target: Any) -> Any:
        """Return an object's `__dict__`, or a read-only copy if some of it must be left out."""
        state = vars(target)
        shown = {key: state[key] for key in state if key[0] != "_" or key in self.set_by_child}
        if type(state) is dict and len(shown) == len(state):
            return state
        return types.MappingProxyType(shown)

    def _is_hidden(self, role: _Role, target: Any, name: str) -> bool:
        """Whether an attribute is private, so that the child is told that it does not exist."""
        if not name.startswith("_") or name in self.set_by_child:
            return False
        if role != "own" or name.startswith("__"):
            return True
        owner = target if issubclass(type(target), type) else type(target)
        permit = PrivateAttribute(owner.__name__, name)
        self.policy.record(permit)
        return not self.policy.allows(permit)

    def _change(self, role: _Role, target: Any, name: str, *value: Any) -> None:
        """Set an attribute or, if no value is given, delete it."""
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
        if len(self.denied) < _MAX_DENIALS and reason not in self.denied:
            self.denied.append(reason)
        raise AttributeError(reason)


def _claimed_place(value: Any) -> tuple[Any, str] | None:
    """Return the module and the path that a module or a function gives as its own."""
    if issubclass(type(value), types.ModuleType):
        return value.__name__, ""
    for adapter in ADAPTERS:
        if place := adapter.locate_function(value):
            return place
    if type(value) not in ROUTINES:
        return None
    owner = getattr(value, "__objclass__", value)
    home = getattr(owner, "__module__", None)
    path = getattr(value, "__qualname__", "")
    if home in ("io", "_io") and path == "open":
        home = "builtins"
    return home, path


def _is_dangerous(role: _Role, target: Any, name: str) -> bool:
    """Whether a public attribute would still give the child too much."""
    if role == "mock" and _controls_mock(name):
        return True
    if type(target) in _SUSPENDED and name not in _RESUMING:  # `gi_frame` leads to the globals
        return True
    # A format string can name attributes, and so walk them.
    return name in ("format", "format_map") and hasattr(target, "casefold") and role != "mock"


def _is_open_library_attribute(target: Any, name: str, value: Any) -> bool:
    """Whether an attribute of a library's object is its own method, a plain value or a stream."""
    return (
        (type(value) in ROUTINES and getattr(value, "__self__", target) is target)
        or type(value) in (type(None), bool, int, float, str)
        or write_scalar(value) is not None
        or isinstance(value, io.IOBase)
        or name in _OPEN_LIBRARY_ATTRIBUTES
    )


def _is_framework(module: Any) -> bool:
    return str(module).partition(".")[0] in known_types.FRAMEWORKS


def _controls_mock(name: str) -> bool:
    """Whether an attribute configures a mock or reports on its calls, as `return_value` does."""
    mock = sys.modules["unittest.mock"]
    return (
        name.startswith(("assert", "await_"))
        or name == "method_calls"
        or name in vars(mock.NonCallableMock)
    ) and not name.startswith("__")
