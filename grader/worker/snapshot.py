"""The tests' own data as collection left it, put back before each test.

So each test runs as if alone, and no submission can leave anything for the next.
"""

import functools
import io
import random
import sys
import types
from collections.abc import Iterable, Iterator
from typing import Any

from grader.boundary.code_origin import CodeOrigin
from grader.boundary.importer import Placeholder
from grader.unpatched import OWN_BUILTINS
from grader.wire import containers as links
from grader.wire.proxies import Method, Proxy, ProxyClass

__builtins__ = OWN_BUILTINS

_PLAIN = {type(None), bool, int, float, str, bytes}
_STATEFUL = ("queue", "array", "sqlite3", "numpy", "pandas", "threading")
_CACHED = type(functools.cache(print))


class Snapshot:
    """Everything mutable that can be reached from some roots."""

    def __init__(
        self, origin: CodeOrigin, roots: Iterable[Any], seen: set[int] | None = None
    ) -> None:
        self.fragile = False
        """Something here cannot be put back, such as an iterator or a mock."""
        self._origin = origin
        self._containers: list[tuple[Any, Any, list[Any]]] = []
        self._classes: list[tuple[type, dict[str, Any]]] = []
        self._cells: list[tuple[types.CellType, Any]] = []
        self._generators: list[tuple[random.Random, Any]] = []
        self._caches: list[Any] = []
        self.seen = set() if seen is None else seen
        waiting = list(roots)
        while waiting:
            value = waiting.pop()
            if type(value) not in _PLAIN and id(value) not in self.seen:
                self.seen.add(id(value))
                waiting += self._keep(value)

    def _keep(self, value: Any) -> Iterable[Any]:
        """Note the state of `value`, and return what it holds."""
        kind = type(value)
        if kind in (Method, Placeholder) or issubclass(kind, Proxy | ProxyClass | types.ModuleType):
            return ()
        if base := links.base_of(kind):
            items = links.contents(value, base).copy()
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
            return self._keep_function(value)
        if kind is _CACHED or kind is staticmethod or kind is classmethod:
            self._caches += [value] if kind is _CACHED else []
            return [value.__wrapped__]
        return self._keep_object(value)

    def _keep_function(self, function: types.FunctionType) -> Iterable[Any]:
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

    def _keep_object(self, value: Any) -> Iterable[Any]:
        kind = type(value)
        mock = sys.modules.get("unittest.mock")
        if kind is random.Random:
            self._generators.append((value, value.getstate()))
        elif kind.__name__ == "FixtureFunctionDefinition":
            return [value._get_wrapped_function()]
        elif kind is functools.partial:
            return [value.func, value.args, value.keywords]
        elif kind.__module__ in ("collections", "types") or self._origin.has_module(
            kind.__module__
        ):
            self.fragile |= any(vars(base).get("__slots__") for base in kind.__mro__)
            return [getattr(value, "__dict__", None)]
        elif (
            (isinstance(value, Iterator | io.IOBase) and value is not sys.stdout)
            or (mock and isinstance(value, mock.NonCallableMock))
            or kind.__module__.partition(".")[0] in _STATEFUL
        ):
            self.fragile = True
        return ()

    def restore(self) -> None:
        for container, base, items in self._containers:
            links.refill(container, base, items)
        for cls, members in self._classes:
            now = vars(cls)
            for name in now.keys() - members.keys():
                type.__delattr__(cls, name)
            for name, value in members.items():
                if now.get(name, self) is not value:
                    type.__setattr__(cls, name, value)
        for cell, value in self._cells:
            cell.cell_contents = value
        for generator, state in self._generators:
            generator.setstate(state)
        for cache in self._caches:
            cache.cache_clear()


class CollectedState:
    """Parameters are kept by case, so that the cost of a test does not grow with their number."""

    def __init__(self, origin: CodeOrigin, parameters: dict[str, list[Any]]) -> None:
        self._origin = origin
        self._modules = {name: sys.modules[name] for name in origin.modules()}
        self._cases = {key: Snapshot(origin, values) for key, values in parameters.items()}
        self._spent: set[int] = set()
        in_cases = {each for snapshot in self._cases.values() for each in snapshot.seen}
        self._namespaces = [(vars(each), vars(each).copy()) for each in self._modules.values()]
        roots = [
            value
            for _, names in self._namespaces
            for name, value in names.items()
            if not name.startswith(("__", "@", "pytestmark"))
        ]
        self._shared = Snapshot(origin, roots, in_cases)
        self._used = False
        self._module_count = len(sys.modules)

    def restore(self, key: str) -> bool:
        """Prepare for one test. False if only collecting again can do that."""
        case = self._cases.get(key)
        if self._used and (
            self._shared.fragile or (case and case.fragile and case.seen & self._spent)
        ):
            return False
        self._used = True
        self._spent |= case.seen if case and case.fragile else set()
        if len(sys.modules) != self._module_count:
            for name in self._origin.modules():
                if name not in self._modules:  # imported inside a test, with that test's proxies
                    del sys.modules[name]
            self._module_count = len(sys.modules)
        for namespace, names in self._namespaces:
            namespace.update(names)
            for name in namespace.keys() - names.keys() if len(namespace) > len(names) else ():
                del namespace[name]
        self._shared.restore()
        for snapshot in [case] if case else self._cases.values():
            snapshot.restore()
        return True
