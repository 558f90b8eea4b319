"""One parsed file, with the means to quote and edit its parts."""

import ast
from collections.abc import Iterator
from functools import cached_property
from typing import TypeVar

from grader.languages.diagnosis import Change, Edit, Slip, quoted
from grader.languages.python.authoring.edits import Located, SourceText
from grader.languages.python.inspection.source import Function, Source, first_line

Loop = ast.For | ast.While
_Node = TypeVar("_Node", bound=ast.AST)


class Code:
    """A file's `Source` together with its text. Making an `Edit` changes neither."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.file = source.file
        self.parent = source.parent
        self.text = SourceText(source.data)
        self.functions: dict[str, Function] = {}
        """Those that are not inside another, by a name such as `Set.add`."""
        for node, owner in source.owner.items():
            if isinstance(node, Function) and not isinstance(owner, Function):
                self.functions[f"{owner.name}.{node.name}" if owner else node.name] = node

    @cached_property
    def definitions(self) -> set[str]:
        """The statements of the file and of its classes, in a form that can be compared."""
        homes = [self.source.tree, *self.nodes(ast.ClassDef)]
        return {ast.dump(each) for home in homes for each in getattr(home, "body", [])}

    def nodes(self, kind: type[_Node]) -> list[_Node]:
        """Return the nodes of one kind, in the order of the source, without annotations."""
        skipped = self.source.in_annotation
        return [n for n in self.source.scope_of if isinstance(n, kind) and n not in skipped]

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parent:
            node = self.parent[node]
            yield node

    def function_of(self, node: ast.AST) -> Function | None:
        return next((each for each in self.ancestors(node) if isinstance(each, Function)), None)

    def loop_of(self, node: ast.AST) -> Loop | None:
        return next((each for each in self.ancestors(node) if isinstance(each, Loop)), None)

    def of(self, node: Located) -> str:
        return self.text.of(node)

    def quote(self, node: Located) -> str:
        """Quote an expression or a simple statement, or the first line of a compound one."""
        if isinstance(node, ast.stmt) and hasattr(node, "body"):
            return quoted(self.source.line(node.lineno).rstrip(": "))
        return quoted(self.of(node))

    def quote_around(self, node: ast.expr) -> str:
        """Quote the expression or statement that a node is a part of."""
        return self.quote(next(each for each in self.ancestors(node) if isinstance(each, Located)))

    def replace(self, node: Located, text: str) -> Edit:
        return Edit(self.file, self.text.start(node), self.text.end(node), text)

    def before(self, node: Located, text: str) -> Edit:
        start = self.text.start(node)
        return Edit(self.file, start, start, text)

    def after(self, node: Located, text: str) -> Edit:
        end = self.text.end(node)
        return Edit(self.file, end, end, text)

    def keyword(self, statement: ast.stmt, old: str, new: str) -> Edit:
        """Replace the word with which a statement begins."""
        start = self.text.start(statement)
        return Edit(self.file, start, start + len(old), new)

    def operator(self, left: Located, right: Located, text: str) -> Edit:
        """Replace the operator between two nodes."""
        edit = self.text.operator(left, right, "", f" {text} ")
        return Edit(self.file, edit.start, edit.end, edit.text)

    def rename(self, node: ast.Name | ast.Attribute, name: str) -> Edit:
        old = node.id if isinstance(node, ast.Name) else node.attr
        end = self.text.end(node)
        return Edit(self.file, end - len(old.encode()), end, name)

    def margin(self, statement: ast.stmt) -> str:
        """Return the indentation of the line on which a statement begins."""
        line = self.source.line(first_line(statement))
        return line[: len(line) - len(line.lstrip())]

    def is_elif(self, node: ast.AST) -> bool:
        return isinstance(node, ast.If) and self.source.data.startswith(
            b"elif", self.text.start(node)
        )

    def rewritten(self, statement: ast.stmt, margin: str) -> str:
        """Return a statement's text for a place with another indentation."""
        return ast.unparse(statement).replace("\n", "\n" + margin)

    def add_after(self, anchor: ast.stmt, text: str) -> Edit:
        """Add a statement to the block of `anchor`, right after it."""
        return self.after(anchor, f"\n{self.margin(anchor)}{text}")

    def move_after(self, statement: ast.stmt, anchor: ast.stmt) -> tuple[Edit, Edit]:
        text = self.rewritten(statement, self.margin(anchor))
        return self.replace(statement, "pass"), self.add_after(anchor, text)

    def move_before(self, statement: ast.stmt, anchor: ast.stmt) -> tuple[Edit, Edit]:
        margin = self.margin(anchor)
        text = self.rewritten(statement, margin)
        return self.replace(statement, "pass"), self.before(anchor, f"{text}\n{margin}")

    def change(
        self, node: Located, message: str, likelihood: float, *edits: Edit, symptom: str = ""
    ) -> Change:
        return Change(self.file, node.lineno, message, edits, likelihood, symptom)

    def slip(self, node: Located, message: str, *repair: Edit, symptom: str | None = None) -> Slip:
        return Slip(self.file, node.lineno, message, repair, symptom)


def inside(node: ast.AST, kind: type[_Node]) -> list[_Node]:
    """Return the nodes of one kind at or below a node."""
    return [each for each in ast.walk(node) if isinstance(each, kind)]


def parameters(function: Function) -> list[str]:
    return [each.arg for each in (*function.args.posonlyargs, *function.args.args)]


def is_generator(function: Function) -> bool:
    return bool(inside(function, ast.Yield) or inside(function, ast.YieldFrom))


def result_types(function: Function) -> set[str]:
    """Return the alternatives of the result's annotation, such as `list` and `None`."""
    if function.returns is None or is_generator(function):
        return set()
    names = set()
    waiting = [function.returns]
    while waiting:
        match waiting.pop():
            case ast.BinOp(left, ast.BitOr(), right):
                waiting += [left, right]
            case ast.Constant(None):
                names.add("None")
            case ast.Subscript(ast.Name("Optional"), inner):
                waiting += [inner, ast.Constant(None)]
            case ast.Name(name) | ast.Subscript(ast.Name(name)) if name not in _SAY_NOTHING:
                names.add(name)
            case _:
                return set()
    return names


_SAY_NOTHING = ("Any", "object", "Union", "Literal", "Annotated", "NoReturn", "Never")
