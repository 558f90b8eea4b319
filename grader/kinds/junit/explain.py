"""Turns what JUnit reported of a test into the outcome and the `Failure` that a report shows."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from grader.boundary.remote_errors import break_off_message
from grader.kinds.junit.build import SuiteBuild
from grader.kinds.junit.jvm_child import Event, Thrown
from grader.languages.java.compiler import CompileError
from grader.results import Failure, Frame, Outcome
from grader.text import clip

Explanation = tuple[Outcome, Failure]

_LONGEST_TEXT = 4000
_LONGEST_NAME = 200
_MOST_FRAMES = 12
_MOST_STATEMENT_LINES = 6
_WRAPPERS = ("InvocationTargetException", "ExceptionInInitializerError")
_LINK_ERRORS = ("NoSuchMethodError", "NoSuchFieldError", "IllegalAccessError", "ChangeError")
_TIMED_OUT = re.compile(r"(?:timed out after|exceeded timeout of) (\d+ \w+)")
_UNBUILT = " could not be compiled"
_COMPARISONS = (
    # JUnit
    re.compile(
        r"(?s)(?P<note>.*?)(?: ==> )?expected: ?[\w.$@]*<(?P<expected>.*)> "
        r"but was: ?[\w.$@]*<(?P<actual>.*)>"
    ),
    # Hamcrest
    re.compile(r"(?s)(?P<note>.*?)\nExpected: (?P<expected>.*)\n +but: (?:was )?(?P<actual>.*)"),
)


def is_past_own_limit(event: Event) -> bool:
    """Whether the test failed for a limit that JUnit keeps, which is one of wall time."""
    if not event.thrown:
        return False
    error = event.thrown[0]
    is_junits = error.type.endswith(
        ("TestTimedOutException", "TimeoutException", "AssertionFailedError")
    )
    return is_junits and error.expected is None and bool(_TIMED_OUT.search(error.message))


class Explainer:
    """Words the failures of one suite on one program. Places are only ever in the program."""

    def __init__(self, build: SuiteBuild, memory_mb: int) -> None:
        self._build = build
        self._memory_mb = memory_mb

    def explain(self, event: Event) -> Explanation:
        """Explain a test, or a class of tests, that finished without passing or called exit."""
        if event.cut is not None and 0 <= event.cut < len(self._build.cuts):
            return self.not_compiled(self._build.cuts[event.cut].cause)
        chain = list(event.thrown) or [Thrown()]
        while len(chain) > 1 and chain[0].type.endswith(_WRAPPERS):
            del chain[0]
        for error in chain:
            cause = self._build.errors.get(error.message.removesuffix(_UNBUILT))
            if cause and error.type == "java.lang.LinkageError":
                return self.not_compiled(cause)
        outcome, failure = self._diagnose(event, chain)
        frames = next(filter(None, map(self._program_frames, chain)), ())
        failure = replace(failure, traceback=frames, assertion=self._statement(chain[0]))
        if frames:
            failure = replace(failure, file=frames[-1].file, line=frames[-1].line)
        return outcome, failure

    def not_compiled(self, cause: CompileError) -> Explanation:
        file, line, message = cause
        if file in self._build.sources:
            words = f"The test does not compile with your code, at {file}:{line}: {message}"
            return "missing", Failure(message=words, assertion=self._source_at(file, line))
        if not line:
            return "missing", Failure(message=message)
        return "missing", Failure(
            message=f"`{file}` does not compile: {message}", file=file, line=line
        )

    def cut_out(self, file: str, name: str) -> Explanation | None:
        """Explain a test that did not run, if it or its class did not compile."""
        parts = {"", *re.split(r"::|[\[#]", name)}
        parts.update(
            each.rpartition(".")[2]
            for each, origin in self._build.test_classes.items()
            if origin == file
        )
        for cut in self._build.cuts:
            if cut.name in parts and (cut.name or cut.file == file):
                return self.not_compiled(cut.cause)
        return None

    def place_in_tests(self, event: Event) -> tuple[str, int] | None:
        """Return the innermost line of the tests' own code at which this failure arose."""
        for error in event.thrown:
            for frame in self._frames(error, self._build.test_classes)[::-1]:
                return frame.file, frame.line
        return None

    def _diagnose(self, event: Event, chain: list[Thrown]) -> Explanation:
        error = chain[0]
        message = clip(error.message.strip(), _LONGEST_TEXT)
        if event.op == "exited":
            words = "Your code called `System.exit`, which ended the test before it could finish."
            return "crashed", Failure(message=words)
        if event.status == "ABORTED":
            words = f"The test gave up, as your code does not meet its assumption. {message}"
            return "not-run", Failure(message=words.strip())
        if is_past_own_limit(event):
            [limit, *_] = _TIMED_OUT.findall(event.thrown[0].message)
            words = (
                f"Your code ran past the test's own time limit of {limit}. "
                "Look for a loop that never ends, or a slow method."
            )
            return "timeout", Failure(message=words)
        for each in chain:
            if each.type == "java.lang.UnsupportedOperationException" and self._is_programs(each):
                function = self._program_frames(each)[-1].function
                return "unwritten", Failure(message=f"`{function}` is not written yet.")
        if error.type == "java.lang.OutOfMemoryError":
            words = break_off_message(MemoryError(), self._memory_mb, from_submission=True) or ""
            return "crashed", Failure(message=words)
        if error.is_assertion and not self._is_programs(error):
            return "failed", _assertion(error)
        return "error", Failure(message=self._exception(error, message))

    def _exception(self, error: Thrown, message: str) -> str:
        name = clip(re.split(r"[.$]", error.type)[-1], _LONGEST_NAME)
        words = f"{name}: {message}" if message else name
        if error.type.endswith(_LINK_ERRORS) and self._build.displaced:
            taken = self._build.displaced[0]
            return f"The tests have a class `{taken}` too. Give yours another name. ({words})"
        if self._program_frames(error):
            return f"Your code threw {words}"
        # JUnit misses a method that gives cases, and knows nothing of why.
        for cut in self._build.cuts:
            if cut.name and f"[{cut.name}]" in message:
                return self.not_compiled(cut.cause)[1].message
        return f"The test ended with {words}"

    def _is_programs(self, error: Thrown) -> bool:
        """Whether the program's own code made this exception."""
        return (
            bool(self._program_frames(error))
            and error.frames[-1][0] == error.thrower
            and (error.thrower.partition("$")[0] in self._build.program_classes)
        )

    def _program_frames(self, error: Thrown) -> tuple[Frame, ...]:
        own = {
            name: file
            for name, file in self._build.program_classes.items()
            if name not in self._build.displaced
        }
        return tuple(self._frames(error, own)[-_MOST_FRAMES:])

    def _frames(self, error: Thrown, files: dict[str, str]) -> list[Frame]:
        frames = []
        for owner, method, line in error.frames:
            file = files.get(owner.partition("$")[0])
            if file and 0 < line < 1 << 31:
                frames.append(Frame(file, line, clip(_function(owner, method), _LONGEST_NAME)))
        return frames

    def _statement(self, error: Thrown) -> str | None:
        frames = self._frames(error, self._build.test_classes)
        return self._source_at(frames[-1].file, frames[-1].line) if frames else None

    def _source_at(self, file: str, line: int) -> str | None:
        """Return the statement of the tests that goes on from this line."""
        lines = self._build.sources[file].decode().split("\n")
        return " ".join(_up_to_its_end(lines[line - 1 : line - 1 + _MOST_STATEMENT_LINES])) or None


def _up_to_its_end(lines: list[str]) -> Iterator[str]:
    for line in map(str.strip, lines):
        yield line
        if ";" in line or line.endswith(("{", "}")):
            return


def _function(owner: str, method: str) -> str:
    """Name a method as its author would: `lambda$add$0` is in `add`."""
    if method == "<init>":
        return re.split(r"[.$]", owner)[-1]
    if method == "<clinit>":
        return "static initializer"
    return re.sub(r"^lambda\$(.+)\$\d+$", r"\1", method)


def _assertion(error: Thrown) -> Failure:
    """Take the expected and the actual value out of a failed assertion."""
    message = error.message.replace("org.opentest4j.AssertionFailedError: ", "")
    expected, actual = error.expected, error.actual
    # Each of several failures has its own values, so they stay in the message.
    if not error.type.endswith(("MultipleFailuresError", "AssertionError$Multiple")):
        for pattern in _COMPARISONS:
            comparison = pattern.fullmatch(clip(message, _LONGEST_TEXT))
            if comparison:
                message = comparison["note"].strip().rstrip(",:")
                if expected is None or expected == actual:  # only their types may differ
                    expected, actual = comparison["expected"], comparison["actual"]
                if expected == actual:
                    message = error.message
                break
    default = (
        "The test's condition does not hold."
        if expected is None
        else "The result is not the expected one."
    )
    return Failure(
        message=clip(message.strip(), _LONGEST_TEXT) or default,
        expected=expected and clip(expected, _LONGEST_TEXT),
        actual=actual and clip(actual, _LONGEST_TEXT),
    )
