"""Judge whether names say what they hold, and follow Java's conventions."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator

from grader.languages.java.inspection.source import CLASSES, Node, Source
from grader.text import clip

_CUSTOMARY = ("i", "j", "k", "n")
_ONE_LETTER = re.compile(r"[A-Za-z]\d*")
_MEANINGLESS = re.compile(
    r"(foo|foobar|baz|asdf|qwerty|blah|stuff|thingy|([a-z])\2\2+|(var|thing|func|method|helper)\d)\d*",
    re.IGNORECASE,
)
_FEW = 2  # one-letter variables that a reader can keep apart in one method
_NEAR = 15  # lines over which a reader remembers what a letter stood for
_SHORT_LIVED = ("FOR_LOOP", "ENHANCED_FOR_LOOP", "CATCH", "TRY", "LAMBDA_EXPRESSION")

Advice = Iterator[tuple[int, str]]
"""Lines, each with what to do there."""


def declarations(source: Source) -> list[Node]:
    return [
        node
        for node in source.nodes
        if node.kind in ("VARIABLE", "METHOD", *CLASSES)
        and node.name not in ("", "_", "<init>", "serialVersionUID")
    ]


def unconventional(source: Source, free: Collection[str]) -> Advice:
    for node in declarations(source):
        name = node.name
        if name in free or "@Override" in node.modifiers:
            continue
        if node.kind in CLASSES:
            if name[0].islower() or "_" in name:
                yield source.line_of(node), f"Write `{clip(name, 60)}` as a `ClassName`."
        elif name[0].isupper() or "_" in name:
            lasting = node.kind == "VARIABLE" and (node.is_static or node.is_final)
            if lasting and (name.isupper() or source.is_constant(node)):
                continue
            style = "a `CONSTANT_NAME` or a " * lasting + "`camelCaseName`"
            yield (
                source.line_of(node),
                f"Write `{clip(name, 60)}` as {'a ' * (not lasting)}{style}.",
            )


def unclear(source: Source, free: Collection[str]) -> Advice:
    chosen = [each for each in declarations(source) if each.name not in free]
    for node in _unclear(source, [each for each in chosen if not each.is_in_main]):
        yield source.line_of(node), f"Give `{clip(node.name, 60)}` a name that says what it is for."


def _unclear(source: Source, chosen: list[Node]) -> Iterator[Node]:
    """A letter is fine in a loop or a lambda, and as one of a few short-lived variables."""
    last_use = {
        (node.method, node.name): node.start
        for node in source.nodes
        if node.kind == "IDENTIFIER" and _ONE_LETTER.fullmatch(node.name)
    }
    variables = set()
    letters: defaultdict[Node | None, list[Node]] = defaultdict(list)
    for node in chosen:
        name = node.name
        if _MEANINGLESS.fullmatch(name):
            yield node
        elif node.kind != "VARIABLE" or node.is_under(*CLASSES):
            customary = node.kind == "VARIABLE" and name.lower() in (*_CUSTOMARY, "x", "y", "z")
            if _ONE_LETTER.fullmatch(name) and not customary and not source.is_constant(node):
                yield node
        elif name not in _CUSTOMARY and not node.is_under(*_SHORT_LIVED, "BINDING_PATTERN"):
            variables.add(name)
            if _ONE_LETTER.fullmatch(name):
                letters[node.method].append(node)
                last = source.line_at(last_use.get((node.method, name), 0))
                if name in ("l", "O", "I") or last - source.line_of(node) > _NEAR:
                    yield node
    distinct = {node.name for nodes in letters.values() for node in nodes}
    mostly = len(distinct) > _FEW + 1 and 2 * len(distinct) > len(variables)
    for nodes in letters.values():
        if mostly or len({node.name for node in nodes}) > _FEW:
            yield from nodes
