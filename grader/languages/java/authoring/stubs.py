"""Make the stubs of a Java solution: its declarations and their comments, without the answers."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from grader.errors import AssignmentError
from grader.languages.java.compiler import COMPILER
from grader.languages.java.inspection.source import CLASSES, CONSTRUCTOR, Node, Source
from grader.languages.java.packages import packages_of

_MAX_BYTES = 4_000_000
_THROW = "throw new UnsupportedOperationException();"
_NUMBERS = ("byte", "short", "char", "int", "long", "float", "double")


class _Edit(NamedTuple):
    start: int
    end: int
    text: str


def parse(files: Mapping[str, bytes]) -> dict[str, Source]:
    """Parse the instructor's source. Raise `AssignmentError` for a file that is not Java."""
    try:
        answer = COMPILER.ask("outline", files, {}, _MAX_BYTES, (), packages=packages_of(files))
    finally:
        COMPILER.close()
    for name in files:
        if name not in answer.result:
            raise AssignmentError(f"{name} is not valid Java. Compile it with `javac` to see why.")
    return {name: Source(name, data, answer.result[name]) for name, data in files.items()}


def has_work(source: Source) -> bool:
    """Whether students have anything to write. Interfaces and plain enums or errors are given."""
    for method in source.nodes:
        for body in method.of_kind("BLOCK") if method.kind == "METHOD" else ():
            if method.name != CONSTRUCTOR:
                return True
            if not method.is_under("ENUM") and len(body.children) > bool(_first_call(body)):
                return True
    return any(node.kind == "LAMBDA_EXPRESSION" for node in source.nodes)


def stub(source: Source, names_in_tests: Collection[str]) -> bytes:
    """Return the file with a `throw` for each body. A private method goes, unless tests name it."""
    edits: list[_Edit] = []
    for declaration in source.classes.values():
        edits += _class_edits(source, declaration, names_in_tests)
    text = "\n".join(source.lines).encode("utf-16-le")  # The compiler counts positions in UTF-16.
    for edit in sorted(set(edits), reverse=True):
        text = text[: 2 * edit.start] + edit.text.encode("utf-16-le") + text[2 * edit.end :]
    return text.decode("utf-16-le").encode()


def _class_edits(source: Source, owner: Node, names_in_tests: Collection[str]) -> Iterator[_Edit]:
    # An enum's constants cannot be made without its constructor, which therefore stays whole.
    kept = {*names_in_tests, *_names_in_kept_code(source, owner)}
    for member in owner.children:
        if member.kind in CLASSES:
            yield from _class_edits(source, member, names_in_tests)
        elif member.kind == "BLOCK":
            yield _removal(source, member)
        elif member.kind == "VARIABLE" and source.is_enum_constant(member):
            for creation in member.of_kind("NEW_CLASS"):
                for code in creation.of_kind("LAMBDA_EXPRESSION"):
                    yield _Edit(code.start, code.end, "null")
                for body in creation.of_kind(*CLASSES):
                    yield from _class_edits(source, body, names_in_tests)
        elif member.kind == "VARIABLE":
            yield from _field_edits(source, member, owner)
        elif member.kind != "METHOD" or (member.name == CONSTRUCTOR and owner.kind == "ENUM"):
            continue
        elif member.access == "private" and member.name not in (CONSTRUCTOR, *kept):
            yield _removal(source, member)
        else:
            yield from (_body_edit(source, member, body) for body in member.of_kind("BLOCK"))


def _names_in_kept_code(source: Source, owner: Node) -> Iterator[str]:
    """Yield the names that stay in use: in calls of other constructors, and in making constants."""
    for member in owner.children:
        kept = None
        if source.is_enum_constant(member) or (member.name == CONSTRUCTOR and owner.kind == "ENUM"):
            kept = member
        elif member.name == CONSTRUCTOR and member.of_kind("BLOCK"):
            kept = _first_call(member.of_kind("BLOCK")[0])
        if kept:
            yield from (node.name for node in kept.walk())


def _body_edit(source: Source, method: Node, body: Node) -> _Edit:
    margin = source.margins[source.line_at(method.start) - 1]
    step = "\t" if "\t" in margin else "    "
    statements = [_THROW]
    if call := _first_call(body):  # The superclass may have no constructor without arguments.
        statements.insert(0, _text_of(source, call))
    lines = "".join(f"{margin}{step}{statement}\n" for statement in statements)
    return _Edit(body.start, body.end, f"{{\n{lines}{margin}}}")


def _first_call(body: Node) -> Node | None:
    """Return the `super(...)` or `this(...)` with which a constructor's body starts."""
    for statement in body.children[:1]:
        for call in statement.of_kind("METHOD_INVOCATION"):
            if any(
                each.role == "callee" and each.name in ("super", "this") for each in call.children
            ):
                return statement
    return None


def _field_edits(source: Source, field: Node, owner: Node) -> Iterator[_Edit]:
    """Give an empty value to a field that the solution's own code fills in."""
    empty = "0" if field.type in _NUMBERS else "false" if field.type == "boolean" else "null"
    values = [child for child in field.children if child.role == "initializer"]
    own_methods = {method.name for method in owner.of_kind("METHOD")}
    for value in values:
        for node in value.walk():
            is_code = node.kind in ("LAMBDA_EXPRESSION", *CLASSES)
            is_call = node.role == "callee" or node.kind == "MEMBER_REFERENCE"
            if is_code or (is_call and node.name in own_methods):
                yield _Edit(value.start, value.end, empty)
    has_constructor = CONSTRUCTOR in own_methods or owner.kind == "RECORD"
    if field.is_final and not values and (field.is_static or not has_constructor):
        yield _Edit(field.end - 1, field.end - 1, f" = {empty}")  # Its initializer block has gone.


def _removal(source: Source, member: Node) -> _Edit:
    """Remove a member with the comments and blank lines above it."""
    above = source.code[: member.start].rstrip()
    above = re.sub(r"\bstatic\Z", "", above).rstrip()
    line_end = source.code.find("\n", len(above), member.start)
    return _Edit(len(above) if line_end < 0 else line_end, member.end, "")


def _text_of(source: Source, node: Node) -> str:
    text = "\n".join(source.lines).encode("utf-16-le")
    return text[2 * node.start : 2 * node.end].decode("utf-16-le")
