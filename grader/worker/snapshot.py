"""Save the tests' own data as the collection left it, and put it back before each test.

So no test passes on what an earlier one did to that data. An object that is not known to be
restorable is fragile, and the next test that may use it gets a new process.
"""

import abc
import collections
import enum
import functools
import pathlib
import re
import sys
import types
from collections.abc import Callable, Iterable
from typing import Any

from grader.boundary.code_origin import CodeOrigin
from grader.boundary.importer import Placeholder
from grader.unpatched import OWN_BUILTINS
from grader.wire import containers, scalars
from grader.wire.libraries.registry import adapter_for
from grader.wire.proxies import Method, Proxy, ProxyClass

__builtins__ = OWN_BUILTINS

_PLAIN = {type(None), bool, int, float, str, bytes}
_UNCHANGING: tuple[Any, ...] = (
    *(int, float, str, bytes, type(...), re.Pattern, pathlib.PurePath, enum.Enum, *scalars.TYPES),
    *(types.GenericAlias, types.UnionType, types.GetSetDescriptorType, types.MemberDescriptorType),
    *(types.MethodDescriptorType, types.WrapperDescriptorType, type(vars(abc.ABC)["_abc_impl"])),
    type(vars(collections.namedtuple("Pair", "left"))["left"]),
)
_DECLARATIONS = ("typing", "_pytest", "dataclasses", "__future__")
"""Packages whose objects only describe code."""
_BOUND_METHODS = (types.MethodType, types.BuiltinMethodType, types.MethodWrapperType)
_CACHED_FUNCTION = type(functools.cache(print))


class Snapshot:
    """The state of everything mutable that can be reached from some roots.

    Objects whose `id` is in `seen` are left out, because another snapshot has them. The search
    stops at proxies, at modules, and at the classes of libraries.
    """

    def __init__(
        self, origin: CodeOrigin, roots: Iterable[Any], seen: set[int] | None = None
    ) -> None:
        self.fragile = False
        """Whether something here cannot be put back, such as an iterator or a mock."""
        self._origin = origin
        self._containers: list[tuple[Any, Any, list[Any]]] = []
        self._classes: list[tuple[type, dict[str, Any]]] = []
        self._cells: list[tuple[types.CellType, Any]] = []
        self._resets: list[Callable[[], None]] = []
        """Functions that reset a library's object, or empty a cache."""
        self.seen = set() if seen is None else seen
        waiting = list(roots)
        while waiting:
            value = waiting.pop()
            if type(value) not in _PLAIN and id(value) not in self.seen:
                self.seen.add(id(value))
                waiting += self._save(value)

    def _save(self, value: Any) -> Iterable[Any]:
        """Note the state of `value`, and return what it holds."""
        kind = type(value)
        if kind in (Method, Placeholder) or issubclass(kind, Proxy | ProxyClass | types.ModuleType):
            return ()
        if base := containers.base_of(kind):
            items = containers.contents(value, base).copy()
            self._containers.append((value, base, items))
            return items
        if issubclass(kind, tuple | frozenset):
            return list(value)
        if issubclass(kind, type):
            if not self._origin.has_module(value.__module__):
                return ()
            self._classes.append((value, dict(vars(value))))
            return [each for name, each in vars(value).items() if name != "pytestmark"]
        if kind is types.FunctionType:
            return self._save_function(value)
        if kind is _CACHED_FUNCTION or kind is staticmethod or kind is classmethod:
            if kind is _CACHED_FUNCTION:
                self._resets.append(value.cache_clear)
            return [value.__wrapped__]
        return self._save_object(value)

    def _save_function(self, function: types.FunctionType) -> Iterable[Any]:
        # A decorator from `mock` keeps the objects that it was given in `patchings`.
        held = [vars(patch).get("new") for patch in vars(function).get("patchings", ())]
        held += [vars(function).get("__wrapped__")]
        if self._origin.has_file(function.__code__.co_filename):
            held += [function.__defaults__, function.__kwdefaults__]
            if vars(function).keys() - {"pytestmark"}:
                held.append(vars(function))
            for cell in function.__closure__ or ():
                try:
                    self._cells.append((cell, cell.cell_contents))
                except ValueError:  # an empty cell
                    continue
                held.append(cell.cell_contents)
        return held

    def _save_object(self, value: Any) -> Iterable[Any]:
        kind = type(value)
        adapter = adapter_for(kind)
        reset = adapter.snapshot(value) if adapter else None
        if reset:
            self._resets.append(reset)
            return ()
        if kind.__name__ == "FixtureFunctionDefinition":
            return [value._get_wrapped_function()]
        if kind is functools.partial:
            return [value.func, value.args, value.keywords]
        if kind is property:
            return [value.fget, value.fset, value.fdel]
        if kind in _BOUND_METHODS:
            return [value.__self__, getattr(value, "__func__", None)]
        if self._keeps_all_in_its_dict(kind):
            return [vars(value)]
        is_declaration = kind.__module__.partition(".")[0] in _DECLARATIONS
        if not (kind is object or is_declaration or issubclass(kind, _UNCHANGING)):
            self.fragile = True
        return ()

    def _keeps_all_in_its_dict(self, kind: type) -> bool:
        for base in kind.__mro__:
            is_empty = base in (object, abc.ABC) or base.__module__ in ("typing", "collections.abc")
            is_known = base is types.SimpleNamespace or self._origin.has_module(base.__module__)
            if vars(base).get("__slots__") or not (is_empty or is_known):
                return False
        return any("__dict__" in vars(base) for base in kind.__mro__)

    def restore(self) -> None:
        for container, base, items in self._containers:
            containers.refill(container, base, items)
        for cls, members in self._classes:
            now = vars(cls)
            for name in now.keys() - members.keys():
                type.__delattr__(cls, name)
            for name, value in members.items():
                if name not in now or now[name] is not value:
                    type.__setattr__(cls, name, value)
        for cell, value in self._cells:
            cell.cell_contents = value
        for reset in self._resets:
            reset()


class CollectedState:
    """The test modules' globals and the tests' parameters, as they were after the collection.

    Each test case has a snapshot of its own parameters, so that the cost of preparing for one test
    does not grow with the number of cases.
    """

    def __init__(self, origin: CodeOrigin, parameters: dict[str, list[Any]]) -> None:
        self._origin = origin
        self._modules = {name: sys.modules[name] for name in origin.modules()}
        self._cases = {
            key: Snapshot(origin, values) for key, values in parameters.items() if values
        }
        in_cases: set[int] = set()
        for snapshot in self._cases.values():
            in_cases |= snapshot.seen
        self._namespaces = [(vars(each), vars(each).copy()) for each in self._modules.values()]
        roots = []
        for _, saved in self._namespaces:
            for name, value in saved.items():
                if not name.startswith(("__", "@", "pytestmark")):
                    roots.append(value)
        self._shared = Snapshot(origin, roots, in_cases)
        self._used = False
        self._used_up: set[int] = set()
        """The `id` of each object in a fragile case that has already run."""
        self._module_count = len(sys.modules)

    def claim(self, key: str) -> bool:
        """Note that a test is about to run. Return False if it needs a new process."""
        case = self._cases.get(key)
        if self._used and self._shared.fragile:
            return False
        if case and case.fragile:
            if case.seen & self._used_up:
                return False
            self._used_up |= case.seen
        self._used = True
        return True

    def restore(self, key: str) -> None:
        """Undo what earlier tests did to the data that this one may use."""
        case = self._cases.get(key)
        self._forget_later_imports()
        for namespace, saved in self._namespaces:
            namespace.update(saved)
            if len(namespace) > len(saved):
                for name in namespace.keys() - saved.keys():
                    del namespace[name]
        self._shared.restore()
        if case:
            case.restore()
        else:
            for snapshot in self._cases.values():
                snapshot.restore()

    def _forget_later_imports(self) -> None:
        """Unload the course's modules that a test imported, for they hold that test's proxies."""
        if len(sys.modules) == self._module_count:
            return
        for name in self._origin.modules():
            if name not in self._modules:
                del sys.modules[name]
        self._module_count = len(sys.modules)
