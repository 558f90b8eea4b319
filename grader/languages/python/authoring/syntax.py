"""Small questions about the syntax tree of an instructor's source.

That source is trusted enough to be parsed in the grader's own process.
"""

import ast
import contextlib
import re
import warnings
from collections.abc import Iterator
from typing import TypeVar

from grader.errors import AssignmentError

Function = ast.FunctionDef | ast.AsyncFunctionDef
DIRECTIVE = re.compile(r"#\s*grader:\s*([\w-]*)", re.IGNORECASE)
"""A comment such as `# grader: provided`. `directives.py` says what they mean."""
_Node = TypeVar("_Node", bound=ast.AST)


def parse(source: str | bytes, file: str) -> ast.Module:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(source, file)
    except (SyntaxError, ValueError) as error:
        line = getattr(error, "lineno", None) or 1
        reason = getattr(error, "msg", error)
        raise AssignmentError(f"{file}:{line} is not valid Python: {reason}.") from error


def parse_or_empty(source: str | bytes) -> ast.Module:
    """Parse a file whose syntax errors are reported elsewhere."""
    with contextlib.suppress(AssignmentError):
        return parse(source, "")
    return ast.Module([], [])


def nodes_of(tree: ast.AST, kind: type[_Node]) -> list[_Node]:
    """Every node of one type in the tree, at any depth."""
    return [node for node in ast.walk(tree) if isinstance(node, kind)]


def last_name(node: ast.AST | None) -> str:
    """The name `c` in `a.b.c`, in `c(x)` and in `c[x]`. It is empty for other expressions."""
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name
        case ast.Call(func=inner) | ast.Subscript(value=inner):
            return last_name(inner)
    return ""


def imported_name(alias: ast.alias) -> str:
    """The variable that an import binds: `a` for `import a.b`, `c` for `import a.b as c`."""
    return alias.asname or alias.name.partition(".")[0]


def is_docstring(node: ast.AST) -> bool:
    match node:
        case ast.Expr(value=ast.Constant(value=str())):
            return True
    return False


def is_main_guard(node: ast.AST) -> bool:
    match node:
        case ast.If(test=ast.Compare(left=left, comparators=[right])):
            return "__name__" in (last_name(left), last_name(right))
    return False


def has_empty_body(function: Function) -> bool:
    """Whether the body does nothing, like that of an abstract method or a stub."""
    return all(
        isinstance(each, ast.Pass)
        or (isinstance(each, ast.Expr) and isinstance(each.value, ast.Constant))
        or (isinstance(each, ast.Raise) and last_name(each.exc) == "NotImplementedError")
        for each in function.body
    )


def functions_in(node: ast.AST, prefix: str = "") -> Iterator[tuple[str, Function]]:
    """Functions and methods by dotted name, without those nested in functions."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, Function):
            yield prefix + child.name, child
        elif isinstance(child, ast.ClassDef):
            yield from functions_in(child, f"{prefix}{child.name}.")
        elif not isinstance(child, ast.expr):
            yield from functions_in(child, prefix)


def tests_in(tree: ast.Module) -> Iterator[tuple[str, Function]]:
    """Each definition of a test, by the name that pytest gives it."""
    for name, function in functions_in(tree):
        is_fixture = "fixture" in map(last_name, function.decorator_list)
        if function.name.startswith("test") and not is_fixture:
            yield name.replace(".", "::"), function


def names_read(tree: ast.AST) -> set[str]:
    """The variables that the code reads, also in quoted annotations and in `__all__`."""
    found = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            found.add(node.id)
        may_quote_names = [getattr(node, "annotation", None), getattr(node, "returns", None)]
        if isinstance(node, ast.Assign) and last_name(node.targets[0]) == "__all__":
            may_quote_names.append(node.value)
        for expression in may_quote_names:
            if expression:
                found |= _words_in_strings(expression)
    return found


def _words_in_strings(tree: ast.AST) -> set[str]:
    words: set[str] = set()
    for constant in nodes_of(tree, ast.Constant):
        if isinstance(constant.value, str):
            words.update(re.findall(r"\w+", constant.value))
    return words


def members_read(tree: ast.AST) -> set[str]:
    """The names that the code takes from objects and from other modules."""
    found = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute):
            found.add(node.attr)
        elif isinstance(node, ast.ImportFrom):
            found.update(alias.name for alias in node.names)
        elif isinstance(node, ast.Call):
            found.update(patched(node)[1:])
    return found


def patched(call: ast.Call) -> list[str]:
    """The parts of the name that a test replaces, as in `patch("game.random.randint")`."""
    if last_name(call.func) in ("patch", "object", "setattr", "delattr", "spy"):
        match call.args:
            case [ast.Constant(value=str(dotted)), *_]:
                return dotted.split(".")
            case [holder, ast.Constant(value=str(name)), *_]:
                return [last_name(holder), name]
    return []


def targets_of(assignment: ast.Assign | ast.AnnAssign | ast.AugAssign) -> list[ast.expr]:
    """The expressions on the left of an assignment of any kind."""
    if isinstance(assignment, ast.Assign):
        return assignment.targets
    return [assignment.target]


def names_bound(node: ast.AST) -> set[str]:
    """The variables that an assignment sets or declares. Any other node has none."""
    if not isinstance(node, ast.Assign | ast.AnnAssign):
        return set()
    found = set()
    for target in targets_of(node):
        for name in nodes_of(target, ast.Name):
            if isinstance(name.ctx, ast.Store):
                found.add(name.id)
    return found


def normalized(node: object) -> str:
    """The code without layout, comments or docstrings, the same in every version of Python.

    Mutant IDs are hashes of this text, and rubrics store them, so its form must not change.
    """
    if isinstance(node, list):
        return "[" + ",".join(normalized(each) for each in node if not is_docstring(each)) + "]"
    if not isinstance(node, ast.AST):
        return repr(node)
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    parts = [normalized(value) for _, value in ast.iter_fields(node) if value not in (None, [])]
    return f"{type(node).__name__}({','.join(parts)})"
