"""Compile the script of a notebook so that a statement which raises costs no later definition."""

import ast
from importlib.machinery import SourceFileLoader
from types import CodeType
from typing import Any

from grader.notebook_script import HEADER
from grader.unpatched import OWN_BUILTINS

__builtins__ = OWN_BUILTINS

_HEADER = HEADER.encode()
# As in Jupyter, the error is shown and the rest still runs. Only a program may end itself.
_GUARD = """
try:
    pass
except SystemExit:
    if __name__ == "__main__":
        raise
except Exception:
    __import__("traceback").print_exc(limit=0, chain=False)
"""


def compile_source(source: bytes, path: str) -> CodeType:
    """Compile one of the program's files, be it a notebook's script or not."""
    if not source.startswith(_HEADER):
        return compile(source, path, "exec", dont_inherit=True)
    module = ast.parse(source, path)
    opening: list[ast.stmt] = []
    guarded: list[ast.stmt] = []
    for statement in module.body:
        if not _compiles(statement):  # such as a `return` or an `await` outside any function
            continue
        is_docstring = statement is module.body[0] and ast.get_docstring(module) is not None
        if is_docstring or getattr(statement, "module", None) == "__future__":
            opening.append(statement)
        else:
            guarded.append(_guarded(statement))
    # Python wants future imports above all else, by their line numbers too.
    for node in opening:
        node.lineno = node.end_lineno = 1
        node.col_offset = node.end_col_offset = 0
    module.body = opening + guarded
    return compile(module, path, "exec", dont_inherit=True)


def teach_import() -> None:
    """Make Python's own `import` compile scripts so, in a child that has no loader of ours."""
    usual = SourceFileLoader.source_to_code

    def source_to_code(loader: Any, source: Any, path: Any, *more: Any, **options: Any) -> Any:
        if isinstance(source, bytes) and source.startswith(_HEADER):
            return compile_source(source, path)
        return usual(loader, source, path, *more, **options)

    SourceFileLoader.source_to_code = source_to_code  # type: ignore[method-assign,assignment]


def _compiles(statement: ast.stmt) -> bool:
    try:
        compile(ast.Module([statement], []), "", "exec", dont_inherit=True)
    except SyntaxError:
        return False
    return True


def _guarded(statement: ast.stmt) -> ast.stmt:
    guard = ast.parse(_GUARD).body[0]
    assert isinstance(guard, ast.Try)
    for node in ast.walk(guard):
        ast.copy_location(node, statement)
    guard.body = [statement]
    return guard
