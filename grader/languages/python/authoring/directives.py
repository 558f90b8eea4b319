"""The comments `# grader: provided` and `# grader: student`, and the removal of comments."""

import io
import re
import tokenize
from collections.abc import Sequence
from typing import Any, TypeVar, cast

import libcst as cst

from grader.errors import AssignmentError
from grader.languages.python.authoring.syntax import MARK
from grader.suggestions import suggestion

PROVIDED, STUDENT = "provided", "student"
_Node = TypeVar("_Node", bound=cst.CSTNode)
_NO_MODULE = cst.Module([])
_OPENING = re.compile(r"""\s*(\Z|import\b|from\b|[rRuU]?["'])""")


def check_marks(source: str, file: str) -> None:
    """A misspelt mark would hand an answer out, or hold back what students need."""
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        found = MARK.search(token.string) if token.type == tokenize.COMMENT else None
        if found and found[1].lower() not in (PROVIDED, STUDENT):
            raise AssignmentError(
                f"{file}:{token.start[0]} has the unknown mark `{found[0]}`."
                + suggestion(found[1], (PROVIDED, STUDENT))
            )


def file_mark(source: str) -> str | None:
    """A mark among a file's first comments, unless it stands right above a definition."""
    head = re.match(r"(?:[ \t]*(?:#.*)?\n)*", source)
    assert head
    comments = head[0] if _OPENING.match(source, head.end()) else head[0].rpartition("\n\n")[0]
    return _mark_in(comments)


def _mark_in(text: str) -> str | None:
    found = MARK.search(text)
    return found[1].lower() if found else None


def mark_of(statement: cst.BaseStatement) -> str | None:
    """The mark above a statement, or on one of its lines. Only the head of a block counts."""
    node: Any = statement
    if isinstance(node, cst.BaseCompoundStatement):
        body: Any = node.body
        if isinstance(body, cst.IndentedBlock):
            first: Any = body.body[0]
            inside = first.leading_lines if isinstance(node, cst.FunctionDef) else ()
            stub = cst.SimpleStatementLine([cst.Pass()], leading_lines=inside)
            node = node.with_changes(body=body.with_changes(body=[stub], footer=()))
    finder = _Comments()
    node.visit(finder)
    return _mark_in("\n".join(finder.found))


class _Comments(cst.CSTVisitor):
    def __init__(self) -> None:
        self.found: list[str] = []

    def visit_Comment(self, node: cst.Comment) -> None:
        self.found.append(node.value)


class _Uncommenter(cst.CSTTransformer):
    def __init__(self, marks_only: bool) -> None:
        self._marks_only = marks_only

    def _rest(self, comment: cst.Comment) -> cst.Comment | None:
        found = MARK.search(comment.value)
        rest = comment.value[: found.start()].rstrip() if found else comment.value
        return cst.Comment(rest) if rest and self._marks_only else None

    def leave_EmptyLine(
        self, original_node: cst.EmptyLine, updated_node: cst.EmptyLine
    ) -> cst.EmptyLine | cst.RemovalSentinel:
        if updated_node.comment is None:
            return updated_node
        rest = self._rest(updated_node.comment)
        return updated_node.with_changes(comment=rest) if rest else cst.RemoveFromParent()

    def leave_TrailingWhitespace(
        self, original_node: cst.TrailingWhitespace, updated_node: cst.TrailingWhitespace
    ) -> cst.TrailingWhitespace:
        rest = updated_node.comment and self._rest(updated_node.comment)
        return updated_node.with_changes(comment=rest) if rest else cst.TrailingWhitespace()


def without_comments(node: _Node) -> _Node:
    return cast(_Node, node.visit(_Uncommenter(marks_only=False)))


def without_marks(node: _Node) -> _Node:
    return cast(_Node, node.visit(_Uncommenter(marks_only=True)))


def parse_module(source: str) -> cst.Module:
    """LibCST gives the comments above the first statement to the module. Give them back."""
    module = cst.parse_module(source)
    if not module.body or _OPENING.match(code_of(module.body[0])):
        return module
    header: Sequence[cst.EmptyLine] = module.header
    start = len(header)
    while start and (comment := header[start - 1].comment) and not comment.value.startswith("#!"):
        start -= 1
    first = module.body[0].with_changes(leading_lines=header[start:])
    return module.with_changes(header=header[:start], body=[first, *module.body[1:]])


def code_of(node: cst.CSTNode) -> str:
    return _NO_MODULE.code_for_node(node)
