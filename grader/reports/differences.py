"""Point out where two values differ, when a glance at them would not."""

import difflib
import re
from collections.abc import Sequence
from itertools import islice

from msgspec import Struct

from grader.text import clip, legible

_MIN_LENGTH = 24
"""Values shorter than this can be compared by eye."""
_CONTEXT_CHARACTERS = 24
_CONTEXT_LINES = 2
_MAX_COMPARED_LINES = 300
_MAX_SHOWN_LINES = 40
_HEADER_LINES = 3
"""A unified diff starts with the two file names and the first hunk's line numbers."""


class DiffLine(Struct, frozen=True):
    """One line of a diff, split into the part that changed and the text around it."""

    sign: str
    """`-` for the expected value, `+` for the actual one, and a space for both."""
    before: str
    changed: str = ""
    after: str = ""


_ELLIPSIS = DiffLine(" ", "...")


def difference(expected: str | None, actual: str | None) -> list[DiffLine]:
    """Return a short diff of two values as they are shown, or no lines if it would not help."""
    if expected is None or actual is None or expected == actual:
        return []
    expected = legible(expected)
    actual = legible(actual)
    expected_lines = _split_lines(expected)
    actual_lines = _split_lines(actual)
    both_have_lines = len(expected_lines) > 1 and len(actual_lines) > 1
    if both_have_lines and set(expected_lines) & set(actual_lines):
        return _diff_by_line(expected_lines, actual_lines)
    return _diff_within_line(expected.replace("\n", "\\n"), actual.replace("\n", "\\n"))


def marked(diff: Sequence[str]) -> list[DiffLine]:
    """Parse the lines of a unified diff. If it replaces one line, mark the words that changed."""
    lines = [DiffLine(text[:1], text[1:]) for text in diff]
    changes = [index for index, line in enumerate(lines) if line.sign in ("-", "+")]
    if len(changes) != 2:
        return lines
    old, new = changes
    if (lines[old].sign, lines[new].sign) != ("-", "+"):
        return lines
    old_words = re.findall(r"\w+|\W", lines[old].before)
    new_words = re.findall(r"\w+|\W", lines[new].before)
    prefix, suffix = _common_ends(old_words, new_words)
    for index, words in ((old, old_words), (new, new_words)):
        end = len(words) - suffix
        lines[index] = DiffLine(
            lines[index].sign,
            before="".join(words[:prefix]),
            changed="".join(words[prefix:end]),
            after="".join(words[end:]),
        )
    return lines


def _split_lines(value: str) -> list[str]:
    """Split a text into lines, also if it is shown as a string literal."""
    is_literal = value.startswith(("'", '"')) and "\n" not in value
    if is_literal and "\\\\" not in value:
        return value.split("\\n")
    return value.split("\n")


def _common_prefix(one: Sequence[str], other: Sequence[str]) -> int:
    """Return the length of the start that both have."""
    for index, (left, right) in enumerate(zip(one, other, strict=False)):
        if left != right:
            return index
    return min(len(one), len(other))


def _common_ends(one: Sequence[str], other: Sequence[str]) -> tuple[int, int]:
    """Return the lengths of the common prefix, and of the common suffix of what is left."""
    prefix = _common_prefix(one, other)
    suffix = _common_prefix(one[prefix:][::-1], other[prefix:][::-1])
    return prefix, suffix


def _diff_by_line(expected: list[str], actual: list[str]) -> list[DiffLine]:
    # Matching is quadratic at worst, so look only at a window from the first difference on.
    start = max(0, _common_prefix(expected, actual) - _CONTEXT_LINES)
    end = start + _MAX_COMPARED_LINES
    is_cut = max(len(expected), len(actual)) > end
    expected = expected[start:end]
    actual = actual[start:end]
    if is_cut:
        expected, actual = _up_to_last_match(expected, actual)

    diff = difflib.unified_diff(expected, actual, n=_CONTEXT_LINES, lineterm="")
    lines = []
    for text in islice(diff, _HEADER_LINES, _HEADER_LINES + _MAX_SHOWN_LINES):
        if text.startswith("@"):
            lines.append(_ELLIPSIS)
        elif text.startswith(" "):
            lines.append(DiffLine(" ", clip(text[1:], 200)))
        else:
            lines.append(DiffLine(text[0], before="", changed=clip(text[1:], 200)))
    if is_cut or next(diff, None):
        lines.append(_ELLIPSIS)
    return lines


def _up_to_last_match(expected: list[str], actual: list[str]) -> tuple[list[str], list[str]]:
    """Drop the lines after the last match, which may differ only because the window ends."""
    # The final block is always an empty one.
    matches = difflib.SequenceMatcher(None, expected, actual).get_matching_blocks()[:-1]
    if not matches:
        return expected, actual
    last = matches[-1]
    if last.a == 0 and last.b == 0:
        # Only the context before the first difference matches.
        return expected, actual
    return expected[: last.a + last.size], actual[: last.b + last.size]


def _diff_within_line(expected: str, actual: str) -> list[DiffLine]:
    prefix, suffix = _common_ends(expected, actual)
    longest = max(len(expected), len(actual))
    have_little_in_common = prefix + suffix < min(longest // 3, _CONTEXT_CHARACTERS)
    if longest < _MIN_LENGTH or have_little_in_common:
        return []
    before = expected[:prefix]
    if len(before) > len("... ") + _CONTEXT_CHARACTERS:
        before = "... " + before[-_CONTEXT_CHARACTERS:]
    after = clip(expected[len(expected) - suffix :], _CONTEXT_CHARACTERS)
    return [
        DiffLine("-", before, clip(expected[prefix : len(expected) - suffix], 60), after),
        DiffLine("+", before, clip(actual[prefix : len(actual) - suffix], 60), after),
    ]
