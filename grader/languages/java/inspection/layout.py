"""Judge comments, indentation and white space. Every style of braces is as good as any other."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import pairwise

from grader.languages.java.inspection.naming import Advice
from grader.languages.java.inspection.source import CLASSES, Node, Source
from grader.text import clip

_SHORT = 2  # statements of a method that explains itself
_STEPS = (4, 2, 3, 8)
_TAB_WIDTHS = (4, 8, 2)
_HEADING = 12  # parts of a heading, any of which may begin a line
_STRAY = 1  # misplaced lines that are a slip, not a habit
_CRAMPED = 2  # the same, for missing spaces
_GAP = 3  # blank lines in a row
_COMPARISONS = ("EQUAL_TO", "LESS_THAN", "GREATER_THAN", "_THAN_EQUAL", "ASSIGNMENT")
_TYPE_ARGUMENTS = re.compile(r"<[\w\s,.?\[\]<]{0,200}>")
_LOOPS = ("FOR_LOOP", "ENHANCED_FOR_LOOP", "WHILE_LOOP", "DO_WHILE_LOOP")


def uncommented(source: Source, template: Source | None) -> Advice:
    """The classes and public methods with no comment, if that is the rule in this file."""
    excused = {each.name for each in _bare(template)} if template else set()
    owed = [each for each in _public(source) if each.name not in excused]
    bare = [each for each in _bare(source) if each.name not in excused]
    if template is None and all(_size(each) <= _SHORT for each in _methods(source)):
        return  # a helper as small as a home-made `Comparable` explains itself
    if source.comments:
        weighty = {each for each in owed if each.kind != "METHOD" or _size(each) > _SHORT}
        bare = [each for each in bare if each in weighty]
        if 2 * len(bare) <= len(weighty):
            return
    for node in bare:
        name = node.parent.name if node.parent and node.name == "<init>" else node.name
        yield source.line_of(node), f"Say what `{clip(name, 60)}` is for, in a comment."


def _public(source: Source) -> Iterator[Node]:
    """An override is explained where it is first declared."""
    for kind in source.classes.values():
        yield kind
        for each in kind.of_kind("METHOD"):
            if (
                each.access == "public"
                and each.name != "main"
                and "@Override" not in each.modifiers
            ):
                yield each


def _methods(source: Source) -> Iterator[Node]:
    return (node for node in source.nodes if node.kind == "METHOD")


def _size(method: Node) -> int:
    inside = (node for body in method.of_kind("BLOCK") for node in body.walk())
    return sum(node.role == "statement" and node.kind != "BLOCK" for node in inside)


def _bare(source: Source) -> Iterator[Node]:
    """What has no comment above it or inside it. A class's may be anywhere above its members."""
    starts = [start for start, _ in source.comments]
    for node in _public(source):
        if node.kind == "METHOD":
            first, last = node.start, node.end
            while source.code[first - 1].isspace():
                first -= 1
        else:
            members = node.of_kind("VARIABLE", "METHOD")
            first, last = 0, members[0].start if members else node.end
        if bisect_left(starts, first) == bisect_left(starts, last):
            yield node


def misindented(source: Source, given: Collection[str]) -> Advice:
    """Lines that step in unlike most. `given` lines are the template's, and free."""
    steps = list(_steps(source, given))
    # Editors mix tabs with a template's spaces, and show them at a width that we cannot know.
    lines = min((_odd_lines(steps, width) for width in _TAB_WIDTHS), key=len)
    for line in lines if len(lines) > _STRAY else ():
        yield line, "Indent every block by the same step, such as four spaces."


_Step = tuple[int, str, list[str]]
"""A line, its margin, and the margins that it may step in from."""


def _steps(source: Source, given: Collection[str]) -> Iterator[_Step]:
    for node in source.nodes:
        owner = node.parent
        if owner is None or not _steps_in(node, owner) or not source.begins_line(node.start):
            continue
        line = source.line_at(node.start)
        if source.lines[line - 1] in given:
            continue
        # From the heading, or from the brace, which some styles put on an indented line.
        places = [owner.start]
        if owner.kind == "BLOCK" and owner.parent and not owner.is_under("BLOCK"):
            places += [
                owner.parent.start,
                *(each.start for each in owner.parent.children[:_HEADING]),
            ]
        elif owner.kind in CLASSES:
            places.append(source.code.rfind("{", owner.start, node.start))
        margins = [_margin(source, place) for place in places if 0 <= place < node.start]
        yield line, _margin(source, node.start), margins


def _steps_in(node: Node, owner: Node) -> bool:
    if node.start < 0 or node.end < 0:
        return False
    if owner.kind in CLASSES:
        return node.kind == "METHOD" or (node.role == "statement" and owner.kind != "RECORD")
    if node.role != "statement" or node.kind == "BLOCK":
        return False
    if owner.kind == "IF":
        return node.kind != "IF" or node is owner.children[1]
    if owner.kind in _LOOPS:
        return node.end == owner.end
    return owner.kind in ("BLOCK", "CASE")


def _margin(source: Source, position: int) -> str:
    line = source.lines[source.line_at(position) - 1]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _odd_lines(steps: list[_Step], tab: int) -> list[int]:
    possible = {
        line: {len(margin.expandtabs(tab)) - len(outer.expandtabs(tab)) for outer in outers}
        for line, margin, outers in steps
    }
    counts = Counter(step for each in possible.values() for step in each)
    usual = max(_STEPS, key=counts.__getitem__)
    return [line for line, each in possible.items() if usual not in each]


def untidy(source: Source, given: Collection[str]) -> Advice:
    cramped = [each for each in _cramped(source) if source.lines[each[0] - 1] not in given]
    if len(cramped) > _CRAMPED:
        yield from cramped
    for node in source.nodes:
        if node.kind == "BLOCK" or node.kind in CLASSES:
            yield from _crowded(source, node)
    written = [number for number, line in enumerate(source.lines, 1) if line.strip()]
    for above, line in pairwise(written):
        if line - above - 1 > _GAP:
            yield line, "Leave at most three blank lines in a row."


def _cramped(source: Source) -> Advice:
    """`for (int i=0; i<n; i++)` and `Map<K,V>` are too common to be faults."""
    code = source.code
    for node in source.nodes:
        if node.role == "initializer":
            gap = code[max(0, node.start - 2) : node.start]
            tight = gap.endswith("=") or (gap[:1] == "=" and not code[node.start - 3].isspace())
        elif node.kind.endswith(_COMPARISONS) and len(node.children) == 2:
            gap = code[node.children[0].end : node.children[1].start]
            tight = bool(gap) and not (gap[0].isspace() and gap[-1].isspace())
        else:
            continue
        if tight and not _in_heading(node):
            advice = "Put a space on each side of the operator, as in `total = 0`."
            yield source.line_at(node.start), advice
    plain = _TYPE_ARGUMENTS.sub(lambda found: " " * len(found[0]), code)
    for found in re.finditer(r",(?![\s}\d-])", plain):
        yield source.line_at(found.start()), "Put a space after each comma."


def _in_heading(node: Node) -> bool:
    loop = next((each for each in node.around() if each.kind in ("FOR_LOOP", "BLOCK")), None)
    return loop is not None and loop.kind == "FOR_LOOP" and node.start < loop.children[-1].start


def _crowded(source: Source, owner: Node) -> Advice:
    parts = [each for each in owner.children if each.role == "statement" or each.kind == "METHOD"]
    for before, node in pairwise(parts):
        start, end = source.line_at(node.start), source.line_at(before.end - 1)
        if before.kind == node.kind == "METHOD":
            if start <= end + 1 and end > source.line_of(before):
                yield source.line_of(node), "Put a blank line before this method."
        elif (
            start == end
            and before.end <= node.start  # not `int a, b;`
            and source.code[before.end - 1] == ";"
            and node.kind not in ("EMPTY_STATEMENT", "BREAK")
        ):
            yield start, "Put each statement on a line of its own."


def overlong(source: Source, limit: int) -> Advice:
    for number, line in enumerate(source.lines, 1):
        if len(line.rstrip()) > limit and "://" not in line.split()[-1]:
            yield number, f"Break this line: it is longer than {limit} characters."
