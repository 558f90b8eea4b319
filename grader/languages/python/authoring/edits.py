"""Small edits to source text. The syntax tree locates each, and all other text is untouched."""

import ast
import re
from dataclasses import dataclass

_NEEDS_BRACKETS = (
    ast.BinOp,
    ast.BoolOp,
    ast.Compare,
    ast.IfExp,
    ast.UnaryOp,
    ast.Lambda,
    ast.NamedExpr,
)
Located = ast.expr | ast.stmt


@dataclass(frozen=True)
class Edit:
    """Replace the bytes from `start` up to `end` with `text`."""

    kind: str
    """The fault, in words."""
    variant: str
    """Tells apart the edits of one kind to one node."""
    start: int
    end: int
    text: str


class SourceText:
    """One file's source, which finds the text of a node and makes edits to it.

    Offsets count bytes, as the tree's columns do. Making an `Edit` never changes the source.
    """

    def __init__(self, data: bytes) -> None:
        self.data = data
        self._line_starts = [0, *(found.end() for found in re.finditer(b"\n", data))]

    def start(self, node: Located) -> int:
        return self._line_starts[node.lineno - 1] + node.col_offset

    def end(self, node: Located) -> int:
        assert node.end_lineno and node.end_col_offset is not None
        return self._line_starts[node.end_lineno - 1] + node.end_col_offset

    def of(self, node: Located) -> str:
        return self.data[self.start(node) : self.end(node)].decode()

    def operand(self, node: ast.expr) -> str:
        """The text of a node, in brackets if it would need them beside an operator."""
        text = self.of(node)
        return f"({text})" if isinstance(node, _NEEDS_BRACKETS) or "\n" in text else text

    def replace(self, node: Located, kind: str, text: str, variant: str = "") -> Edit:
        return Edit(kind, variant, self.start(node), self.end(node), text)

    def operator(self, left: Located, right: Located, kind: str, text: str) -> Edit:
        """Replace the operator between two nodes, and keep any brackets and comments around it."""
        start = self.end(left)
        between = self.data[start : self.start(right)]
        # Blank out everything but the operator, so that its offsets stay the same.
        blanked = re.sub(rb"#.*|[()\\]", lambda found: b" " * len(found[0]), between)
        operator_start = start + len(blanked) - len(blanked.lstrip())
        operator_end = start + len(blanked.rstrip())
        return Edit(kind, text, operator_start, operator_end, text)

    def after(self, statement: ast.stmt, kind: str, text: str) -> Edit:
        """Add a statement to the block that this one ends."""
        before = self.data[self._line_starts[statement.lineno - 1] : self.start(statement)].decode()
        end = self.end(statement)
        if before.strip():  # the block is on one line, as in `if x: y`
            return Edit(kind, "", end, end, f"; {text}")
        end += len(self.data[end:].partition(b"\n")[0])
        return Edit(kind, "", end, end, f"\n{before}{text}")

    def edited(self, edit: Edit) -> bytes:
        return self.data[: edit.start] + edit.text.encode() + self.data[edit.end :]
