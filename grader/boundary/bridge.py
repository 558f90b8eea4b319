"""The trusted end of the conversation, through a collection and the tests that follow it.

Requests made while tests are collected are recorded. Before each test they are replayed to freshly
imported modules, which brings the objects made at collection back under the same numbers.
"""

from __future__ import annotations

import inspect
import pickle
import sys
from collections.abc import Callable, Iterator, Sequence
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
from grader.boundary.callbacks import Callbacks, decorated_class, flatten_class
from grader.boundary.code_origin import CodeOrigin
from grader.boundary.faults import Fault, unsupported
from grader.boundary.guards.attributes import AttributeGuard
from grader.boundary.guards.comparisons import ComparisonGuard
from grader.boundary.guards.evaluation import vet
from grader.boundary.guards.files import FileGuard
from grader.boundary.importer import ModuleProxy, Placeholder
from grader.boundary.interpreter_state import InterpreterState, State
from grader.boundary.output import OutputRelay
from grader.boundary.suite_scan import SuiteScan, blind_measure
from grader.boundary.supervisor import GARBLED, CpuAllowance, Supervisor
from grader.boundary.threads import ConcurrentCalls
from grader.results import Frame
from grader.unpatched import OWN_BUILTINS
from grader.wire import containers as links
from grader.wire import known_types as names
from grader.wire.encoding import Encoder, IdentityEncoder
from grader.wire.frames import Message, WireError, pack, unpack
from grader.wire.libraries import numpy_values as arrays
from grader.wire.object_table import ObjectTable
from grader.wire.peer import Peer
from grader.wire.proxies import IterableProxyClass, Method, Proxy, ProxyClass, is_subclass
from grader.wire.scalars import LocalPath

__builtins__ = OWN_BUILTINS

_FRAMES = 12


class Escaped(BaseException):
    """Stands for an exception of the submission's that would steer pytest itself."""


@dataclass
class _Checkpoint:
    table: ObjectTable
    interpreter_state: State
    makers: dict[int, Step]


class Bridge(Peer):
    def __init__(self, supervisor: Supervisor, origin: CodeOrigin, files: FileGuard) -> None:
        super().__init__(1)
        self.supervisor = supervisor
        self.files = files
        self.attribute_guard = AttributeGuard(origin)
        self.comparison_guard = ComparisonGuard(self._operate, self._refuse_comparison)
        self.interpreter_state = InterpreterState(
            origin, str(supervisor.workdir.scratch), self.attribute_guard.library_name
        )
        files.on_dirty = self.interpreter_state.mark_dirty
        files.on_exec = partial(vet, origin, self.comparison_guard, self.refuse)
        self.calls = CallLog(self)
        self.events = OutputRelay()
        self._overlap = ConcurrentCalls(self)
        self.fault: Fault | None = None
        """The first of this test. It fails the test, whatever became of the exception."""
        self.requests = 0
        self.callbacks = 0
        self.collecting = self._offers_identity = False
        self._origin = origin
        self._dead: Fault | None = None
        self.transcript: list[tuple[bytes, bytes]] = []
        self._checkpoint: _Checkpoint | None = None
        self._tracebacks: dict[int, tuple[BaseException, tuple[Frame, ...]]] = {}
        self._definitions = Callbacks(self)
        self._stragglers: set[Thread] = set()

    # Collections and tests.

    def begin_collection(self, seed: int, allowance: CpuAllowance) -> None:
        self.begin_test()
        self.supervisor.stop()
        self.table, self.transcript, self._checkpoint = ObjectTable(1), [], None
        self.collecting, self.releasing = True, False
        self.calls.restart({})
        self.interpreter_state.begin(seed)
        self.supervisor.start()
        self.supervisor.allow(allowance)
        reply = unpack(self.exchange(pack({"op": "reset", "args": [seed]})))
        self.interpreter_state.shares_random = reply["args"] == [True]
        self._overlap.offered = "lanes" in reply
        self._offers_identity, self.eager = "identity" in reply, "eager" in reply
        self.encoder = Encoder

    def end_collection(self) -> None:
        with self.files.unguarded():
            scan = SuiteScan(self._origin)
        self.files.show_program(scan.files_looked_for(self.files.program))
        for name in self._origin.modules():
            vars(sys.modules[name]).setdefault("issubclass", is_subclass)
        try:
            for cls in list(self.table.objects.values()):
                self._learn_members(cls)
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
        self.collecting, self.releasing = False, True
        self._checkpoint = _Checkpoint(
            self.table.copy(), self.interpreter_state.told(), self.calls.makers
        )
        self.calls.restart(self._checkpoint.makers)

    def _learn_members(self, cls: Any) -> None:
        if type(cls) is IterableProxyClass and cls._shape_.metaclass is EnumMeta:
            with suppress(Exception):
                members = dict(self.request("members", cls))
                for name, member in members.items():
                    self.calls.end(self.calls.begin("get", cls, name, ()), member)
                cls._shape_.members = members

    def reset(self, allowance: CpuAllowance) -> bool:
        """Bring both sides to where the collection ended. False if the child answers otherwise."""
        checkpoint = self._checkpoint
        if checkpoint is None:
            return False
        self.begin_test()
        self.interpreter_state.restore(checkpoint.interpreter_state)
        self.calls.restart(checkpoint.makers)
        # What an earlier test did to a used child is not held against this one.
        for _ in range(1 + self.supervisor.alive):
            self.table = checkpoint.table.copy()
            self.supervisor.start()
            self.supervisor.allow(allowance)
            try:
                if self.supervisor.replay(self.transcript):
                    self._refill()
                    return True
            except BaseException as error:  # a key's `__hash__` may raise anything
                if not isinstance(error, Fault) and self.traceback_of(error) is None:
                    raise
                self.begin_test()
        return False

    def _refill(self) -> None:
        arrays.restore(self.table)
        with self.quietly():
            for number, (base, seen) in list(self.table.links.items()):
                links.refill(self.table.objects[number], base, seen)
                seen[:] = links.contents(self.table.objects[number], base)

    @contextmanager
    def quietly(self) -> Iterator[None]:
        """For putting containers back, which asks the child for hashes but must tell it nothing."""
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
        self._definitions.keep_only(self._checkpoint.table.numbers if self._checkpoint else {})
        self.events.restart()
        self.attribute_guard.tasks.forget()
        self.attribute_guard.denied.clear()
        self.attribute_guard.set_by_child.clear()

    def end_test(self) -> None:
        """Threads that the test left running must not talk to the next test's child."""
        self._stragglers = {*live_threads()} - {current_thread()}
        # One of them may be in the middle of a request.
        if self._stragglers and self.lock.acquire(timeout=10):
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
        """The submission's own frames, if the exception came from there."""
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
            self._stragglers
            and op not in ("return", "raise")
            and current_thread() in self._stragglers
        ):
            raise SystemExit  # which ends a thread in silence
        if self._dead:
            raise self._dead.with_traceback(None)
        return Peer.write(self, op, arguments, extras)

    def break_off(self, error: BaseException) -> NoReturn:
        if isinstance(error, MemoryError) or (
            type(error) is WireError and error.args[0] == "memory"
        ):
            message = (
                f"Your code used more than {self.supervisor.workdir.memory_mb} MB of memory. "
                "Look for a loop that keeps adding to something."
            )
        elif type(error) is WireError:
            message = f"The test could not go on, because {error}."
        elif type(error) is RecursionError:
            message = "The test could not go on, because its recursion went too deep."
        elif id(error) in self._tracebacks:
            message = (
                "A set or dictionary could not pass to the test, because `__hash__` or `__eq__` "
                f"of something in it raised {type(error).__name__}."
            )
        else:
            message = GARBLED
            self.attribute_guard.denied.append(f"A value could not cross: {error!r:.200}")
        self.abort(Fault("crashed", message))

    def perform(self, op: str, arguments: list[Any]) -> Any:
        self.callbacks += 1
        if op == "read":
            by_line, size, *as_bytes = arguments
            stream = sys.stdin.buffer if as_bytes else sys.stdin
            return stream.readline(*[size + 0] * (size >= 0)) if by_line else stream.read(size)
        if op == "await":
            arguments[0] = self.table.objects[arguments[0]]
        elif op == "operate":
            arguments[:2] = arguments[1::-1]
        target, *rest = arguments
        if self.table.numbers.get(id(target), 0) % 2 == 0:
            raise TypeError("the test did not pass this object")
        return self.attribute_guard.perform(op, target, rest)

    def raised(self, error: BaseException, message: Message) -> BaseException:
        frames = message.get("frames")
        own = tuple(
            Frame(each[0], each[1], each[2][:100])
            for each in (frames[-_FRAMES:] if type(frames) is list else ())
            if type(each) is list
            and list(map(type, each)) == [str, int, str]
            and each[0] in self.files.program
            and 0 < each[1] < 1 << 31
        )
        if len(self._tracebacks) > 20:
            del self._tracebacks[next(iter(self._tracebacks))]
        self._tracebacks[id(error)] = (error, own)
        return error

    def add_extras(self, message: Message, encoder: Encoder) -> None:
        if self.collecting:
            message["keep"] = True
        if changes := self.interpreter_state.changes(encoder.value, self.borrowed_frames):
            message["surroundings"] = changes

    def receive_extras(self, message: Message) -> None:
        if "random" in message:
            self.interpreter_state.chance.follow(message["random"])
        if "numpy-random" in message:
            self.interpreter_state.numpy_random.follow(message["numpy-random"])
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
        if self.comparison_guard.recording and (fault := blind_measure(self._origin)):
            self.refuse(fault)
        if len(arguments) == 1 and type(arguments[0]) is type:
            with self.files.unguarded():
                parts = decorated_class(self._origin, arguments[0])
            arguments = [self.subclass(*parts, {})] if parts else arguments
        keywords = tuple(keys)
        if keywords:
            arguments = (*arguments, *keys.values())
        step = self.calls.begin("call", target, name, arguments, keywords)
        result = self._overlap.request("call", target, name, keywords or None, *arguments)
        self.calls.end(step, result)
        return result

    def operate(self, operation: str, target: Any, *arguments: Any) -> Any:
        return self.comparison_guard.operate(operation, target, arguments)

    def _operate(self, operation: str, target: Any, *arguments: Any) -> Any:
        if self.quiet or (operation == "hash" and not self._asked_by_name()):
            return self.request("operate", operation, target, *arguments)
        step = self.calls.begin("operate", target, operation, arguments)
        result = self._overlap.request("operate", operation, target, *arguments)
        self.calls.end(step, result)
        return result

    def _asked_by_name(self) -> bool:
        """Whether the test wrote `hash(...)`, rather than put the object in a set."""
        return "hash" in sys._getframe(5).f_code.co_names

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
        """Only the child ever unpickles what the child has pickled."""
        global _unpickler
        _unpickler = lambda data: self.request("call", pickle.loads, None, None, data)  # noqa: E731
        return _unpickle, (self.request("call", pickle.dumps, None, None, target),)

    def subclass(
        self, name: str, bases: tuple[type, ...], body: dict[str, Any], keys: dict[str, Any]
    ) -> Any:
        """A test's own subclass lives in the child, and its methods call back."""
        remote, pairs = flatten_class(self._origin, bases, body)
        if any(base.__module__ == "unittest.case" for base in remote):
            self.refuse(
                unsupported(
                    f"derives the test case `{name}` from a class of the submission",
                    "Make an instance in `setUp` instead.",
                )
            )
        heir = self.request("subclass", name, remote, pairs, tuple(keys.items()))
        if "__classcell__" in body:
            body["__classcell__"].cell_contents = heir
        return heir

    # Values.

    def changed_a_container(self) -> None:
        self.calls.note_change()

    def outgoing_text(self, text: str) -> str:
        if len(text) < 1000 and len(self.texts) < 10_000:
            self.texts[text] = text
        return self.files.lend(text)

    def encode_own(self, encoder: Encoder, value: Any) -> Any:
        kind = type(value)
        if kind is LocalPath or type.__getattribute__(kind, "__module__") == "_pytest._py.path":
            return ["path", self.files.lend(str(value))]
        if kind is Placeholder or kind is ModuleProxy:
            value.__grader_use__()
            self.stale(value)
        return self._definitions.encode(encoder, value)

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
        return names.is_inert(kind) or id(kind) in self.table.described

    def admit(self, kind: type) -> type:
        steers = issubclass(kind, BaseException) and not issubclass(kind, Exception)
        if steers and kind not in (SystemExit, BaseException):
            return type(kind.__name__, (Escaped,), {})
        return kind


def _seeking_fixtures() -> bool:
    """Whether pytest is going through a test module's names."""
    callers = islice(walk_stack(sys._getframe(1)), 10)
    return any(frame.f_code.co_name == "parsefactories" for frame, _ in callers)


_unpickler: Callable[[bytes], Any]


def _unpickle(data: bytes) -> Any:
    return _unpickler(data)
