"""Reads a test's source, to find the expression that a failed statement checked."""

import ast
import builtins
import contextlib
import functools
import inspect
import linecache
import sys
import textwrap
from collections.abc import Callable, Mapping
from types import FunctionType, ModuleType
from typing import Any

from grader.unpatched import OWN_BUILTINS

__builtins__ = OWN_BUILTINS

_MOST_STATEMENT_LINES = 6
_MOST_HELPER_LINES = 16
_DEEPEST_HELPER = 4


@functools.lru_cache(maxsize=256)
def statement_at(file: str, line: int) -> tuple[str, ast.stmt | None]:
    """Return the text and the syntax tree of the innermost statement at a line of a test."""
    lines = linecache.getlines(file)
    enclosing = statements_around(file, line)
    if not enclosing:
        return "".join(lines[line - 1 : line]).strip(), None
    node = max(enclosing, key=lambda each: (each.lineno, isinstance(each, ast.Assert)))
    end = min(node.end_lineno or line, node.lineno + _MOST_STATEMENT_LINES - 1)
    return textwrap.dedent("".join(lines[node.lineno - 1 : end])).strip(), node


def statements_around(file: str, line: int) -> list[ast.stmt]:
    """Return the statements that hold a line, without definitions of functions and classes."""
    enclosing = []
    for node in statements_in(file):
        is_definition = hasattr(node, "name")
        if node.lineno <= line <= (node.end_lineno or 0) and not is_definition:
            enclosing.append(node)
    return enclosing


@functools.lru_cache(maxsize=64)
def statements_in(file: str) -> list[ast.stmt]:
    with contextlib.suppress(SyntaxError, ValueError):
        tree = ast.parse("".join(linecache.getlines(file)))
        return [node for node in ast.walk(tree) if isinstance(node, ast.stmt)]
    return []


def assignment_before(file: str, statement: ast.stmt) -> ast.Assign | None:
    """Return the statement just before this one in its function, if it sets one variable anew."""
    for function in statements_in(file):
        if isinstance(function, ast.FunctionDef) and statement in function.body[1:]:
            earlier = function.body[function.body.index(statement) - 1]
            if isinstance(earlier, ast.Assign) and len(earlier.targets) == 1:
                name = getattr(earlier.targets[0], "id", None)
                if name and name not in free_names(earlier.value):
                    return earlier
    return None


def is_expectation(node: ast.AST) -> bool:
    """Whether an operand looks like the expected value: a literal, or a name such as `expected`."""
    if isinstance(node, ast.Name):
        return node.id.lower().startswith(("expect", "want"))
    return not any(isinstance(each, ast.Name) for each in ast.walk(node))


def sides(node: ast.stmt | None) -> tuple[ast.expr, ast.expr] | None:
    """Return the actual and the expected side of an `assert` or an `assertEqual`."""
    test = getattr(node, "test", None) if isinstance(node, ast.Assert) else None
    call = node.value if isinstance(node, ast.Expr) else None
    if isinstance(test, ast.Compare) and len(test.ops) == 1:
        left, right = test.left, test.comparators[0]
    elif isinstance(call, ast.Call) and getattr(call.func, "attr", "") == "assertEqual":
        if len(call.args) < 2:
            return None
        left, right = call.args[:2]
    else:
        return None
    if is_expectation(left) and not is_expectation(right):
        return right, left
    return left, right


def last_name(node: ast.expr | None, names: Mapping[str, Any], depth: int = 0) -> str | None:
    """Name the function or attribute whose value an expression has, looking through helpers."""
    if isinstance(node, ast.Attribute):
        return node.attr
    if isinstance(node, ast.Subscript):
        return "[]"
    if not isinstance(node, ast.Call):
        return None
    if not isinstance(node.func, ast.Name):
        return last_name(node.func, names)
    helper = names.get(node.func.id)
    if type(helper) is not FunctionType:
        return node.func.id
    definition = _definition(helper)
    if definition and isinstance(definition.body[-1], ast.Return) and depth < _DEEPEST_HELPER:
        return last_name(definition.body[-1].value, helper.__globals__, depth + 1)
    return None


def _definition(function: FunctionType) -> ast.FunctionDef | None:
    code = function.__code__
    for node in statements_in(code.co_filename):
        if isinstance(node, ast.FunctionDef) and node.lineno == code.co_firstlineno:
            return node
    return None


def free_names(node: ast.AST) -> list[str]:
    """Return the names that code uses and does not bind itself."""
    used = []
    bound = set()
    for each in ast.walk(node):
        if isinstance(each, ast.arg):
            bound.add(each.arg)
        elif isinstance(each, ast.Name) and isinstance(each.ctx, ast.Load):
            used.append(each.id)
        elif isinstance(each, ast.Name):
            bound.add(each.id)
    return [name for name in dict.fromkeys(used) if name not in bound]


class Helpers:
    """Gathers the imports and the tests' small functions that an expression needs.

    A module's data is never taken, because hidden tests may share a table with visible ones.
    """

    def __init__(
        self, is_test_file: Callable[[str], bool], import_of: Callable[[str, Any], str | None]
    ) -> None:
        """`import_of` writes the import of a name, if its value is the submission's."""
        self._is_test_file = is_test_file
        self._import_of = import_of
        self.names: dict[str, Any] = {}
        self.imports: set[str] = set()
        self.definitions: list[str] = []

    def add(self, name: str, names: Mapping[str, Any]) -> bool:
        """Provide one of a module's `names`. Return whether that can be done."""
        if name not in names:
            return hasattr(builtins, name)
        value = names[name]
        if name in self.names:
            return self.names[name] is value
        self.names[name] = value
        statement = self._import_of(name, value)
        if type(value) is ModuleType and value.__name__ == name and name in sys.stdlib_module_names:
            statement = f"import {name}"
        if statement:
            self.imports.add(statement)
            return True
        if type(value) is not FunctionType or not self._is_test_file(inspect.getfile(value)):
            return False
        definition = _definition(value)
        if definition is None or definition.name != name:
            return False
        if not all(self.add(each, value.__globals__) for each in free_names(definition)):
            return False
        self.definitions.append(_without_docstring(definition))
        return sum(each.count("\n") + 1 for each in self.definitions) <= _MOST_HELPER_LINES


def _without_docstring(definition: ast.FunctionDef) -> str:
    copy: Any = ast.parse(ast.unparse(definition)).body[0]
    if ast.get_docstring(copy) and len(copy.body) > 1:
        del copy.body[0]
    return ast.unparse(copy)
