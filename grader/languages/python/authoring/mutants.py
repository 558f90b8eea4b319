"""List the mutants of one file, each with an ID that survives edits elsewhere in the file."""

import ast
import hashlib
import warnings
from collections import Counter
from collections.abc import Iterator

from grader.languages.authoring import Mutant
from grader.languages.python.authoring import syntax
from grader.languages.python.authoring.edits import Edit, SourceText
from grader.languages.python.authoring.operators import edits_at, without_blocks

_DECLARATIONS = ("annotation", "returns", "decorator_list", "args", "bases", "type_params")
_LOGGERS = {"logging", "logger", "log", "warnings"}
_ID_DIGITS = 6


def mutants(file: str, solution: bytes, stub: bytes) -> list[Mutant]:
    """The mutants of `solution`. Code that `stub` has too is not the student's, and is skipped."""
    if not file.endswith(".py"):
        return []
    text = SourceText(solution)
    tree = syntax.parse(solution, file)
    provided = _provided_statements(tree, syntax.parse_or_empty(stub))
    seen = {solution}
    repeats: Counter[str] = Counter()
    found = []
    for node, parents in _walk(tree, [], provided):
        for edit in edits_at(node, parents, text):
            changed = text.edited(edit)
            if changed in seen or not _compiles(changed):
                continue
            seen.add(changed)
            path = [*parents, node]
            scope = _scope_name(path)
            statement = _innermost_statement(path)
            identity = _identity(scope, statement, node, edit)
            repeats[identity] += 1
            digest = hashlib.sha256(f"{identity} {repeats[identity]}".encode()).hexdigest()
            found.append(
                Mutant(
                    id=f"{file}:{scope}:{digest[:_ID_DIGITS]}",
                    file=file,
                    line=solution.count(b"\n", 0, edit.start) + 1,
                    kind=edit.kind,
                    span=(edit.start, edit.end),
                    text=edit.text,
                    lines=_lines_to_reach(statement, tree),
                )
            )
    return sorted(found, key=lambda mutant: mutant.span)


def _scope_name(path: list[ast.AST]) -> str:
    """The dotted name of the function or class in which a path of nodes ends."""
    names = [node.name for node in path if isinstance(node, syntax.Function | ast.ClassDef)]
    return ".".join(names) or "module"


def _innermost_statement(path: list[ast.AST]) -> ast.stmt:
    return next(node for node in reversed(path) if isinstance(node, ast.stmt))


def _identity(scope: str, statement: ast.stmt, node: ast.AST, edit: Edit) -> str:
    """The text that a mutant's ID hashes. Rubrics store IDs, so its form must not change."""
    statement_code = syntax.normalized(without_blocks(statement))
    node_code = "" if node is statement else syntax.normalized(node)
    return f"{scope} {statement_code} {node_code} {edit.kind} {edit.variant}"


def _lines_to_reach(statement: ast.stmt, tree: ast.Module) -> tuple[int, ...]:
    """The lines of which a test must run one to notice a change to this statement.

    Every test runs a module's top level, so a private constant counts where it is read instead.
    """
    names = syntax.names_bound(statement)
    readers = []
    if statement in tree.body and names and all(name.startswith("_") for name in names):
        for other in syntax.nodes_of(tree, ast.stmt):
            if names & syntax.names_read(without_blocks(other)):
                readers.append(other.lineno)
    return tuple(readers) or (statement.lineno,)


def _compiles(source: bytes) -> bool:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            compile(source, "", "exec", dont_inherit=True)
    except SyntaxError:
        return False
    return True


def _members(node: ast.Module | ast.ClassDef, owner: str = "") -> Iterator[tuple[str, ast.stmt]]:
    """Each statement of a module and of its classes, with a key by which to compare it."""
    for each in node.body:
        if isinstance(each, ast.ClassDef):
            yield from _members(each, f"{owner}{each.name}.")
        else:
            yield owner + syntax.normalized(each), each


def _provided_statements(solution: ast.Module, stub: ast.Module) -> set[ast.AST]:
    """The statements of the solution that the stub has unchanged."""
    in_stub = dict(_members(stub))
    members = list(_members(solution))
    provided: set[ast.AST] = {node for key, node in members if key in in_stub}
    if len(provided) == len(members):
        # A template that is a copy of the reference says nothing about whose work is whose.
        return set()
    return provided


def _walk(
    node: ast.AST, parents: list[ast.AST], provided: set[ast.AST]
) -> Iterator[tuple[ast.AST, list[ast.AST]]]:
    """Each node that may be mutated, with the nodes around it, outermost first."""
    if node in provided or _is_unspecified(node):
        return
    if parents and not syntax.is_main_guard(node):
        yield node, parents
    # The wording of an error is rarely specified, and an f-string's parts have no reliable offsets.
    if isinstance(node, ast.Raise | ast.JoinedStr):
        return
    for child in _children_to_mutate(node):
        yield from _walk(child, [*parents, node], provided)


def _children_to_mutate(node: ast.AST) -> Iterator[ast.AST]:
    for field, value in ast.iter_fields(node):
        # A call's `args` are its arguments, not the parameters of a definition.
        if field in _DECLARATIONS and not isinstance(node, ast.Call):
            continue
        if field == "test" and syntax.is_main_guard(node):
            continue
        children = value if isinstance(value, list) else [value]
        for child in children:
            if isinstance(child, ast.AST):
                yield child


def _is_unspecified(node: ast.AST) -> bool:
    """Whether this is code that no test is expected to notice, such as logging."""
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
