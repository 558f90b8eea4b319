"""Values to JSON. What has an identity is defined once, in a flat list, and then referred to.

Nothing here recurses on the depth of a value, so a chain of a million lists crosses too.
"""

from __future__ import annotations

from collections import defaultdict, deque
from types import MappingProxyType, TracebackType
from typing import TYPE_CHECKING, Any

from grader.unpatched import OWN_BUILTINS
from grader.wire import containers as links
from grader.wire import known_types as names
from grader.wire.frames import Message, WireError
from grader.wire.libraries import numpy_values as arrays
from grader.wire.object_table import BATCH
from grader.wire.proxies import Method, ProxyClass, describe
from grader.wire.scalars import SMALL, TYPES, write_atom
from grader.wire.type_hints import split_hint

if TYPE_CHECKING:
    from grader.wire.peer import Peer

__builtins__ = OWN_BUILTINS

MAX_DEPTH = 10_000
"""Of tuples in tuples. Hashing a much deeper one overflows the interpreter's own stack."""
TOO_DEEP = "tuples are nested too deeply to pass between your code and the test"

_FROZEN = (tuple, frozenset)
_SCALARS = {type(None), bool, float}
COPIED = {id(kind) for kind in (float, *TYPES)}
_AWAITABLES = ("coroutine", "async_generator_asend", "async_generator_athrow")
_MIXED = ("builtins", "datetime", "re", "typing", "numpy", "pandas")
"""Of one class in these modules, some instances cross by value or by name, and others do not."""
_RECORDS = {id(kind) for kind in names.RECORDS}
_BARE_VALUES: dict[type, Any] = {
    int: int.__index__,
    float: float.__float__,
    complex: lambda value: complex(*vars(complex)["__getnewargs__"](value)),
    str: str.__str__,
    bytes: lambda value: bytes(bytes.__iter__(value)),
    deque: vars(deque)["maxlen"].__get__,
    defaultdict: vars(defaultdict)["default_factory"].__get__,
}
_ERROR_FIELDS: dict[type, tuple[str, ...]] = {
    OSError: ("errno", "strerror", "filename", "filename2"),
    ImportError: ("name", "path"),
    AttributeError: ("name",),
    NameError: ("name",),
}


class Encoder:
    """Builds one message."""

    __slots__ = ("_changes", "_definitions", "_peer", "_table", "_unfilled")

    def __init__(self, peer: Peer) -> None:
        self._peer = peer
        self._table = peer.table
        self._definitions: list[list[Any]] = []
        self._changes: list[list[Any]] = []
        self._unfilled: list[tuple[int, Any, Any]] = []

    def value(self, value: Any) -> Any:
        kind = type(value)
        if kind is int:
            if -SMALL <= value < SMALL:
                return value
        elif kind is str:
            return self._peer.outgoing_text(value)
        elif value is None or kind is bool or kind is float:
            return value
        number = self._table.numbers.get(id(value))
        return self._new(value) if number is None else [number]

    def values(self, items: list[Any]) -> list[Any]:
        if len(items) > 16:
            kinds = set(map(type, items))
            if kinds <= _SCALARS or (kinds == {int} and min(items) > -SMALL < -max(items)):
                return items
        return list(map(self.value, items))

    def scan(self) -> int:
        """Note every change to a linked container, and return about what that cost."""
        table = self._table
        objects, work, unchanged = table.objects, len(table.links) // 16, []
        for number in table.doubtful():
            base, seen = table.links[number]
            now = links.contents(objects[number], base)
            work += 1 + len(now) // 16
            if links.same(seen, now):
                unchanged.append(number)
            else:
                leaving, arriving = links.difference(seen, now, base)
                if links.is_sequence(base):
                    seen[slice(*leaving)] = arriving
                    self._changes.append(["splice", number, leaving, self.values(arriving)])
                else:
                    seen[:] = now
                    change = ["update", number, self.values(leaving), self.values(arriving)]
                    self._changes.append(change)
        if len(unchanged) >= BATCH:
            table.batch(unchanged)
        for _, memory in table.states.values():  # `finish` compares these
            work += 4 + len(memory) // 1024
        return work

    @property
    def found_changes(self) -> bool:
        return bool(self._changes)

    def finish(self, message: Message) -> None:
        while self._unfilled:
            number, value, base = self._unfilled.pop()
            if base is None:
                self._changes.append(["error", number, *self._error_parts(value)])
                continue
            seen = links.contents(value, base).copy()
            self._table.links[number] = (base, seen)
            if seen and links.is_sequence(base):
                self._changes.append(["splice", number, (0, 0), self.values(seen)])
            elif seen:
                self._changes.append(["update", number, [], self.values(seen)])
        if self._table.states:  # only now, because a new view may show more of an old array
            self._changes += arrays.changes(self._table)
        if self._definitions:
            message["define"] = self._definitions
        if self._changes:
            message["changes"] = self._changes

    def define(self, tag: str, value: Any, *parts: Any, loose: bool = False) -> list[int]:
        """Give `value` a number. `loose` lets this side release it, not only the other."""
        number = self._table.add(value)
        self._definitions.append([tag, number, *parts])
        if loose:
            self._table.loose[number] = 0
        return [number]

    def _new(self, value: Any) -> Any:
        kind = type(value)
        if kind is list or kind is dict or kind is set:
            reference = self.define(kind.__name__, value, loose=True)
            self._unfilled.append((reference[0], value, kind))
            return reference
        if id(kind) in self._table.ordinary:
            return self.define("object", value, [self._table.ordinary[id(kind)]])
        if issubclass(type(kind), ProxyClass):
            return self._peer.stale(value)
        if issubclass(kind, _FROZEN):
            return self._frozen(value)
        if kind is Method:
            return ["method", *map(self.value, Method.parts(value))]
        if (own := self._peer.encode_own(self, value)) is not None:
            return own
        if atom := write_atom(value):
            return atom
        if id(value) in names.CONSTANT_NAMES:
            return ["constant", names.CONSTANT_NAMES[id(value)]]
        if issubclass(kind, type):
            return self._class(value)
        if kind is slice:
            return ["slice", *self.values([value.start, value.stop, value.step])]
        if kind is MappingProxyType:
            return ["view", self.value(dict(value))]
        if hint := split_hint(value):
            return ["hint", *self.values(hint)]
        if kind is TracebackType:
            return None
        if kind.__name__ in _AWAITABLES and kind.__module__ == "builtins":
            return self.define("awaitable", value)
        if arrays.library_of(kind) in self._peer.array_libraries and (
            form := arrays.encode(self, self._table, value)
        ):
            return form
        if id(kind) in _RECORDS:
            return self.define("record", value, kind.__name__, self.value(vars(value)), loose=True)
        return self._object(value)

    def _class(self, kind: type) -> list[Any]:
        if id(kind) in names.TYPE_NAMES:
            return ["type", names.TYPE_NAMES[id(kind)]]
        return self._described(kind)

    def _described(self, kind: type) -> list[int]:
        if issubclass(type(kind), ProxyClass):
            return [self._table.numbers[id(kind)]]
        if id(kind) not in self._table.described:
            description = describe(kind) | self._peer.describe_more(kind)
            description["bases"] = [self._class(base) for base in kind.__bases__]
            self._table.described[id(kind)] = self.define("class", kind, description)[0]
        return [self._table.described[id(kind)]]

    def _object(self, value: Any) -> list[int]:
        kind = type(value)
        bare = next((get for base, get in _BARE_VALUES.items() if issubclass(kind, base)), None)
        parts = [self.value(bare(value))] if bare else []
        if any(base.__name__ == "BaseExceptionGroup" for base in kind.__mro__):
            parts = [self.value((value.message, value.exceptions))]
        cls = self._described(kind) if kind is object else self._class(kind)
        base = links.base_of(kind)
        reference = self.define("object", value, cls, *parts, loose=kind in names.CONTAINERS)
        if base or issubclass(kind, BaseException):
            self._unfilled.append((reference[0], value, base))
        elif not bare and arrays.library_of(kind) not in _MIXED:
            self._table.ordinary[id(kind)] = cls[0]
        return reference

    def _frozen(self, root: Any) -> list[int]:
        """Define a tuple or frozen set after those inside it."""
        numbers = self._table.numbers
        stack = [(root, 1)]
        while stack:
            value, depth = stack[-1]
            if id(value) in numbers:
                stack.pop()
                continue
            if depth > MAX_DEPTH:
                raise WireError(TOO_DEEP)
            kind = type(value)
            base: Any = tuple if issubclass(kind, tuple) else frozenset
            items = list(base.__iter__(value))
            inner = [x for x in items if issubclass(type(x), _FROZEN) and id(x) not in numbers]
            if inner:
                stack += [(item, depth + 1) for item in inner]
            elif issubclass(type(kind), ProxyClass):
                self._peer.stale(value)
            else:
                cls = [] if kind is base else [self._class(kind)]
                self.define(base.__name__, value, self.values(items), *cls, loose=not cls)
        return [numbers[id(root)]]

    def _error_parts(self, error: BaseException) -> list[Any]:
        fields = dict(object.__getattribute__(error, "__dict__"))
        for base, slots in _ERROR_FIELDS.items():
            if issubclass(type(error), base):
                found = {name: getattr(base, name).__get__(error) for name in slots}
                fields |= {name: value for name, value in found.items() if value is not None}
        args, cause, context = (
            vars(BaseException)[name].__get__(error)
            for name in ("args", "__cause__", "__context__")
        )
        if vars(BaseException)["__suppress_context__"].__get__(error):
            fields["__suppress_context__"] = True
        flat = [part for pair in fields.items() for part in pair]
        return [self.values([cause, context, *args]), self.values(flat)]


class IdentityEncoder(Encoder):
    """Also numbers what is otherwise copied, for tests that may ask `is` about it."""

    __slots__ = ()

    def value(self, value: Any) -> Any:
        kind = type(value)
        if id(kind) not in COPIED or (kind is int and -5 <= value <= 256):  # the interpreter's own
            return super().value(value)
        if id(value) in self._table.numbers:
            return [self._table.numbers[id(value)]]
        form = super().value(value)
        if type(form) is list and type(form[0]) is int:  # it could not be copied after all
            return form
        return self.define("copy", value, form, loose=True)
