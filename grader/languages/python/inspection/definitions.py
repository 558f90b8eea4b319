"""Describe the classes and functions of a Python file: their sizes and their comments."""

import ast
import re
from bisect import bisect_left, bisect_right

from grader.inspection.facts import DefinitionFacts
from grader.languages.python.inspection.source import Definition, Function, Source, first_line
from grader.notebook_script import added_lines

# A comment with a word in it, but not a shebang or an instruction to a tool.
_COMMENT = re.compile(r"(?:^|\s)#(?!!|\s*(?:noqa|type:|ruff:|pylint:|fmt:|-\*-))\W{0,80}\w")
_NESTED_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")


def has_comments(source: Source) -> bool:
    return bool(source.docstring_lines) or bool(_lines_with_comments(source))


def _lines_with_comments(source: Source) -> set[str]:
    return set(filter(_COMMENT.search, source.lines)) - added_lines(source.lines)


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
            )
            found.append(definition)
    return found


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
        self._comment_lines = []
        self._code_lines = [0]  # as if there were code above the first line
        commented = _lines_with_comments(source)
        for number, line in enumerate(source.lines, 1):
            is_docstring = number in source.docstring_lines
            if is_docstring or line in commented:
                self._comment_lines.append(number)
            if line.strip() and not line.lstrip().startswith("#") and not is_docstring:
                self._code_lines.append(number)
        self._code_lines.append(len(source.lines) + 1)

    def explain(self, node: Definition) -> bool:
        """Look inside it and right above it. The words that open a file explain its classes too."""
        start = first_line(node)
        code_above = self._code_lines[bisect_left(self._code_lines, start) - 1]
        if isinstance(node, ast.ClassDef):
            opens_file = self._any_in(1, min(start, self._code_lines[1]) - 1)
            return opens_file or self._any_in(code_above + 1, first_line(node.body[0]))
        return self._any_in(code_above + 1, node.end_lineno or start)

    def _any_in(self, first: int, last: int) -> bool:
        return bisect_left(self._comment_lines, first) < bisect_right(self._comment_lines, last)
