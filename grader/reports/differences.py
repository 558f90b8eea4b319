"""Point out where two values differ, when a glance at them would not."""

import difflib
import re
from collections.abc import Sequence
from itertools import islice

from msgspec import Struct

from grader.text import clip, legible

_OBVIOUS = 24
"""Values shorter than this can be compared by eye."""
_CONTEXT = 24
_COMPARED_LINES = 300
_SHOWN_LINES = 40


class Line(Struct, frozen=True):
    """`sign` is `-` for the expected value, `+` for the actual one, and a space for both."""

    sign: str
    before: str
    changed: str = ""
    after: str = ""


def difference(expected: str | None, actual: str | None) -> list[Line]:
    """A short diff of two values as shown, or nothing if a diff would not help."""
    if expected is None or actual is None or expected == actual:
        return []
    expected, actual = legible(expected), legible(actual)
    wanted, got = _lines(expected), _lines(actual)
    if min(len(wanted), len(got)) > 1 and set(wanted) & set(got):
        return _by_line(wanted, got)
    return _within_line(expected.replace("\n", "\\n"), actual.replace("\n", "\\n"))


def marked(diff: Sequence[str]) -> list[Line]:
    """The lines of a unified diff. Where it replaces one line, the part that changed is marked."""
    lines = [Line(text[:1], text[1:]) for text in diff]
    changes = [number for number, line in enumerate(lines) if line.sign in ("-", "+")]
    if [lines[number].sign for number in changes] == ["-", "+"]:
        old, new = (re.findall(r"\w+|\W", lines[number].before) for number in changes)
        head = _shared(old, new)
        tail = _shared(old[head:][::-1], new[head:][::-1])
        for number, words in zip(changes, (old, new), strict=True):
            end = len(words) - tail
            parts = map("".join, (words[:head], words[head:end], words[end:]))
            lines[number] = Line(lines[number].sign, *parts)
    return lines


def _lines(value: str) -> list[str]:
    """The lines of a text, also of one that is shown as a string literal."""
    quoted = value.startswith(("'", '"')) and "\n" not in value and "\\\\" not in value
    return value.split("\\n" if quoted else "\n")


def _shared(one: Sequence[str], other: Sequence[str]) -> int:
    """The length of the start that both have."""
    unequal = (i for i, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(unequal, min(len(one), len(other)))


def _by_line(wanted: list[str], got: list[str]) -> list[Line]:
    # Matching is quadratic at worst, so look only at a window from the first difference on.
    start = max(0, _shared(wanted, got) - 2)
    end = start + _COMPARED_LINES
    cut = max(len(wanted), len(got)) > end
    wanted, got = wanted[start:end], got[start:end]
    if cut:
        # After the last match, lines may differ only because the window ends there.
        blocks = difflib.SequenceMatcher(None, wanted, got).get_matching_blocks()
        if len(blocks) > 1 and (last := blocks[-2]).a + last.b > 0:
            wanted, got = wanted[: last.a + last.size], got[: last.b + last.size]
    hunks = difflib.unified_diff(wanted, got, n=2, lineterm="")
    lines = []
    for text in islice(hunks, 3, 3 + _SHOWN_LINES):
        if text.startswith("@"):
            lines.append(Line(" ", "..."))
        elif text.startswith(" "):
            lines.append(Line(" ", clip(text[1:], 200)))
        else:
            lines.append(Line(text[0], "", clip(text[1:], 200)))
    return [*lines, Line(" ", "...")] if cut or next(hunks, None) else lines


def _within_line(expected: str, actual: str) -> list[Line]:
    head = _shared(expected, actual)
    tail = _shared(expected[head:][::-1], actual[head:][::-1])
    longest = max(len(expected), len(actual))
    if longest < _OBVIOUS or head + tail < min(longest // 3, _CONTEXT):
        return []
    before = expected[:head] if head <= _CONTEXT + 4 else "... " + expected[head - _CONTEXT : head]
    after = clip(expected[len(expected) - tail :], _CONTEXT)
    return [
        Line(sign, before, clip(value[head : len(value) - tail], 60), after)
        for sign, value in (("-", expected), ("+", actual))
    ]
