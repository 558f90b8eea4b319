"""JSON to values. The input is untrusted: it may fail in any way, but it commands nothing."""

from __future__ import annotations

import contextlib
from collections import defaultdict, deque
from sys import intern
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from grader.unpatched import OWN_BUILTINS
from grader.wire import containers as links
from grader.wire import known_types as names
from grader.wire.coroutines import await_remote
from grader.wire.encoding import COPIED, MAX_DEPTH, TOO_DEEP
from grader.wire.frames import Message, WireError
from grader.wire.libraries import numpy_values as arrays
from grader.wire.libraries import pandas_values
from grader.wire.proxies import Proxy, build_mirror
from grader.wire.scalars import READERS
from grader.wire.type_hints import join_hint

if TYPE_CHECKING:
    from grader.wire.peer import Peer

__builtins__ = OWN_BUILTINS

_SCALARS = {type(None), bool, int, float, str}
_EMPTY = {"list": list, "dict": dict, "set": set}
_RECORDS = {kind.__name__: kind for kind in names.RECORDS}


class Decoder:
    """Reads messages into a peer's table."""

    def __init__(self, peer: Peer) -> None:
        self._peer = peer
        self._builtin_mirrors: dict[type | None, tuple[Any, type]] = {}
        """Of functions, generators and the like, which nearly every test meets anew."""

    def value(self, data: Any) -> Any:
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
            return self._peer.admit(names.TYPES[data[1]])
        if tag == "constant":
            return names.CONSTANTS[data[1]]
        if tag == "slice":
            return slice(*self.values(data[1:]))
        if tag == "hint":
            return join_hint(*self.values(data[1:]))
        if tag == "view":
            return MappingProxyType(self._dict(data[1]))
        if tag in READERS:
            return READERS[tag](*data[1:])
        if tag == "numpy":
            self._peer.load_library(tag)
            return arrays.read_value(*data[1:])
        if tag == "pandas":
            self._peer.load_library(tag)
            return pandas_values.read(data[1])
        return self._peer.decode_own(tag, data[1:])

    def values(self, items: list[Any]) -> list[Any]:
        if type(items) is not list:
            raise ValueError("not a list of values")
        if len(items) > 16 and set(map(type, items)) <= _SCALARS:
            return items
        return list(map(self.value, items))

    def read(self, message: Message) -> list[Any]:
        """Take in a message's definitions and changes, and return its arguments."""
        if len(message) == 2:
            return [*map(self.value, message["args"])]
        for tag, number, *parts in message.get("define", ()):
            self._define(tag, number, parts)
        if "changes" in message:
            # Adding a key asks for its hash, which may rest on a sequence or an inner container.
            changes = message["changes"][::-1]
            for verb in ("splice", "update", "error", "state"):
                for change in changes:
                    if change[0] == verb:
                        self._change(*change)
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
        table = self._peer.table
        if tag == "class":
            standing, mirror = self._class(parts[0])
            table.accept(number, standing)
            table.mirrors[number] = mirror
            return
        if tag == "object" and len(parts) == 1:
            cls = self._mirror(parts[0])
            if type.__getattribute__(cls, "__mro__")[-2] is Proxy:  # no builtin base: most objects
                table.accept(number, object.__new__(cls))
                table.loose[number] = 0
                return
        depth = 0
        if tag in _EMPTY:
            value: Any = _EMPTY[tag]()
        elif tag == "object":
            value = _instance(self._mirror(parts[0]), self.values(parts[1:]))
        elif tag == "tuple" or tag == "frozenset":
            inner = (x[0] for x in parts[0] if type(x) is list and type(x[0]) is int)
            depth = 1 + max((table.loose.get(each, 0) for each in inner), default=0)
            if depth > MAX_DEPTH:
                raise WireError(TOO_DEEP)
            base: Any = names.TYPES[tag]
            cls = self._mirror(parts[1]) if parts[1:] else base
            value = base.__new__(cls, self.values(parts[0]))
        elif tag == "record":
            value = self._record(_RECORDS[parts[0]], self._dict(parts[1]), parts[1][0])
        elif tag == "awaitable":
            value = await_remote(self._peer.request, number)
        elif tag == "copy":
            value = self.value(parts[0])
            if id(type(value)) not in COPIED:
                raise ValueError("not a value that is copied")
        elif tag in ("numpy", "pandas"):
            self._peer.load_library(tag)
            value, state = arrays.build(table, *parts)
        else:
            value = self._peer.define_own(tag, parts)
        table.accept(number, value)
        table.loose[number] = depth
        if tag in ("numpy", "pandas"):
            table.states[number] = state
        if tag in _EMPTY or tag == "object":
            base = links.base_of(type(value))
            if base is not None:
                table.links[number] = (base, [])

    def _record(self, kind: Any, state: dict[Any, Any], number: int) -> Any:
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

    def _mirror(self, data: Any) -> Any:
        if data[0] == "type":
            return self.value(data)
        return self._peer.table.mirrors[data[0]]

    def _class(self, description: dict[str, Any]) -> tuple[type, type]:
        """What stands for a class of the other side as a value, and as the class of instances."""
        real = self._peer.library_class(description["module"] + "", description["qualname"] + "")
        if real is not None and issubclass(real, BaseException):
            real = self._peer.admit(real)
            return real, real
        bases = [self._mirror(base) for base in description["bases"]]
        known, mirror = self._builtin_mirrors.get(real, (None, object))
        if description != known:
            mirror = build_mirror(self._peer, description, bases, real)
            if real is not None and bases == [object] and real.__module__ == "builtins":
                self._builtin_mirrors[real] = description, mirror
        return real if real is not None and self._peer.may_hold(real) else mirror, mirror

    def _change(self, verb: str, number: int, first: Any, second: Any) -> None:
        table = self._peer.table
        target = table.objects[number]
        if verb == "error":
            if (number - table.next) % 2 == 0:
                raise ValueError("not the other side's exception")
            _fill_error(target, self.values(first), self.values(second))
            return
        if verb == "state":
            arrays.change(table, number, first, second)
            return
        base, seen = table.links[number]
        table.unbatch(number)
        arriving = self.values(second)
        if links.is_sequence(base) != (verb == "splice"):
            raise ValueError("the change does not suit the container")
        if verb == "splice":
            start, stop = first
            links.apply(target, base, (start, stop), arriving)
            seen[start:stop] = arriving
        else:
            links.apply(target, base, self.values(first), arriving)
            seen[:] = links.contents(target, base)


def _instance(cls: Any, parts: list[Any]) -> Any:
    """Make an object without running any constructor but a builtin's."""
    if not issubclass(cls, (Proxy, BaseException, *names.CONTAINERS)):
        raise ValueError("this class has no remote instances")
    maker: Any = next(
        base
        for base in cls.__mro__
        if id(base) in names.TYPE_NAMES and "__new__" in vars(base)  # the nearest builtin
    )
    if maker.__name__ in ("BaseExceptionGroup", "ExceptionGroup"):
        return maker.__new__(cls, *parts[0])
    if maker in names.VALUE_BASES:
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


def _fill_error(error: Any, chain: list[Any], fields: list[Any]) -> None:
    cause, context, *args = chain
    kind = type(error)
    if id(kind) in names.TYPE_NAMES:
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
