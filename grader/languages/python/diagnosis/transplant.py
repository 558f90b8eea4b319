"""Put the reference's version of one function in place of the student's."""

import ast
import copy

from grader.languages.diagnosis import Edit
from grader.languages.python.authoring.syntax import names_bound
from grader.languages.python.diagnosis.code import Code, inside
from grader.languages.python.inspection.source import Definition, Function, first_line, is_self

_PREFIX = "_reference_"


def transplant(name: str, student: Code, reference: Code, template: Code) -> tuple[Edit, ...]:
    """Return the edits, or none if the reference's function is absent or the same.

    The function brings along the reference's imports, and the helpers and constants that it needs.
    Those get new names, because the student's other functions may use others of the same name.
    """
    old, new = student.functions[name], reference.functions.get(name)
    if new is None:
        return ()
    owner = reference.parent[new]
    stated = template.source.bound
    helpers = _helpers(new, [reference.source.tree, owner], stated)
    if all(ast.dump(each) in student.definitions for each in [new, *helpers]):
        return ()
    renamed = _paired_fields(owner, student.parent[old])
    for helper in helpers:
        renamed |= {each: _PREFIX + each for each in _defined_by(helper)}

    at_top = []
    for statement in reference.source.tree.body:
        is_import = isinstance(statement, ast.Import | ast.ImportFrom)
        if statement in helpers or (is_import and "__future__" not in ast.unparse(statement)):
            at_top.append(_text(statement, renamed, ""))
    margin = student.margin(old)
    beside = []
    if isinstance(owner, ast.ClassDef):
        beside = [_text(each, renamed, margin) for each in owner.body if each in helpers]
    outermost = next(
        each for each in student.source.tree.body if (each.end_lineno or 0) >= old.lineno
    )
    top = _start_of_line(student, outermost)
    replacement = "\n".join([*beside, _text(new, {**renamed, new.name: new.name}, margin)])
    return (
        Edit(student.file, top, top, "".join(f"{text}\n" for text in at_top)),
        Edit(student.file, _start_of_line(student, old), student.text.end(old), replacement),
    )


def _start_of_line(code: Code, statement: ast.stmt) -> int:
    lines = code.source.data.split(b"\n")
    return sum(len(line) + 1 for line in lines[: first_line(statement) - 1])


def _helpers(function: Function, homes: list[ast.AST], stated: set[str]) -> list[ast.stmt]:
    """Return the definitions that the function needs, and that only the reference has."""
    private: dict[str, ast.stmt] = {}
    for home in homes:
        for statement in getattr(home, "body", []):
            is_declaration = isinstance(statement, ast.AnnAssign) and statement.value is None
            if not is_declaration:
                private |= dict.fromkeys(_defined_by(statement) - stated, statement)
    needed: list[ast.stmt] = [function]
    for statement in needed:  # the list grows as more are found
        for name in sorted(mentioned_names(statement) & private.keys()):
            if private[name] not in needed:
                needed.append(private[name])
    return needed[1:]


def _defined_by(statement: ast.stmt) -> set[str]:
    return {statement.name} if isinstance(statement, Definition) else names_bound(statement)


def mentioned_names(node: ast.AST) -> set[str]:
    names = {each.id for each in inside(node, ast.Name)}
    return names | {each.attr for each in inside(node, ast.Attribute)}


def _paired_fields(reference: ast.AST, student: ast.AST) -> dict[str, str]:
    """Map the reference's fields to the student's, where they seem to differ only in name."""
    theirs, ours = _fields(reference), _fields(student)
    only_theirs = [name for name in theirs if name not in ours]
    only_ours = [name for name in ours if name not in theirs]
    if len(only_theirs) != len(only_ours):
        return {}
    return dict(zip(only_theirs, only_ours, strict=True))


def _fields(owner: ast.AST) -> list[str]:
    stores = []
    for each in inside(owner, ast.Attribute):
        if is_self(each.value) and isinstance(each.ctx, ast.Store):
            stores.append((each.lineno, each.attr))
    return list(dict.fromkeys(name for _, name in sorted(stores)))


def _text(statement: ast.stmt, renamed: dict[str, str], margin: str) -> str:
    """Write a statement with new names. Its annotations go: they may name what is not there yet."""
    statement = copy.deepcopy(statement)
    for node in ast.walk(statement):
        if isinstance(node, ast.Name):
            node.id = renamed.get(node.id, node.id)
        elif isinstance(node, ast.Attribute):
            node.attr = renamed.get(node.attr, node.attr)
        elif isinstance(node, ast.arg):
            node.arg = renamed.get(node.arg, node.arg)
            node.annotation = None
        elif isinstance(node, ast.AnnAssign):
            node.annotation = ast.Constant("")
        elif isinstance(node, Definition):
            node.name = renamed.get(node.name, node.name)
        if isinstance(node, Function):
            node.returns = None
    return margin + ast.unparse(statement).replace("\n", "\n" + margin)
