"""Make `type(result) is zip` give pytest's verdict, although the class of `result` is a proxy's.

`is` cannot be overloaded. So as a test file is compiled, each of its operands is wrapped in a call
that swaps a proxy class for the library's class that it stands for.
"""

import ast
from typing import Any

from grader.unpatched import OWN_BUILTINS
from grader.wire.proxies import ProxyClass

__builtins__ = OWN_BUILTINS

_ALIAS = "@library_class"
"""Like the names that pytest adds, it cannot clash with one of the test's."""


def library_class(value: Any) -> Any:
    """Return the library's class if `value` is the proxy class for one, and otherwise `value`."""
    if issubclass(type(value), ProxyClass):
        library = type.__getattribute__(value, "_descriptor_").library
        if library is not None:
            return library
    return value


def rewrite_identity_checks(module: ast.Module) -> None:
    """Wrap the operands of each `is`, `is not`, `assertIs` and `assertIsNot` in the module."""
    is_changed = False
    for node in list(ast.walk(module)):
        if isinstance(node, ast.Compare) and _is_identity_check(node):
            node.left, *node.comparators = map(_wrapped, [node.left, *node.comparators])
            is_changed = True
        elif isinstance(node, ast.Call) and _is_identity_assertion(node):
            node.args[:2] = map(_wrapped, node.args[:2])
            is_changed = True
    if is_changed:
        _add_import(module)
        ast.fix_missing_locations(module)


def _is_identity_check(node: ast.Compare) -> bool:
    is_identity = all(isinstance(operator, ast.Is | ast.IsNot) for operator in node.ops)
    return is_identity and _may_be_classes([node.left, *node.comparators])


def _is_identity_assertion(node: ast.Call) -> bool:
    name = node.func.attr if isinstance(node.func, ast.Attribute) else ""
    return name in ("assertIs", "assertIsNot") and _may_be_classes(node.args[:2])


def _may_be_classes(operands: list[ast.expr]) -> bool:
    return not any(isinstance(each, ast.Constant | ast.Starred) for each in operands)


def _wrapped(operand: ast.expr) -> ast.expr:
    return ast.copy_location(ast.Call(ast.Name(_ALIAS, ast.Load()), [operand], []), operand)


def _add_import(module: ast.Module) -> None:
    """Import `library_class` after the docstring and `__future__`, which must come first."""
    position = 0 if ast.get_docstring(module) is None else 1
    for index, statement in enumerate(module.body):
        if isinstance(statement, ast.ImportFrom) and statement.module == "__future__":
            position = index + 1
    added = ast.ImportFrom(__name__, [ast.alias(library_class.__name__, _ALIAS)], 0)
    module.body.insert(position, ast.copy_location(added, module.body[position]))
