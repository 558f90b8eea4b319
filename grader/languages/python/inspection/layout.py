"""Judge comments, indentation and blank lines, for which Ruff has no fair rule."""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise, takewhile

from grader.languages.python.inspection.source import Definition, Function, Source

_COMMENT = re.compile(r"(?:^|\s)#(?!!|\s*(?:noqa|type:|ruff:|pylint:|fmt:|-\*-))\W{0,80}\w")
_SHORT = 2  # statements of a function that explains itself
_GAP = 3  # blank lines in a row


def undocumented(source: Source, template: Source | None) -> list[Definition]:
    """The classes and public functions with no docstring or comment, if that is the rule here."""
    excused = {n.name for n in _public(template) if not _explained(template, n)} if template else ()
    owed = [node for node in _public(source) if node.name not in excused]
    bare = [node for node in owed if not _explained(source, node)]
    if not any(map(_COMMENT.search, source.lines)) and not source.prose:
        return bare
    weighty = {node for node in owed if isinstance(node, ast.ClassDef) or _size(node) > _SHORT}
    bare = [node for node in bare if node in weighty]
    return bare if 2 * len(bare) > len(weighty) else []


def _public(source: Source) -> Iterator[Definition]:
    for node in source.scopes:
        if isinstance(node, Definition) and not node.name.startswith("_") and node.name != "main":
            around = source.scope_of[node].node
            if not isinstance(around, Function) and getattr(around, "name", "")[:1] != "_":
                yield node


def _size(function: Definition) -> int:
    return sum(isinstance(node, ast.stmt) for node in ast.walk(function)) - 1


def _explained(source: Source, node: Definition) -> bool:
    """By words in it or right above it. The words that open a file explain its classes too."""
    prose = source.prose

    def is_code(number: int) -> bool:
        return number not in prose and source.line(number).lstrip()[:1] not in ("", "#")

    def above(number: int) -> Iterator[int]:
        return takewhile(lambda each: not is_code(each), range(number - 1, 0, -1))

    start = _start(node)
    if isinstance(node, ast.ClassDef):
        opening = takewhile(lambda each: not is_code(each), range(1, start))
        lines = [*opening, *range(start, _start(node.body[0]) + 1)]
    else:
        lines = [*range(start, (node.end_lineno or start) + 1)]
    return any(
        number in prose or _COMMENT.search(source.line(number))
        for number in (*lines, *above(start))
    )


def _start(node: ast.stmt) -> int:
    return min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))


def _blocks(source: Source) -> Iterator[tuple[ast.AST, list[ast.stmt]]]:
    for node in source.scope_of:
        if not isinstance(node, ast.expr):
            for part in ("body", "orelse", "finalbody"):
                if block := getattr(node, part, None):
                    yield node, block


def uneven_indents(source: Source) -> Iterator[int]:
    """The first lines of blocks that step in unlike most. Two spaces, four or a tab will do."""
    steps = {}
    for node, block in _blocks(source):
        if isinstance(node, ast.stmt | ast.ExceptHandler):
            line = source.line(block[0].lineno)
            inner, outer = _margin(line), _margin(source.line(node.lineno))
            # An `elif`, and a body on the line of its heading, do not step in.
            if len(inner) == block[0].col_offset and inner != outer:
                steps[block[0].lineno] = inner.removeprefix(outer)
    counts = Counter(step for step in steps.values() if step in ("    ", "  ", "   ", "\t"))
    usual = max(counts, key=lambda step: (counts[step], len(step)), default="    ")
    return (line for line, step in steps.items() if step != usual)


def _margin(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def odd_gaps(source: Source) -> Iterator[tuple[int, str]]:
    """Definitions that touch, and long runs of blank lines, each with its advice."""
    for _, block in _blocks(source):
        for before, node in pairwise(block):
            start, end = _start(node), before.end_lineno or before.lineno
            between = source.lines[end : start - 1]
            both = isinstance(before, Definition) and isinstance(node, Definition)
            if both and not between and end > before.lineno:
                yield node.lineno, "Put a blank line before this definition."
            if "\n" * (_GAP + 2) in "\n".join(["", *(line.strip() for line in between), ""]):
                yield start, "Leave at most two blank lines before this one."
