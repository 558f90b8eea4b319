"""Describe the classes and functions of a Python file: their sizes and their comments."""

import ast
from bisect import bisect_left, bisect_right

from grader.inspection.facts import DefinitionFacts
from grader.languages.python.inspection.comments import explaining_lines
from grader.languages.python.inspection.source import Definition, Function, Source, first_line

_NESTED_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")


def definitions(source: Source) -> list[DefinitionFacts]:
    """Describe every class and function. `__init__` counts as a private function."""
    comments = _Comments(source)
    found = []
    for node in source.scopes:
        if isinstance(node, Definition):
            definition = DefinitionFacts(
                name=node.name,
                kind="class" if isinstance(node, ast.ClassDef) else "function",
                line=node.lineno,
                last_line=node.end_lineno or node.lineno,
                statements=_count_statements(node),
                is_public=_is_public(source, node),
                has_comment=comments.explain(node),
                is_enum=_is_enum(node),
            )
            found.append(definition)
    return found


def _is_enum(node: Definition) -> bool:
    for base in getattr(node, "bases", ()):
        match base:
            case ast.Name(id=name) | ast.Attribute(attr=name) if name.endswith(("Enum", "Flag")):
                return True
    return False


def _is_public(source: Source, node: Definition) -> bool:
    if node.name.startswith("_") or node.name == "main":
        return False
    enclosing = source.scope_of[node].node
    if isinstance(enclosing, ast.ClassDef):
        return not enclosing.name.startswith("_")
    return not isinstance(enclosing, Function)


def _count_statements(definition: Definition) -> int:
    if isinstance(definition, ast.ClassDef):
        return 0
    count = 0
    waiting: list[ast.AST] = list(definition.body)
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.stmt):
            count += 1
        for block in _NESTED_BLOCKS:
            waiting += getattr(node, block, ())
    return count


class _Comments:
    """Knows which lines of a file have comments or docstrings, and which have code."""

    def __init__(self, source: Source) -> None:
        self._comment_lines = sorted(explaining_lines(source))
        self._code_lines = [0]  # as if there were code above the first line
        for number, line in enumerate(source.lines, 1):
            is_docstring = number in source.docstring_lines
            if line.strip() and not line.lstrip().startswith("#") and not is_docstring:
                self._code_lines.append(number)
        self._code_lines.append(len(source.lines) + 1)

    def explain(self, node: Definition) -> bool:
        """Look inside it and right above it. The words that open a file explain its classes too."""
        start = first_line(node)
        code_above = self._code_lines[bisect_left(self._code_lines, start) - 1]
        if isinstance(node, ast.ClassDef):
            opens_file = self._any_in(1, min(start, self._code_lines[1]) - 1)
            first = node.body[0]
            heading_end = first_line(first)
            if isinstance(first, ast.Expr):  # a docstring, whose words may begin on a later line
                heading_end = first.end_lineno or heading_end
            return opens_file or self._any_in(code_above + 1, heading_end)
        return self._any_in(code_above + 1, node.end_lineno or start)

    def _any_in(self, first: int, last: int) -> bool:
        return bisect_left(self._comment_lines, first) < bisect_right(self._comment_lines, last)
