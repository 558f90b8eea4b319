"""Tell whether a test has left the program exactly as it found it.

Most tests do. The modules are then as good as freshly imported, at a tenth of the cost. In any
doubt, they are imported again.
"""

import abc
import collections
import re
import sys
import types
from collections.abc import Callable, Iterable
from gc import get_referents
from itertools import chain
from typing import Any

from grader.unpatched import OWN_BUILTINS
from grader.wire import containers, scalars
from grader.wire.libraries.registry import ADAPTERS
from grader.wire.proxies import ProxyClass

__builtins__ = OWN_BUILTINS

_MOST_OBJECTS = 100_000
# Bits of a class's `__flags__`.
_HEAP_TYPE = 1 << 9
_IMMUTABLE_TYPE = 1 << 8
_MACHINERY = ("__builtins__", "__spec__", "__loader__")


def _ids(*kinds: Any) -> frozenset[int]:
    return frozenset(map(id, kinds))


_UNCHANGING = _ids(
    *(type(None), bool, float, str, object, type(...), type(NotImplemented), re.Pattern),
    *(types.CodeType, types.ModuleType, types.GenericAlias, types.UnionType),
    *(types.GetSetDescriptorType, types.MemberDescriptorType, types.MethodDescriptorType),
    *(types.WrapperDescriptorType, type(vars(abc.ABC)["_abc_impl"])),
    type(vars(collections.namedtuple("Pair", "left"))["left"]),
    *scalars.TYPES,
)
_COMPARABLE = _UNCHANGING | _ids(
    *(tuple, frozenset, list, dict, set, collections.deque, collections.defaultdict),
    *(property, staticmethod, classmethod, types.CellType, types.MappingProxyType),
    *(types.MethodType, types.BuiltinMethodType, types.SimpleNamespace),
)
"""All that can change in one of these is which objects it refers to."""
_RESET_BY_ADAPTERS = _ids(*chain.from_iterable(adapter.shared_objects for adapter in ADAPTERS))


def _is_comparable(kind: type) -> bool:
    """Whether all of an instance's state can be seen. That of an iterator or a file cannot."""
    return all(id(base) in _COMPARABLE or _is_written_in_python(base) for base in kind.__mro__)


def _is_written_in_python(kind: Any) -> bool:
    return kind.__flags__ & (_HEAP_TYPE | _IMMUTABLE_TYPE) == _HEAP_TYPE and (
        "__dict__" in vars(kind)
        or "__slots__" in vars(kind)
        or kind.__basicsize__ == kind.__base__.__basicsize__
    )


class HeapSnapshot:
    """Everything that can be reached from some modules and objects, and what each refers to.

    Call `take` once, and `still_holds` after each test. A snapshot only compares: it restores
    nothing.
    """

    def __init__(self, owns: Callable[[Any], bool]) -> None:
        self._owns = owns
        self._objects: list[Any] = []
        self._dicts: list[Any] = []
        self._sized: list[Any] = []
        self._classes: list[type] = []
        self._measured: tuple[list[Any], Any] = ([], None)

    def take(self, modules: Iterable[types.ModuleType], objects: Iterable[Any]) -> bool:
        """Record the present state. Return False if some of it cannot be compared later."""
        waiting = [each for each in objects if type(each) is not AttributeError]  # of `hasattr`
        visited = set()
        for names in map(vars, modules):
            visited.add(id(names))
            self._watch(names)
            waiting += [value for name, value in names.items() if name not in _MACHINERY]
        while waiting:
            value = waiting.pop()
            if id(type(value)) in _UNCHANGING or id(value) in visited:
                continue
            visited.add(id(value))
            inside = self._visit(value)
            if inside is None or len(visited) > _MOST_OBJECTS:
                return False
            waiting += inside
        self._measured = self._measure()
        return True

    def _visit(self, value: Any) -> Iterable[Any] | None:
        """Watch an object and return those that it holds, or None if it cannot be compared."""
        kind = type(value)
        if issubclass(kind, ProxyClass) or issubclass(type(kind), ProxyClass):  # the test's
            return ()
        if issubclass(kind, type):
            home = vars(value).get("__module__", "builtins")
            is_library = getattr(sys.modules.get(home), value.__name__, None) is value
            if not value.__flags__ & _HEAP_TYPE or (is_library and not self._owns(home)):
                return ()
            self._classes.append(value)
            self._objects.append(value)
            return [kind, *value.__bases__, *get_referents(vars(value))]
        if kind is types.FunctionType:
            self._objects.append(value)
            return [value.__defaults__, value.__kwdefaults__, value.__closure__, vars(value)]
        if kind.__module__ == "typing" or id(value) in _RESET_BY_ADAPTERS:
            return ()
        if not _is_comparable(kind):
            return None
        self._watch(value)
        inside = []
        if kind.__dictoffset__:
            inside.append(object.__getattribute__(value, "__dict__"))
        inside += get_referents(value)
        if issubclass(kind, dict):
            inside += dict.keys(value)  # the garbage collector leaves out keys that are strings
        return inside

    def _watch(self, value: Any) -> None:
        self._objects.append(value)
        if issubclass(type(value), dict):
            self._dicts.append(value)
        if type(value) in (list, set, collections.deque):
            self._sized.append(value)

    def _measure(self) -> tuple[list[Any], Any]:
        """Return all that the watched objects refer to, and the counts that could change."""
        referents = get_referents(*self._objects)
        referents += chain.from_iterable(map(dict.keys, self._dicts))
        sizes = [*map(len, self._sized), *map(dict.__len__, self._dicts)]
        subclass_counts = [len(type.__subclasses__(each)) for each in self._classes]
        return referents, (sizes, subclass_counts, abc.get_cache_token())

    def still_holds(self) -> bool:
        referents, counts = self._measure()
        old_referents, old_counts = self._measured
        return counts == old_counts and containers.same(old_referents, referents)
