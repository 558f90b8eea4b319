"""The child's end of the conversation: it does to the submission what the test asks."""

import contextlib
import copy
import dataclasses
import runpy
import sys
import types
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from os import _exit
from typing import Any, NamedTuple, NoReturn

from grader.languages.python.child import buffers, libraries
from grader.languages.python.child.callbacks import make_callback
from grader.languages.python.child.interpreter_state import ChildInterpreterState
from grader.languages.python.child.observer import Observer
from grader.languages.python.child.output import OutputQueue
from grader.languages.python.child.pipes import FramePipes
from grader.languages.python.child.program import Program
from grader.languages.python.child.search_path import WorkingFolderFinder
from grader.languages.python.child.snapshot import HeapSnapshot
from grader.languages.python.child.threads import WorkerThread
from grader.unpatched import OWN_BUILTINS
from grader.wire.coroutines import Tasks
from grader.wire.encoding import Encoder, IdentityEncoder
from grader.wire.frames import Message, WireError, pack
from grader.wire.known_types import DATACLASS_MARKS, FRAMEWORKS
from grader.wire.libraries.registry import ADAPTERS
from grader.wire.object_table import CHILD_FIRST_NUMBER, ObjectTable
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


_SNAPSHOT_ATTEMPTS = 6
"""After this many replays in a row, the program is taken to change in every test."""
_SPARE_FRAMES = 50
"""Enough stack to report a `RecursionError`."""


class _ChildCheckpoint(NamedTuple):
    """The child's state at the end of the collection."""

    modules: dict[str, types.ModuleType]
    snapshot: HeapSnapshot
    settings: Any
    libraries: list[Any]


def main(read_fd: int, write_fd: int) -> None:
    Server(read_fd, write_fd).serve()


class Server(Peer):
    """Answers the test process's requests. The method `_do_x` handles the request `x`.

    `open` comes once and names the program. Each test then starts with a replay of the collection,
    from `reset` to `sync`, and ends with `finish`. The reply to `finish` says whether this process
    can serve another test ("clean"), and whether it is back at the checkpoint and needs no replay
    ("rewound").
    """

    _program: Program
    _interpreter: ChildInterpreterState

    def __init__(self, read_fd: int, write_fd: int) -> None:
        super().__init__(CHILD_FIRST_NUMBER)
        self._pipes = FramePipes(read_fd, write_fd)
        self._output = OutputQueue(self.request)
        self._observer: Observer | None = None
        self._extras: Message = {}
        self._subclass_modules: set[str] = set()
        """The test modules that have derived a class from one of the submission's."""
        self._tasks = Tasks()
        self._handed_over: list[Any] = []
        """The test's databases and loggers. They are never released, and outlast the test."""
        self._threads: dict[int, WorkerThread] = {}
        self._checkpoint: _ChildCheckpoint | None = None
        self._checkpoint_table = self.table
        self._snapshot_attempts = _SNAPSHOT_ATTEMPTS
        self._open = False

    def serve(self) -> None:
        # The lock is free while the submission runs, so that its threads can call back.
        self.lock.acquire()
        while True:
            message, values = self.read(self._pipes.receive())
            self.releasing = "keep" not in message
            self.lock.release()
            reply = self.answer(message, values)
            if message["op"] == "sync":
                self._checkpoint_table = self.table.copy()
            self._pipes.reply(reply)

    def before_reply(self) -> None:
        if not self.lock._is_owned():  # type: ignore[attr-defined]
            self.lock.acquire()  # kept until the next request has come

    def exchange(self, frame: bytes) -> bytes:
        self._pipes.send(frame)
        return self._pipes.receive()

    def break_off(self, error: BaseException) -> NoReturn:
        if isinstance(error, RecursionError) and not self.quiet:
            sys.setrecursionlimit(sys.getrecursionlimit() + _SPARE_FRAMES)
            error = WireError("its recursion went too deep")
        frame = _OUT_OF_MEMORY
        if not isinstance(error, MemoryError):
            with contextlib.suppress(Exception):
                cause = f"a value could not pass between your code and the test ({error!r})"
                if type(error) is WireError:
                    cause = str(error)
                frame = pack({"op": "fault", "args": [cause]})
        self._pipes.send(frame)
        _exit(0)

    def perform(self, op: str, arguments: list[Any]) -> Any:
        return _HANDLERS[op](self, *arguments)

    # The life of the process.

    def _do_open(self, code: str, scratch: str, *modules: str) -> None:
        self._program = Program(code, list(modules))
        self._program.forget()
        sys.meta_path.append(WorkingFolderFinder(code, scratch))
        self._interpreter = ChildInterpreterState(scratch, self._program.imports)
        if "logging" in self._program.imports:
            self._output.forward_logs()
        self._open = True

    def _do_reset(self, seed: int) -> bool:
        """Start afresh and announce our features. Return whether to share random numbers."""
        self.table = ObjectTable(CHILD_FIRST_NUMBER)
        self.cache_generation = object()
        self._program.forget()
        self._checkpoint = None
        self._output.renew()
        self._interpreter.renew(seed)
        self.encoder = Encoder
        self.readable_libraries = ()
        # The key `lanes` says that calls from several of a test's threads may overlap.
        self._extras |= {"lanes": True, "identity": True}
        if self._program.finalizes or "weakref" in self._program.imports:
            self._extras["eager"] = True
        return self._interpreter.program_needs.random_numbers

    def _do_finish(self, token: str) -> str:
        """End a test. The token is returned to show that the reply is to this request."""
        self._output.end_test()
        if self._observer:
            observed = self._observer.report()
            if observed is not None:
                self._extras["observed"] = observed
        elif "_grader_probes" in sys.modules:  # diagnosis has put them into the program
            self._extras["observed"] = sys.modules["_grader_probes"].report()
        leaves_state = self._tasks.loop or self._handed_over or self._program.finalizes
        clean = not (leaves_state or self._output.caught) and self._interpreter.is_clean()
        # Dropping the table frees what the test made, which may run a generator's `finally`.
        self.table = ObjectTable(CHILD_FIRST_NUMBER)
        self._extras |= {"clean": clean, "rewound": clean and self._return_to_checkpoint()}
        self._output.restart()
        return token

    def _do_identity(self) -> None:
        self.encoder = IdentityEncoder

    def _do_sync(self) -> None:
        """End the collection, and save a checkpoint if the program's state can be compared."""
        self._output.keep_forwarding_logs()
        modules = self._program.loaded()
        snapshot = HeapSnapshot(self._program.owns)
        settings = self._interpreter.settings()
        with contextlib.suppress(Exception):
            if (
                self._snapshot_attempts > 0
                and settings
                and not self._program.has_written()  # only a replay would write it again
                and snapshot.take(modules.values(), self.table.objects.values())
            ):
                saved = self._interpreter.save_libraries()
                self._checkpoint = _ChildCheckpoint(modules, snapshot, settings, saved)
        self._snapshot_attempts -= 1

    def _return_to_checkpoint(self) -> bool:
        """Go back to the end of the collection without replaying it, if nothing has changed."""
        point = self._checkpoint
        if not (
            point
            and point.modules == self._program.loaded()
            and point.settings == self._interpreter.settings()
            and point.snapshot.still_holds()
        ):
            return False
        self.table = self._checkpoint_table.copy()
        self._interpreter.restore_libraries(point.libraries)
        self._snapshot_attempts = _SNAPSHOT_ATTEMPTS
        return True

    # The program.

    def _do_import(self, name: str, how: str) -> Any:
        return self._program.load(name, how)

    def _do_exports(self, module: Any) -> Any:
        return tuple(self._program.exports(module).items())

    def _do_locate(self, target: Any, name: str | None) -> Any:
        return self._program.locate(target, name)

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
        function = target if name is None else getattr(target, name)
        result = function(*arguments, **keys)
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

    def _do_begin(self, number: int, op: str, *arguments: Any) -> None:
        if number not in self._threads:
            self._threads[number] = WorkerThread()
        self._threads[number].begin(partial(_HANDLERS[op], self, *arguments))

    def _do_collect(self, number: int, seconds: float) -> Any:
        return self._threads[number].collect(seconds)

    def _do_await(self, number: int, seconds: float | None) -> Any:
        return self._tasks.poll(self.table.objects[number], seconds)

    def _do_subclass(self, name: str, bases: Any, body: Any, keys: Any) -> Any:
        self._subclass_modules.add(dict(body)["__module__"])

        def fill(namespace: dict[str, Any]) -> None:
            for key, value in body:
                namespace[key] = value

        return types.new_class(name, bases, dict(keys), fill)

    def _do_super(self, subclass: Any, target: Any, name: str) -> Any:
        return getattr(super(subclass, target), name)

    # Values.

    def encode_own(self, encoder: Encoder, value: Any) -> Any:
        if type(value) is _MethodName:
            return ["method", encoder.value(value.target), value.name]
        if type(value) is types.ModuleType and self._program.owns(value.__name__):
            return encoder.define("module", value, value.__name__, hasattr(value, "__path__"))
        return None

    def request(self, op: str, *arguments: Any) -> Any:
        # A file that wraps one of an earlier test's closes it whenever it is collected.
        target = arguments[1] if op == "operate" else arguments[0]
        if id(target) not in self.table.numbers and issubclass(type(target), Proxy):
            raise ReferenceError("the test that passed this object has ended")
        return Peer.request(self, op, *arguments)

    def call(
        self, target: Any, name: str | None, arguments: Sequence[Any], keys: dict[str, Any]
    ) -> Any:
        if len(arguments) == 1 and type(arguments[0]) in buffers.BUFFERS:
            # A method of the test's is a stand-in function, unless it is called by its name.
            method = target.__name__ if type(target) is types.FunctionType else name
            if method in buffers.FILE_METHODS:
                return buffers.call_with_bytes(
                    method, arguments[0], lambda data: Peer.call(self, target, name, [data], keys)
                )
        return Peer.call(self, target, name, arguments, keys)

    def load_library(self, name: str) -> None:
        import_module(name)

    def get(self, target: Any, name: str) -> Any:
        """Fetch an attribute. For a test's dataclass, rebuild what `dataclasses` looks for."""
        value = super().get(target, name)
        if name not in DATACLASS_MARKS or type(value) is not tuple:
            return value
        fields = [(each, Any, dataclasses.field(init=init)) for each, init in value]
        # A local dataclass with the same fields has the attribute in its real form.
        return getattr(dataclasses.make_dataclass("Twin", fields), name)

    def spec_of(self, mock: Any) -> Any:
        return self.request("get", mock, "__class__")

    def describe_more(self, kind: type) -> dict[str, Any]:
        if kind.__module__ not in self._subclass_modules:
            return {}
        inherited: set[str] = set()
        for base in kind.__mro__[1:]:
            inherited.update(vars(base))
        return {"inherits": sorted(inherited)}

    def decode_own(self, tag: str, parts: list[Any]) -> Any:
        return _BUILDERS[tag](*self.decoder.values(parts))

    def define_own(self, tag: str, parts: list[Any]) -> Any:
        if tag == "name":
            return libraries.named(*parts)
        if tag == "logger":
            self._output.forward_logs()
            self._handed_over.append(libraries.logger(*self.decoder.values(parts)))
            return self._handed_over[-1]
        for adapter in ADAPTERS:
            if tag in adapter.moved_tags:
                self._handed_over.append(adapter.rebuild_moved(tag, self.decoder.values(parts)))
                return self._handed_over[-1]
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
        if self._output.caught:
            self._output.read_caught()
        if self._output.pending:
            message["events"] = self._output.take(encoder.value)
        self._interpreter.report_to_test(message)

    def receive_extras(self, message: Message) -> None:
        if message.get("watch") is not None:
            self._observer = Observer(message["watch"])
        if "streams" in message:
            self._output.follow_streams(message["streams"])
        if "surroundings" in message:
            changes = message["surroundings"]
            self.readable_libraries = changes.get("arrays", self.readable_libraries)
            self._interpreter.follow(changes, self.decoder.value)

    def raising(self, error: BaseException) -> Message:
        if type(error) is MemoryError:
            self.break_off(error)
        return {"frames": self._program.frames(error) if self._open else []}


_HANDLERS = {
    name.removeprefix("_do_"): method
    for name, method in vars(Server).items()
    if name.startswith("_do_")
}


def _without_machinery(names: dict[str, Any]) -> dict[str, Any]:
    machinery = ("__builtins__", "__spec__", "__loader__")
    return {key: value for key, value in names.items() if key not in machinery}


class _MethodName:
    """A bound method, sent as its object and name so that the test can call it in one request."""

    def __init__(self, target: Any, name: str) -> None:
        self.target = target
        self.name = name
