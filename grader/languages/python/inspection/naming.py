"""Judge whether names say what they hold."""

import ast
import re
from collections import defaultdict
from collections.abc import Collection, Iterator

from grader.languages.python.inspection.source import Definition, Function, Scope, Source, line_of

_CUSTOMARY = {"i", "j", "k", "n"}
_COORDINATES = {"x", "y", "z"}
_LETTER = re.compile(r"_*[A-Za-z]\d*")
_PLACEHOLDER = re.compile(
    r"_*(foo|foobar|baz|asdf|qwerty|blah|stuff|thingy|([a-z])\2{2,}|(var|thing|func|helper)\d+)\d*",
    re.IGNORECASE,
)
_MIXED_CASE = re.compile(r"_*[a-z][a-z0-9_]*[A-Z]\w*")
_FEW = 2  # one-letter variables that a reader can keep apart in one function
_NEAR = 15  # lines over which a reader remembers what a letter stood for


def unclear_names(source: Source, free: Collection[str]) -> Iterator[tuple[int, str]]:
    """Lines and names. A letter is fine in a loop, and as one of a few short-lived variables."""
    last_use: defaultdict[tuple[ast.AST | None, str], int] = defaultdict(int)
    for node, owner in source.owner.items():
        if isinstance(node, ast.Name):
            last_use[owner, node.id] = node.lineno
    variables: set[str] = set()
    letters: list[tuple[int, str]] = []
    for scope in source.scopes.values():
        local = []
        for name, node in _chosen(source, scope, free):
            line = line_of(node)
            if _PLACEHOLDER.fullmatch(name):
                yield line, name
            elif isinstance(node, Definition):
                if _LETTER.fullmatch(name) and not isinstance(scope.node, Function):
                    yield line, name
            elif isinstance(scope.node, Function) and name not in _CUSTOMARY:
                variables.add(name)
                if _LETTER.fullmatch(name):
                    local.append((line, name))
                    if name in ("l", "O", "I") or last_use[scope.node, name] - line > _NEAR:
                        yield line, name
        if len(_initials(local)) > _FEW:
            yield from local
        letters += local
    distinct = {name for _, name in letters}
    if len(_initials(letters)) > _FEW + 1 and 2 * len(distinct) > len(variables):
        yield from letters
    for line, name in _fields(source, free):
        is_letter = _LETTER.fullmatch(name) and name.lstrip("_") not in _CUSTOMARY | _COORDINATES
        if is_letter or _PLACEHOLDER.fullmatch(name):
            yield line, name


def _initials(names: list[tuple[int, str]]) -> set[str]:
    """A numbered series, such as `c1` to `c4`, is one letter to remember."""
    return {name.rstrip("0123456789") for _, name in names}


def mixed_case_fields(source: Source, free: Collection[str]) -> Iterator[tuple[int, str]]:
    """Ruff has no rule for these."""
    return (each for each in _fields(source, free) if _MIXED_CASE.fullmatch(each[1]))


def uses_mixed_case(source: Source) -> bool:
    functions = (node for node in source.scopes if isinstance(node, Function))
    return any(_MIXED_CASE.fullmatch(function.name) for function in functions)


def _chosen(source: Source, scope: Scope, free: Collection[str]) -> Iterator[tuple[str, ast.AST]]:
    """The names that the student chose in a scope, but for those of loops, `with` and `except`."""
    if isinstance(scope.node, Definition | ast.Module):
        for name, bindings in scope.bindings.items():
            node = statement = bindings[0].node
            while isinstance(statement, ast.expr):
                statement = source.parent[statement]
            chosen = isinstance(statement, Definition | ast.arg | ast.Assign | ast.AnnAssign)
            if chosen and name not in free and name not in ("self", "cls"):
                yield name, node


def _fields(source: Source, free: Collection[str]) -> Iterator[tuple[int, str]]:
    for name, uses in source.attributes.items():
        for use in uses:
            if isinstance(use.ctx, ast.Store) and getattr(use.value, "id", "") == "self":
                if name not in free:
                    yield use.lineno, name
                break
