"""One parsed file: its text, and the tree that `grader.compiler.Outline` made of it."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

CLASSES = ("CLASS", "INTERFACE", "ENUM", "RECORD", "ANNOTATION_TYPE")

_PROSE = re.compile(
    r'(//[^\n]*|/\*[\s\S]*?\*/)|"""(?:\\.|[\s\S])*?"""|"(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\\n])+\''
)
_VISIBLE = re.compile(r"\S")
_CHANGING = re.compile(r"(add|put|remove|set|push|pop|offer|poll|append|clear|merge|compute).*")
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")


@dataclass(eq=False)
class Node:
    kind: str
    """A name of `com.sun.source.tree.Tree.Kind`."""
    start: int
    end: int
    role: str
    """`statement`, `target` of an assignment, `callee`, `initializer`, or nothing."""
    name: str = ""
    type: str = ""
    """As written: a variable's, a method's result, or the class that a class extends."""
    modifiers: list[str] = field(default_factory=list)
    """With the annotations, as `@Override`."""
    variables: list[str] = field(default_factory=list)
    """The type parameters."""
    interfaces: list[str] = field(default_factory=list)
    parent: Node | None = field(default=None, repr=False)
    children: list[Node] = field(default_factory=list, repr=False)
    method: Node | None = field(default=None, repr=False)
    """The nearest around it."""
    follows: int = 0
    """Where its elder sibling ends. In `int a, b;` both variables have one `start`."""

    def of_kind(self, *kinds: str) -> list[Node]:
        return [child for child in self.children if child.kind in kinds]

    def is_under(self, *kinds: str) -> bool:
        return self.parent is not None and self.parent.kind in kinds

    def around(self) -> Iterator[Node]:
        node = self.parent
        while node is not None:
            yield node
            node = node.parent

    def walk(self) -> Iterator[Node]:
        waiting = [self]
        while waiting:
            yield (node := waiting.pop())
            waiting += reversed(node.children)

    @property
    def is_static(self) -> bool:
        in_interface = self.kind == "VARIABLE" and self.is_under("INTERFACE")
        return "static" in self.modifiers or in_interface

    @property
    def is_final(self) -> bool:
        return "final" in self.modifiers or (self.kind == "VARIABLE" and self.is_under("INTERFACE"))

    @property
    def is_in_main(self) -> bool:
        """Students try out their work in `main`."""
        return any(each.kind == "METHOD" and each.name == "main" for each in self.around())

    @property
    def access(self) -> str:
        """`public`, `protected`, `private`, or nothing."""
        written = [word for word in self.modifiers if word in ("public", "protected", "private")]
        return written[0] if written else "public" * self.is_under("INTERFACE")

    @property
    def is_stub(self) -> bool:
        """Whether a method's body is empty, or only says that it is not written."""
        return any(
            all(
                statement.kind == "THROW"
                and statement.children[0].name == "UnsupportedOperationException"
                for statement in body.children
            )
            for body in self.of_kind("BLOCK")
        )


class Source:
    def __init__(self, file: str, data: bytes, outline: dict[str, Any]) -> None:
        self.file, self.data = file, data
        text = data.decode(errors="replace")
        self.lines = text.split("\n")
        self.library: dict[str, list[str]] = outline["library"]
        """By the name written for it, a class of the JDK and then its supertypes."""
        self.uses: list[tuple[int, str]] = outline.get("uses", [])
        self.comments: list[tuple[int, int]] = []
        # The compiler counts in UTF-16.
        self.code = _PROSE.sub(self._blank, _ASTRAL.sub("__", text))
        """The text with spaces for comments, and with `_` inside each literal."""
        self._starts = [0, *(found.end() for found in re.finditer("\n", self.code))]
        self.nodes: list[Node] = []
        for parts in outline["nodes"]:
            up = parts.pop("up")
            node = Node(**parts, parent=self.nodes[up] if up >= 0 else None)
            self.nodes.append(node)
            if node.parent:
                node.follows = node.parent.children[-1].end if node.parent.children else 0
                node.parent.children.append(node)
                node.method = node.parent if node.is_under("METHOD") else node.parent.method

    def _blank(self, found: re.Match[str]) -> str:
        if found[1] and re.search(r"\w", found[1]):
            self.comments.append(found.span())
        return re.sub(r"[^\n]", " " if found[1] else "_", found[0])

    def line_at(self, position: int) -> int:
        return max(1, bisect_right(self._starts, position))

    def begins_line(self, position: int) -> bool:
        start = self._starts[self.line_at(position) - 1]
        return not _VISIBLE.search(self.code, start, position)

    def line_of(self, node: Node) -> int:
        """A declaration's is that of its name, which may follow some annotations."""
        name = node.parent.name if node.parent and node.name == "<init>" else node.name
        found = re.compile(rf"(?<![\w@]){re.escape(name)}(?!\w)").search(
            self.code, max(node.start, min(node.follows, node.end - len(name) - 1), 0), node.end
        )
        return self.line_at(found.start() if found and name else node.start)

    def is_constant(self, node: Node) -> bool:
        """Whether a field is one of an enum's constants, whose modifiers nobody wrote."""
        written = self.code[node.start : node.start + 200].partition(node.name)[0]
        return node.is_under("ENUM") and node.is_static and "static" not in written

    @cached_property
    def classes(self) -> dict[str, Node]:
        """The top-level ones."""
        return {node.name: node for node in self.nodes[0].of_kind(*CLASSES)}

    @cached_property
    def mentions(self) -> dict[str, list[Node]]:
        """By name, each expression that may mean a field."""
        locals_: dict[str, list[Node]] = {}
        found: dict[str, list[Node]] = {}
        for node in self.nodes:
            if node.kind == "VARIABLE" and not node.is_under(*CLASSES):
                locals_.setdefault(node.name, []).append(node)
            elif node.role != "callee" and (
                node.kind == "MEMBER_SELECT"
                or (
                    node.kind == "IDENTIFIER"
                    and not any(_hides(each, node) for each in locals_.get(node.name, ())[-50:])
                )
            ):
                found.setdefault(node.name, []).append(node)
        return found

    @cached_property
    def changed(self) -> set[str]:
        """The fields that methods alter, or whose contents they alter."""
        # `main` may do as it likes, and an initializer may call a private method to fill a table.
        called = {node.name for node in self.nodes if node.role == "callee" and node.method}

        def only_initializes(method: Node) -> bool:
            once = method.access == "private" and method.name not in called
            return method.is_static and (once or method.name == "main")

        return {
            name
            for name, uses in self.mentions.items()
            if any(use.method and not only_initializes(use.method) and _alters(use) for use in uses)
        }


def _alters(use: Node) -> bool:
    while use.parent and use.is_under("ARRAY_ACCESS") and use.parent.children[0] is use:
        use = use.parent
    outer = use.parent or use
    return (
        use.role == "target"
        or (outer.kind.endswith(("_ASSIGNMENT", "CREMENT")) and outer.children[0] is use)
        or (outer.role == "callee" and bool(_CHANGING.fullmatch(outer.name)))
    )


def _hides(variable: Node, use: Node) -> bool:
    scope = variable.parent
    if scope and scope.kind == "BINDING_PATTERN":
        scope = variable.method
    return scope is not None and scope.start <= use.start < scope.end
