"""Find the names that a Python file declares, and the fields that are written in mixedCase."""

import ast
import re
from collections.abc import Iterator

from grader.inspection.facts import MiscasedName, NameFacts, NameKind
from grader.languages.python.inspection.source import (
    Definition,
    Function,
    Scope,
    Source,
    is_self,
    line_of,
)

_MIXED_CASE = re.compile(r"_*[a-z][a-z0-9_]*[A-Z]\w*")


def declared_names(source: Source) -> Iterator[NameFacts]:
    """Yield the names of classes, functions, parameters, assigned variables and fields.

    The names of imports, loops, lambdas, `with` and `except` are left out.
    """
    last_lines = {}
    for node, owner in source.owner.items():
        if isinstance(node, ast.Name):
            last_lines[owner, node.id] = node.lineno
    for scope in source.scopes.values():
        if not isinstance(scope.node, Definition | ast.Module):
            continue
        for name, bindings in scope.bindings.items():
            node = bindings[0].node
            if name in ("self", "cls") or not _is_declaration(source, node):
                continue
            last_use = 0
            if isinstance(scope.node, Function):
                last_use = last_lines.get((scope.node, name), 0)
            yield NameFacts(name, _name_kind(node, scope), line_of(node), scope, last_use)
    yield from _fields(source)


def _is_declaration(source: Source, node: ast.AST) -> bool:
    while isinstance(node, ast.expr):
        node = source.parent[node]
    return isinstance(node, Definition | ast.arg | ast.Assign | ast.AnnAssign)


def _name_kind(node: ast.AST, scope: Scope) -> NameKind:
    if isinstance(scope.node, Function):
        return "other" if isinstance(node, Definition) else "variable"
    if isinstance(node, ast.ClassDef):
        return "class"
    if isinstance(node, Function):
        return "function"
    return "other"


def _fields(source: Source) -> Iterator[NameFacts]:
    """Yield each attribute that is set on `self`, at the first place where it is set."""
    for name, uses in source.attributes.items():
        for use in uses:
            if isinstance(use.ctx, ast.Store) and is_self(use.value):
                yield NameFacts(name, "field", use.lineno)
                break


def mixed_case_fields(source: Source) -> Iterator[MiscasedName]:
    """Ruff checks the case of all other names, but has no rule for fields."""
    for field in _fields(source):
        if _MIXED_CASE.fullmatch(field.text):
            yield MiscasedName(field.text, field.line, "snake_case")


def uses_mixed_case(source: Source) -> bool:
    """Return whether any function of the file has a mixedCase name."""
    for node in source.scopes:
        if isinstance(node, Function) and _MIXED_CASE.fullmatch(node.name):
            return True
    return False
