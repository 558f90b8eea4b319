"""One end of a conversation. Either end may ask while it waits for an answer."""

from __future__ import annotations

from _thread import RLock
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from sys import getrecursionlimit, setrecursionlimit
from typing import Any, NoReturn

from grader.unpatched import OWN_BUILTINS
from grader.wire import known_types as names
from grader.wire.decoding import Decoder
from grader.wire.encoding import Encoder
from grader.wire.frames import Message, WireError, pack, unpack
from grader.wire.object_table import ObjectTable
from grader.wire.operations import METHODS

__builtins__ = OWN_BUILTINS

_FRAMES_PER_CROSSING = 10


class Peer(ABC):
    """What the trusted side and the Python child have in common."""

    def __init__(self, first_number: int) -> None:
        self.table = ObjectTable(first_number)
        self.decoder = Decoder(self)
        self.lock = RLock()
        self.cache_generation = object()
        """Replaced whenever what was learned about methods may no longer hold."""
        self.texts: dict[str, str] = {}
        """Strings that were sent, so that one which comes back is the one that went."""
        self.releasing = True
        self.eager = False
        """The other side can tell when an object goes, so releasing must not be put off."""
        self.array_libraries: Sequence[str] = ("numpy", "pandas")
        """Those whose values the other side can read."""
        self.encoder = Encoder
        self.borrowed_frames = 0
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
        with self.lock:
            frame = self.write(op, arguments)
            while True:
                message, values = self.read(self.exchange(frame))
                if message["op"] == "return":
                    return values[0]
                if message["op"] == "raise":
                    raise self.raised(values[0], message)
                # A recursion through callbacks may go as deep as it would in one process.
                self._borrow(_FRAMES_PER_CROSSING)
                try:
                    frame = self.answer(message, values)
                finally:
                    self._borrow(-_FRAMES_PER_CROSSING)

    def _borrow(self, frames: int) -> None:
        if frames > 0 or self.borrowed_frames:
            self.borrowed_frames += frames
            setrecursionlimit(getrecursionlimit() + frames)

    def answer(self, message: Message, values: list[Any]) -> bytes:
        quiet = "quiet" in message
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
        """The caller holds the lock."""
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
            table, work = self.table, 0
            if table.links or table.states:
                work = encoder.scan()
                if encoder.found_changes:
                    self.changed_a_container()
            encoder.finish(message)
            if self.releasing and table.loose and (released := table.sweep(work + 2, self.eager)):
                message["release"] = released
            return pack(message)
        except Exception as error:
            self.break_off(error)

    def read(self, frame: bytes) -> tuple[Message, list[Any]]:
        self.quiet += 1
        try:
            message = unpack(frame)
            values = self.decoder.read(message)
            if self.table.links:
                for value in values:
                    self.table.note_passed(value)
            if message["op"] == "fault":
                raise WireError(values[0][:300] + "")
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
        """`==` on a proxy whose class defines none."""
        return NotImplemented

    def spec_of(self, mock: Any) -> Any:
        """The class that a mock of the other side poses as, if any."""
        return None

    def copy(self, function: Callable[[Any], Any], target: Any) -> Any:
        return self.request("copy", target, function.__name__ == "deepcopy")

    def size_of(self, target: Any) -> int:
        return object.__sizeof__(target)

    def reduce(self, target: Any) -> Any:
        raise TypeError("an object of the test cannot be pickled")

    def subclass(
        self, name: str, bases: tuple[type, ...], body: dict[str, Any], keys: dict[str, Any]
    ) -> Any:
        raise TypeError("a class of the test cannot be extended")

    # Where the two ends differ.

    def before_reply(self) -> None:  # noqa: B027
        """A request has been carried out."""

    def changed_a_container(self) -> None:  # noqa: B027
        """This end has changed a linked container since the last message."""

    def load_library(self, name: str) -> None:  # noqa: B027
        """One of its values is about to be read."""

    def outgoing_text(self, text: str) -> str:
        return text

    @abstractmethod
    def encode_own(self, encoder: Encoder, value: Any) -> Any:
        """The form of a value that only this end sends, or None."""

    @abstractmethod
    def add_extras(self, message: Message, encoder: Encoder) -> None:
        """Add what rides along with a message: output, patches, the state of `random`."""

    @abstractmethod
    def receive_extras(self, message: Message) -> None:
        """Take in what rode along."""

    @abstractmethod
    def decode_own(self, tag: str, parts: list[Any]) -> Any:
        """A kind of value that only this end receives."""

    @abstractmethod
    def define_own(self, tag: str, parts: list[Any]) -> Any:
        """A kind of definition that only this end receives."""

    def describe_more(self, kind: type) -> dict[str, Any]:
        return {}

    def library_class(self, module: str, name: str) -> type | None:
        return names.loaded_class(module, name)

    def may_hold(self, kind: type) -> bool:
        """Whether the other side may hand over this real class, rather than a mirror of it."""
        return True

    def admit(self, kind: type) -> type:
        """The class to use for a builtin or library class that the other side names."""
        return kind

    def raising(self, error: BaseException) -> Message | None:
        """What rides along with an exception."""
        return None

    def raised(self, error: BaseException, message: Message) -> BaseException:
        return error

    def stale(self, proxy: Any) -> NoReturn:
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
            return (bind(method, target, kind) if bind else method)(*arguments)
    if operation == "get-item":
        return target[arguments[0]]  # a generic class
    raise TypeError(f"{kind.__name__!r} object has no {name}")
