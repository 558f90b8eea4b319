"""Show a test's calls as Java. `==` and `'H'` would tell its students something else."""

import ast
import re
from collections.abc import Mapping

_METHODS = {"str": "toString", "len": "size", "hash": "hashCode"}
_TOKEN = re.compile(
    r"""(?P<text>'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")|(?P<word>\w+)(?P<call>\()?|#"""
)


def as_java(line: str, names: Mapping[str, str]) -> str:
    """`names` has Java's words by Python's."""

    def token(found: re.Match[str]) -> str:
        if found["text"]:
            return _quoted(found["text"])
        if not (word := found["word"]):
            return "//"
        makes = found["call"] and word[0].isupper() and found.string[: found.start()][-1:] != "."
        return "new " * bool(makes) + names.get(word, word) + (found["call"] or "")

    return _TOKEN.sub(token, _without_operators(line))


def _quoted(literal: str) -> str:
    """Only the quotes change, so that what `repr` escaped stays visible."""
    if literal[0] == '"':
        return literal
    swapped = {"\\'": "'", '"': '\\"'}
    return '"' + re.sub(r'\\.|"', lambda each: swapped.get(each[0], each[0]), literal[1:-1]) + '"'


def _without_operators(line: str) -> str:
    try:
        (statement,) = ast.parse(line).body
    except (SyntaxError, ValueError):  # cut short, or only a remark
        return line
    remark = line.encode()[statement.end_col_offset :].decode()
    return ast.unparse(_Methods().visit(statement)) + remark


def _call(target: ast.expr, method: str, *arguments: ast.expr) -> ast.expr:
    return ast.Call(ast.Attribute(target, method, ast.Load()), list(arguments), [])


class _Methods(ast.NodeTransformer):
    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        if isinstance(node.func, ast.Name) and node.func.id in _METHODS and len(node.args) == 1:
            return _call(node.args[0], _METHODS[node.func.id])
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        self.generic_visit(node)
        left, operator, right = node.left, node.ops[0], node.comparators[0]
        if isinstance(operator, ast.In):
            return _call(right, "contains", left)
        if isinstance(operator, ast.Eq):
            return _call(left, "equals", right)
        if isinstance(operator, ast.NotEq):
            return node
        return ast.Compare(_call(left, "compareTo", right), [operator], [ast.Constant(0)])
