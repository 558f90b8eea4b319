"""Work out declarations for the fields that a constructor sets, and add them to a class.

A stub loses the constructor's body, so `self.size = 0` becomes `size: int` in the class. Students
then still know which fields to have.
"""

import ast
import re
from collections.abc import Iterator

import libcst as cst

from grader.languages.python.authoring.syntax import (
    DIRECTIVE,
    Function,
    last_name,
    names_bound,
    nodes_of,
    targets_of,
)

_LITERAL_TYPES = {
    **dict.fromkeys((ast.List, ast.ListComp), "list"),
    **dict.fromkeys((ast.Dict, ast.DictComp), "dict"),
    **dict.fromkeys((ast.Set, ast.SetComp), "set"),
    ast.Tuple: "tuple",
    ast.JoinedStr: "str",
}
_BUILTIN_TYPES = ("list", "dict", "set", "tuple", "str", "int", "float", "bool")
_Assignment = ast.Assign | ast.AnnAssign | ast.AugAssign


def undeclared_fields(cls: ast.ClassDef, source: str) -> dict[str, str]:
    """Map each field that `__init__` sets, and the class does not declare, to its annotation.

    `source` is the text that `cls` was parsed from.
    """
    methods = [each for each in cls.body if isinstance(each, Function) and each.args.args]
    excluded = {method.name for method in methods}
    for statement in cls.body:
        excluded |= names_bound(statement)

    lines = source.split("\n")
    annotations: dict[str, str] = {}
    guesses: dict[str, list[str]] = {}
    set_by_init = []
    for method in methods:
        self_name = method.args.args[0].arg
        for node in _assignments_in(method):
            for name, value in _fields_set(node, self_name):
                guesses.setdefault(name, []).append(_type_of(value, method))
                if isinstance(node, ast.AnnAssign):
                    annotations.setdefault(name, ast.unparse(node.annotation))
                if DIRECTIVE.search("\n".join(lines[node.lineno - 1 : node.end_lineno])):
                    excluded.add(name)
                elif method.name == "__init__":
                    set_by_init.append(name)

    fields = {}
    for name in set_by_init:
        if name not in excluded:
            fields[name] = annotations.get(name) or _union(guesses[name])
    return fields


def with_declarations(
    members: list[cst.BaseStatement], fields: dict[str, str]
) -> list[cst.BaseStatement]:
    """The statements of a class's body, with `fields` declared above the first method."""
    first_method = 0
    while first_method < len(members) and not isinstance(members[first_method], cst.FunctionDef):
        first_method += 1
    above = members[:first_method]
    below = members[first_method:]
    declarations = [_declaration(name, annotation) for name, annotation in fields.items()]
    blank = cst.EmptyLine(indent=False)
    if above:
        declarations[0] = declarations[0].with_changes(leading_lines=[blank])
    elif below:
        method = cst.ensure_type(below[0], cst.FunctionDef)
        below[0] = method.with_changes(leading_lines=[blank, *method.leading_lines])
    return [*above, *declarations, *below]


def _declaration(name: str, annotation: str) -> cst.BaseStatement:
    is_builtin = re.fullmatch(r"([a-z]+|None|[][, |.])+", annotation) and "." not in annotation
    is_quoted = annotation[0] in "'\""
    if not is_builtin and not is_quoted:
        # Quoted, because it may name a class that is defined further down.
        annotation = repr(annotation)
    if '"' not in annotation:
        annotation = annotation.replace("'", '"', 2)  # the first pair of quotes
    return cst.parse_statement(f"{name}: {annotation}")


def _assignments_in(method: Function) -> list[_Assignment]:
    assignments = [node for node in ast.walk(method) if isinstance(node, _Assignment)]
    return sorted(assignments, key=lambda node: node.lineno)


def _fields_set(node: _Assignment, self_name: str) -> Iterator[tuple[str, ast.expr | None]]:
    """Each field that an assignment sets, with its value if that shows the field's type."""
    divides = isinstance(node, ast.AugAssign) and isinstance(node.op, ast.Div)
    for target in targets_of(node):
        for attribute in nodes_of(target, ast.Attribute):
            is_on_self = isinstance(attribute.value, ast.Name) and attribute.value.id == self_name
            if not is_on_self or not isinstance(attribute.ctx, ast.Store):
                continue
            if attribute is target and not divides:
                yield attribute.attr, node.value
            else:
                yield attribute.attr, None


def _type_of(value: ast.expr | None, method: Function) -> str:
    """Guess the type of a value from its form, or from the parameter that it names."""
    match value:
        case ast.Constant(value=constant):
            return "None" if constant is None else type(constant).__name__
        case ast.Call(func=ast.Name(id=name)) if name in _BUILTIN_TYPES:
            return name
        case ast.Name(id=name):
            for parameter in (*method.args.args, *method.args.kwonlyargs):
                quoted = isinstance(parameter.annotation, ast.Constant)
                if parameter.arg == name and last_name(parameter.annotation) and not quoted:
                    return ast.unparse(parameter.annotation or value)
    return _LITERAL_TYPES.get(type(value), "object")


def _union(types: list[str]) -> str:
    """Combine the guesses. A wrong type would cost students points, so any doubt gives `object`."""
    kinds = set(types) - {"None"}
    if len(kinds) != 1 or "object" in kinds:
        return "object"
    (kind,) = kinds
    if "None" in types:
        return f"{kind} | None"
    return kind
