"""Turn the JSON of a message into values. `encoding.py` describes the layout.

The input is untrusted. A malformed message may raise any exception here, but no message can choose
code for this side to run.
"""

from __future__ import annotations

import contextlib
from collections import defaultdict, deque
from sys import intern
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from grader.unpatched import OWN_BUILTINS
from grader.wire import containers, known_types
from grader.wire.checks import require_str
from grader.wire.class_descriptions import build_proxy_class
from grader.wire.coroutines import await_remote
from grader.wire.encoding import BULK, COPIED, MAX_DEPTH, TOO_DEEP
from grader.wire.frames import Message, WireError
from grader.wire.libraries.registry import BY_VALUE_TAG
from grader.wire.proxies import Proxy
from grader.wire.scalars import READERS
from grader.wire.type_hints import join_hint

if TYPE_CHECKING:
    from grader.wire.peer import Peer

__builtins__ = OWN_BUILTINS

_SCALARS = {type(None), bool, int, float, str}
_PLAIN_CONTAINERS = {"list": list, "dict": dict, "set": set}
_RECORDS = {kind.__name__: kind for kind in known_types.RECORDS}


class Decoder:
    """Reads messages into a peer's table. A peer has one decoder for its whole life."""

    def __init__(self, peer: Peer) -> None:
        self._peer = peer
        self._builtin_proxy_classes: dict[type | None, tuple[Any, type]] = {}
        """The description and proxy class of functions, generators and the like.

        Nearly every test is sent these again, so they are built only once.
        """

    def value(self, data: Any) -> Any:
        """Return the value that some JSON stands for."""
        kind = type(data)
        if kind is str:
            return self._peer.texts.get(data) or intern(data)
        if kind is dict:
            raise ValueError("an object is not a value")
        if kind is not list:
            return data
        tag = data[0]
        if type(tag) is int:
            return self._peer.table.objects[tag]
        if tag == "type":
            return self._peer.admit(known_types.TYPES[data[1]])
        if tag == "constant":
            return known_types.CONSTANTS[data[1]]
        if tag == "slice":
            return slice(*self.values(data[1:]))
        if tag == "hint":
            return join_hint(*self.values(data[1:]))
        if tag == "view":
            return MappingProxyType(self._dict(data[1]))
        if tag in READERS:
            return READERS[tag](*data[1:])
        if tag in BY_VALUE_TAG:
            self._peer.load_library(tag)
            return BY_VALUE_TAG[tag].decode(data[1:])
        return self._peer.decode_own(tag, data[1:])

    def values(self, items: list[Any]) -> list[Any]:
        if type(items) is not list:
            raise ValueError("not a list of values")
        if len(items) > BULK and set(map(type, items)) <= _SCALARS:
            return items
        return list(map(self.value, items))

    def read(self, message: Message) -> list[Any]:
        """Take in a message's definitions and changes, and return its arguments."""
        if len(message) == 2:  # only `op` and `args`, like most
            return [*map(self.value, message["args"])]
        for tag, number, *parts in message.get("define", ()):
            self._define(tag, number, parts)
        if "changes" in message:
            # Adding a key asks for its hash, which may rest on a sequence or an inner container.
            changes = message["changes"][::-1]
            for verb in ("splice", "update", "error", "state"):
                for change in changes:
                    if change[0] == verb:
                        self._apply_change(*change)
        arguments = self.values(message["args"])
        self._peer.receive_extras(message)
        for number in message.get("release", ()):
            self._peer.table.drop(number)
        return arguments

    def _dict(self, data: Any) -> dict[Any, Any]:
        value = self.value(data)
        if type(value) is not dict:
            raise ValueError("not a dictionary")
        return value

    def _define(self, tag: str, number: int, parts: list[Any]) -> None:
        """Build the object that a definition describes, and enter it in the table."""
        table = self._peer.table
        if tag == "object":
            self._define_object(number, parts)
        elif tag in _PLAIN_CONTAINERS:
            base = _PLAIN_CONTAINERS[tag]
            self._accept(number, base())
            table.synced[number] = (base, [])
        elif tag == "tuple" or tag == "frozenset":
            self._define_frozen(known_types.TYPES[tag], number, parts)
        elif tag == "class":
            as_value, for_instances = self._class(parts[0])
            table.accept(number, as_value)
            table.proxy_classes[number] = for_instances
        elif tag == "record":
            record = self._record(_RECORDS[parts[0]], self._dict(parts[1]), parts[1][0])
            self._accept(number, record)
        elif tag == "awaitable":
            self._accept(number, await_remote(self._peer.request, number))
        elif tag == "copy":
            value = self.value(parts[0])
            if id(type(value)) not in COPIED:
                raise ValueError("not a value that is copied")
            self._accept(number, value)
        elif tag in BY_VALUE_TAG:
            self._peer.load_library(tag)
            value, state = BY_VALUE_TAG[tag].define(table, parts)
            self._accept(number, value)
            table.states[number] = state
        else:
            self._accept(number, self._peer.define_own(tag, parts))

    def _accept(self, number: int, value: Any, depth: int = 0) -> None:
        table = self._peer.table
        table.accept(number, value)
        table.releasable[number] = depth

    def _define_object(self, number: int, parts: list[Any]) -> None:
        cls = self._instance_class(parts[0])
        # Most objects have no builtin base but `object`.
        if len(parts) == 1 and type.__getattribute__(cls, "__mro__")[-2] is Proxy:
            self._accept(number, object.__new__(cls))
            return
        value = _new_instance(cls, self.values(parts[1:]))
        self._accept(number, value)
        base = containers.base_of(type(value))
        if base is not None:
            self._peer.table.synced[number] = (base, [])

    def _define_frozen(self, base: Any, number: int, parts: list[Any]) -> None:
        """Build a tuple or a frozen set from its items and, for a subclass, its class."""
        depths = self._peer.table.releasable
        depth = 1
        for item in parts[0]:
            if type(item) is list and type(item[0]) is int:
                depth = max(depth, 1 + depths.get(item[0], 0))
        if depth > MAX_DEPTH:
            raise WireError(TOO_DEEP)
        cls = self._instance_class(parts[1]) if parts[1:] else base
        self._accept(number, base.__new__(cls, self.values(parts[0])), depth)

    def _record(self, kind: Any, state: dict[Any, Any], number: int) -> Any:
        """Make a record whose `__dict__` is the synchronised dictionary of this number."""
        value = kind.__new__(kind)
        try:
            value.__dict__ = state
        except AttributeError:  # a namespace keeps the dictionary that it was born with
            table = self._peer.table
            vars(value).update(state)
            del table.numbers[id(state)]
            table.objects[number] = vars(value)
            table.numbers[id(vars(value))] = number
        return value

    def _instance_class(self, data: Any) -> Any:
        """Return the class to use here for instances of a class that the other side names."""
        if data[0] == "type":
            return self.value(data)
        return self._peer.table.proxy_classes[data[0]]

    def _class(self, description: dict[str, Any]) -> tuple[type, type]:
        """Return what stands for a described class: as a value, and as the class of instances."""
        module = require_str(description["module"])
        real = self._peer.library_class(module, require_str(description["qualname"]))
        if real is not None and issubclass(real, BaseException):
            real = self._peer.admit(real)
            return real, real
        bases = [self._instance_class(base) for base in description["bases"]]
        known, proxy_class = self._builtin_proxy_classes.get(real, (None, object))
        if description != known:
            proxy_class = build_proxy_class(self._peer, description, bases, real)
            if real is not None and bases == [object] and real.__module__ == "builtins":
                self._builtin_proxy_classes[real] = description, proxy_class
        if real is not None and self._peer.may_hold(real):
            return real, proxy_class
        return proxy_class, proxy_class

    def _apply_change(self, verb: str, number: int, first: Any, second: Any) -> None:
        """Apply one entry of `changes`. The verb says what `first` and `second` mean."""
        table = self._peer.table
        target = table.objects[number]
        if verb == "error":
            if table.is_own(number):
                raise ValueError("not the other side's exception")
            _fill_error(target, self.values(first), self.values(second))
            return
        if verb == "state":
            table.states[number].adapter.apply_change(table, number, first, second)
            return
        base, known = table.synced[number]
        table.unbatch(number)
        arriving = self.values(second)
        if containers.is_sequence(base) != (verb == "splice"):
            raise ValueError("the change does not suit the container")
        if verb == "splice":
            start, stop = first
            containers.apply(target, base, (start, stop), arriving)
            known[start:stop] = arriving
        else:
            containers.apply(target, base, self.values(first), arriving)
            known[:] = containers.contents(target, base)


def _new_instance(cls: Any, parts: list[Any]) -> Any:
    """Make an object without running any constructor but a builtin's."""
    if not issubclass(cls, (Proxy, BaseException, *known_types.CONTAINERS)):
        raise ValueError("this class has no remote instances")
    maker = _nearest_builtin(cls)
    if maker.__name__ in ("BaseExceptionGroup", "ExceptionGroup"):
        return maker.__new__(cls, *parts[0])
    if maker in known_types.VALUE_BASES:
        (bare,) = parts
        if type(bare) is not maker or maker in (tuple, frozenset):
            raise ValueError("the value does not suit the class")
        return maker.__new__(cls, bare)
    value = maker.__new__(cls)
    if issubclass(cls, deque):
        deque.__init__(value, (), *parts)
    elif issubclass(cls, defaultdict):
        defaultdict.__init__(value, *parts)
    return value


def _nearest_builtin(cls: type) -> Any:
    """Return the first builtin ancestor that has a `__new__` of its own."""
    for base in cls.__mro__:
        if id(base) in known_types.TYPE_NAMES and "__new__" in vars(base):
            return base
    return object


def _fill_error(error: Any, chain: list[Any], fields: list[Any]) -> None:
    """Give a new exception its cause, context, arguments and attributes."""
    cause, context, *args = chain
    kind = type(error)
    if id(kind) in known_types.TYPE_NAMES:
        with contextlib.suppress(TypeError):  # sets `code`, `value`, `lineno` and the like
            kind.__init__(error, *args)
    slots = vars(BaseException)
    slots["args"].__set__(error, args)
    slots["__context__"].__set__(error, context)
    if cause is not None:
        slots["__cause__"].__set__(error, cause)
    for name, value in zip(fields[::2], fields[1::2], strict=True):
        if name == "__suppress_context__":
            slots[name].__set__(error, value)
        elif not issubclass(kind, Proxy) and (name == "__notes__" or not name.startswith("__")):
            with contextlib.suppress(AttributeError, TypeError):
                setattr(error, name, value)
