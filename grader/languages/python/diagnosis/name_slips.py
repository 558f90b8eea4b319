"""The classic mistakes with names: a forgotten `self`, and a misspelt member."""

import ast
import re
from collections.abc import Iterable, Iterator
from itertools import islice

from grader.inspection.structure import namesake
from grader.languages.diagnosis import Edit, Slip
from grader.languages.python.diagnosis.code import Code, parameters
from grader.languages.python.inspection.source import Definition, Function, is_self

_MOST_UNKNOWN_NAMES = 30
_CLOSE_SPELLING = 0.8
_OF_BUILTINS = frozenset(name for kind in (str, list, set, dict) for name in dir(kind))


class Members:
    """The names that a program's classes have, and those that it reads from any object."""

    def __init__(self, codes: Iterable[Code], declared: Iterable[Code]) -> None:
        """`declared` are the template's files, whose fields count although nothing sets them."""
        self.defined: set[str] = set()
        self.read: set[str] = set()
        self.methods: set[str] = set()
        """Those that nothing but a plain method has."""
        others: set[str] = set()
        for code in codes:
            for node in code.source.scope_of:
                if isinstance(node, ast.Attribute):
                    (others if isinstance(node.ctx, ast.Store) else self.read).add(node.attr)
            for name, function in code.functions.items():
                is_plain = "." in name and not function.decorator_list
                (self.methods if is_plain else others).add(function.name)
            others |= _in_class_bodies(code)
        for code in declared:
            others |= _in_class_bodies(code)
        self.defined = self.methods | others
        self.methods -= others


def _in_class_bodies(code: Code) -> set[str]:
    names = set()
    for name in code.nodes(ast.Name):
        if isinstance(code.source.owner[name], ast.ClassDef) and isinstance(name.ctx, ast.Store):
            names.add(name.id)
    return names


def is_in_method(code: Code, node: ast.AST) -> bool:
    owner = code.source.owner[node]
    return isinstance(owner, Function) and parameters(owner)[:1] == ["self"]


def name_slips(code: Code, members: Members) -> Iterator[Slip]:
    yield from _methods_without_self(code)
    yield from _fields_without_self(code, members)
    unknown = []
    for node in code.nodes(ast.Attribute):
        known = members.read if isinstance(node.ctx, ast.Store) else members.defined
        if node.attr not in known and node.attr not in _OF_BUILTINS:
            unknown.append(node)
    for node in islice(unknown, _MOST_UNKNOWN_NAMES):
        yield from _misspelt(code, node, members)


def _methods_without_self(code: Code) -> Iterator[Slip]:
    for name, function in code.functions.items():
        if "." in name and not function.decorator_list and "self" not in parameters(function):
            start = code.source.data.index(b"(", code.text.start(function)) + 1
            message = (
                f"The method `{function.name}` lacks `self`.\n"
                "Every method takes `self` as its first parameter."
            )
            symptom = rf"\b{function.name}\(\) (takes|got)"
            repair = (Edit(code.file, start, start, "self, "),)
            yield Slip(code.file, function.lineno, message, repair, symptom, is_declaration=True)


def _fields_without_self(code: Code, members: Members) -> Iterator[Slip]:
    """Find an assignment to a local variable that was meant for the field of that name."""
    fields = {each.attr for each in code.nodes(ast.Attribute) if is_self(each.value)}
    fields |= _in_class_bodies(code)
    for name in code.nodes(ast.Name):
        statement = code.parent[name]
        if not isinstance(statement, ast.Assign | ast.AugAssign | ast.AnnAssign):
            continue
        if not (isinstance(name.ctx, ast.Store) and is_in_method(code, name)):
            continue
        field = next((each for each in (name.id, f"_{name.id}") if each in fields), None)
        if field is None or field in members.methods:
            continue
        message = (
            f"{code.quote(statement)} sets a local variable, because `self.` is missing.\n"
            f"Write `self.{field}`."
        )
        symptom = "" if name.id.startswith("_") else f"attribute '{field}'"
        yield code.slip(name, message, code.replace(name, f"self.{field}"), symptom=symptom)


def _misspelt(code: Code, node: ast.Attribute, members: Members) -> Iterator[Slip]:
    is_set = isinstance(node.ctx, ast.Store)
    known = (members.defined | members.read) if is_set else (members.defined | _OF_BUILTINS)
    meant = namesake(node.attr, sorted(known - {node.attr}), _CLOSE_SPELLING)
    if meant is None:
        return
    message = f"`{node.attr}` is misspelt.\nDid you mean `{meant}`?"
    symptom = f"attribute '{meant if is_set else node.attr}'"
    yield code.slip(node, message, code.rename(node, meant), symptom=symptom)


def undefined_name(code: Code, name: ast.Name, members: Members) -> Slip:
    """Say what was meant by a name that nothing defines."""
    symptom = rf"NameError.*'{re.escape(name.id)}'"
    if name.id in members.defined and is_in_method(code, name):
        message = (
            f"`{name.id}` is not defined, because `self.` is missing.\nWrite `self.{name.id}`."
        )
        return code.slip(name, message, code.before(name, "self."), symptom=symptom)
    in_scope = [*code.source.top.bindings, "True", "False", "None", "len", "range", "print"]
    for owner in code.ancestors(name):
        if isinstance(owner, Definition):
            in_scope += code.source.scopes[owner].bindings
    meant = namesake(name.id, in_scope)
    if meant:
        message = f"`{name.id}` is not defined, and looks misspelt.\nDid you mean `{meant}`?"
        return code.slip(name, message, code.replace(name, meant), symptom=symptom)
    message = f"`{name.id}` is not defined.\nImport it, or give it a value before this line."
    return code.slip(name, message, symptom=symptom)
