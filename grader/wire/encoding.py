"""Turn values into the JSON of a message.

An object that has an identity is defined once, in the message's flat `define` list, and is then
referred to as `[number]`. A container's items follow in `changes`. So nothing here recurses on the
depth of a value, and even a chain of a million lists can be sent.
"""

from __future__ import annotations

from collections import defaultdict, deque
from itertools import chain
from types import MappingProxyType, TracebackType
from typing import TYPE_CHECKING, Any

from grader.unpatched import OWN_BUILTINS
from grader.wire import containers, known_types
from grader.wire.class_descriptions import describe
from grader.wire.frames import Message, WireError
from grader.wire.libraries.adapter import ObjectState
from grader.wire.libraries.registry import BY_NAME, BY_VALUE_TAG, package_of
from grader.wire.object_table import BATCH
from grader.wire.proxies import Method, ProxyClass
from grader.wire.scalars import SMALL, TYPES, write_scalar
from grader.wire.type_hints import COLLECTION_FORMS, split_hint

if TYPE_CHECKING:
    from grader.wire.peer import Peer

__builtins__ = OWN_BUILTINS

MAX_DEPTH = 10_000
"""How deeply tuples may nest. Hashing a much deeper one overflows the interpreter's own stack."""
TOO_DEEP = "tuples are nested too deeply to pass between your code and the test"

BULK = 16
"""A list with more items than this is worth checking for plain numbers, which need no work."""

_FROZEN = (tuple, frozenset)
_SCALARS = {type(None), bool, float}
COPIED = {id(kind) for kind in (float, *TYPES)}
"""The `id` of each type whose values lose their identity, unless `IdentityEncoder` sends them."""
_AWAITABLES = ("coroutine", "async_generator_asend", "async_generator_athrow")
_MIXED_PACKAGES = ("annotationlib", "builtins", "datetime", "re", "typing", *BY_VALUE_TAG)
"""A class of these may have some instances that are sent by value or name, and others by proxy."""
_RECORDS = {id(kind) for kind in known_types.RECORDS}
_BUILTIN_PART: dict[type, Any] = {
    int: int.__index__,
    float: float.__float__,
    complex: lambda value: complex(*vars(complex)["__getnewargs__"](value)),
    str: str.__str__,
    bytes: lambda value: bytes(bytes.__iter__(value)),
    deque: vars(deque)["maxlen"].__get__,
    defaultdict: vars(defaultdict)["default_factory"].__get__,
}
"""For a subclass of each of these, how to get what the builtin's constructor needs."""
_ERROR_FIELDS: dict[type, tuple[str, ...]] = {
    OSError: ("errno", "strerror", "filename", "filename2"),
    ImportError: ("name", "path"),
    AttributeError: ("name",),
    NameError: ("name",),
}
"""The attributes of builtin exceptions that are in neither `args` nor `__dict__`."""


class Encoder:
    """Builds one message, and is then thrown away.

    Call `value` for each thing to send, `scan` to find the changes to what was sent before, and
    last `finish`. The peer's table is updated on the way, so the message must then really be sent.
    """

    __slots__ = ("_changes", "_definitions", "_peer", "_unfilled", "table")

    def __init__(self, peer: Peer) -> None:
        self._peer = peer
        self.table = peer.table
        self._definitions: list[list[Any]] = []
        self._changes: list[list[Any]] = []
        self._unfilled: list[tuple[int, Any, Any]] = []
        """New objects whose contents are still to be written: the number, the object and its base.

        An exception has no base.
        """

    def value(self, value: Any) -> Any:
        """Return the JSON that stands for a value, defining it first if necessary."""
        kind = type(value)
        if kind is int:
            if -SMALL <= value < SMALL:
                return value
        elif kind is str:
            return self._peer.outgoing_text(value)
        elif value is None or kind is bool or kind is float:
            return value
        number = self.table.numbers.get(id(value))
        return self._first_sending(value) if number is None else [number]

    def values(self, items: list[Any]) -> list[Any]:
        if len(items) > BULK:
            kinds = set(map(type, items))
            if kinds <= _SCALARS or (kinds == {int} and min(items) > -SMALL and max(items) < SMALL):
                return items
        return list(map(self.value, items))

    def scan(self) -> int:
        """Note every change to a synchronised container, and return roughly what that cost.

        The cost decides when objects are released, so its formula is part of the wire format.
        """
        table = self.table
        work = len(table.synced) // 16
        unchanged = []
        for number in table.possibly_changed():
            base, known = table.synced[number]
            now = containers.contents(table.objects[number], base)
            work += 1 + len(now) // 16
            if containers.same(known, now):
                unchanged.append(number)
            else:
                self._note_change(number, base, known, now)
        if len(unchanged) >= BATCH:
            table.batch(unchanged)
        for state in table.states.values():  # `finish` compares these
            work += 4 + len(state.memory) // 1024
        return work

    def _note_change(self, number: int, base: Any, known: list[Any], now: list[Any]) -> None:
        leaving, arriving = containers.difference(known, now, base)
        if containers.is_sequence(base):
            known[slice(*leaving)] = arriving
            self._changes.append(["splice", number, leaving, self.values(arriving)])
        else:
            known[:] = now
            self._changes.append(["update", number, self.values(leaving), self.values(arriving)])

    @property
    def found_changes(self) -> bool:
        return bool(self._changes)

    def finish(self, message: Message) -> None:
        """Write the contents of the new objects, and add definitions and changes to `message`."""
        while self._unfilled:
            number, value, base = self._unfilled.pop()
            if base is None:
                self._changes.append(["error", number, *self._error_parts(value)])
                continue
            known = containers.contents(value, base).copy()
            self.table.synced[number] = (base, known)
            if known and containers.is_sequence(base):
                self._changes.append(["splice", number, (0, 0), self.values(known)])
            elif known:
                self._changes.append(["update", number, [], self.values(known)])
        if self.table.states:  # only now, because a new view may show more of an old array
            for number, state in list(self.table.states.items()):
                if change := state.adapter.find_change(self.table, number):
                    self._changes.append(["state", number, *change])
        if self._definitions:
            message["define"] = self._definitions
        if self._changes:
            message["changes"] = self._changes

    def define(self, tag: str, value: Any, *parts: Any, releasable: bool = False) -> list[int]:
        """Give `value` a number, and return the reference to it.

        The other side can always release it. This side can too if it is `releasable`.
        """
        number = self.table.add(value)
        self._definitions.append([tag, number, *parts])
        if releasable:
            self.table.releasable[number] = 0
        return [number]

    def define_with_state(
        self, value: Any, state: ObjectState, *parts: Any, releasable: bool = True
    ) -> list[int]:
        """Define a library's object, which the state's adapter synchronises from now on."""
        reference = self.define(state.adapter.name, value, *parts, releasable=releasable)
        self.table.states[reference[0]] = state
        return reference

    def _first_sending(self, value: Any) -> Any:
        """Encode a value that has no number. The most common kinds come first."""
        kind = type(value)
        if kind is list or kind is dict or kind is set:
            reference = self.define(kind.__name__, value, releasable=True)
            self._unfilled.append((reference[0], value, kind))
            return reference
        if id(kind) in self.table.ordinary:
            return self.define("object", value, [self.table.ordinary[id(kind)]])
        if issubclass(type(kind), ProxyClass):
            return self._peer.refuse_stale(value)
        if issubclass(kind, _FROZEN):
            return self._define_frozen(value)
        if kind is Method:
            return ["method", *map(self.value, Method.parts(value))]
        form = (
            self._peer.encode_own(self, value)
            or write_scalar(value)
            or self._by_name_or_parts(value)
        )
        if form:
            return form
        if kind is TracebackType:
            return None
        if kind.__name__ in _AWAITABLES and kind.__module__ == "builtins":
            return self.define("awaitable", value)
        package = package_of(kind)
        if package in self._peer.readable_libraries:
            form = BY_NAME[package].encode(self, value)
            if form:
                return form
        if id(kind) in _RECORDS:
            state = self.value(vars(value))
            return self.define("record", value, kind.__name__, state, releasable=True)
        return self._define_object(value)

    def _by_name_or_parts(self, value: Any) -> list[Any] | None:
        """Encode a constant, a class, a slice, a read-only dictionary or an annotation."""
        kind = type(value)
        if id(value) in known_types.CONSTANT_NAMES:
            return ["constant", known_types.CONSTANT_NAMES[id(value)]]
        if issubclass(kind, type):
            return self._class_reference(value)
        if kind is slice:
            return ["slice", *self.values([value.start, value.stop, value.step])]
        if kind is MappingProxyType:
            return ["view", self.value(dict(value))]
        hint = split_hint(value)
        if hint and (self._peer.releasing or hint[0] in COLLECTION_FORMS):
            return ["hint", *self.values(hint)]
        return None

    def _class_reference(self, kind: type) -> list[Any]:
        if id(kind) in known_types.TYPE_NAMES:
            return ["type", known_types.TYPE_NAMES[id(kind)]]
        return self._described_class(kind)

    def _described_class(self, kind: type) -> list[int]:
        """Return a reference to a class, and describe the class if this is its first use."""
        if issubclass(type(kind), ProxyClass):
            return [self.table.numbers[id(kind)]]
        if id(kind) not in self.table.described:
            description = describe(kind) | self._peer.describe_more(kind)
            description["bases"] = [self._class_reference(base) for base in kind.__bases__]
            self.table.described[id(kind)] = self.define("class", kind, description)[0]
        return [self.table.described[id(kind)]]

    def _define_object(self, value: Any) -> list[int]:
        """Define an instance of any other class. As a rule, the other side makes a proxy."""
        kind = type(value)
        parts = []
        for builtin, get_part in _BUILTIN_PART.items():
            if issubclass(kind, builtin):
                parts = [self.value(get_part(value))]
                break
        if any(base.__name__ == "BaseExceptionGroup" for base in kind.__mro__):
            parts = [self.value((value.message, value.exceptions))]
        cls = self._described_class(kind) if kind is object else self._class_reference(kind)
        base = containers.base_of(kind)
        releasable = kind in known_types.CONTAINERS
        reference = self.define("object", value, cls, *parts, releasable=releasable)
        if base or issubclass(kind, BaseException):
            self._unfilled.append((reference[0], value, base))
        elif not parts and package_of(kind) not in _MIXED_PACKAGES:
            self.table.ordinary[id(kind)] = cls[0]
        return reference

    def _define_frozen(self, root: Any) -> list[int]:
        """Define a tuple or frozen set after those inside it."""
        numbers = self.table.numbers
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
                self._peer.refuse_stale(value)
            elif kind is base:
                self.define(base.__name__, value, self.values(items), releasable=True)
            else:
                cls = self._class_reference(kind)
                self.define(base.__name__, value, self.values(items), cls)
        return [numbers[id(root)]]

    def _error_parts(self, error: BaseException) -> list[Any]:
        """Return an exception's cause, context and arguments, and its attributes as a flat list."""
        fields = dict(object.__getattribute__(error, "__dict__"))
        for base, names in _ERROR_FIELDS.items():
            if issubclass(type(error), base):
                for name in names:
                    value = getattr(base, name).__get__(error)
                    if value is not None:
                        fields[name] = value
        slots = vars(BaseException)  # a subclass's overrides must not run
        args = slots["args"].__get__(error)
        cause = slots["__cause__"].__get__(error)
        context = slots["__context__"].__get__(error)
        if slots["__suppress_context__"].__get__(error):
            fields["__suppress_context__"] = True
        flat = list(chain.from_iterable(fields.items()))
        return [self.values([cause, context, *args]), self.values(flat)]


class IdentityEncoder(Encoder):
    """Also numbers what is otherwise copied, for tests that may ask `is` about it."""

    __slots__ = ()

    def value(self, value: Any) -> Any:
        kind = type(value)
        # The interpreter has only one of each small integer, so those keep their identity anyway.
        if id(kind) not in COPIED or (kind is int and -5 <= value <= 256):
            return super().value(value)
        if id(value) in self.table.numbers:
            return [self.table.numbers[id(value)]]
        form = super().value(value)
        if type(form) is list and type(form[0]) is int:  # it could not be copied after all
            return form
        return self.define("copy", value, form, releasable=True)
