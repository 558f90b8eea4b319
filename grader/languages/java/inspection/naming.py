"""Find the names that a Java file declares, and those that break Java's naming conventions."""

from collections.abc import Iterator

from grader.inspection.facts import LetterCase, MiscasedName, NameFacts, NameKind
from grader.languages.java.inspection.source import CLASSES, CONSTRUCTOR, Node, Source

_DECLARATIONS = ("VARIABLE", "METHOD", *CLASSES)
_NOT_CHOSEN = ("", "_", CONSTRUCTOR, "serialVersionUID")
_HAVE_SHORT_LIVED_VARIABLES = (
    "FOR_LOOP",
    "ENHANCED_FOR_LOOP",
    "CATCH",
    "TRY",
    "LAMBDA_EXPRESSION",
    "BINDING_PATTERN",
)


def declarations(source: Source) -> Iterator[Node]:
    """Yield each variable, method and class whose name somebody chose."""
    for node in source.nodes:
        if node.kind in _DECLARATIONS and node.name not in _NOT_CHOSEN:
            yield node


def declared_names(source: Source) -> Iterator[NameFacts]:
    """Yield the declared names, but for those inside `main`, where students try out their work."""
    last_positions = {}
    for node in source.nodes:
        if node.kind == "IDENTIFIER":
            last_positions[node.method, node.name] = node.start
    for node in declarations(source):
        if not node.is_in_main:
            last_use = source.line_at(last_positions.get((node.method, node.name), 0))
            kind = _name_kind(source, node)
            yield NameFacts(node.name, kind, source.line_of(node), node.method, last_use)


def _name_kind(source: Source, node: Node) -> NameKind:
    if source.is_enum_constant(node):
        return "other"
    if node.kind in CLASSES:
        return "class"
    if node.kind == "METHOD":
        return "function"
    if node.is_under(*CLASSES):
        return "field"
    if node.is_under(*_HAVE_SHORT_LIVED_VARIABLES):
        return "other"
    return "variable"


def miscased_names(source: Source) -> Iterator[MiscasedName]:
    for node in declarations(source):
        # The name of an override was chosen where the method was first declared.
        if "@Override" in node.modifiers:
            continue
        expected = _broken_convention(source, node)
        if expected is not None:
            yield MiscasedName(node.name, source.line_of(node), expected)


def _broken_convention(source: Source, node: Node) -> LetterCase | None:
    name = node.name
    if node.kind in CLASSES:
        if name[0].islower() or "_" in name:
            return "ClassName"
        return None
    if not name[0].isupper() and "_" not in name:
        return None
    may_be_constant = node.kind == "VARIABLE" and (node.is_static or node.is_final)
    if not may_be_constant:
        return "camelCase"
    if name.isupper() or source.is_enum_constant(node):
        return None
    return "camelCase or CONSTANT"
