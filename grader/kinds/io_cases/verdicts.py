"""Decide whether a run of the program passes its case, and explain why not."""

from collections.abc import Container

from msgspec.structs import replace

from grader.boundary.output import KEPT
from grader.boundary.remote_errors import break_off_message, submission_frames
from grader.kinds.io_cases.cases import Case
from grader.kinds.io_cases.comparison import first_difference
from grader.kinds.io_cases.program_run import Ending, Uncaught
from grader.results import Failure, Outcome
from grader.running.messages import Verdict
from grader.text import clip, excerpt

_SHOWN_LINES = 200
_ADVICE = {
    "EOFError": "Your code asked for more input than there is.",
    "RecursionError": "Look for a recursion that never reaches its base case.",
    "StackOverflowError": "Look for a recursion that never reaches its base case.",
}


def judge(
    case: Case, expected: str, ending: Ending, *, command: str, program: Container[str], mb: int
) -> Verdict:
    """`command` is how a student would run it, `program` its files, and `mb` its memory limit."""
    outcome: Outcome = "failed"
    failure: Failure | None
    if ending.fault:
        outcome, failure = ending.fault.outcome, ending.fault.failure
    elif ending.uncaught:
        outcome, failure = _explain(ending.uncaught, program, mb)
    else:
        failure = first_difference(expected, ending.output, case.suite)
        failure = failure or _wrong_exit_code(case.exit_code, ending.exit_code)
    if failure is None:
        return Verdict(case.key, "passed")
    if outcome != "missing":
        shown_input = excerpt(case.input, _SHOWN_LINES, KEPT) if case.input else None
        failure = replace(failure, calls=(command,), input=shown_input)
    return Verdict(case.key, outcome, failure, _printed(ending))


def _wrong_exit_code(expected: int, actual: int | None) -> Failure | None:
    if actual == expected:
        return None
    return Failure(
        message="The output is right, but the program ended with another exit code.",
        expected=f"exit code {expected}",
        actual=f"exit code {actual}",
    )


def _explain(uncaught: Uncaught, program: Container[str], mb: int) -> tuple[Outcome, Failure]:
    if uncaught.cause == "memory":
        words = break_off_message(MemoryError(), mb, from_submission=False)
        return "crashed", Failure(message=str(words))
    message = clip(uncaught.message, KEPT)
    if uncaught.name:
        name = clip(uncaught.name, 100)
        message = f"{name}: {message}" if message else name
    if uncaught.name in _ADVICE:
        message = f"{message.rstrip('.')}. {_ADVICE[uncaught.name]}"
    frames = submission_frames(uncaught.frames, program)
    if not frames:
        return uncaught.cause, Failure(message=message)
    last = frames[-1]
    if uncaught.cause == "unwritten":
        message = f"`{last.function}` is not written yet."
    elif uncaught.cause == "missing":
        message = f"`{last.file}` could not be loaded. {message}"
    failure = Failure(message=message, traceback=frames, file=last.file, line=last.line)
    return uncaught.cause, failure


def _printed(ending: Ending) -> str:
    output = excerpt(ending.output, _SHOWN_LINES, KEPT // 2)
    errors = excerpt(ending.errors, _SHOWN_LINES, KEPT // 2)
    if errors:
        output = f"{output}\n[standard error]\n{errors}".lstrip("\n")
    return output
