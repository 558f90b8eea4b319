"""Read the directives in a reference, and strip directives or comments from code.

A directive is a comment that steers `grader template`. With `# grader: provided`, students get the
code whole. With `# grader: student`, it is left for them to write. A directive applies to one
statement, or to the whole file if it stands at the top.
"""

import io
import re
import tokenize
from collections.abc import Sequence
from typing import Any, TypeVar, cast

import libcst as cst

from grader.errors import AssignmentError
from grader.languages.python.authoring.syntax import DIRECTIVE
from grader.suggestions import suggestion

PROVIDED = "provided"
STUDENT = "student"
_Node = TypeVar("_Node", bound=cst.CSTNode)
_NO_MODULE = cst.Module([])
# What a file's own comments stand above: an import, a docstring, or the end of the file.
_FILE_OPENING = re.compile(r"""\s*(\Z|import\b|from\b|[rRuU]?["'])""")


def check_directives(source: str, file: str) -> None:
    """Refuse a misspelt directive. It would hand out an answer, or withhold what students need."""
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        if token.type != tokenize.COMMENT:
            continue
        found = DIRECTIVE.search(token.string)
        if found and found[1].lower() not in (PROVIDED, STUDENT):
            raise AssignmentError(
                f"{file}:{token.start[0]} has the unknown mark `{found[0]}`."
                + suggestion(found[1], (PROVIDED, STUDENT))
            )


def file_directive(source: str) -> str | None:
    """The directive for the whole file, if its first comments have one."""
    head = re.match(r"(?:[ \t]*(?:#.*)?\n)*", source)
    assert head
    comments = head[0]
    if not _FILE_OPENING.match(source, head.end()):
        # The comments right above a definition belong to that definition.
        comments = comments.rpartition("\n\n")[0]
    return _directive_in(comments)


def _directive_in(text: str) -> str | None:
    found = DIRECTIVE.search(text)
    return found[1].lower() if found else None


def directive_of(statement: cst.BaseStatement) -> str | None:
    """The directive above a statement, or on one of its lines. Only the head of a block counts."""
    node: Any = statement
    if isinstance(node, cst.BaseCompoundStatement):
        body: Any = node.body
        if isinstance(body, cst.IndentedBlock):
            first: Any = body.body[0]
            inside = first.leading_lines if isinstance(node, cst.FunctionDef) else ()
            stub = cst.SimpleStatementLine([cst.Pass()], leading_lines=inside)
            node = node.with_changes(body=body.with_changes(body=[stub], footer=()))
    finder = _CommentCollector()
    node.visit(finder)
    return _directive_in("\n".join(finder.found))


class _CommentCollector(cst.CSTVisitor):
    """Collects the text of every comment in a node."""

    def __init__(self) -> None:
        self.found: list[str] = []

    def visit_Comment(self, node: cst.Comment) -> None:
        self.found.append(node.value)


class _CommentRemover(cst.CSTTransformer):
    """Removes every comment from a node, or only the directives."""

    def __init__(self, directives_only: bool) -> None:
        self._directives_only = directives_only

    def _remainder(self, comment: cst.Comment | None) -> cst.Comment | None:
        """The part of the comment that stays, if any."""
        if comment is None or not self._directives_only:
            return None
        text = comment.value
        directive = DIRECTIVE.search(text)
        if directive:
            text = text[: directive.start()].rstrip()
        return cst.Comment(text) if text else None

    def leave_EmptyLine(
        self, original_node: cst.EmptyLine, updated_node: cst.EmptyLine
    ) -> cst.EmptyLine | cst.RemovalSentinel:
        if updated_node.comment is None:
            return updated_node
        rest = self._remainder(updated_node.comment)
        return updated_node.with_changes(comment=rest) if rest else cst.RemoveFromParent()

    def leave_TrailingWhitespace(
        self, original_node: cst.TrailingWhitespace, updated_node: cst.TrailingWhitespace
    ) -> cst.TrailingWhitespace:
        rest = self._remainder(updated_node.comment)
        return updated_node.with_changes(comment=rest) if rest else cst.TrailingWhitespace()


def without_comments(node: _Node) -> _Node:
    return cast(_Node, node.visit(_CommentRemover(directives_only=False)))


def without_directives(node: _Node) -> _Node:
    return cast(_Node, node.visit(_CommentRemover(directives_only=True)))


def parse_module(source: str) -> cst.Module:
    """Parse a file, with the comments right above its first definition attached to that definition.

    LibCST would attach them to the module, where `directive_of` would not see them.
    """
    module = cst.parse_module(source)
    if not module.body or _FILE_OPENING.match(code_of(module.body[0])):
        return module
    header: Sequence[cst.EmptyLine] = module.header
    start = len(header)
    while start > 0:
        comment = header[start - 1].comment
        if comment is None or comment.value.startswith("#!"):
            break
        start -= 1
    first = module.body[0].with_changes(leading_lines=header[start:])
    return module.with_changes(header=header[:start], body=[first, *module.body[1:]])


def code_of(node: cst.CSTNode) -> str:
    return _NO_MODULE.code_for_node(node)
