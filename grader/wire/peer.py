"""The request loop that the test process and the Python child share."""

from __future__ import annotations

from _thread import RLock
from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Sequence
from sys import getrecursionlimit, setrecursionlimit
from typing import Any, NoReturn

from grader.unpatched import OWN_BUILTINS
from grader.wire import known_types
from grader.wire.checks import require_str
from grader.wire.decoding import Decoder
from grader.wire.encoding import Encoder
from grader.wire.frames import Message, WireError, pack, unpack
from grader.wire.libraries.registry import BY_NAME
from grader.wire.object_table import ObjectTable
from grader.wire.operations import METHODS

__builtins__ = OWN_BUILTINS

_FRAMES_PER_CALLBACK = 10
"""About how many stack frames of our own lie between a request and the callback that it causes."""
_MAX_FAULT_LENGTH = 300


class Peer(ABC):
    """One end of the conversation. `Bridge` is the trusted end, and `Server` is the child's.

    A peer sends a request and waits for its `return` or `raise`. While it waits, it answers the
    other end's requests, so calls nest as they would in one process. Only the thread that holds
    `lock` may write or read a message. Any failure to do so ends the conversation, through
    `break_off`, because the two tables may no longer agree.

    A subclass supplies the transport, carries out requests, and overrides the hooks at the end.
    """

    def __init__(self, first_number: int) -> None:
        self.table = ObjectTable(first_number)
        self.decoder = Decoder(self)
        self.lock = RLock()
        self.cache_generation = object()
        """Replaced whenever what was learned about methods may no longer hold."""
        self.texts: dict[str, str] = {}
        """Strings that were sent, so that one which comes back is the one that went."""
        self.releasing = True
        """Whether unused objects are dropped from the table. During a collection they are kept."""
        self.eager = False
        """The other side can tell when an object goes, so releasing must not be put off."""
        self.readable_libraries: Container[str] = BY_NAME
        """The names of the adapters whose values the other side can read."""
        self.encoder = Encoder
        self.borrowed_frames = 0
        """By how much the recursion limit is raised for the callbacks in progress."""
        self.quiet = 0
        """While positive, containers are half updated: their changes are not looked for."""

    @abstractmethod
    def exchange(self, frame: bytes) -> bytes:
        """Send one frame, and return the other side's next."""

    @abstractmethod
    def perform(self, op: str, arguments: list[Any]) -> Any:
        """Do what the other side asks."""

    @abstractmethod
    def break_off(self, error: BaseException) -> NoReturn:
        """End a conversation whose messages can no longer be written or read."""

    def request(self, op: str, *arguments: Any) -> Any:
        """Ask the other side to do something, and return its result or raise its exception."""
        with self.lock:
            frame = self.write(op, arguments)
            while True:
                message, values = self.read(self.exchange(frame))
                if message["op"] == "return":
                    return values[0]
                if message["op"] == "raise":
                    raise self.raised(values[0], message)
                # A recursion through callbacks may go as deep as it would in one process.
                self._borrow_frames(_FRAMES_PER_CALLBACK)
                try:
                    frame = self.answer(message, values)
                finally:
                    self._borrow_frames(-_FRAMES_PER_CALLBACK)

    def _borrow_frames(self, frames: int) -> None:
        if frames > 0 or self.borrowed_frames:
            self.borrowed_frames += frames
            setrecursionlimit(getrecursionlimit() + frames)

    def answer(self, message: Message, values: list[Any]) -> bytes:
        """Carry out a request, and return the frame of the reply."""
        quiet = int("quiet" in message)
        self.quiet += quiet
        try:
            try:
                result = self.perform(message["op"], values)
            except BaseException as error:
                values.clear()
                self.before_reply()
                return self.write("raise", (error,), self.raising(error))
            values.clear()  # so that the arguments can be released at once
            self.before_reply()
            return self.write("return", (result,))
        finally:
            self.quiet -= quiet

    def write(self, op: str, arguments: Sequence[Any], extras: Message | None = None) -> bytes:
        """Return the frame of a message, with all that has changed. The caller holds the lock."""
        try:
            encoder = self.encoder(self)
            message: Message = {"op": op, "args": [*map(encoder.value, arguments)]}
            if extras:
                message |= extras
            if self.quiet:
                message["quiet"] = True
                encoder.finish(message)
                return pack(message)
            self.add_extras(message, encoder)
            table = self.table
            work = 2  # for the message itself
            if table.synced or table.states:
                work += encoder.scan()
                if encoder.found_changes:
                    self.changed_a_container()
            encoder.finish(message)
            if self.releasing and table.releasable:
                released = table.sweep(work, self.eager)
                if released:
                    message["release"] = released
            return pack(message)
        except Exception as error:
            self.break_off(error)

    def read(self, frame: bytes) -> tuple[Message, list[Any]]:
        """Take in a frame, and return its message and the decoded arguments."""
        self.quiet += 1
        try:
            message = unpack(frame)
            values = self.decoder.read(message)
            if self.table.synced:
                for value in values:
                    self.table.note_passed(value)
            if message["op"] == "fault":
                raise WireError(require_str(values[0])[:_MAX_FAULT_LENGTH])
            if message["op"] in ("return", "raise"):
                (value,) = values
                if message["op"] == "raise" and not issubclass(type(value), BaseException):
                    raise ValueError("not an exception")
            return message, values
        except Exception as error:
            self.break_off(error)
        finally:
            self.quiet -= 1

    # What proxies ask for.

    def get(self, target: Any, name: str) -> Any:
        return self.request("get", target, name)

    def assign(self, target: Any, name: str, value: Any) -> None:
        self.cache_generation = object()
        self.request("set", target, name, value)

    def call(
        self, target: Any, name: str | None, arguments: Sequence[Any], keys: dict[str, Any]
    ) -> Any:
        """Call `target`, or its method `name`. The last `len(keys)` values are keywords'."""
        return self.request("call", target, name, tuple(keys) or None, *arguments, *keys.values())

    def operate(self, operation: str, target: Any, *arguments: Any) -> Any:
        return self.request("operate", operation, target, *arguments)

    def compared_by_identity(self, other: Any) -> Any:
        """Answer `==` for a proxy whose class does not define it."""
        return NotImplemented

    def spec_of(self, mock: Any) -> Any:
        """Return the class that a mock of the other side poses as, if any."""
        return None

    def copy(self, function: Callable[[Any], Any], target: Any) -> Any:
        """Have the other side apply `copy.copy` or `copy.deepcopy` to its object."""
        return self.request("copy", target, function.__name__ == "deepcopy")

    def size_of(self, target: Any) -> int:
        return object.__sizeof__(target)

    def reduce(self, target: Any) -> Any:
        """Answer `pickle` for a proxy."""
        raise TypeError("an object of the test cannot be pickled")

    def subclass(
        self, name: str, bases: tuple[type, ...], body: dict[str, Any], keys: dict[str, Any]
    ) -> Any:
        """Carry out a `class` statement that has a proxy class among its bases."""
        raise TypeError("a class of the test cannot be extended")

    # Hooks, for where the two ends differ.

    def before_reply(self) -> None:  # noqa: B027
        """Called when a request has been carried out, before its reply is written."""

    def changed_a_container(self) -> None:  # noqa: B027
        """Called when this end has changed a synchronised container since the last message."""

    def load_library(self, name: str) -> None:  # noqa: B027
        """Called before a value of this library is read."""

    def outgoing_text(self, text: str) -> str:
        """Return the string to send in place of `text`."""
        return text

    @abstractmethod
    def encode_own(self, encoder: Encoder, value: Any) -> Any:
        """Return the form of a value that only this end sends, or None."""

    @abstractmethod
    def add_extras(self, message: Message, encoder: Encoder) -> None:
        """Add what is sent along with a message, such as output and interpreter state."""

    @abstractmethod
    def receive_extras(self, message: Message) -> None:
        """Take in what the other end's `add_extras` added."""

    @abstractmethod
    def decode_own(self, tag: str, parts: list[Any]) -> Any:
        """Read a kind of value that only this end receives."""

    @abstractmethod
    def define_own(self, tag: str, parts: list[Any]) -> Any:
        """Build the object of a kind of definition that only this end receives."""

    def describe_more(self, kind: type) -> dict[str, Any]:
        """Return more entries for the description of a class."""
        return {}

    def library_class(self, module: str, name: str) -> type | None:
        """Return this side's own copy of a class that the other side names, if it has one."""
        return known_types.loaded_class(module, name)

    def may_hold(self, kind: type) -> bool:
        """Whether the other side may hand over this real class, rather than a proxy of it."""
        return True

    def admit(self, kind: type) -> type:
        """Return the class to use for a builtin or library class that the other side names."""
        return kind

    def raising(self, error: BaseException) -> Message | None:
        """Return the extras to send along with an exception."""
        return None

    def raised(self, error: BaseException, message: Message) -> BaseException:
        """Return the exception to raise for one that the other side has sent."""
        return error

    def refuse_stale(self, proxy: Any) -> NoReturn:
        """Refuse to send a proxy that is no longer in the table."""
        raise WireError(f"a `{type(proxy).__name__}` from an earlier test was used again")


def split_arguments(keywords: Any, values: list[Any]) -> tuple[list[Any], dict[str, Any]]:
    """Undo the packing of `Peer.call`."""
    if not keywords:
        return values, {}
    count = len(keywords)
    return values[:-count], dict(zip(keywords, values[-count:], strict=True))


def apply_operation(operation: str, target: Any, arguments: list[Any]) -> Any:
    """Call a special method as the interpreter does: from the class, never the instance."""
    name = METHODS[operation]
    kind = type(target)
    for base in kind.__mro__:
        if name in base.__dict__:
            method = base.__dict__[name]
            bind = getattr(type(method), "__get__", None)
            if bind:
                method = bind(method, target, kind)
            return method(*arguments)
    if operation == "get-item":
        return target[arguments[0]]  # a generic class
    raise TypeError(f"{kind.__name__!r} object has no {name}")
