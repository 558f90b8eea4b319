"""Read the traceback that the child sends, and word the reason why a conversation broke off."""

from collections.abc import Container
from typing import Any

from grader.results import Frame
from grader.unpatched import OWN_BUILTINS
from grader.wire.frames import WireError

__builtins__ = OWN_BUILTINS

_TRACEBACKS_KEPT = 20
_MAX_FRAMES = 12
_MAX_NAME_LENGTH = 100
_LINE_LIMIT = 1 << 31


class RemoteTracebacks:
    """The submission's own frames, for the last few exceptions that it raised in this test."""

    def __init__(self) -> None:
        self._kept: dict[int, tuple[BaseException, tuple[Frame, ...]]] = {}

    def clear(self) -> None:
        self._kept.clear()

    def add(self, error: BaseException, sent: Any, program: Container[str]) -> None:
        if len(self._kept) > _TRACEBACKS_KEPT:
            oldest = next(iter(self._kept))
            del self._kept[oldest]
        # Keeping the exception alive keeps its `id` from being reused.
        self._kept[id(error)] = (error, submission_frames(sent, program))

    def frames_of(self, error: BaseException) -> tuple[Frame, ...] | None:
        """Return the frames, or None if the exception did not come from the submission."""
        if id(error) not in self._kept:
            return None
        _, frames = self._kept[id(error)]
        return frames


def submission_frames(sent: Any, program: Container[str]) -> tuple[Frame, ...]:
    """Return those frames of an untrusted traceback that are well formed and in the program."""
    if type(sent) is not list:
        return ()
    frames = []
    for each in sent[-_MAX_FRAMES:]:
        if type(each) is not list or list(map(type, each)) != [str, int, str]:
            continue
        file, line, function = each
        if file in program and 0 < line < _LINE_LIMIT:
            frames.append(Frame(file, line, function[:_MAX_NAME_LENGTH]))
    return tuple(frames)


def break_off_message(error: BaseException, memory_mb: int, *, from_submission: bool) -> str | None:
    """Tell a student why a message could not be written or read. None if no cause is known."""
    if isinstance(error, MemoryError) or (type(error) is WireError and error.args[0] == "memory"):
        return (
            f"Your code used more than {memory_mb} MB of memory. "
            "Look for a loop that keeps adding to something."
        )
    if type(error) is WireError:
        return f"The test could not go on, because {error}."
    if type(error) is RecursionError:
        return "The test could not go on, because its recursion went too deep."
    if from_submission:
        return (
            "A set or dictionary could not pass to the test, because `__hash__` or `__eq__` "
            f"of something in it raised {type(error).__name__}."
        )
    return None
