"""Find a node that a linked class makes before it has any element to put in it."""

import ast

from grader.inspection.structure import starts_without_node
from grader.languages.python.inspection.comparison import ClassComparison
from grader.languages.python.inspection.outline import Outline, Site
from grader.languages.python.inspection.source import Function
from grader.languages.python.inspection.spec import ClassSpec, FieldSpec


def dummy_node(comparison: ClassComparison, field: FieldSpec) -> Site | None:
    """Return where `__init__` puts a node in the field, if the template says that it has none."""
    spec = comparison.spec
    if not spec.linked_methods or field not in spec.heads or not _starts_without_node(spec):
        return None
    if _node_made_at_start(spec.outline, field):  # as in `Node(None)`, which does say `None`
        return None
    return _node_made_at_start(comparison.outline, field)


def _node_made_at_start(outline: Outline, field: FieldSpec) -> Site | None:
    sites = [site for site in outline.instance.get(field.name, ()) if site.in_init]
    if len(sites) != 1:
        return None
    [site] = sites
    source = site.source
    constructor = source.owner[site.node]
    if not isinstance(constructor, Function):
        return None
    if sum(isinstance(node, ast.arg) for node in ast.walk(constructor.args)) != 1:
        return None  # The node may hold an argument.
    value = site.value
    if isinstance(value, ast.Name) and len(source.lookup(value)) == 1:
        value = source.assigned(source.lookup(value)[0].node)
    if not isinstance(value, ast.Call):
        return None
    maker = value.func.value if isinstance(value.func, ast.Subscript) else value.func
    for meaning in outline.program.meanings(source, maker):
        if isinstance(meaning, tuple) and isinstance(meaning[1], ast.ClassDef):
            return site
    return None


def _starts_without_node(spec: ClassSpec) -> bool:
    lines = spec.outline.source.lines
    for node in spec.outline.node.body:
        if isinstance(node, Function) and node.name == "__init__":
            below_heading = lines[node.lineno : node.end_lineno]
            return starts_without_node("\n".join(below_heading), "\n".join(lines))
    return False
