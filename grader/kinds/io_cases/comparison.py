"""Compare a program's output with the expected one, and show the first place that differs."""

import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import zip_longest
from typing import NamedTuple

from grader.results import Failure
from grader.rubric.model import Suite

_NUMBER = re.compile(r"(?<![\w.])([-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d{1,3})?)", re.ASCII)
_LINE_WITH_END = re.compile(r"[^\n]*\n|[^\n]+")
_MARKS = {" ": "\N{MIDDLE DOT}", "\t": "\N{RIGHTWARDS ARROW}", "\n": "\\n", "\r": "\\r"}
_END = "(the end of the output)"
_BLANK = "(an empty line)"
_SHOWN_CHARACTERS = 200
_CHARACTERS_BEFORE = 60


class _Piece(NamedTuple):
    """A line or a word, as it is compared."""

    text: str
    line: int
    """The number of its line."""


def first_difference(expected: str, actual: str, suite: Suite) -> Failure | None:
    """Return how `actual` differs by the suite's `compare` and tolerances, or None if it agrees."""
    mode = suite.compare or "lines"
    for wanted, got in zip_longest(_pieces(expected, mode), _pieces(actual, mode)):
        if wanted is None or got is None or not _agree(wanted.text, got.text, suite):
            return _describe(wanted, got, mode, has_output=bool(actual))
    return None


def _pieces(text: str, mode: str) -> Iterator[_Piece]:
    if mode == "exact":
        for number, match in enumerate(_LINE_WITH_END.finditer(text), 1):
            yield _Piece(match[0], number)
        return
    text = text.replace("\r\n", "\n").replace("\r", "\n").rstrip()
    lines = text.split("\n") if text else []
    for number, line in enumerate(lines, 1):
        if mode == "lines":
            yield _Piece(line.rstrip(), number)
        else:
            yield from (_Piece(word, number) for word in line.split())


def _agree(expected: str, actual: str, suite: Suite) -> bool:
    if expected == actual:
        return True
    if suite.tolerance is None and suite.relative_tolerance is None:
        return False
    # Splitting gives text and numbers by turns.
    wanted = _NUMBER.split(expected)
    got = _NUMBER.split(actual)
    if wanted[::2] != got[::2]:
        return False
    numbers = zip(wanted[1::2], got[1::2], strict=True)
    return all(_is_close(Decimal(one), Decimal(other), suite) for one, other in numbers)


def _is_close(expected: Decimal, actual: Decimal, suite: Suite) -> bool:
    """Decimals are exact: as floats, 1.01 would be more than 0.01 away from 1."""
    absolute = Decimal(str(suite.tolerance or 0))
    relative = Decimal(str(suite.relative_tolerance or 0))
    try:
        return abs(actual - expected) <= max(absolute, relative * abs(expected))
    except ArithmeticError:  # a number with a million digits
        return False


def _describe(wanted: _Piece | None, got: _Piece | None, mode: str, *, has_output: bool) -> Failure:
    if got is None and not has_output:
        message = "Your program printed nothing."
    elif got is None:
        assert wanted is not None
        message = f"The output ends too early: line {wanted.line} of the expected one is next."
    elif wanted is None:
        message = f"The output should have ended, but it goes on in line {got.line}."
    elif mode == "tokens":
        message = f"A word in line {got.line} of the output is not the expected one."
    else:
        message = f"Line {got.line} of the output is not the expected one."
    start = 0
    if wanted and got:
        pairs = enumerate(zip_longest(wanted.text, got.text))
        start = next(index for index, (one, other) in pairs if one != other)
    expected = _shown(wanted, start)
    actual = _shown(got, start)
    for character, name in ((" ", "a space"), ("\t", "a tab")):
        if any(piece and character in piece.text for piece in (wanted, got)):
            message += f" {_MARKS[character]} marks {name}."
    return Failure(message=message, expected=expected, actual=actual)


def _shown(piece: _Piece | None, difference_at: int) -> str:
    """Make white space visible. Of a long line, keep the part around the difference."""
    if piece is None:
        return _END
    text = piece.text
    if difference_at > _SHOWN_CHARACTERS - _CHARACTERS_BEFORE:
        text = "..." + text[difference_at - _CHARACTERS_BEFORE :]
    if len(text) > _SHOWN_CHARACTERS:
        text = text[:_SHOWN_CHARACTERS] + "..."
    return re.sub(r"\s", _mark, text) or _BLANK


def _mark(space: re.Match[str]) -> str:
    return _MARKS.get(space[0]) or ascii(space[0]).strip("'")
