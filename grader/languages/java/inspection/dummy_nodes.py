"""Find a node that a linked class makes before it has any element to put in it."""

from grader.inspection.structure import starts_without_node
from grader.languages.java.inspection.comparison import ClassComparison
from grader.languages.java.inspection.outline import Member, Outline
from grader.languages.java.inspection.source import Node


def dummy_node(comparison: ClassComparison, wanted: Member, found: Member) -> Node | None:
    """Return the `new` that fills a field of nodes, if the template says that it starts empty."""
    is_linked = any(each.startswith(f"{comparison.name}.") for each in comparison.policy.linked)
    if not is_linked or not _starts_without_node(comparison.wanted, wanted):
        return None
    if _node_made_at_start(comparison.wanted, wanted):  # as in `new Node(null)`, which says `null`
        return None
    return _node_made_at_start(comparison.found, found)


def _node_made_at_start(outline: Outline, field: Member) -> Node | None:
    """Follow the assignments of the constructor, and return the `new` that the field ends with."""
    values = {f"this.{field.name}": _initializer(field.node)}

    def variable(node: Node) -> str:
        written = "".join(outline.own.source.code[node.start : node.end].split())
        return written if written in values or "." in written else f"this.{written}"

    for statement in _statements(_plain_constructor(outline)):
        if statement.kind == "VARIABLE":
            values[statement.name] = _initializer(statement)
        for assignment in statement.of_kind("ASSIGNMENT"):
            target, assigned = assignment.children
            values[variable(target)] = values.get(variable(assigned), assigned)
    value = values[f"this.{field.name}"]
    return value if value and value.kind == "NEW_CLASS" else None


def _starts_without_node(template: Outline, field: Member) -> bool:
    source = field.source
    said = []
    for member in filter(None, (field, _plain_constructor(template))):
        node = member.node
        # From the end of the code above it, so that its comment is included.
        first_line = source.line_at(len(source.code[: node.start].rstrip()) - 1) + 1
        said += source.lines[first_line - 1 : source.line_at(node.end - 1)]
    return starts_without_node("\n".join(said), "\n".join(source.lines))


def _plain_constructor(outline: Outline) -> Member | None:
    for method in outline.methods:
        if method.is_constructor and not method.parameters:
            return method
    return None


def _statements(method: Member | None) -> list[Node]:
    bodies = method.node.of_kind("BLOCK") if method else []
    return bodies[0].children if bodies else []


def _initializer(variable: Node) -> Node | None:
    return next((child for child in variable.children if child.role == "initializer"), None)
