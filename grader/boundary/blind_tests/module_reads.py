"""Hears when a test looks through `sys.modules`, as it would to see what the submission imports."""

from __future__ import annotations

import ast
import functools
import linecache
import sys
from collections.abc import Callable, Iterator
from sys import _getframe
from typing import TYPE_CHECKING, Any

from grader.boundary.code_origin import CodeOrigin
from grader.unpatched import OWN_BUILTINS

if TYPE_CHECKING:
    from grader.boundary.blind_tests.detector import BlindTestDetector

__builtins__ = OWN_BUILTINS

_WHAT = "looks at what is loaded in `sys.modules`"
_EDITS = ("pop", "setdefault", "update", "clear", "reload", "import_module", "setitem", "delitem")


def watch_module_reads(
    origin: CodeOrigin, detector: BlindTestDetector, is_submitted: Callable[[str], bool]
) -> None:
    """From now on, tell the detector when the tests' own code examines `sys.modules`."""
    namespace = vars(sys)

    def read(_: object) -> Any:
        if detector.is_watching:
            caller = _getframe().f_back
            if caller and origin.has_file(caller.f_code.co_filename):
                with detector.unguarded():
                    statement = _statement_at(caller.f_code.co_filename, caller.f_lineno)
                if statement and _examines(statement, is_submitted):
                    detector.measured(_WHAT, covers_import=_is_assertion(statement))
        return namespace["modules"]

    def write(_: object, value: Any) -> None:
        namespace["modules"] = value

    sys.__class__ = type("module", (type(sys),), {"modules": property(read, write)})


@functools.lru_cache(maxsize=256)
def _statement_at(file: str, line: int) -> ast.stmt | None:
    """Return the innermost statement at a line."""
    found = None
    for node in ast.walk(ast.parse("".join(linecache.getlines(file)))):  # the outermost come first
        if isinstance(node, ast.stmt) and node.lineno <= line <= (node.end_lineno or 0):
            found = node
    return found


def _examines(statement: ast.stmt, is_submitted: Callable[[str], bool]) -> bool:
    """Whether a statement does more with `sys.modules` than edit it or find a known module."""
    if any(map(_is_upkeep, ast.walk(statement))):
        return False
    # This process does know which of the submission's own modules are loaded.
    return not any(map(is_submitted, _quoted_names(statement)))


def _is_assertion(statement: ast.stmt) -> bool:
    match statement:
        case ast.Assert():
            return True
        case ast.Expr(ast.Call(ast.Attribute(attr=name))):
            return name.startswith("assert")
    return False


def _is_upkeep(node: ast.AST) -> bool:
    """Whether a node fetches, adds, removes or reloads a module."""
    match node:
        case ast.Subscript(ast.Attribute(attr="modules")) | ast.Import() | ast.ImportFrom():
            return True
        case ast.Attribute(ast.Attribute(attr="modules"), "get"):
            return True
        case ast.Attribute(attr=name):
            return name == "dict" or name in _EDITS  # the first is `patch.dict`
        case ast.Name(name):
            return name in _EDITS
    return False


def _quoted_names(statement: ast.stmt) -> Iterator[str]:
    for node in ast.walk(statement):
        match node:
            case ast.Constant(str(text)) if " " not in text:  # with spaces, it is a message
                yield text
