"""Detect which costly features a suite uses, so that other suites can skip them.

The scan reads syntax trees and not text, so a line break or a comment cannot change its answer.
"""

import ast
import functools
import linecache
import sys
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field

from grader.boundary.code_origin import CodeOrigin
from grader.unpatched import OWN_BUILTINS

__builtins__ = OWN_BUILTINS

_IDENTITY_FUNCTIONS = frozenset({"assertIs", "assertIsNot", "is_", "is_not"})
_PRESENCE_FUNCTIONS = frozenset({"isfile", "is_file", "exists"})


class SuiteScan:
    """What the source of the collected tests, and of their helpers, shows that they may do."""

    def __init__(self, origin: CodeOrigin) -> None:
        self._modules: list[_Features] = []
        for name in origin.modules():
            file = vars(sys.modules[name]).get("__file__")
            if file:
                self._modules.append(_scan("".join(linecache.getlines(file))))

    def compares_identity(self) -> bool:
        """Whether the tests use `is` on anything but `None`, `True` and `False`."""
        return any(module.compares_identity for module in self._modules)

    def files_looked_for(self, files: Iterable[str]) -> list[str]:
        """Return those of the program's files that the tests may expect in the working folder."""
        if not any(module.checks_presence for module in self._modules):
            return []
        return [name for name in files if self._is_quoted(name)]

    def _is_quoted(self, file: str) -> bool:
        for module in self._modules:
            for text in module.strings:
                if text.endswith(file):
                    return True
        return False


@dataclass
class _Features:
    """What one module uses."""

    compares_identity: bool = False
    checks_presence: bool = False
    """It asks whether some file exists."""
    strings: set[str] = field(default_factory=set)
    """Its string literals, without the docstrings."""

    def note_function(self, name: str) -> None:
        if name in _IDENTITY_FUNCTIONS:
            self.compares_identity = True
        elif name in _PRESENCE_FUNCTIONS:
            self.checks_presence = True


# One worker collects the same tests again and again.
@functools.lru_cache(maxsize=256)
def _scan(source: str) -> _Features:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return _Features(compares_identity=True)  # in doubt, be slow and right
    features = _Features()
    ignored: set[ast.AST] = set()
    for node in ast.walk(tree):  # which yields a node before its children
        if node in ignored:
            continue
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            features.strings.add(node.value)
        elif isinstance(node, ast.Attribute):
            features.note_function(node.attr)
        elif isinstance(node, ast.alias):
            features.note_function(node.name)
        elif isinstance(node, ast.Compare) and _needs_identity(node):
            features.compares_identity = True
        elif isinstance(node, ast.Call) and _is_identity_call_on_singleton(node):
            ignored.add(node.func)
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            ignored.add(node.value)  # a docstring
    return features


def _needs_identity(comparison: ast.Compare) -> bool:
    left = comparison.left
    for operator, right in zip(comparison.ops, comparison.comparators, strict=True):
        has_singleton = _is_singleton(left) or _is_singleton(right)
        if isinstance(operator, ast.Is | ast.IsNot) and not has_singleton:
            return True
        left = right
    return False


def _is_identity_call_on_singleton(call: ast.Call) -> bool:
    """Whether the call is like `self.assertIs(result, None)`."""
    if not isinstance(call.func, ast.Attribute) or call.func.attr not in _IDENTITY_FUNCTIONS:
        return False
    return any(map(_is_singleton, call.args[:2]))


def _is_singleton(node: ast.expr) -> bool:
    """Whether the node is `None`, `True` or `False`, which keep their identity in any case."""
    return isinstance(node, ast.Constant) and (node.value is None or type(node.value) is bool)
