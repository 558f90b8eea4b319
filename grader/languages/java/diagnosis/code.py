"""One parsed file, with the means to quote and edit its parts."""

from collections.abc import Iterator
from itertools import accumulate

from grader.languages.diagnosis import Change, Edit, Slip, quoted
from grader.languages.java.inspection.source import CLASSES, Node, Source

LOOPS = ("WHILE_LOOP", "FOR_LOOP", "ENHANCED_FOR_LOOP", "DO_WHILE_LOOP")


class Code:
    """A file's `Source` together with its text. Making an `Edit` changes neither."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.file = source.file
        self.nodes = [node for node in source.nodes if 0 <= node.start <= node.end]
        """Without those that the compiler added."""
        text = "\n".join(source.lines)
        self._data = text.encode()
        self._offsets = [0, *accumulate(_sizes(text))]
        """From the compiler's positions, which count UTF-16 units, to bytes."""
        self.methods: list[tuple[str, Node]] = []
        """Those that are not inside another, each with a name such as `Set.add`."""
        for node in self.nodes:
            if node.kind == "METHOD" and node.method is None and node.parent:
                self.methods.append((f"{node.parent.name}.{node.written_name}", node))

    def of_kind(self, *kinds: str) -> list[Node]:
        return [node for node in self.nodes if node.kind in kinds]

    def between(self, start: int, end: int) -> str:
        return self._data[self._offsets[start] : self._offsets[end]].decode()

    def of(self, node: Node) -> str:
        return self.between(node.start, node.end)

    def quote(self, node: Node) -> str:
        return quoted(self.of(node).rstrip(";"))

    def line(self, node: Node) -> int:
        return self.source.line_at(node.start)

    def edit(self, start: int, end: int, text: str) -> Edit:
        return Edit(self.file, self._offsets[start], self._offsets[end], text)

    def replace(self, node: Node, text: str) -> Edit:
        return self.edit(node.start, node.end, text)

    def before(self, node: Node, text: str) -> Edit:
        return self.edit(node.start, node.start, text)

    def after(self, node: Node, text: str) -> Edit:
        return self.edit(node.end, node.end, text)

    def operator_of(self, node: Node) -> str:
        """Return the symbol between the two parts of an operation."""
        left, right = node.children
        return self.source.code[left.end : right.start].strip()

    def operator(self, node: Node, symbol: str) -> Edit:
        left, right = node.children
        return self.edit(left.end, right.start, f" {symbol} ")

    def rename(self, node: Node, name: str) -> Edit:
        """Replace the name with which an identifier or a member's selection ends."""
        return self.edit(node.end - len(node.name), node.end, name)

    def change(self, node: Node, message: str, likelihood: float, *edits: Edit) -> Change:
        return Change(self.file, self.line(node), message, edits, likelihood)

    def slip(self, node: Node, message: str, *repair: Edit, symptom: str | None = None) -> Slip:
        return Slip(self.file, self.line(node), message, repair, symptom)

    def fields(self) -> dict[str, Node]:
        return {node.name: node for node in self.of_kind("VARIABLE") if node.is_under(*CLASSES)}

    def variables_at(self, node: Node) -> dict[str, Node]:
        """Return the declarations of the variables that a node can see, fields included."""
        found = self.fields()
        for outer in reversed(list(node.ancestors())):
            if outer.kind not in CLASSES:
                for each in outer.of_kind("VARIABLE"):
                    if each.end <= node.start:
                        found[each.name] = each
        return found


def _sizes(text: str) -> Iterator[int]:
    for character in text:
        size = len(character.encode())
        yield from (0, size) if size == 4 else (size,)


def body_of(loop: Node) -> Node:
    return loop.children[0] if loop.kind == "DO_WHILE_LOOP" else loop.children[-1]


def statements_of(body: Node) -> list[Node]:
    return body.children if body.kind == "BLOCK" else [body]


def loop_of(node: Node) -> Node | None:
    return next((each for each in node.ancestors() if each.kind in LOOPS), None)
