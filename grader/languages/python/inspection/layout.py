"""Find the indentation and blank lines that are out of place. Ruff has no fair rule for these."""

import ast
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from grader.inspection.facts import MAX_BLANK_LINES, SpacingProblem
from grader.languages.python.inspection.source import Definition, Source, first_line

_FOUR_SPACES = "    "
_INDENT_STEPS = (_FOUR_SPACES, "  ", "   ", "\t")


def misindented_lines(source: Source) -> list[int]:
    """Return the first line of each block that is indented by another step than most blocks."""
    steps = {}
    for owner, block in source.blocks:
        if isinstance(owner, ast.stmt | ast.ExceptHandler):
            first = block[0]
            inner = _margin(source.line(first.lineno))
            outer = _margin(source.line(owner.lineno))
            # An `elif`, and a body on the line of its heading, are not indented.
            if len(inner) == first.col_offset and inner != outer:
                steps[first.lineno] = inner.removeprefix(outer)
    counts = Counter(step for step in steps.values() if step in _INDENT_STEPS)
    usual_step = max(counts, key=lambda step: (counts[step], len(step)), default=_FOUR_SPACES)
    return [line for line, step in steps.items() if step != usual_step]


def _margin(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def blank_line_problems(source: Source) -> Iterator[SpacingProblem]:
    """Find definitions with no line between them, and long runs of blank lines."""
    for _, block in source.blocks:
        for previous, statement in pairwise(block):
            start = first_line(statement)
            previous_end = previous.end_lineno or previous.lineno
            between = source.lines[previous_end : start - 1]
            both_define = isinstance(previous, Definition) and isinstance(statement, Definition)
            # One-line definitions may be listed without gaps.
            if both_define and not between and previous_end > previous.lineno:
                yield SpacingProblem(statement.lineno, "touching-definitions")
            if _has_long_gap(between):
                yield SpacingProblem(start, "gap-before-statement")


def _has_long_gap(lines: list[str]) -> bool:
    blank_in_a_row = 0
    for line in lines:
        if line.strip():
            blank_in_a_row = 0
        else:
            blank_in_a_row += 1
        if blank_in_a_row > MAX_BLANK_LINES:
            return True
    return False
