"""Every mutant of one file, each with a name that survives edits elsewhere."""

import ast
import hashlib
import warnings
from collections import Counter
from collections.abc import Iterator

from grader.languages.authoring import Mutant
from grader.languages.python.authoring import syntax
from grader.languages.python.authoring.edits import Text
from grader.languages.python.authoring.operators import bare_head, faults_at

_DECLARATIONS = ("annotation", "returns", "decorator_list", "args", "bases", "type_params")
_LOGGERS = {"logging", "logger", "log", "warnings"}


def mutants(file: str, solution: bytes, stub: bytes) -> list[Mutant]:
    """What the template already has is not the student's work, and is left alone."""
    if not file.endswith(".py"):
        return []
    text, tree = Text(solution), syntax.parse(solution, file)
    given = _given(tree, syntax.parse_or_empty(stub))
    seen = {solution}
    repeats: Counter[str] = Counter()
    found = []
    for node, parents in _walk(tree, [], given):
        for edit in faults_at(node, parents, text):
            changed = text.edited(edit)
            if changed in seen or not _compiles(changed):
                continue
            seen.add(changed)
            path = [*parents, node]
            scopes = [
                each.name for each in path if isinstance(each, syntax.Function | ast.ClassDef)
            ]
            statement = next(each for each in reversed(path) if isinstance(each, ast.stmt))
            where = ".".join(scopes) or "module"
            head = syntax.shape(bare_head(statement))
            own = syntax.shape(node) if node is not statement else ""
            identity = f"{where} {head} {own} {edit.kind} {edit.way}"
            repeats[identity] += 1
            digest = hashlib.sha256(f"{identity} {repeats[identity]}".encode()).hexdigest()
            found.append(
                Mutant(
                    id=f"{file}:{where}:{digest[:6]}",
                    file=file,
                    line=solution.count(b"\n", 0, edit.start) + 1,
                    kind=edit.kind,
                    span=(edit.start, edit.end),
                    text=edit.text,
                    lines=_lines_to_reach(statement, tree),
                )
            )
    return sorted(found, key=lambda mutant: mutant.span)


def _lines_to_reach(statement: ast.stmt, tree: ast.Module) -> tuple[int, ...]:
    """Every test runs a module's own statements, but a private constant counts where it is read."""
    names = syntax.names_bound(statement)
    if statement in tree.body and names and all(name.startswith("_") for name in names):
        statements = (each for each in ast.walk(tree) if isinstance(each, ast.stmt))
        readers = [s.lineno for s in statements if names & syntax.names_read(bare_head(s))]
        return tuple(readers) or (statement.lineno,)
    return (statement.lineno,)


def _compiles(source: bytes) -> bool:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            compile(source, "", "exec", dont_inherit=True)
    except SyntaxError:
        return False
    return True


def _parts(node: ast.Module | ast.ClassDef, owner: str = "") -> Iterator[tuple[str, ast.stmt]]:
    for each in node.body:
        if isinstance(each, ast.ClassDef):
            yield from _parts(each, f"{owner}{each.name}.")
        else:
            yield owner + syntax.shape(each), each


def _given(solution: ast.Module, stub: ast.Module) -> set[ast.AST]:
    in_stub = {shape for shape, _ in _parts(stub)}
    parts = list(_parts(solution))
    given: set[ast.AST] = {node for shape, node in parts if shape in in_stub}
    # A template that is a copy of the reference says nothing about whose work is whose.
    return given if len(given) < len(parts) else set()


def _walk(
    node: ast.AST, parents: list[ast.AST], given: set[ast.AST]
) -> Iterator[tuple[ast.AST, list[ast.AST]]]:
    if node in given or _is_unspecified(node):
        return
    if parents and not syntax.is_main_guard(node):
        yield node, parents
    # The wording of an error is rarely specified, and an f-string's parts have no sure place.
    if isinstance(node, ast.Raise | ast.JoinedStr):
        return
    skipped = [] if isinstance(node, ast.Call) else [*_DECLARATIONS]
    skipped += ["test"] * syntax.is_main_guard(node)
    for name, value in ast.iter_fields(node):
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, ast.AST) and name not in skipped:
                yield from _walk(child, [*parents, node], given)


def _is_unspecified(node: ast.AST) -> bool:
    """Code that no test is expected to notice."""
    match node:
        case ast.Assert() | ast.keyword(arg="encoding" | "newline" | "help" | "description"):
            return True
        case ast.Expr(ast.Call(ast.Attribute(owner))):
            return syntax.last_name(owner).strip("_").lower() in _LOGGERS
        case ast.Assign(targets=[target], value=value):
            is_type = syntax.last_name(value) in ("TypeVar", "NewType", "getLogger")
            return is_type or syntax.last_name(target) in ("__all__", "__slots__", "__version__")
        case ast.If(test):
            return syntax.last_name(test) == "TYPE_CHECKING"
    return syntax.is_docstring(node)
