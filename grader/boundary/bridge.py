"""The test process's end of the conversation with the child that runs the submission."""

from __future__ import annotations

import inspect
import pickle
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from enum import EnumMeta
from functools import partial
from itertools import islice
from threading import Thread, current_thread
from threading import enumerate as live_threads
from traceback import walk_stack
from typing import Any, NoReturn

from grader.boundary.call_log import CallLog, Step
from grader.boundary.callbacks import CallbackEncoder, decorated_class, flatten_class
from grader.boundary.code_origin import CodeOrigin
from grader.boundary.faults import Fault, unsupported
from grader.boundary.guards.attributes import AttributeGuard
from grader.boundary.guards.comparisons import ComparisonGuard
from grader.boundary.guards.evaluation import vet
from grader.boundary.guards.files import FileGuard
from grader.boundary.importer import ModuleProxy, Placeholder
from grader.boundary.interpreter_state import InterpreterState, State
from grader.boundary.output import OutputRelay
from grader.boundary.remote_errors import break_off_message, submission_frames
from grader.boundary.suite_scan import SuiteScan, tracing_fault
from grader.boundary.supervisor import GARBLED, CpuAllowance, Supervisor
from grader.boundary.threads import ConcurrentCalls
from grader.results import Frame
from grader.unpatched import OWN_BUILTINS
from grader.wire import containers, known_types
from grader.wire.checks import require_int
from grader.wire.encoding import Encoder, IdentityEncoder
from grader.wire.frames import Message, pack, unpack
from grader.wire.object_table import TRUSTED_FIRST_NUMBER, ObjectTable
from grader.wire.peer import Peer
from grader.wire.proxies import IterableProxyClass, Method, Proxy, ProxyClass, is_subclass
from grader.wire.scalars import LocalPath

__builtins__ = OWN_BUILTINS

_TRACEBACKS_KEPT = 20
_MAX_TEXT_LENGTH = 1000
_MAX_TEXTS = 10_000
_FRAMES_TO_THE_TEST = 5
"""Stack frames from `_asked_by_name` to the test. Between them are `_operate`, the guard's
`operate`, the bridge's `operate` and the proxy's method."""


class Escaped(BaseException):
    """Replaces a submission's exception that pytest would obey, such as `KeyboardInterrupt`."""


@dataclass
class _Checkpoint:
    """This side's state at the end of the collection, from which every test starts."""

    table: ObjectTable
    interpreter_state: State
    makers: dict[int, Step]


class Bridge(Peer):
    """Sends the child what the tests do with proxies, and lets the guards judge what comes back.

    A test process has one bridge, which goes through these steps for each submission:

    1. `begin_collection` resets the child. While pytest imports the test files, every request and
       its reply are recorded in `transcript`.
    2. `end_collection` saves a checkpoint.
    3. Before each test, `restore_checkpoint` replays the transcript to freshly imported modules.
       That brings back the objects made at collection, under the same numbers.
    4. `end_test` follows the test.

    Nothing that the child sends is trusted. The first fault of a test is kept in `fault`, so
    catching its exception does not save the test. Once the child is `dead`, every request raises
    that fault until the next test begins.
    """

    def __init__(self, supervisor: Supervisor, origin: CodeOrigin, files: FileGuard) -> None:
        super().__init__(TRUSTED_FIRST_NUMBER)
        self.supervisor = supervisor
        self.files = files
        self.folder = files
        self.unguarded = files.unguarded
        self.attribute_guard = AttributeGuard(origin)
        self.comparison_guard = ComparisonGuard(self._operate, self._refuse_comparison)
        self.interpreter_state = InterpreterState(
            origin, str(supervisor.workdir.scratch), self.attribute_guard.library_name
        )
        files.on_dirty = self.interpreter_state.mark_dirty
        files.on_exec = partial(vet, origin, self.comparison_guard, self.refuse)
        self.calls = CallLog(self)
        self.events = OutputRelay()
        self._concurrent_calls = ConcurrentCalls(self)
        self.fault: Fault | None = None
        """This test's first fault. It fails the test, whatever became of the exception."""
        self.requests = 0
        self.callbacks = 0
        self.collecting = False
        self._offers_identity = False
        self._origin = origin
        self._dead: Fault | None = None
        self.transcript: list[tuple[bytes, bytes]] = []
        self._checkpoint: _Checkpoint | None = None
        self._tracebacks: dict[int, tuple[BaseException, tuple[Frame, ...]]] = {}
        self._callback_encoder = CallbackEncoder(self)
        self._leftover_threads: set[Thread] = set()

    # Collections and tests.

    def begin_job(
        self,
        program: Mapping[str, bytes],
        working_files: Mapping[str, bytes],
        permits: Iterable[str],
        opened: Iterable[str],
        recording: bool,
    ) -> None:
        """Set the guards up for a program. `recording` says that it is the reference."""
        self.comparison_guard.recording = recording
        self.attribute_guard.recording = recording
        self.attribute_guard.private = set(permits)
        self.files.recording = recording
        self.files.program = program
        self.files.working_files = working_files
        self.files.opened = set(opened)
        self.cache_generation = object()

    def permit(self, permits: Iterable[str]) -> None:
        """Allow what the reference needed in the collection or the test that comes next."""
        self.comparison_guard.permits = set(permits)

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Turn the file guard on, for as long as the tests' code runs."""
        self.files.refuse = self.refuse
        try:
            yield
        finally:
            self.files.refuse = None

    def begin_collection(self, seed: int, allowance: CpuAllowance) -> None:
        """Reset both sides for a new collection, and learn which features the child has."""
        self.begin_test()
        self.supervisor.stop()
        self.table = ObjectTable(TRUSTED_FIRST_NUMBER)
        self.transcript = []
        self._checkpoint = None
        self.collecting = True
        self.releasing = False
        self.calls.restart({})
        self.interpreter_state.begin(seed)
        self.supervisor.start()
        self.supervisor.allow(allowance)
        reply = unpack(self.exchange(pack({"op": "reset", "args": [seed]})))
        self.interpreter_state.program_needs.random_numbers = reply["args"] == [True]
        self._concurrent_calls.offered = "lanes" in reply
        self._offers_identity = "identity" in reply
        self.eager = "eager" in reply
        self.encoder = Encoder

    def end_collection(self) -> None:
        """Turn on the features that the collected tests need, and save the checkpoint."""
        with self.files.unguarded():
            scan = SuiteScan(self._origin)
        self.files.show_program(scan.files_looked_for(self.files.program))
        for name in self._origin.modules():
            vars(sys.modules[name]).setdefault("issubclass", is_subclass)
        try:
            for cls in list(self.table.objects.values()):
                self._cache_members(cls)
            if self._offers_identity and scan.compares_identity():
                self.encoder = IdentityEncoder
                self.request("identity")
            self.request("sync")
            self.supervisor.check()  # what it wrote is about to be read
        except Fault as fault:
            self.abort(fault)
        except BaseException as error:
            if self.traceback_of(error) is None:
                raise
            self.abort(Fault("crashed", GARBLED))
        self.collecting = False
        self.releasing = True
        self._checkpoint = _Checkpoint(
            self.table.copy(), self.interpreter_state.last_sent(), self.calls.makers
        )
        self.calls.restart(self._checkpoint.makers)

    def _cache_members(self, cls: Any) -> None:
        """If `cls` is an enumeration, fetch its members once for all tests."""
        if type(cls) is IterableProxyClass and cls._descriptor_.metaclass is EnumMeta:
            with suppress(Exception):
                members = dict(self.request("members", cls))
                for name, member in members.items():
                    self.calls.end(self.calls.begin("get", cls, name, ()), member)
                cls._descriptor_.members = members

    def restore_checkpoint(self, allowance: CpuAllowance) -> bool:
        """Bring both sides to where the collection ended. False if the child answers otherwise."""
        checkpoint = self._checkpoint
        if checkpoint is None:
            return False
        self.begin_test()
        self.interpreter_state.restore(checkpoint.interpreter_state)
        self.calls.restart(checkpoint.makers)
        # What an earlier test did to a used child is not held against this one.
        attempts = 2 if self.supervisor.alive else 1
        for _ in range(attempts):
            self.table = checkpoint.table.copy()
            self.supervisor.start()
            self.supervisor.allow(allowance)
            try:
                if self.supervisor.replay(self.transcript):
                    self._restore_shared_objects()
                    return True
            except BaseException as error:  # a key's `__hash__` may raise anything
                if not isinstance(error, Fault) and self.traceback_of(error) is None:
                    raise
                self.begin_test()
        return False

    def _restore_shared_objects(self) -> None:
        """Give each synchronised object the contents that the table has for it."""
        for number, state in self.table.states.items():
            state.adapter.restore(self.table.objects[number], state)
        with self.quietly():
            for number, (base, known) in list(self.table.synced.items()):
                containers.refill(self.table.objects[number], base, known)
                known[:] = containers.contents(self.table.objects[number], base)

    @contextmanager
    def quietly(self) -> Iterator[None]:
        """Send no changes for a while. Refilling a container asks the child for hashes."""
        self.quiet += 1
        try:
            yield
        finally:
            self.quiet -= 1

    def begin_test(self) -> None:
        """Forget what the last test, or the collection, left."""
        self.fault = self._dead = None
        self.requests = self.callbacks = self.borrowed_frames = self.quiet = 0
        self._tracebacks.clear()
        self.texts.clear()
        self._callback_encoder.keep_only(self._checkpoint.table.numbers if self._checkpoint else {})
        self.events.restart()
        self.attribute_guard.tasks.forget()
        self.attribute_guard.denied.clear()
        self.attribute_guard.set_by_child.clear()

    def end_test(self) -> None:
        """Note the threads that the test left running, which must not talk to the next child."""
        self._leftover_threads = {*live_threads()} - {current_thread()}
        # One of them may be in the middle of a request.
        if self._leftover_threads and self.lock.acquire(timeout=10):
            self.lock.release()

    @property
    def dead(self) -> Fault | None:
        """Why the child can no longer be asked anything in this test."""
        return self._dead

    def refuse(self, fault: Fault) -> NoReturn:
        """Fail the test. The child lives on."""
        self.fault = self.fault or fault
        raise fault

    def abort(self, fault: Fault) -> NoReturn:
        """Fail the test, and end the child."""
        self._dead = self._dead or fault
        self.supervisor.stop()
        self.refuse(self._dead)

    def traceback_of(self, error: BaseException) -> tuple[Frame, ...] | None:
        """Return the submission's own frames, or None if the exception did not come from there."""
        return self._tracebacks[id(error)][1] if id(error) in self._tracebacks else None

    # The conversation.

    def exchange(self, frame: bytes) -> bytes:
        if self._dead:
            raise self._dead.with_traceback(None)
        self.requests += 1
        try:
            reply = self.supervisor.exchange(frame)
        except Fault as fault:
            self.abort(fault)
        except BaseException:  # an alarm, in the middle of a frame
            self._dead = self._dead or Fault("crashed", GARBLED)
            self.supervisor.stop()
            raise
        if self.collecting:
            self.transcript.append((frame, reply))
        return reply

    def write(self, op: str, arguments: Sequence[Any], extras: Message | None = None) -> bytes:
        if (
            self._leftover_threads
            and op not in ("return", "raise")
            and current_thread() in self._leftover_threads
        ):
            raise SystemExit  # which ends a thread in silence
        if self._dead:
            raise self._dead.with_traceback(None)
        return Peer.write(self, op, arguments, extras)

    def break_off(self, error: BaseException) -> NoReturn:
        memory_mb = self.supervisor.workdir.memory_mb
        message = break_off_message(error, memory_mb, from_submission=id(error) in self._tracebacks)
        if message is None:
            message = GARBLED
            self.attribute_guard.denied.append(f"A value could not cross: {error!r:.200}")
        self.abort(Fault("crashed", message))

    def perform(self, op: str, arguments: list[Any]) -> Any:
        """Read input for the child, or let it use an object that the test has passed."""
        self.callbacks += 1
        if op == "read":
            return _read_input(*arguments)
        if op == "operate":
            operation, target, *operands = arguments
            rest = [operation, *operands]
        else:
            target, *rest = arguments
        if op == "await":  # it names the awaitable by its number
            target = self.table.objects[target]
        number = self.table.numbers.get(id(target))
        if number is None or not self.table.is_own(number):
            raise TypeError("the test did not pass this object")
        return self.attribute_guard.perform(op, target, rest)

    def raised(self, error: BaseException, message: Message) -> BaseException:
        frames = submission_frames(message.get("frames"), self.files.program)
        if len(self._tracebacks) > _TRACEBACKS_KEPT:
            oldest = next(iter(self._tracebacks))
            del self._tracebacks[oldest]
        # Keeping the exception alive keeps its `id` from being reused.
        self._tracebacks[id(error)] = (error, frames)
        return error

    def add_extras(self, message: Message, encoder: Encoder) -> None:
        if self.collecting:
            message["keep"] = True
        if changes := self.interpreter_state.changes(encoder.value, self.borrowed_frames):
            message["surroundings"] = changes

    def receive_extras(self, message: Message) -> None:
        self.interpreter_state.follow_child(message)
        if "events" in message:
            self.events.deliver(message["events"], self.decoder.value)

    # What proxies ask for.

    def get(self, target: Any, name: str) -> Any:
        if self.collecting and _seeking_fixtures():
            raise AttributeError(name)  # no fixture is the student's
        if name == "__signature__" and issubclass(type(target), ProxyClass):
            return self.request("call", inspect.signature, None, None, target)
        step = self.calls.begin("get", target, name, ())
        result = self.request("get", target, name)
        self.calls.end(step, result)
        return result

    def call(
        self, target: Any, name: str | None, arguments: Sequence[Any], keys: dict[str, Any]
    ) -> Any:
        if self.comparison_guard.recording and (fault := tracing_fault(self._origin)):
            self.refuse(fault)
        if len(arguments) == 1 and type(arguments[0]) is type:
            with self.files.unguarded():
                parts = decorated_class(self._origin, arguments[0])
            if parts:
                arguments = [self.subclass(*parts, {})]
        keywords = tuple(keys)
        if keywords:
            arguments = (*arguments, *keys.values())
        step = self.calls.begin("call", target, name, arguments, keywords)
        result = self._concurrent_calls.request("call", target, name, keywords or None, *arguments)
        self.calls.end(step, result)
        return result

    def operate(self, operation: str, target: Any, *arguments: Any) -> Any:
        return self.comparison_guard.operate(operation, target, arguments)

    def _operate(self, operation: str, target: Any, *arguments: Any) -> Any:
        """Send an operation that the comparison guard has allowed, and log it."""
        if self.quiet or (operation == "hash" and not self._asked_by_name()):
            return self.request("operate", operation, target, *arguments)
        step = self.calls.begin("operate", target, operation, arguments)
        result = self._concurrent_calls.request("operate", operation, target, *arguments)
        self.calls.end(step, result)
        return result

    def _asked_by_name(self) -> bool:
        """Whether the test wrote `hash(...)`, rather than put the object in a set."""
        return "hash" in sys._getframe(_FRAMES_TO_THE_TEST).f_code.co_names

    def _refuse_comparison(self, fault: Fault) -> Any:
        # Keys that collide while a dictionary is being filled are not the test's comparison.
        return NotImplemented if self.quiet else self.refuse(fault)

    def compared_by_identity(self, other: Any) -> Any:
        self.comparison_guard.note_unequal(other)
        return NotImplemented

    def size_of(self, target: Any) -> int:
        size: int = self.request("call", sys.getsizeof, None, None, target)
        return size

    def reduce(self, target: Any) -> Any:
        """Pickle a proxy. Only the child ever unpickles what the child has pickled."""
        global _unpickler
        _unpickler = partial(self.request, "call", pickle.loads, None, None)
        return _unpickle, (self.request("call", pickle.dumps, None, None, target),)

    def subclass(
        self, name: str, bases: tuple[type, ...], body: dict[str, Any], keys: dict[str, Any]
    ) -> Any:
        """Make a test's own subclass in the child. Its methods call back to this side."""
        remote, pairs = flatten_class(self._origin, bases, body)
        if any(base.__module__ == "unittest.case" for base in remote):
            self.refuse(
                unsupported(
                    f"derives the test case `{name}` from a class of the submission",
                    "Make an instance in `setUp` instead.",
                )
            )
        subclass = self.request("subclass", name, remote, pairs, tuple(keys.items()))
        if "__classcell__" in body:
            body["__classcell__"].cell_contents = subclass
        return subclass

    # Values.

    def changed_a_container(self) -> None:
        self.calls.note_change()

    def outgoing_text(self, text: str) -> str:
        if len(text) < _MAX_TEXT_LENGTH and len(self.texts) < _MAX_TEXTS:
            self.texts[text] = text
        return self.files.lend(text)

    def encode_own(self, encoder: Encoder, value: Any) -> Any:
        kind = type(value)
        if kind is LocalPath or type.__getattribute__(kind, "__module__") == "_pytest._py.path":
            return ["path", self.files.lend(str(value))]
        if kind is Placeholder or kind is ModuleProxy:
            value.__grader_use__()
            self.refuse_stale(value)
        return self._callback_encoder.encode(encoder, value)

    def decode_own(self, tag: str, parts: list[Any]) -> Any:
        target, name = self.decoder.values(parts)
        if tag != "method" or type(name) is not str or Proxy not in type(target).__mro__:
            raise ValueError("unknown kind of value")
        return Method(self, target, name)

    def define_own(self, tag: str, parts: list[Any]) -> Any:
        name, is_package = parts
        if tag != "module" or type(name) is not str:
            raise ValueError("unknown kind of definition")
        return ModuleProxy(name, bool(is_package))

    def library_class(self, module: str, name: str) -> type | None:
        if self._origin.has_module(module) or type(sys.modules.get(module)) is ModuleProxy:
            return None
        return super().library_class(module, name)

    def may_hold(self, kind: type) -> bool:
        return known_types.is_harmless(kind) or id(kind) in self.table.described

    def admit(self, kind: type) -> type:
        stops_pytest = issubclass(kind, BaseException) and not issubclass(kind, Exception)
        if stops_pytest and kind not in (SystemExit, BaseException):
            return type(kind.__name__, (Escaped,), {})
        return kind


def _read_input(by_line: Any, size: Any, *as_bytes: Any) -> Any:
    """Read from whatever the test has put in `sys.stdin`."""
    stream = sys.stdin.buffer if as_bytes else sys.stdin
    if not by_line:
        return stream.read(size)
    if size >= 0:
        return stream.readline(require_int(size))
    return stream.readline()  # a test's fake may take no size


def _seeking_fixtures() -> bool:
    """Whether pytest is going through a test module's names."""
    callers = islice(walk_stack(sys._getframe(1)), 10)
    return any(frame.f_code.co_name == "parsefactories" for frame, _ in callers)


_unpickler: Callable[[bytes], Any]


def _unpickle(data: bytes) -> Any:
    return _unpickler(data)
