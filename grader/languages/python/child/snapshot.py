"""Tell whether a test has left the program exactly as it found it.

Most tests do, and then the modules are as good as freshly imported, at a tenth of the cost. Any
doubt means importing them again.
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
from grader.wire import containers as links
from grader.wire import scalars as atoms
from grader.wire.libraries.random_state import GENERATOR
from grader.wire.proxies import ProxyClass

__builtins__ = OWN_BUILTINS

_MOST_OBJECTS = 100_000
_HEAP, _IMMUTABLE = 1 << 9, 1 << 8
_MACHINERY = ("__builtins__", "__spec__", "__loader__")


def _ids(*kinds: Any) -> frozenset[int]:
    return frozenset(map(id, kinds))


_UNCHANGING = _ids(
    *(type(None), bool, float, str, object, type(...), type(NotImplemented), re.Pattern),
    *(types.CodeType, types.ModuleType, types.GenericAlias, types.UnionType),
    *(types.GetSetDescriptorType, types.MemberDescriptorType, types.MethodDescriptorType),
    *(types.WrapperDescriptorType, type(vars(abc.ABC)["_abc_impl"])),
    type(vars(collections.namedtuple("Pair", "left"))["left"]),
    *atoms.TYPES,
)
_OPEN_BOOKS = _UNCHANGING | _ids(
    *(tuple, frozenset, list, dict, set, collections.deque, collections.defaultdict),
    *(property, staticmethod, classmethod, types.CellType, types.MappingProxyType),
    *(types.MethodType, types.BuiltinMethodType, types.SimpleNamespace),
)
"""All that can change in one of these is which objects it refers to."""


def _is_open_book(kind: type) -> bool:
    """An iterator, a file or a cache keeps state where it cannot be compared."""
    return all(id(base) in _OPEN_BOOKS or _is_written_in_python(base) for base in kind.__mro__)


def _is_written_in_python(kind: Any) -> bool:
    return kind.__flags__ & (_HEAP | _IMMUTABLE) == _HEAP and (
        "__dict__" in vars(kind)
        or "__slots__" in vars(kind)
        or kind.__basicsize__ == kind.__base__.__basicsize__
    )


class Imprint:
    """Everything that can be reached from some modules and objects, and what each refers to."""

    def __init__(self, owns: Callable[[Any], bool]) -> None:
        self._owns = owns
        self._objects: list[Any] = []
        self._dicts: list[Any] = []
        self._sized: list[Any] = []
        self._classes: list[type] = []
        self._seen: tuple[list[Any], Any] = ([], None)

    def take(self, modules: Iterable[types.ModuleType], objects: Iterable[Any]) -> bool:
        """False if something among them cannot be compared later."""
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
            inside = self._open(value)
            if inside is None or len(visited) > _MOST_OBJECTS:
                return False
            waiting += inside
        self._seen = self._look()
        return True

    def _open(self, value: Any) -> Iterable[Any] | None:
        kind = type(value)
        if issubclass(kind, ProxyClass) or issubclass(type(kind), ProxyClass):  # the test's
            return ()
        if issubclass(kind, type):
            home = vars(value).get("__module__", "builtins")
            is_library = getattr(sys.modules.get(home), value.__name__, None) is value
            if not value.__flags__ & _HEAP or (is_library and not self._owns(home)):
                return ()
            self._classes.append(value)
            self._objects.append(value)
            return [kind, *value.__bases__, *get_referents(vars(value))]
        if kind is types.FunctionType:
            self._objects.append(value)
            return [value.__defaults__, value.__kwdefaults__, value.__closure__, vars(value)]
        if kind.__module__ == "typing":
            return ()
        if value is GENERATOR:
            return ()  # `from random import shuffle`: that state is put back by itself
        if not _is_open_book(kind):
            return None
        self._watch(value)
        own = [object.__getattribute__(value, "__dict__")] if kind.__dictoffset__ else []
        return [*own, *get_referents(value), *(dict.keys(value) if issubclass(kind, dict) else ())]

    def _watch(self, value: Any) -> None:
        self._objects.append(value)
        if issubclass(type(value), dict):
            self._dicts.append(value)
        if type(value) in (list, set, collections.deque):
            self._sized.append(value)

    def _look(self) -> tuple[list[Any], Any]:
        referents = get_referents(*self._objects)
        referents += chain.from_iterable(map(dict.keys, self._dicts))
        sizes = [*map(len, self._sized), *map(dict.__len__, self._dicts)]
        heirs = [len(type.__subclasses__(each)) for each in self._classes]
        return referents, (sizes, heirs, abc.get_cache_token())

    def still_holds(self) -> bool:
        referents, counts = self._look()
        return counts == self._seen[1] and links.same(self._seen[0], referents)
