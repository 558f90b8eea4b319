"""Describe the classes and functions of a Python file: their sizes and their comments."""

import ast
import re
from collections.abc import Iterable, Iterator

from grader.inspection.facts import DefinitionFacts
from grader.languages.python.inspection.source import Definition, Function, Source, first_line

# A comment with a word in it, but not a shebang or an instruction to a tool.
_COMMENT = re.compile(r"(?:^|\s)#(?!!|\s*(?:noqa|type:|ruff:|pylint:|fmt:|-\*-))\W{0,80}\w")
_NESTED_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")


def has_comments(source: Source) -> bool:
    return bool(source.docstring_lines) or any(map(_COMMENT.search, source.lines))


def definitions(source: Source) -> list[DefinitionFacts]:
    """Describe every class and function. `__init__` counts as a private function."""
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
                has_comment=_has_comment(source, node),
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


def _has_comment(source: Source, node: Definition) -> bool:
    """Look inside it and right above it. The words that open a file explain its classes too."""
    start = first_line(node)
    if isinstance(node, ast.ClassDef):
        lines = list(range(start, first_line(node.body[0]) + 1))
        lines += _until_code(source, range(1, start))
    else:
        lines = list(range(start, (node.end_lineno or start) + 1))
    lines += _until_code(source, range(start - 1, 0, -1))
    for number in lines:
        if number in source.docstring_lines or _COMMENT.search(source.line(number)):
            return True
    return False


def _until_code(source: Source, numbers: Iterable[int]) -> Iterator[int]:
    """Yield line numbers for as long as their lines are blank, comments or docstrings."""
    for number in numbers:
        text = source.line(number).lstrip()
        if text and not text.startswith("#") and number not in source.docstring_lines:
            return
        yield number
