"""Turn the exception that ended a test into words for a student. No frame of ours shows."""

import ast
import contextlib
import re
import traceback
from types import FrameType
from typing import Any, NamedTuple

from msgspec.structs import replace

from grader.boundary.bridge import Bridge, Escaped
from grader.boundary.call_log import Step
from grader.boundary.call_writer import CallWriter, last_calls
from grader.boundary.code_origin import CodeOrigin
from grader.boundary.faults import Fault
from grader.filler import UNMET_CONDITION, WRONG_RESULT
from grader.results import Failure, Frame, Outcome
from grader.unpatched import OWN_BUILTINS
from grader.wire.operations import METHODS
from grader.worker.checked_code import is_expectation, statement_at
from grader.worker.reproduce import Actual, Reproducer
from grader.worker.value_text import error_text, tidy, value_text

__builtins__ = OWN_BUILTINS

# How to word the expected value, by the operator in `assert actual <operator> expected`.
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
# The same for `assert expected <operator> actual`, where that differs.
_TURNED = {
    "<": "more than {}",
    "<=": "at least {}",
    ">": "less than {}",
    ">=": "at most {}",
    "in": "something that contains {}",
    "not in": "something without {}",
}
_EMPTY_SCRIPT = "pop from "
_READS_INPUT = re.compile(r"\binput\(")


class Place(NamedTuple):
    """A file of the tests, and a line in it if one is known."""

    file: str
    line: int | None


class _Comparison(NamedTuple):
    """The comparison in a failed `assert`."""

    operator: str
    left: Any
    right: Any


def explain_import(bridge: Bridge, module: str, error: BaseException) -> Fault:
    """Say why a module, or a name in it, cannot be had. A `NameError` of ours carries the name."""
    file = _file_of(bridge, module)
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


def _file_of(bridge: Bridge, module: str) -> str | None:
    """Find a module's file in any language: `go_fish` may be `go_fish.py` or `GoFish.java`."""
    wanted = module.replace(".", "/").lower().replace("_", "")
    for file in bridge.folder.program:
        stem = file.rpartition(".")[0].removesuffix("/__init__")
        if stem.lower().replace("_", "") == wanted:
            return file
    return None


def _located(failure: Failure, frames: tuple[Frame, ...]) -> Failure:
    """Add the submission's traceback to a failure, and point it at the innermost frame."""
    if not frames:
        return failure
    return replace(failure, traceback=frames, file=frames[-1].file, line=frames[-1].line)


def _raised(error: BaseException) -> str:
    """Name an exception and its message, with advice for those that beginners often meet."""
    text = error_text(error)
    named = f"{type(error).__name__}: {text}" if text else type(error).__name__
    advice = ""
    if isinstance(error, SystemExit):
        advice = "Your code ended the program. Return a value or raise an error instead."
    elif isinstance(error, EOFError):
        advice = "Your code asked for input, and the test had none to give."
    elif isinstance(error, RecursionError):
        advice = "Look for a recursion that never reaches its base case."
    if not advice:
        return named
    return f"{named.rstrip('.')}. {advice}"


def _with_advice(failure: Failure, error: BaseException, source: str) -> Failure:
    """Explain the error of a scripted `input` that ran out. `source` is the raising file."""
    lines = source.split("\n")
    line = "".join(lines[(failure.line or 1) - 1 :][:1])
    is_exhausted = isinstance(error, StopIteration) or _EMPTY_SCRIPT in error_text(error)
    if is_exhausted and _READS_INPUT.search(line):
        return replace(failure, message="Your code asked for more input than the test gives.")
    return failure


class Explainer:
    """Turns the exception that ended a test into an outcome and a `Failure`.

    A worker has one. pytest tells it the operands of a failed `assert` through `note_comparison`,
    and the next call of `explain` uses them up.
    """

    def __init__(self, bridge: Bridge, origin: CodeOrigin, call_writer: type[CallWriter]) -> None:
        self._bridge = bridge
        self._origin = origin
        self._call_writer = call_writer
        self._compared: _Comparison | None = None
        self._actual: Actual | None = None

    def note_comparison(self, operator: str, left: Any, right: Any) -> str:
        """Take the place of pytest's own account of a failed comparison."""
        self._compared = _Comparison(operator, left, right)
        return "comparison"

    def place_of(self, error: BaseException) -> Place | None:
        """The last line of the tests' own code that the exception passed, for the instructor."""
        own = self._own_frames(error)
        if not own:
            return None
        frame, line = own[-1]
        return Place(frame.f_code.co_filename, line)

    def _own_frames(self, error: BaseException) -> list[tuple[FrameType, int]]:
        """Return the traceback's frames and lines that are in the tests' code, outermost first."""
        own = []
        for frame, line in traceback.walk_tb(error.__traceback__):
            if self._origin.has_file(frame.f_code.co_filename):
                own.append((frame, line))
        return own

    def explain(self, error: BaseException, *, blames_submission: bool) -> tuple[Outcome, Failure]:
        """Explain an exception. Call this before fixtures are torn down: it may ask the child.

        With `blames_submission`, an error in the test's own code is put down to a value that the
        submission gave it.
        """
        bridge = self._bridge
        fault = bridge.fault
        compared = self._compared
        self._compared = None
        text = ""
        node = None
        variables = {}
        own = self._own_frames(error)
        if own:
            innermost, line = own[-1]
            text, node = statement_at(innermost.f_code.co_filename, line)
            outermost, _ = own[0]
            variables = dict(outermost.f_locals)
        calls = last_calls(bridge.calls, variables, self._call_writer)
        last = bridge.calls.last_called()
        reproducer = None
        if own:
            reproducer = Reproducer(bridge.calls, self._origin, own, bridge.folder.root)
        self._actual = None
        if fault is not None:
            outcome, failure = fault.outcome, fault.failure
        else:
            outcome, failure = self._diagnose(error, node, compared, blames_submission)
        if failure.file is None and last and outcome != "missing" and not bridge.dead:
            failure = self._at_function(failure, last)
        bridge.fault = fault  # asking for a `repr` is not the test's doing
        if outcome == "missing":
            return outcome, failure
        assertion = failure.assertion or text or None
        failure = replace(failure, calls=tuple(map(tidy, calls)), assertion=assertion)
        actual, self._actual = self._actual, None
        if reproducer and outcome != "unwritten":
            script = reproducer.write(failure, actual, is_python=self._call_writer.is_python)
            failure = replace(failure, reproduce=script)
        is_told = outcome != "failed" or failure.expected is not None
        if len(own) > 1 and is_told and failure.reproduce:
            failure = replace(failure, assertion=None)  # a helper's line says less than the calls
        return outcome, failure

    def _diagnose(
        self,
        error: BaseException,
        node: ast.stmt | None,
        compared: _Comparison | None,
        blames_submission: bool,
    ) -> tuple[Outcome, Failure]:
        """Find out whose code raised the exception, and explain it accordingly."""
        bridge = self._bridge
        frames = bridge.traceback_of(error)
        if frames is not None:
            return self._raised_by_submission(error, frames)
        stub = bridge.events.stub
        if stub:
            frames = bridge.traceback_of(stub)
            if frames:
                return self._raised_by_submission(stub, frames)
        return self._raised_by_test(error, node, compared, blames_submission)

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
        failure = _located(Failure(message=message), frames)
        if frames:
            failure = _with_advice(failure, error, self._source_of(frames[-1].file))
        return "missing" if absent else "error", failure

    def _source_of(self, file: str) -> str:
        return self._bridge.folder.program.get(file, b"").decode(errors="replace")

    def _raised_by_test(
        self,
        error: BaseException,
        node: ast.stmt | None,
        compared: _Comparison | None,
        blames_submission: bool,
    ) -> tuple[Outcome, Failure]:
        if isinstance(error, Fault):  # the test has explained itself, as a doctest does
            return error.outcome, error.failure
        kind = type(error).__name__  # `Failed` is what `pytest.fail` raises
        text = error_text(error)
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
            message = _raised(error)
            if blames_submission:
                message = f"The test could not use what your code gave it. {message}"
            return "error", Failure(message=message)
        if isinstance(node, ast.Assert) and "assert " in text:
            return "failed", self._assertion(node, text.rpartition("assert ")[0].strip(), compared)
        return "failed", self._unittest_assertion(error, node, text)

    def _assertion(self, node: ast.Assert, note: str, compared: _Comparison | None) -> Failure:
        """Explain a failed `assert` statement. `note` is the text before pytest's own account."""
        note = note.partition("\nassert ")[0] if node.msg else ""
        test = node.test
        if compared is None or not isinstance(test, ast.Compare) or len(test.ops) > 1:
            return Failure(message=note or UNMET_CONDITION)
        operator, actual, expected = compared
        wording = _WANTED.get(operator, "{}")
        if is_expectation(test.left) and not is_expectation(test.comparators[0]):
            actual, expected = expected, actual
            wording = _TURNED.get(operator, wording)
        return self._mismatch(note or WRONG_RESULT, wording, expected, actual)

    def _unittest_assertion(self, error: BaseException, node: Any, text: str) -> Failure:
        for frame, _ in traceback.walk_tb(error.__traceback__):
            given = frame.f_locals
            if frame.f_code.co_name == "assertEqual" and {"first", "second"} <= given.keys():
                actual, expected = given["first"], given["second"]
                written: Any = getattr(getattr(node, "value", None), "args", ())
                if written[1:] and is_expectation(written[0]) and not is_expectation(written[1]):
                    actual, expected = expected, actual
                note = given.get("msg")
                if type(note) is not str:
                    note = WRONG_RESULT
                return self._mismatch(note, "{}", expected, actual)
        return Failure(message=text or UNMET_CONDITION)

    def _mismatch(self, message: str, wording: str, expected: Any, actual: Any) -> Failure:
        self._actual = Actual(actual)
        wanted = value_text(expected, self._bridge.calls)
        got = value_text(actual, self._bridge.calls)
        return Failure(message=tidy(message), expected=wording.format(wanted), actual=got)

    def _at_function(self, failure: Failure, step: Step) -> Failure:
        """Point a failure at the function that the step called, if the child can locate it."""
        bridge = self._bridge
        with contextlib.suppress(BaseException):
            target = bridge.table.objects[step.target.number or 0]
            name = METHODS[step.name] if step.kind == "operate" else step.name
            file, line = bridge.request("locate", target, name)
            if file in bridge.folder.program and type(line) is int and 0 < line < 1 << 31:
                return replace(failure, file=file, line=line)
        return failure
