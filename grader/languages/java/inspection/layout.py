"""Find the indentation, white space and line lengths of a Java file that are out of place.

Every style of braces is as good as any other.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from grader.inspection.facts import MAX_BLANK_LINES, SpacingProblem
from grader.languages.java.inspection.source import CLASSES, Node, Source

_INDENT_STEPS = (4, 2, 3, 8)
_TAB_WIDTHS = (4, 8, 2)
_MAX_HEADING_PARTS = 12  # of a method or statement; any of them may begin a line
_SPACED_OPERATORS = ("EQUAL_TO", "LESS_THAN", "GREATER_THAN", "_THAN_EQUAL", "ASSIGNMENT")
_TYPE_ARGUMENTS = re.compile(r"<[\w\s,.?\[\]<]{0,200}>")
_CRAMPED_COMMA = re.compile(r",(?![\s}\d-])")
_LOOPS = ("FOR_LOOP", "ENHANCED_FOR_LOOP", "WHILE_LOOP", "DO_WHILE_LOOP")


class _IndentedLine(NamedTuple):
    """A line that should be indented by one step from the code around it."""

    number: int
    margin: str
    outer_margins: dict[int, str]
    """The margins of the lines that the step may be measured from, by line."""


def misindented_lines(source: Source, template_lines: Collection[str]) -> list[int]:
    """Return the lines that are indented by another step than most. The template's do not count."""
    lines = list(_indented_lines(source, template_lines))
    # Editors mix tabs with a template's spaces, and show them at a width that we cannot know.
    return min((_unusual_lines(lines, width) for width in _TAB_WIDTHS), key=len)


def _indented_lines(source: Source, template_lines: Collection[str]) -> Iterator[_IndentedLine]:
    for node in source.nodes:
        owner = node.parent
        if owner is None or not _needs_indent(node, owner) or not source.begins_line(node.start):
            continue
        number = source.line_at(node.start)
        if source.lines[number - 1] not in template_lines:
            outer_margins = _outer_margins(source, node, owner)
            yield _IndentedLine(number, _margin(source, node.start), outer_margins)


def _needs_indent(node: Node, owner: Node) -> bool:
    if node.start < 0 or node.end < 0:
        return False
    if owner.kind in CLASSES:
        return node.kind == "METHOD" or (node.role == "statement" and owner.kind != "RECORD")
    if node.role != "statement" or node.kind == "BLOCK":
        return False
    if owner.kind == "IF":
        is_else_if = node.kind == "IF" and node is not owner.children[1]
        return not is_else_if
    if owner.kind in _LOOPS:
        return node.end == owner.end  # the body, not a statement in the heading
    return owner.kind in ("BLOCK", "CASE")


def _outer_margins(source: Source, node: Node, owner: Node) -> dict[int, str]:
    """Return the margins of the heading, and of the brace, which some styles indent."""
    positions = [owner.start]
    if owner.kind == "BLOCK" and owner.parent and not owner.is_under("BLOCK"):
        positions.append(owner.parent.start)
        for part in owner.parent.children[:_MAX_HEADING_PARTS]:
            positions.append(part.start)
    elif owner.kind in CLASSES:
        positions.append(max(owner.start, source.brace_before(node.start)))
    return {
        source.line_at(position): _margin(source, position)
        for position in positions
        if 0 <= position < node.start
    }


def _margin(source: Source, position: int) -> str:
    return source.margins[source.line_at(position) - 1]


def _unusual_lines(lines: list[_IndentedLine], tab_width: int) -> list[int]:
    """Return the lines that cannot be read as indented by the file's most common step."""

    @cache  # many lines share an outer margin, which may be long
    def width(margin: str) -> int:
        return len(margin.expandtabs(tab_width))

    counts: Counter[int] = Counter()
    for line in lines:
        counts.update({width(line.margin) - width(outer) for outer in line.outer_margins.values()})
    usual_step = max(_INDENT_STEPS, key=counts.__getitem__)
    # A line is measured from where the code around it should be, so one slip blames no other line.
    right_widths: dict[int, int] = {}
    for line in lines:
        allowed = set()
        for number, margin in line.outer_margins.items():
            allowed.add(right_widths.get(number, width(margin)) + usual_step)
        if allowed and width(line.margin) not in allowed:
            right_widths[line.number] = min(allowed)
    return list(right_widths)


def spacing_problems(source: Source) -> Iterator[SpacingProblem]:
    """`for (int i=0; i<n; i++)` and `Map<K,V>` are too common to count as problems."""
    for node in source.nodes:
        if _has_cramped_operator(source.code, node) and not _is_in_for_heading(node):
            yield SpacingProblem(source.line_at(node.start), "cramped-operator")
        if node.kind == "BLOCK" or node.kind in CLASSES:
            yield from _crowded_children(source, node)
    without_type_arguments = _TYPE_ARGUMENTS.sub(_spaces_for, source.code)
    for comma in _CRAMPED_COMMA.finditer(without_type_arguments):
        yield SpacingProblem(source.line_at(comma.start()), "cramped-comma")
    written_lines = [number for number, line in enumerate(source.lines, 1) if line.strip()]
    for above, below in pairwise(written_lines):
        if below - above - 1 > MAX_BLANK_LINES:
            yield SpacingProblem(below, "gap")


def _spaces_for(match: re.Match[str]) -> str:
    return " " * len(match[0])


def _has_cramped_operator(code: str, node: Node) -> bool:
    if node.role == "initializer":
        before = code[max(0, node.start - 2) : node.start]
        if before.endswith("="):
            return True
        return before.startswith("=") and not code[node.start - 3].isspace()
    if node.kind.endswith(_SPACED_OPERATORS) and len(node.children) == 2:
        left, right = node.children
        operator = code[left.end : right.start]
        return bool(operator) and not (operator[0].isspace() and operator[-1].isspace())
    return False


def _is_in_for_heading(node: Node) -> bool:
    for ancestor in node.ancestors():
        if ancestor.kind == "BLOCK":
            return False
        if ancestor.kind == "FOR_LOOP":
            body = ancestor.children[-1]
            return node.start < body.start
    return False


def _crowded_children(source: Source, owner: Node) -> Iterator[SpacingProblem]:
    """Find methods with no blank line between them, and statements that share a line."""
    parts = [part for part in owner.children if part.role == "statement" or part.kind == "METHOD"]
    for previous, node in pairwise(parts):
        first_line = source.line_at(node.start)
        previous_last_line = source.line_at(previous.end - 1)
        if previous.kind == node.kind == "METHOD":
            touches = first_line <= previous_last_line + 1
            # One-line methods may be listed without gaps.
            if touches and previous_last_line > source.line_of(previous):
                yield SpacingProblem(source.line_of(node), "touching-methods")
        elif (
            first_line == previous_last_line
            and previous.end <= node.start  # not `int a, b;`
            and source.code[previous.end - 1] == ";"
            and node.kind not in ("EMPTY_STATEMENT", "BREAK")
        ):
            yield SpacingProblem(first_line, "joined-statements")


def long_lines(source: Source, limit: int) -> Iterator[int]:
    """Yield the lines whose code is longer than `limit`, unless it ends in a URL."""
    code_lines = source.code.split("\n")
    for number, (line, code) in enumerate(zip(source.lines, code_lines, strict=True), 1):
        up_to_comment = line[: len(code.rstrip())].rstrip()
        if len(up_to_comment) > limit and "://" not in up_to_comment.split()[-1]:
            yield number
