"""Explain a failure in plain text, for the terminal and for formats that other programs show."""

from grader.filler import FILLERS
from grader.reports.causes import failure_of
from grader.reports.differences import difference
from grader.reports.wording import failed_subtests, place
from grader.results import Frame, TestResult
from grader.text import clip, counted, excerpt, legible

_MAX_CALLS = 12
_MAX_FRAMES = 4
_MAX_DIFF_LINES = 14
_LABEL_WIDTH = 12
_MAX_SCRIPT_LENGTH = 4200
SCRIPT_LABEL = "Run this"
"""The text under this label starts at the left margin, because Python refuses an indented paste."""


def evidence(test: TestResult, *, headline: str = "") -> list[tuple[str, str]]:
    """Return the parts of a failure as pairs of a label and a text of bounded size.

    The failure's message is left out if it is the `headline`, which the caller has shown.
    """
    failure = failure_of(test)
    why = ""
    if failure.message not in (headline, *FILLERS):
        why = excerpt(failure.message, lines=12, limit=800)
    calls = ""
    if not failure.reproduce:  # as in the results of an earlier release
        calls = "\n".join(clip(call, 300) for call in failure.calls[-_MAX_CALLS:])
    rows = [
        ("Why", why),
        ("Subtests", failed_subtests(failure)),
        (SCRIPT_LABEL, clip(failure.reproduce or "", _MAX_SCRIPT_LENGTH)),
        ("Calls" if len(failure.calls) > 1 else "Call", calls),
        ("Input", excerpt(failure.input or "", lines=12, limit=600)),
        ("Check", excerpt(failure.assertion or "", lines=6, limit=400)),
        ("Expected", _value(failure.expected)),
        ("Actual", _value(failure.actual)),
        ("Difference", _difference(failure.expected, failure.actual)),
        ("Traceback", _traceback(failure.traceback)),
        ("Printed", excerpt(test.output, lines=10, limit=600)),
    ]
    return [(label, legible(text)) for label, text in rows if text]


def explain(test: TestResult, *, headline: str = "") -> str:
    """Return the evidence, where to look and the instructor's hint, as one block of text."""
    failure = failure_of(test)
    rows = evidence(test, headline=headline)
    if failure.file and not failure.traceback:
        rows.append(("Where", clip(place(failure.file, failure.line), 300)))
    if test.hint and test.outcome not in ("missing", "unwritten"):
        rows.append(("Hint", clip(test.hint, 1000)))
    lines = []
    for label, text in rows:
        if label == SCRIPT_LABEL:
            lines.append(f"{label}:\n\n{text}\n")
            continue
        indented = legible(text).replace("\n", "\n" + " " * _LABEL_WIDTH)
        lines.append(f"{label}:".ljust(_LABEL_WIDTH) + indented)
    return "\n".join(lines)


def _value(shown: str | None) -> str:
    if shown is None:
        return ""
    return excerpt(shown, lines=12, limit=600) or "(empty)"


def _difference(expected: str | None, actual: str | None) -> str:
    diff = difference(expected, actual)[:_MAX_DIFF_LINES]
    if not diff:
        return ""
    lines = [f"{line.sign} {line.before}{line.changed}{line.after}" for line in diff]
    last = diff[-1]
    if last.sign == "+" and last.before:
        # Point at the first character that differs.
        lines.append(" " * len(f"+ {last.before}") + "^")
    else:
        lines.append("(- expected, + actual)")
    return "\n".join(lines)


def _traceback(frames: tuple[Frame, ...]) -> str:
    lines = []
    if len(frames) > _MAX_FRAMES:
        lines.append(f"({counted(len(frames) - _MAX_FRAMES, 'earlier call')})")
    for frame in frames[-_MAX_FRAMES:]:
        lines.append(clip(f"{place(frame.file, frame.line)} in {frame.function}", 200))
        if frame.code:
            lines.append(f"  {clip(frame.code.strip(), 200)}")
    return "\n".join(lines)
