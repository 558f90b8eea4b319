"""Questions about an instructor's source, which is trusted enough to parse in this process."""

import ast
import contextlib
import re
import warnings
from collections.abc import Iterator

from grader.errors import AssignmentError

Function = ast.FunctionDef | ast.AsyncFunctionDef
MARK = re.compile(r"#\s*grader:\s*([\w-]*)", re.IGNORECASE)


def parse(source: str | bytes, file: str) -> ast.Module:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(source, file)
    except (SyntaxError, ValueError) as error:
        line, words = getattr(error, "lineno", None) or 1, getattr(error, "msg", error)
        raise AssignmentError(f"{file}:{line} is not valid Python: {words}.") from error


def parse_or_empty(source: str | bytes) -> ast.Module:
    """For a file whose syntax errors are reported elsewhere."""
    with contextlib.suppress(AssignmentError):
        return parse(source, "")
    return ast.Module([], [])


def last_name(node: ast.AST | None) -> str:
    """`c` of `a.b.c`, of `c(x)` and of `c[x]`."""
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name
        case ast.Call(func=inner) | ast.Subscript(value=inner):
            return last_name(inner)
    return ""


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


def is_hollow(function: Function) -> bool:
    """Whether the body says nothing, as that of an abstract method or a stub does."""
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
        marks = set(map(last_name, function.decorator_list))
        if function.name.startswith("test") and "fixture" not in marks:
            yield name.replace(".", "::"), function


def names_read(tree: ast.AST) -> set[str]:
    """The variables that the code reads, also in quoted annotations and in `__all__`."""
    found = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            found.add(node.id)
        quoting = [getattr(node, "annotation", None), getattr(node, "returns", None)]
        if isinstance(node, ast.Assign) and last_name(node.targets[0]) == "__all__":
            quoting.append(node.value)
        for part in (each for root in quoting if root for each in ast.walk(root)):
            if isinstance(part, ast.Constant) and isinstance(part.value, str):
                found.update(re.findall(r"\w+", part.value))
    return found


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


def names_bound(node: ast.AST) -> set[str]:
    """The variables that an assignment sets or declares."""
    if not isinstance(node, ast.Assign | ast.AnnAssign):
        return set()
    targets = node.targets if isinstance(node, ast.Assign) else [node.target]
    parts = (part for target in targets for part in ast.walk(target))
    return {p.id for p in parts if isinstance(p, ast.Name) and isinstance(p.ctx, ast.Store)}


def shape(node: object) -> str:
    """The code without layout, comments or docstrings, alike in every version of Python."""
    if isinstance(node, list):
        return "[" + ",".join(shape(each) for each in node if not is_docstring(each)) + "]"
    if not isinstance(node, ast.AST):
        return repr(node)
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    parts = [shape(value) for _, value in ast.iter_fields(node) if value not in (None, [])]
    return f"{type(node).__name__}({','.join(parts)})"
