"""Turn the exception that ended a test into words for a student. No frame of ours shows."""

import ast
import contextlib
import functools
import linecache
import re
import reprlib
import textwrap
import traceback
from types import FrameType
from typing import Any

from msgspec.structs import replace

from grader.boundary.bridge import Bridge, Escaped
from grader.boundary.call_log import without_addresses
from grader.boundary.code_origin import CodeOrigin
from grader.boundary.faults import Fault
from grader.results import Failure, Frame, Outcome
from grader.unpatched import OWN_BUILTINS
from grader.wire.operations import METHODS
from grader.wire.proxies import Proxy

__builtins__ = OWN_BUILTINS

_LONGEST = 4000
_WANTED = {
    "==": "{}",
    "is": "{}",
    "!=": "anything but {}",
    "is not": "anything but {}",
    "<": "less than {}",
    "<=": "at most {}",
    ">": "more than {}",
    ">=": "at least {}",
    "in": "one of {}",
    "not in": "none of {}",
}
_TURNED = {"<": "more than {}", "<=": "at least {}", ">": "less than {}", ">=": "at most {}"}
_TURNED |= {"in": "something that contains {}", "not in": "something without {}"}
_WRONG = "The result is not what the test expects."


def explain_import(bridge: Bridge, module: str, error: BaseException) -> Fault:
    """Why a module, or a name in it, cannot be had. A `NameError` of ours carries the name."""
    stem = module.replace(".", "/").lower()
    files = [name for name in bridge.files.program if _stem(name) == stem.replace("_", "")]
    file = files[0] if files else None
    shown = f"`{file}`" if file else f"The module `{module}`"
    frames = bridge.traceback_of(error)
    if isinstance(error, Fault):
        message = f"{shown} did not finish loading. {error.failure.message}"
        return Fault(error.outcome, Failure(message=message, file=file))
    if frames is None:
        return Fault("missing", Failure(message=f"{shown} does not define `{error}`.", file=file))
    if isinstance(error, ModuleNotFoundError) and not frames:
        message = f"This test needs the module `{module}`, and its file is missing."
    else:
        culprit = f"`{frames[-1].file}`" if frames else shown
        message = f"{culprit} could not be loaded. {_raised(error)}"
        if isinstance(error, EOFError | SystemExit):
            message += ' Put what should run only as a program under `if __name__ == "__main__":`.'
    return Fault("missing", _located(Failure(message=message, file=file), frames))


def _stem(file: str) -> str:
    return file.rpartition(".")[0].removesuffix("/__init__").lower().replace("_", "")


def _located(failure: Failure, frames: tuple[Frame, ...]) -> Failure:
    if not frames:
        return failure
    return replace(failure, traceback=frames, file=frames[-1].file, line=frames[-1].line)


def _text(error: BaseException) -> str:
    try:
        text = error.msg if type(error) in (SyntaxError, IndentationError, TabError) else str(error)  # type: ignore[attr-defined]
        return _tidy(text + "")
    except BaseException:
        return ""


def _tidy(text: str) -> str:
    text = without_addresses(text if len(text) <= _LONGEST else text[:_LONGEST] + " ...")
    return re.sub(r"[^\s'\"(]*cells-\w+[/\\]\w+[/\\](?:code|scratch)[/\\]?", "", text)


def _raised(error: BaseException) -> str:
    text = _text(error)
    named = f"{type(error).__name__}: {text}" if text else type(error).__name__
    advice = ""
    if isinstance(error, SystemExit):
        advice = "Your code ended the program. Return a value or raise an error instead."
    elif isinstance(error, EOFError):
        advice = "Your code asked for input, and the test had none to give."
    elif isinstance(error, RecursionError):
        advice = "Look for a recursion that never reaches its base case."
    return f"{named.rstrip('.')}. {advice}" if advice else named


class _Shown(reprlib.Repr):
    """A `repr` of bounded size that keeps a dictionary's order."""

    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self._bridge = bridge
        self._room = 400
        self.maxlevel = 8
        self.maxlist = self.maxtuple = self.maxset = self.maxfrozenset = self.maxdeque = 120
        self.maxstring = self.maxlong = _LONGEST

    def repr1(self, x: Any, level: int) -> str:
        self._room -= 1
        if self._room < 0:
            return "..."
        try:
            if type(x) is dict and level > 0:
                pairs = list(x.items())[:120]
                parts = [
                    f"{self.repr1(k, level - 1)}: {self.repr1(v, level - 1)}" for k, v in pairs
                ]
                return "{" + ", ".join(parts + ["..."] * (len(x) > 120)) + "}"
            if type(x) in (list, tuple, set, frozenset, str, dict):
                return super().repr1(x, level)
            text = repr(x)[:_LONGEST]
        except BaseException:
            text = f"<{type(x).__name__} object at 0x0>"
        if Proxy in type(x).__mro__ and " object at 0x" in text:
            return self._bridge.calls.source_of(x) or f"<{type(x).__name__} object>"
        return text


@functools.lru_cache(maxsize=256)
def _statement(file: str, line: int) -> tuple[str, ast.stmt | None]:
    lines = linecache.getlines(file)
    inner = [
        node
        for node in _statements(file)
        if node.lineno <= line <= (node.end_lineno or 0) and not hasattr(node, "name")
    ]
    if not inner:
        return "".join(lines[line - 1 : line]).strip(), None
    node = max(inner, key=lambda each: (each.lineno, isinstance(each, ast.Assert)))
    end = min(node.end_lineno or line, node.lineno + 5)
    return textwrap.dedent("".join(lines[node.lineno - 1 : end])).strip(), node


@functools.lru_cache(maxsize=64)
def _statements(file: str) -> list[ast.stmt]:
    with contextlib.suppress(SyntaxError, ValueError):
        tree = ast.parse("".join(linecache.getlines(file)))
        return [node for node in ast.walk(tree) if isinstance(node, ast.stmt)]
    return []


def _is_expectation(node: ast.AST) -> bool:
    if isinstance(node, ast.Name):
        return node.id.lower().startswith(("expect", "want"))
    return not any(isinstance(each, ast.Name) for each in ast.walk(node))


class Explainer:
    def __init__(self, bridge: Bridge, origin: CodeOrigin) -> None:
        self._bridge = bridge
        self._origin = origin
        self._compared: tuple[str, Any, Any] | None = None

    def note_comparison(self, operator: str, left: Any, right: Any) -> str:
        """In place of pytest's own account of a failed comparison."""
        self._compared = (operator, left, right)
        return "comparison"

    def place_of(self, error: BaseException) -> str:
        """The last line of the tests' own code that the exception passed, for the instructor."""
        own = [(f.f_code.co_filename, line) for f, line in self._own_frames(error)]
        return "{}:{}".format(*own[-1]) if own else ""

    def _own_frames(self, error: BaseException) -> list[tuple[FrameType, int]]:
        frames = traceback.walk_tb(error.__traceback__)
        return [pair for pair in frames if self._origin.has_file(pair[0].f_code.co_filename)]

    def explain(self, error: BaseException) -> tuple[Outcome, Failure]:
        """Call this before the test's fixtures are torn down: it may ask the child for more."""
        bridge = self._bridge
        fault, compared, self._compared = bridge.fault, self._compared, None
        own = self._own_frames(error)
        text, node = _statement(own[-1][0].f_code.co_filename, own[-1][1]) if own else ("", None)
        variables = {name: value for frame, _ in own[:1] for name, value in frame.f_locals.items()}
        calls, last = bridge.calls.lines(variables), bridge.calls.last_called()
        if fault is not None:
            outcome, failure = fault.outcome, fault.failure
        elif (frames := bridge.traceback_of(error)) is not None:
            outcome, failure = self._raised_by_submission(error, frames)
        elif (stub := bridge.events.stub) and (frames := bridge.traceback_of(stub)):
            outcome, failure = self._raised_by_submission(stub, frames)
        else:
            outcome, failure = self._raised_by_test(error, node, compared)
        if failure.file is None and last and outcome != "missing" and not bridge.dead:
            failure = self._at_function(failure, *last)
        bridge.fault = fault  # asking for a `repr` is not the test's doing
        if outcome == "missing":
            return outcome, failure
        return outcome, replace(failure, calls=tuple(map(_tidy, calls)), assertion=text or None)

    def _raised_by_submission(
        self, error: BaseException, frames: tuple[Frame, ...]
    ) -> tuple[Outcome, Failure]:
        if isinstance(error, NotImplementedError) and frames:
            message = f"`{frames[-1].function}` is not written yet."
            return "unwritten", _located(Failure(message=message), frames)
        absent = isinstance(error, ImportError | SyntaxError) or (
            isinstance(error, AttributeError) and not frames and str(error).startswith("module ")
        )
        message = _raised(error)
        if isinstance(error, Escaped):
            message = (
                f"Your code raised {type(error).__name__}, which is not for programs to raise."
            )
        return "missing" if absent else "error", _located(Failure(message=message), frames)

    def _raised_by_test(
        self, error: BaseException, node: ast.stmt | None, compared: tuple[str, Any, Any] | None
    ) -> tuple[Outcome, Failure]:
        kind, text = type(error).__name__, _text(error)
        if kind == "Failed" and text.startswith("Timeout"):
            return "timeout", Failure(message="The test waited too long, and was stopped.")
        if kind == "Failed":
            missed = re.match(r"DID NOT RAISE (?:<class ')?([\w.]+)", text)
            if not missed:
                return "failed", Failure(message=text)
            name = missed[1].rpartition(".")[2]
            message = f"The test expects `{name}` to be raised here, but nothing was."
            return "failed", Failure(message=message, expected=name, actual="no exception")
        if isinstance(error, ImportError):
            return "missing", Failure(message=re.sub(r" \(.*\)$", "", _raised(error)))
        if not isinstance(error, AssertionError):
            message = f"The test could not use what your code gave it. {_raised(error)}"
            return "error", Failure(message=message)
        if isinstance(node, ast.Assert) and "assert " in text:
            return "failed", self._assertion(node, text.rpartition("assert ")[0].strip(), compared)
        return "failed", self._unittest_assertion(error, node, text)

    def _assertion(
        self, node: ast.Assert, note: str, compared: tuple[str, Any, Any] | None
    ) -> Failure:
        note = note.partition("\nassert ")[0] if node.msg else ""
        test = node.test
        if compared is None or not isinstance(test, ast.Compare) or len(test.ops) > 1:
            return Failure(message=note or "The test's condition does not hold.")
        operator, actual, expected = compared
        wording = _WANTED.get(operator, "{}")
        if _is_expectation(test.left) and not _is_expectation(test.comparators[0]):
            actual, expected, wording = expected, actual, _TURNED.get(operator, wording)
        return self._mismatch(note or _WRONG, wording, expected, actual)

    def _unittest_assertion(self, error: BaseException, node: Any, text: str) -> Failure:
        for frame, _ in traceback.walk_tb(error.__traceback__):
            given = frame.f_locals
            if frame.f_code.co_name == "assertEqual" and {"first", "second"} <= given.keys():
                actual, expected = given["first"], given["second"]
                written: Any = getattr(getattr(node, "value", None), "args", ())
                if written[1:] and _is_expectation(written[0]) and not _is_expectation(written[1]):
                    actual, expected = expected, actual
                note = given.get("msg")
                return self._mismatch(note if type(note) is str else _WRONG, "{}", expected, actual)
        return Failure(message=text or "The test's condition does not hold.")

    def _mismatch(self, message: str, wording: str, expected: Any, actual: Any) -> Failure:
        wanted, got = (_tidy(_Shown(self._bridge).repr(each)) for each in (expected, actual))
        return Failure(message=_tidy(message), expected=wording.format(wanted), actual=got)

    def _at_function(self, failure: Failure, number: int | None, kind: str, name: Any) -> Failure:
        bridge = self._bridge
        with contextlib.suppress(BaseException):
            target = bridge.table.objects[number or 0]
            file, line = bridge.request(
                "locate", target, METHODS[name] if kind == "operate" else name
            )
            if file in bridge.files.program and type(line) is int and 0 < line < 1 << 31:
                return replace(failure, file=file, line=line)
        return failure
