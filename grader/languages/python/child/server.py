"""The child's end of the conversation: do to the submission what the test asks."""

import contextlib
import copy
import dataclasses
import runpy
import sys
import types
from importlib import import_module
from os import _exit, read, write
from random import getstate
from typing import Any, NamedTuple, NoReturn

from grader.languages.python.child import libraries
from grader.languages.python.child.callbacks import make_callback
from grader.languages.python.child.interpreter_state import Surroundings
from grader.languages.python.child.observer import Observer
from grader.languages.python.child.output import Events
from grader.languages.python.child.program import Program
from grader.languages.python.child.scripts import run_script
from grader.languages.python.child.snapshot import Imprint
from grader.languages.python.child.threads import Lane
from grader.unpatched import OWN_BUILTINS
from grader.wire.coroutines import Tasks
from grader.wire.encoding import Encoder, IdentityEncoder
from grader.wire.frames import Message, WireError, frame_size, pack
from grader.wire.known_types import DATACLASS_MARKS, FRAMEWORKS
from grader.wire.object_table import ObjectTable
from grader.wire.operations import METHODS
from grader.wire.peer import Peer, apply_operation, split_arguments
from grader.wire.proxies import Proxy

__builtins__ = OWN_BUILTINS

_OUT_OF_MEMORY = pack({"op": "fault", "args": ["memory"]})
_BUILDERS: dict[str, Any] = {
    "method": getattr,
    "property": property,
    "staticmethod": staticmethod,
    "classmethod": classmethod,
}


_PATIENCE = 6
"""After this many replays in a row, the program is taken to change in every test."""


class _Checkpoint(NamedTuple):
    modules: dict[str, types.ModuleType]
    imprint: Imprint
    settings: Any
    random: Any


def main(read_fd: int, write_fd: int) -> None:
    Server(read_fd, write_fd).serve()


class Server(Peer):
    _program: Program
    _surroundings: Surroundings

    def __init__(self, read_fd: int, write_fd: int) -> None:
        super().__init__(2)
        self._read_fd, self._write_fd = read_fd, write_fd
        self._buffer = bytearray()
        self._unsent: list[bytes] = []
        self._events = Events(self.request)
        self._observer: Observer | None = None
        self._extras: Message = {}
        self._heirs: set[str] = set()
        self._tasks = Tasks()
        self._moved: list[Any] = []
        """The test's databases and loggers. They are never released, and outlast the test."""
        self._lanes: dict[int, Lane] = {}
        self._checkpoint: _Checkpoint | None = None
        self._synced = self.table
        self._patience = _PATIENCE
        self._open = self._shares_random = False

    def serve(self) -> None:
        # The lock is free while the submission runs, so that its threads can call back.
        self.lock.acquire()
        while True:
            message, values = self.read(self._receive())
            self.releasing = "keep" not in message
            self.lock.release()
            reply = self.answer(message, values)
            self._unsent.append(reply)
            if message["op"] == "sync":
                self._synced = self.table.copy()
            if not self._buffer:  # a replay comes in one piece, and is answered in one
                self._send(b"")

    def before_reply(self) -> None:
        if not self.lock._is_owned():  # type: ignore[attr-defined]
            self.lock.acquire()  # kept until the next request has come

    def exchange(self, frame: bytes) -> bytes:
        self._send(frame)
        return self._receive()

    def _send(self, frame: bytes) -> None:
        frame = b"".join(self._unsent) + frame
        self._unsent.clear()
        try:
            sent = write(self._write_fd, frame)
            while sent < len(frame):
                sent += write(self._write_fd, memoryview(frame)[sent:])
        except OSError:
            _exit(0)

    def _receive(self) -> bytes:
        buffer = self._buffer
        while len(buffer) < (size := frame_size(buffer) if buffer else 1):
            if self._unsent:
                self._send(b"")
            try:
                data = read(self._read_fd, 1 << 16) or _exit(0)
            except OSError:
                _exit(0)
            if not buffer and len(data) == frame_size(data):
                return data
            buffer += data
        frame = bytes(buffer[:size])
        del buffer[:size]
        return frame

    def break_off(self, error: BaseException) -> NoReturn:
        if isinstance(error, RecursionError) and not self.quiet:
            sys.setrecursionlimit(sys.getrecursionlimit() + 50)
            error = WireError("its recursion went too deep")
        frame = _OUT_OF_MEMORY
        if not isinstance(error, MemoryError):
            with contextlib.suppress(Exception):
                cause = f"a value could not pass between your code and the test ({error!r})"
                cause = str(error) if type(error) is WireError else cause
                frame = pack({"op": "fault", "args": [cause]})
        self._send(frame)
        _exit(0)

    def perform(self, op: str, arguments: list[Any]) -> Any:
        return _HANDLERS[op](self, *arguments)

    # The life of the process.

    def _do_open(self, code: str, scratch: str, *modules: str) -> None:
        self._program = Program(code, list(modules))
        self._program.forget()
        self._surroundings = Surroundings(scratch, self._program.imports)
        if "logging" in self._program.imports:
            self._events.forward_logs()
        self._open = True

    def _do_reset(self, seed: int) -> bool:
        self.table = ObjectTable(2)
        self.cache_generation = object()
        self._program.forget()
        self._checkpoint = None
        self._events.renew()
        self._surroundings.renew(seed)
        self._shares_random = self._surroundings.uses_random
        self.encoder, self.array_libraries = Encoder, ()
        self._extras |= {"lanes": True, "identity": True}
        if self._program.finalizes or "weakref" in self._program.imports:
            self._extras["eager"] = True
        return self._shares_random

    def _do_finish(self, token: str) -> str:
        if self._observer and (seen := self._observer.report()) is not None:
            self._extras["observed"] = seen
        lingers = self._tasks.loop or self._moved or self._program.finalizes
        clean = not lingers and self._surroundings.are_clean()
        self.table = ObjectTable(2)  # what the test made goes now, and may run a `finally`
        self._extras |= {"clean": clean, "rewound": clean and self._rewind()}
        self._events.restart()
        return token

    def _do_identity(self) -> None:
        self.encoder = IdentityEncoder

    def _do_sync(self) -> None:
        """The collection ends here."""
        modules, imprint = self._program.loaded(), Imprint(self._program.owns)
        settings = self._surroundings.settings()
        with contextlib.suppress(Exception):
            if (
                self._patience > 0
                and settings
                and imprint.take(modules.values(), self.table.objects.values())
            ):
                self._checkpoint = _Checkpoint(modules, imprint, settings, getstate())
        self._patience -= 1

    def _rewind(self) -> bool:
        """Go back to the end of the collection without replaying it, if nothing has changed."""
        point = self._checkpoint
        if not (
            point
            and point.modules == self._program.loaded()
            and point.settings == self._surroundings.settings()
            and point.imprint.still_holds()
        ):
            return False
        self.table = self._synced.copy()
        self._surroundings.chance.follow(point.random)
        self._patience = _PATIENCE
        return True

    # The program.

    def _do_import(self, name: str, how: str) -> Any:
        return self._program.load(name, how)

    def _do_exports(self, module: Any) -> Any:
        return tuple(self._program.exports(module).items())

    def _do_locate(self, target: Any, name: str | None) -> Any:
        return self._program.locate(target, name)

    def _do_script(self, *arguments: Any) -> Any:
        return run_script(self._program, *arguments)

    def _do_run(self, name: str, given: Any, run_name: str | None) -> Any:
        return _without_machinery(runpy.run_module(name, given, run_name, alter_sys=True))

    # Its objects.

    def _do_get(self, target: Any, name: str) -> Any:
        if name == "__dict__" and type(target) is types.ModuleType:
            return _without_machinery(vars(target))
        value = getattr(target, name)
        if (
            type(value) is types.MethodType
            and value.__self__ is target
            and not isinstance(target, type | types.ModuleType)
            and hasattr(type(target), name)
        ):
            return _MethodName(target, name)
        return value

    def _do_set(self, target: Any, name: str, value: Any) -> None:
        setattr(target, name, value)

    def _do_delete(self, target: Any, name: str) -> None:
        delattr(target, name)

    def _do_names(self, target: Any) -> Any:
        return tuple(dir(target))

    def _do_members(self, enumeration: Any) -> Any:
        return tuple(enumeration.__members__.items())

    def _do_copy(self, target: Any, deep: bool) -> Any:
        return copy.deepcopy(target) if deep else copy.copy(target)

    def _do_call(self, target: Any, name: str | None, keywords: Any, *values: Any) -> Any:
        arguments, keys = split_arguments(keywords, list(values)) if keywords else (values, {})
        result = (target if name is None else getattr(target, name))(*arguments, **keys)
        if self._observer:
            if name is not None:
                self._observer.saw(target, name, arguments, result)
            elif issubclass(type(target), type):
                self._observer.saw(target, "__init__", arguments, result)
        return result

    def _do_operate(self, operation: str, target: Any, *arguments: Any) -> Any:
        result = apply_operation(operation, target, list(arguments))
        if self._observer and operation.startswith(("set-", "delete-", "in-place-")):
            self._observer.saw(target, METHODS[operation], arguments, result)
        return result

    def _do_begin(self, lane: int, op: str, *arguments: Any) -> None:
        if lane not in self._lanes:
            self._lanes[lane] = Lane()
        self._lanes[lane].begin(lambda: _HANDLERS[op](self, *arguments))

    def _do_collect(self, lane: int, seconds: float) -> Any:
        return self._lanes[lane].collect(seconds)

    def _do_await(self, number: int, seconds: float | None) -> Any:
        return self._tasks.poll(self.table.objects[number], seconds)

    def _do_subclass(self, name: str, bases: Any, body: Any, keys: Any) -> Any:
        self._heirs.add(dict(body)["__module__"])

        def fill(namespace: dict[str, Any]) -> None:
            for key, value in body:
                namespace[key] = value

        return types.new_class(name, bases, dict(keys), fill)

    def _do_super(self, heir: Any, target: Any, name: str) -> Any:
        return getattr(super(heir, target), name)

    # Values.

    def encode_own(self, encoder: Encoder, value: Any) -> Any:
        if type(value) is _MethodName:
            return ["method", encoder.value(value.target), value.name]
        if type(value) is types.ModuleType and self._program.owns(value.__name__):
            return encoder.define("module", value, value.__name__, hasattr(value, "__path__"))
        return None

    def request(self, op: str, *arguments: Any) -> Any:
        # A file that wraps one of an earlier test's closes it whenever it is collected.
        target = arguments[op == "operate"]
        if id(target) not in self.table.numbers and issubclass(type(target), Proxy):
            raise ReferenceError("the test that passed this object has ended")
        return Peer.request(self, op, *arguments)

    def load_library(self, name: str) -> None:
        import_module(name)

    def get(self, target: Any, name: str) -> Any:
        value = super().get(target, name)
        if name not in DATACLASS_MARKS or type(value) is not tuple:
            return value
        fields = [(each, Any, dataclasses.field(init=init)) for each, init in value]
        return getattr(dataclasses.make_dataclass("Twin", fields), name)

    def spec_of(self, mock: Any) -> Any:
        return self.request("get", mock, "__class__")

    def describe_more(self, kind: type) -> dict[str, Any]:
        if kind.__module__ not in self._heirs:
            return {}
        return {"inherits": sorted({name for base in kind.__mro__[1:] for name in vars(base)})}

    def decode_own(self, tag: str, parts: list[Any]) -> Any:
        return _BUILDERS[tag](*self.decoder.values(parts))

    def define_own(self, tag: str, parts: list[Any]) -> Any:
        if tag == "name":
            return libraries.named(*parts)
        if tag == "logger":
            self._events.forward_logs()
        if tag in ("logger", "database", "cursor"):
            self._moved.append(getattr(libraries, tag)(*self.decoder.values(parts)))
            return self._moved[-1]
        return make_callback(parts[0], self.call, self.decoder.value)

    def library_class(self, module: str, name: str) -> type | None:
        if self._open and self._program.owns(module):
            return None
        top = module.partition(".")[0]
        if top in sys.stdlib_module_names and top not in FRAMEWORKS:
            with contextlib.suppress(ImportError):
                import_module(module)
        return super().library_class(module, name)

    def add_extras(self, message: Message, encoder: Encoder) -> None:
        if self._extras:
            message |= self._extras
            self._extras = {}
        if events := self._events.pending:
            self._events.pending = []
            for event in events:
                if event[0] == "warning":
                    event[1] = encoder.value(event[1])
                elif event[0] == "log":
                    event[-1] = encoder.value(event[-1])
            message["events"] = events
        if self._shares_random and (state := self._surroundings.chance.news()):
            message["random"] = state
        if (shared := self._surroundings.numpy_random).known and (state := shared.news()):
            message["numpy-random"] = state

    def receive_extras(self, message: Message) -> None:
        if message.get("watch") is not None:
            self._observer = Observer(message["watch"])
        if "surroundings" in message:
            self.array_libraries = message["surroundings"].get("arrays", self.array_libraries)
            self._surroundings.follow(message["surroundings"], self.decoder.value)

    def raising(self, error: BaseException) -> Message:
        if type(error) is MemoryError:
            self.break_off(error)
        return {"frames": self._program.frames(error) if self._open else []}


_HANDLERS = {name[4:]: method for name, method in vars(Server).items() if name[:4] == "_do_"}


def _without_machinery(names: dict[str, Any]) -> dict[str, Any]:
    machinery = ("__builtins__", "__spec__", "__loader__")
    return {key: value for key, value in names.items() if key not in machinery}


class _MethodName:
    def __init__(self, target: Any, name: str) -> None:
        self.target, self.name = target, name
