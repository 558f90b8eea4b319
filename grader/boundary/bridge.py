"""The test process's end of the conversation with the child that runs the submission."""

from __future__ import annotations

import inspect
import pickle
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from threading import Thread, current_thread
from threading import enumerate as live_threads
from traceback import walk_stack
from typing import Any, NoReturn

from grader.boundary.blind_tests.detector import BlindTestDetector
from grader.boundary.call_log import CallLog
from grader.boundary.callbacks import CallbackEncoder, decorated_class, make_subclass
from grader.boundary.code_origin import CodeOrigin, outside_caller
from grader.boundary.faults import Fault, FaultState
from grader.boundary.guards.attributes import AttributeGuard
from grader.boundary.guards.comparisons import ComparisonGuard
from grader.boundary.guards.files import FileGuard, GuardSwitch
from grader.boundary.guards.policy import Policy
from grader.boundary.importer import Importer, ModuleProxy, Placeholder, unpickle
from grader.boundary.interpreter_state import InterpreterState
from grader.boundary.output import OutputRelay, read_input
from grader.boundary.remote_errors import RemoteTracebacks, break_off_message
from grader.boundary.replay import Replay
from grader.boundary.suite_scan import SuiteScan
from grader.boundary.supervisor import GARBLED, CpuAllowance, Supervisor
from grader.boundary.threads import ConcurrentCalls
from grader.boundary.working_folder import WorkingFolder
from grader.unpatched import OWN_BUILTINS
from grader.wire import known_types
from grader.wire.annotation_readers import forward_annotation_readers
from grader.wire.encoding import Encoder, IdentityEncoder
from grader.wire.frames import Message, pack, unpack
from grader.wire.object_table import TRUSTED_FIRST_NUMBER, ObjectTable
from grader.wire.peer import Peer
from grader.wire.proxies import Method, Proxy, ProxyClass, is_subclass
from grader.wire.scalars import LocalPath
from grader.wire.type_hints import forget_hints

__builtins__ = OWN_BUILTINS

_MAX_TEXT_LENGTH = 1000
_MAX_TEXTS = 10_000


class Escaped(BaseException):
    """Replaces a submission's exception that pytest would obey, such as `KeyboardInterrupt`."""


class Bridge(Peer):
    """Sends the child what the tests do with proxies, and lets the guards judge what comes back.

    A test process has one bridge, which goes through these steps for each submission:

    1. `begin_job` builds the job's `Policy`, and gives it to the guards.
    2. `begin_collection` resets the child. While pytest imports the test files, every request and
       its reply are recorded. `end_collection` saves a checkpoint.
    3. Before each test, `restore_checkpoint` returns to it. `end_test` follows the test.

    Nothing that the child sends is trusted. The first fault of a test is kept in `fault`, so
    catching its exception does not save the test. Once the child is `dead`, every request raises
    that fault until the next test begins.
    """

    importer: Importer
    """Set by the importer that is made for this bridge."""

    def __init__(
        self,
        supervisor: Supervisor,
        origin: CodeOrigin,
        root: str,
        test_data: Mapping[str, str],
        protected: Iterable[str],
    ) -> None:
        """`root` is the rubric's folder. It and the `protected` paths are guarded."""
        super().__init__(TRUSTED_FIRST_NUMBER)
        self.supervisor = supervisor
        self.policy = policy = Policy()
        self._faults = faults = FaultState(supervisor.stop)
        self.refuse = faults.refuse
        self.abort = faults.abort
        self._switch = switch = GuardSwitch()
        self.guarded = switch.on
        self.unguarded = switch.off
        self.folder = WorkingFolder(supervisor.workdir, root, test_data, policy, switch.off)
        self.attribute_guard = AttributeGuard(origin, policy)
        self._comparison_guard = ComparisonGuard(policy, self._operate, self._refuse_comparison)
        self.interpreter_state = state = InterpreterState(
            origin, str(supervisor.workdir.scratch), self.attribute_guard.library_name
        )
        self._file_guard = FileGuard(
            policy, switch, origin, self.folder, [root, *protected], faults.refuse, state.mark_dirty
        )
        self.blind_tests: BlindTestDetector | None = None
        """Set once this process has been given the reference."""
        self.calls = CallLog(self)
        self._seed = 0
        self.events = OutputRelay()
        self._concurrent_calls = ConcurrentCalls(self)
        self.requests = 0
        self.callbacks = 0
        self.collecting = False
        self._offers_identity = False
        self._origin = origin
        self._replay = Replay(self)
        self._tracebacks = RemoteTracebacks()
        self.traceback_of = self._tracebacks.frames_of
        self._callback_encoder = CallbackEncoder(self)
        self._leftover_threads: set[Thread] = set()
        forward_annotation_readers(self)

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
        self.policy = policy = Policy(permits, opened, recording=recording)
        self._comparison_guard.policy = self.attribute_guard.policy = policy
        self._file_guard.policy = self.folder.policy = policy
        self.folder.program = program
        self.folder.working_files = working_files
        if self.blind_tests:
            self.blind_tests.enabled = recording
        elif recording:
            self.blind_tests = BlindTestDetector(
                self._origin,
                self._switch,
                program,
                self.importer.serves,
                lambda: self.borrowed_frames > 0,
            )
        self.cache_generation = object()

    def permit(self, permits: Iterable[str]) -> None:
        """Allow what the reference needed in the collection or the test that comes next."""
        self.policy.begin(permits)

    def begin_collection(self, seed: int, allowance: CpuAllowance) -> None:
        """Reset both sides for a new collection, and learn which features the child has."""
        self.begin_test()
        self.events.begin_collection()
        self.supervisor.stop()
        self.table = ObjectTable(TRUSTED_FIRST_NUMBER)
        self._replay = Replay(self)
        if self.blind_tests:
            self.blind_tests.begin_collection()
        self.collecting = True
        self.releasing = False
        self.calls.restart({})
        self._seed = seed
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
        if self.blind_tests:
            self.blind_tests.end_collection()
        with self.unguarded():
            scan = SuiteScan(self._origin)
        self.folder.show_program(scan.files_looked_for(self.folder.program))
        for name in self._origin.modules():
            vars(sys.modules[name]).setdefault("issubclass", is_subclass)
        try:
            self._replay.fetch_enumerations()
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
        self._replay.save()

    def restore_checkpoint(self, allowance: CpuAllowance) -> bool:
        """Bring both sides to where the collection ended. False if the child answers otherwise."""
        return self._replay.restore(allowance)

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
        self._faults.clear()
        self.requests = self.callbacks = self.borrowed_frames = self.quiet = 0
        self._tracebacks.clear()
        self.texts.clear()
        forget_hints()
        self._callback_encoder.keep_only(self._replay.kept_ids)
        self.events.restart()
        self.attribute_guard.begin_test()
        if self.blind_tests:
            self.blind_tests.begin_test()

    def end_test(self) -> None:
        """Note the threads that the test left running, which must not talk to the next child."""
        self._leftover_threads = {*live_threads()} - {current_thread()}
        # One of them may be in the middle of a request.
        if self._leftover_threads and self.lock.acquire(timeout=10):
            self.lock.release()

    @property
    def transcript(self) -> list[tuple[bytes, bytes]]:
        """Each request of the collection, with its reply."""
        return self._replay.transcript

    @property
    def fault(self) -> Fault | None:
        """This test's first fault. It fails the test, whatever became of the exception."""
        return self._faults.first

    @fault.setter
    def fault(self, fault: Fault | None) -> None:
        self._faults.first = fault

    @property
    def dead(self) -> Fault | None:
        """Why the child can no longer be asked anything in this test."""
        return self._faults.fatal

    # The conversation.

    def request(self, op: str, *arguments: Any) -> Any:
        result = Peer.request(self, op, *arguments)
        error = self.events.warning_as_error
        if error is not None and not self.quiet:
            self.events.warning_as_error = None
            raise self.raised(error, {})
        return result

    def exchange(self, frame: bytes) -> bytes:
        if self._faults.fatal:
            raise self._faults.fatal.with_traceback(None)
        self.requests += 1
        try:
            reply = self.supervisor.exchange(frame)
        except Fault as fault:
            self.abort(fault)
        except BaseException:  # an alarm, in the middle of a frame
            self._faults.end_child(Fault("crashed", GARBLED))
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
        if self._faults.fatal:
            raise self._faults.fatal.with_traceback(None)
        if self.blind_tests:
            self.blind_tests.before_request()
        return Peer.write(self, op, arguments, extras)

    def break_off(self, error: BaseException) -> NoReturn:
        memory_mb = self.supervisor.workdir.memory_mb
        from_submission = self.traceback_of(error) is not None
        message = break_off_message(error, memory_mb, from_submission=from_submission)
        if message is None:
            message = GARBLED
            self.attribute_guard.denied.append(f"A value could not cross: {error!r:.200}")
        self.abort(Fault("crashed", message))

    def perform(self, op: str, arguments: list[Any]) -> Any:
        """Read input for the child, or let it use an object that the test has passed."""
        self.callbacks += 1
        if op == "read":
            text = read_input(sys.stdin, *arguments)
            self.calls.note_input(text, sys.stdin)
            return text
        if op == "read-kept":
            return read_input(self.events.kept_stream("stdin", arguments[0]), *arguments[1:])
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
        result = self.attribute_guard.perform(op, target, rest)
        if op == "call" and target is vars(sys.modules["builtins"]).get("input"):
            self.calls.note_input(result, target)
        return result

    def raised(self, error: BaseException, message: Message) -> BaseException:
        self._tracebacks.add(error, message.get("frames"), self.folder.program)
        return error

    def add_extras(self, message: Message, encoder: Encoder) -> None:
        if self.collecting:
            message["keep"] = True
        elif streams := self.events.changed_streams():
            message["streams"] = streams
        if changes := self.interpreter_state.changes(encoder.value, self.borrowed_frames):
            message["surroundings"] = changes

    def receive_extras(self, message: Message) -> None:
        self.interpreter_state.follow_child(message)
        if "random" in message:
            self.calls.random_seed = self._seed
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

    def assign(self, target: Any, name: str, value: Any) -> None:
        step = self.calls.begin("set", target, name, [value])
        super().assign(target, name, value)
        self.calls.end(step, None, [value])

    def call(
        self, target: Any, name: str | None, arguments: Sequence[Any], keys: dict[str, Any]
    ) -> Any:
        if len(arguments) == 1 and type(arguments[0]) is type:
            with self.unguarded():
                parts = decorated_class(self._origin, arguments[0])
            if parts:
                arguments = [self.subclass(*parts, {})]
        keywords = tuple(keys)
        if keywords:
            arguments = (*arguments, *keys.values())
        step = self.calls.begin("call", target, name, arguments, keywords)
        result = self._concurrent_calls.request("call", target, name, keywords or None, *arguments)
        self.calls.end(step, result, arguments)
        return result

    def operate(self, operation: str, target: Any, *arguments: Any) -> Any:
        return self._comparison_guard.operate(operation, target, arguments)

    def _operate(self, operation: str, target: Any, *arguments: Any) -> Any:
        """Send an operation that the comparison guard has allowed, and log it."""
        if self.quiet or (operation == "hash" and not _hash_was_called()):
            return self.request("operate", operation, target, *arguments)
        step = self.calls.begin("operate", target, operation, arguments)
        result = self._concurrent_calls.request("operate", operation, target, *arguments)
        self.calls.end(step, result)
        return result

    def _refuse_comparison(self, fault: Fault) -> Any:
        # Keys that collide while a dictionary is being filled are not the test's comparison.
        return NotImplemented if self.quiet else self.refuse(fault)

    def compared_by_identity(self, other: Any) -> Any:
        self._comparison_guard.note_unequal(other)
        return NotImplemented

    def size_of(self, target: Any) -> int:
        size: int = self.request("call", sys.getsizeof, None, None, target)
        return size

    def reduce(self, target: Any) -> Any:
        """Pickle a proxy. Only the child ever unpickles what the child has pickled."""
        return unpickle, (self.request("call", pickle.dumps, None, None, target),)

    def subclass(
        self, name: str, bases: tuple[type, ...], body: dict[str, Any], keys: dict[str, Any]
    ) -> Any:
        return make_subclass(self, self._origin, name, bases, body, keys)

    # Values.

    def changed_a_container(self) -> None:
        self.calls.note_change()

    def outgoing_text(self, text: str) -> str:
        if len(text) < _MAX_TEXT_LENGTH and len(self.texts) < _MAX_TEXTS:
            self.texts[text] = text
        return self.folder.lend(text)

    def encode_own(self, encoder: Encoder, value: Any) -> Any:
        kind = type(value)
        if kind is LocalPath or type.__getattribute__(kind, "__module__") == "_pytest._py.path":
            return ["path", self.folder.lend(str(value))]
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
        return ModuleProxy(self.importer, name, bool(is_package))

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


def _seeking_fixtures() -> bool:
    """Whether pytest is going through a test module's names."""
    callers = islice(walk_stack(sys._getframe(1)), 10)
    return any(frame.f_code.co_name == "parsefactories" for frame, _ in callers)


def _hash_was_called() -> bool:
    """Whether the test wrote `hash(...)`, rather than put the object in a set."""
    return "hash" in outside_caller().f_code.co_names
