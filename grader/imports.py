"""Find what an instructor's Python file imports, from its syntax tree.

Students' source may not parse, so `languages/python/import_scan.py` reads that by pattern.
"""

import ast
from collections.abc import Iterator

_IMPORT_FUNCTIONS = ("import_module", "__import__", "importorskip")


def imported_modules(tree: ast.AST) -> Iterator[str]:
    """Dotted names. A relative one starts with its dots.

    `from a import b` gives both `a` and `a.b`, because `b` may be a module. A name that is
    spelled out for `import_module` or in `pytest_plugins` counts too.
    """
    for node in ast.walk(tree):
        match node:
            case ast.Import(names=aliases):
                yield from (alias.name for alias in aliases)
            case ast.ImportFrom(module=module, names=aliases, level=level):
                package = "." * level + (module or "")
                prefix = f"{package}." if module else package
                yield package
                yield from (prefix + alias.name for alias in aliases)
            case ast.Call(
                func=ast.Name(id=called) | ast.Attribute(attr=called),
                args=[ast.Constant(value=str(name)), *_],
            ) if called in _IMPORT_FUNCTIONS:
                yield name
            case ast.Assign() | ast.AnnAssign() | ast.AugAssign() | ast.Expr():
                if _starts_with_plugin_list(node):
                    yield from _strings_in(node)


def imported_words(tree: ast.AST) -> set[str]:
    """Every part of every imported name: `a` and `b` for `import a.b`."""
    return {part for module in imported_modules(tree) for part in module.split(".") if part}


def _starts_with_plugin_list(statement: ast.stmt) -> bool:
    """Whether it sets or extends `pytest_plugins`, as with `=`, `+=` or `.append`."""
    first = next(ast.iter_child_nodes(statement))
    while isinstance(first, ast.Call | ast.Attribute):
        first = next(ast.iter_child_nodes(first))
    return isinstance(first, ast.Name) and first.id == "pytest_plugins"


def _strings_in(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value
