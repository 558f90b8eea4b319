"""A *player*: the trusted process that runs scripts on one confined program after another.

It uses the boundary as a worker does, but has no pytest. `players.py` starts it.
"""

import builtins
import contextlib
import functools
import gc
import marshal
import os
import pickle
import re
import sys
import traceback
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from time import monotonic
from typing import Any

from grader.boundary.bridge import Bridge
from grader.boundary.code_origin import CodeOrigin
from grader.boundary.faults import Fault
from grader.boundary.importer import Importer
from grader.boundary.supervisor import CpuAllowance, Supervisor
from grader.errors import GraderError
from grader.gap_search.messages import Answer, PlayerSetup, Question, Request
from grader.gap_search.outcomes import RESULT, Outcome, Outcomes, is_plain, plain, view_of
from grader.gap_search.scripts import (
    OPERATIONS,
    Call,
    Collection,
    Constant,
    Made,
    Named,
    Value,
    imports_of,
)
from grader.languages.interface import language_named
from grader.sandbox.launcher import Launcher
from grader.wire.frames import pack
from grader.wire.proxies import Proxy
from grader.worker.explain import explain_import
from grader.worker.time_limits import cpu_alarm, limit_memory

_MOST_HALTS = 12
"""After so many loops or crashes, a submission is asked no more about that function or class."""
_SECONDS_FOR_A_VIEW = 0.5
_CHECKED_DIFFERENCES = 5
_SCRIPTS_BETWEEN_RESETS = 200
_RAISES = re.compile(rb"\b(raise|throw|requireNonNull)\b")
_COMPARISONS = ("equals", "differs", "less", "at-most", "greater", "at-least")


class Player:
    """Answers requests. Each gets a new child, so no two programs ever share one.

    Going back to a fresh state costs more than most scripts do. So unless a request asks for it,
    scripts run one after another, and a sample of those that differ from the reference run again
    from a fresh state. If one then goes otherwise, all the rest get a fresh state.
    """

    def __init__(self, setup: PlayerSetup, supervisor: Supervisor) -> None:
        self._setup = setup
        self._supervisor = supervisor
        self._bridge = bridge = Bridge(supervisor, CodeOrigin([]), setup.root, {}, setup.hidden)
        self._importer = Importer(bridge, setup.modules, functools.partial(explain_import, bridge))
        self._imported: dict[str, dict[str, Any]] = {}
        """The names that each import statement gave."""
        self._scripts_since_reset = 0

    def play(self, request: Request) -> list[Answer]:
        questions = _unpickled(request.questions)
        deadline = monotonic() + request.seconds
        self._load(request)
        is_fresh = request.fresh
        halts: dict[str, int] = {}
        differences = 0
        answers = []
        for index in request.indices:
            question = questions[index]
            subject = question.script[0].subject
            if monotonic() > deadline:
                break
            if question.expected and halts.get(subject, 0) >= _MOST_HALTS:
                continue
            outcomes, seconds = self._run(request, question, is_fresh)
            if outcomes == question.expected:
                answers.append(Answer(index, None))
                continue
            if any(outcome.kind == "halted" for outcome in outcomes.values()):
                halts[subject] = halts.get(subject, 0) + 1
            elif question.expected and not is_fresh:
                differences += 1
                if differences <= _CHECKED_DIFFERENCES or differences % 20 == 0:
                    used = outcomes
                    outcomes, seconds = self._run(request, question, True)
                    is_fresh = repr(outcomes) != repr(used)
            answers.append(Answer(index, outcomes, seconds))
        self._supervisor.stop()
        self._supervisor.runtime.close()
        return answers

    def _load(self, request: Request) -> None:
        """Start a child for the program, import all that the scripts name, and save that state."""
        bridge = self._bridge
        workdir = self._supervisor.workdir
        bridge.begin_job(request.program, request.working_files, (), (), recording=False)
        arguments = [str(workdir.code), str(workdir.scratch), *self._setup.modules]
        opening = pack({"op": "open", "args": arguments, "watch": None})
        self._supervisor.load({**request.program, **request.working_files}, opening)
        bridge.folder.populate()
        bridge.permit(self._setup.permits)
        self._importer.begin_collection()
        self._imported = {}
        self._scripts_since_reset = 0
        with contextlib.suppress(Fault):  # each script then meets it
            bridge.begin_collection(request.seed, CpuAllowance(self._setup.seconds))
            for statement in _imports(request.questions):
                self._imported[statement] = {}
                with contextlib.suppress(Exception, SystemExit):  # only its scripts fail
                    exec(statement, self._imported[statement])
            bridge.end_collection()

    def _reset(self, request: Request) -> None:
        self._supervisor.finish()
        self._bridge.folder.populate()
        self._scripts_since_reset = 0
        if not self._bridge.restore_checkpoint(CpuAllowance(self._setup.seconds)):
            self._load(request)

    def _run(self, request: Request, question: Question, is_fresh: bool) -> tuple[Outcomes, float]:
        """Return a script's outcomes, and the CPU seconds that it took."""
        used = self._scripts_since_reset
        if self._bridge.dead or (used and is_fresh) or used >= _SCRIPTS_BETWEEN_RESETS:
            self._reset(request)
        self._scripts_since_reset += 1
        self._bridge.calls.restart({})
        self._bridge.events.restart()
        self._supervisor.allow(CpuAllowance(question.seconds))
        run = _ScriptRun(self._bridge, self._imported, self._setup, question.expected or {})
        for index, call in enumerate(question.script):
            if not run.add(index, call):
                break
        return run.outcomes, 0 if question.expected else self._supervisor.cpu_used


class _ScriptRun:
    """Makes the calls of one script, and notes their outcomes."""

    def __init__(
        self,
        bridge: Bridge,
        imported: dict[str, dict[str, Any]],
        setup: PlayerSetup,
        expected: Outcomes,
    ) -> None:
        self.outcomes: Outcomes = {}
        self._bridge = bridge
        self._imported = imported
        self._setup = setup
        self._expected = expected
        self._objects: dict[Value, Any] = {}

    def add(self, index: int, call: Call) -> bool:
        """Make the next call. Return whether the script can go on."""
        point = (index, RESULT)
        try:
            target = self._value(call.target)
            arguments = [self._value(each) for each in call.arguments]
            before = [_contents(each) for each in arguments]
            try:
                result = _apply(call, target, arguments)
            except (Exception, SystemExit) as error:
                self.outcomes[point] = self._raised(error)
                return call.result is None
            if call.result:
                self._objects[call.result] = result
            self.outcomes[point] = self._read(point, result, call)
            for position, argument in enumerate(arguments):
                if before[position] is not None and _contents(argument) != before[position]:
                    self.outcomes[index, position] = self._read((index, position), argument)
        except Fault as fault:
            cause = "runs too long" if fault.outcome == "timeout" else "crashes"
            self.outcomes[point] = Outcome("halted", cause)
            return False
        except (GraderError, KeyboardInterrupt):
            raise
        except BaseException as error:  # in making an argument
            self.outcomes[point] = self._raised(error)
            return False
        return True

    def _read(self, point: tuple[int, int], value: Any, call: Call | None = None) -> Outcome:
        expected = self._expected.get(point)
        if (call and call.is_constructor) or (expected and expected.kind == "returned"):
            return Outcome("returned")
        with contextlib.suppress(Exception):
            if expected and expected.kind == "value":
                view = expected.view
            elif call and call.kind == "operate" and call.name in _COMPARISONS:
                view = "bool($)"
            else:
                view = view_of(value, self._setup.read_as_text)
            if view == "$":
                return Outcome("value", plain(value))
            with cpu_alarm(_SECONDS_FOR_A_VIEW, self._give_up):  # the value may be `range(10**12)`
                return Outcome("value", plain(_function(view)(value)), view)
        return Outcome("value", plain(value))

    def _give_up(self) -> None:
        self._bridge.abort(Fault("timeout", "The result is too large to read."))

    def _raised(self, error: BaseException) -> Outcome:
        classes = type(error).__mro__
        caught_as = "BaseException"
        for kind in reversed(classes):
            if vars(builtins).get(kind.__name__) is kind and issubclass(kind, BaseException):
                caught_as = kind.__name__
            elif self._bridge.importer.serves(str(kind.__module__)):
                caught_as = f"{kind.__module__}.{kind.__name__}"
        names = tuple(kind.__name__ for kind in classes)
        return Outcome("raised", names, caught_as=caught_as, on_purpose=self._is_on_purpose(error))

    def _is_on_purpose(self, error: BaseException) -> bool:
        frames = self._bridge.traceback_of(error)
        if not frames:
            return False
        lines = self._bridge.folder.program[frames[-1].file].split(b"\n")
        return any(map(_RAISES.search, lines[frames[-1].line - 1 : frames[-1].line]))

    def _value(self, value: Value) -> Any:
        if type(value) is Constant:
            return value.value
        if type(value) is Collection:
            return value.kind([self._value(item) for item in value.items])
        if type(value) is Named:
            return eval(_compiled(value.code), self._imported.get(value.needs, {}))
        if type(value) is Made and value not in self._objects:
            arguments = [self._value(each) for each in value.arguments]
            self._objects[value] = self._value(value.maker)(*arguments)
        return self._objects[value]


def _apply(call: Call, target: Any, arguments: list[Any]) -> Any:
    name = call.name or ""
    if call.kind == "get":
        return getattr(target, name)
    if call.kind == "set":
        return setattr(target, name, arguments[0])
    if name == "set-item":
        target[arguments[0]] = arguments[1]
        return None
    if call.kind == "operate":
        return _operation(name)(target, *arguments)
    first_keyword = len(arguments) - len(call.keywords)
    keys = dict(zip(call.keywords, arguments[first_keyword:], strict=True))
    function = getattr(target, name) if name else target
    return function(*arguments[:first_keyword], **keys)


def _contents(value: Any) -> Any:
    """Return what changes if a container does, or None for other things. It asks no child."""
    if type(value) not in (list, dict, set, tuple):
        return None
    try:
        return marshal.dumps(value, 2)  # by far the quickest copy, where there is no object in it
    except ValueError:
        copy = plain(value)
    if type(value) is list and not is_plain(copy):
        return [id(item) if issubclass(type(item), Proxy) else plain(item) for item in value]
    return copy


# All the code that these evaluate is the grader's own, or names what the tests used.


@functools.cache
def _compiled(code: str) -> Any:
    return compile(code, "<script>", "eval")


@functools.cache
def _function(view: str) -> Callable[[Any], Any]:
    return eval(f"lambda result: {view.replace('$', 'result')}", {"islice": islice})  # type: ignore[no-any-return]


@functools.cache
def _operation(name: str) -> Callable[..., Any]:
    code = OPERATIONS[name].format("target", "other")
    if name == "iterate":
        code = "list(islice(target, 1000))"
    return eval(f"lambda target, other=None: {code}", {"islice": islice})  # type: ignore[no-any-return]


@functools.lru_cache(maxsize=1)
def _unpickled(questions: bytes) -> list[Question]:
    found: list[Question] = pickle.loads(questions)
    gc.freeze()
    return found


@functools.lru_cache(maxsize=1)
def _imports(questions: bytes) -> list[str]:
    return sorted({each for one in _unpickled(questions) for each in imports_of(one.script)})


def serve() -> None:
    """Read a `PlayerSetup` from standard input, and then answer requests until it closes.

    Both ends of these pipes are the grader's own, and only `plain` data of a child's goes in them.
    """
    requests = os.fdopen(os.dup(0), "rb")
    replies = os.fdopen(os.dup(1), "wb")
    null = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1):  # what a program prints is passed on to here
        os.dup2(null, descriptor)
    sys.stderr = sys.stdout
    with contextlib.ExitStack() as stack, contextlib.suppress(EOFError, BrokenPipeError):
        try:
            setup: PlayerSetup = pickle.load(requests)
            launcher = stack.enter_context(Launcher(map(Path, setup.hidden)))
            runtime = language_named(setup.language).execution().runtime(launcher)
            stack.callback(runtime.close)
            workdir = stack.enter_context(launcher.workdir(setup.memory_mb))
            stack.callback(os.chdir, os.path.abspath(os.sep))
            player = Player(setup, Supervisor(runtime, workdir, lambda seconds: None))
            limit_memory(max(1024, 2 * setup.memory_mb))
            while True:
                pickle.dump(player.play(pickle.load(requests)), replies)
                replies.flush()
        except (EOFError, BrokenPipeError):
            raise
        except Exception as error:
            reason = str(error) if isinstance(error, GraderError) else traceback.format_exc()
            pickle.dump(GraderError(reason), replies)
            replies.flush()
