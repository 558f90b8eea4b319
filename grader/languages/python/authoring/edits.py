"""Small changes to source text, placed by the syntax tree so that all else stays as it was."""

import ast
import re
from dataclasses import dataclass

_LOOSE = (ast.BinOp, ast.BoolOp, ast.Compare, ast.IfExp, ast.UnaryOp, ast.Lambda, ast.NamedExpr)
Placed = ast.expr | ast.stmt


@dataclass(frozen=True)
class Edit:
    kind: str
    """The fault, in words."""
    way: str
    """Tells apart the edits of one kind to one node."""
    start: int
    end: int
    text: str


class Text:
    """Offsets count bytes, as the tree's columns do."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self._starts = [0, *(found.end() for found in re.finditer(b"\n", data))]

    def start(self, node: Placed) -> int:
        return self._starts[node.lineno - 1] + node.col_offset

    def end(self, node: Placed) -> int:
        assert node.end_lineno and node.end_col_offset is not None
        return self._starts[node.end_lineno - 1] + node.end_col_offset

    def of(self, node: Placed) -> str:
        return self.data[self.start(node) : self.end(node)].decode()

    def operand(self, node: ast.expr) -> str:
        """The text of a node, fit to stand beside any operator."""
        text = self.of(node)
        return f"({text})" if isinstance(node, _LOOSE) or "\n" in text else text

    def replace(self, node: Placed, kind: str, text: str, way: str = "") -> Edit:
        return Edit(kind, way, self.start(node), self.end(node), text)

    def operator(self, left: Placed, right: Placed, kind: str, text: str) -> Edit:
        """Replace the operator between two nodes, whatever brackets and comments lie there too."""
        start = self.end(left)
        between = self.data[start : self.start(right)]
        bare = re.sub(rb"#.*|[()\\]", lambda found: b" " * len(found[0]), between)
        first = start + len(bare) - len(bare.lstrip())
        return Edit(kind, text, first, start + len(bare.rstrip()), text)

    def after(self, statement: ast.stmt, kind: str, text: str) -> Edit:
        """Add a statement to the block that this one ends."""
        before = self.data[self._starts[statement.lineno - 1] : self.start(statement)].decode()
        end = self.end(statement)
        if before.strip():
            return Edit(kind, "", end, end, f"; {text}")
        end += len(self.data[end:].partition(b"\n")[0])
        return Edit(kind, "", end, end, f"\n{before}{text}")

    def edited(self, edit: Edit) -> bytes:
        return self.data[: edit.start] + edit.text.encode() + self.data[edit.end :]
