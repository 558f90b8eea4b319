"""A failure in plain text, for the terminal and for the formats that other programs show."""

from grader.reports.causes import failure_of
from grader.reports.differences import difference
from grader.reports.wording import place
from grader.results import Frame, TestResult
from grader.text import clip, counted, excerpt, legible

_CALLS = 12
_FRAMES = 4


def evidence(test: TestResult, *, said: str = "") -> list[tuple[str, str]]:
    """Labelled parts of a failure, each of bounded size. A message that was `said` is left out."""
    failure = failure_of(test)
    calls = "\n".join(clip(call, 300) for call in failure.calls[-_CALLS:])
    rows = [
        ("Why", "" if failure.message == said else excerpt(failure.message, 12, 800)),
        ("Calls" if len(failure.calls) > 1 else "Call", calls),
        ("Check", excerpt(failure.assertion or "", 6, 400)),
        ("Expected", _value(failure.expected)),
        ("Actual", _value(failure.actual)),
        ("Difference", _difference(failure.expected, failure.actual)),
        ("Traceback", _traceback(failure.traceback)),
        ("Printed", excerpt(test.output, 10, 600)),
    ]
    return [(label, legible(text)) for label, text in rows if text]


def explain(test: TestResult, *, said: str = "") -> str:
    """The evidence, where to look and the instructor's hint, as one block."""
    failure = failure_of(test)
    rows = evidence(test, said=said)
    if failure.file and not failure.traceback:
        rows.append(("Where", clip(place(failure.file, failure.line), 300)))
    if test.hint and test.outcome not in ("missing", "unwritten"):
        rows.append(("Hint", clip(test.hint, 1000)))
    return "\n".join(
        f"{label + ':':<12}" + legible(text).replace("\n", "\n" + " " * 12) for label, text in rows
    )


def _value(shown: str | None) -> str:
    return "" if shown is None else excerpt(shown, 12, 600) or "(empty)"


def _difference(expected: str | None, actual: str | None) -> str:
    lines = difference(expected, actual)[:14]
    text = [f"{line.sign} {line.before}{line.changed}{line.after}" for line in lines]
    if lines and lines[-1].sign == "+" and lines[-1].before:
        text.append(" " * (2 + len(lines[-1].before)) + "^")
    elif lines:
        text.append("(- expected, + actual)")
    return "\n".join(text)


def _traceback(frames: tuple[Frame, ...]) -> str:
    lines = [f"({counted(len(frames) - _FRAMES, 'earlier call')})"] if frames[_FRAMES:] else []
    for frame in frames[-_FRAMES:]:
        lines.append(clip(f"{place(frame.file, frame.line)} in {frame.function}", 200))
        if frame.code:
            lines.append(f"  {clip(frame.code.strip(), 200)}")
    return "\n".join(lines)
