"""One parsed Java file: its text, and the syntax tree that the JVM's `Outline` class made of it."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from grader.inspection.comments import explains

CLASSES = ("CLASS", "INTERFACE", "ENUM", "RECORD", "ANNOTATION_TYPE")
CONSTRUCTOR = "<init>"
"""The name that the compiler gives to every constructor."""

_MAX_MODIFIERS_LENGTH = 200  # characters before a field's name that are searched for `static`
_MAX_LOCALS_CHECKED = 50  # latest variables of one name that may hide a field
_NAME_START = re.compile(r"(?<![\w@])")
_NAME_END = re.compile(r"(?!\w)")

# Each may lack its end, so that no match fails after a long search. Unicode escapes can hide one.
_COMMENT_OR_LITERAL = re.compile(
    r"(//[^\n]*|/\*[\s\S]*?(?:\*/|\Z))"
    r'|"""(?:\\[\s\S]?|[^\\])*?(?:"""|\Z)'
    r'|"(?:\\.|[^"\\\n])*"?'
    r"|'(?:\\.|[^'\\\n])*'?"
)
_LEADING_SPACE = re.compile(r"^[^\S\n]*", re.MULTILINE)
_MUTATING_METHOD = re.compile(
    r"(add|put|remove|set|push|pop|offer|poll|append|clear|merge|compute).*"
)
_TWO_UTF16_UNITS = re.compile("[\U00010000-\U0010ffff]")


@dataclass(eq=False)
class Node:
    """One node of a syntax tree. `start` and `end` are positions in its `Source.code`."""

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
    """The innermost method that contains this node."""
    previous_sibling_end: int = 0
    """This tells the variables of `int a, b;` apart, which have the same `start`."""

    def of_kind(self, *kinds: str) -> list[Node]:
        """Return the children that have one of these kinds."""
        return [child for child in self.children if child.kind in kinds]

    def is_under(self, *kinds: str) -> bool:
        """Return whether the parent has one of these kinds."""
        return self.parent is not None and self.parent.kind in kinds

    def ancestors(self) -> Iterator[Node]:
        node = self.parent
        while node is not None:
            yield node
            node = node.parent

    def walk(self) -> Iterator[Node]:
        """Yield this node and all below it, without recursion: a tree may be very deep."""
        waiting = [self]
        while waiting:
            node = waiting.pop()
            yield node
            waiting += reversed(node.children)

    @property
    def written_name(self) -> str:
        """The name in the source. A constructor's is that of its class."""
        if self.parent and self.name == CONSTRUCTOR:
            return self.parent.name
        return self.name

    @cached_property
    def type_variables(self) -> frozenset[str]:
        return frozenset(self.variables)

    @cached_property
    def is_static(self) -> bool:
        in_interface = self.kind == "VARIABLE" and self.is_under("INTERFACE")
        return "static" in self.modifiers or in_interface

    @property
    def is_final(self) -> bool:
        return "final" in self.modifiers or (self.kind == "VARIABLE" and self.is_under("INTERFACE"))

    @property
    def is_in_main(self) -> bool:
        """Whether it is inside a `main` method, where students try out their work."""
        method = self.method
        while method is not None and method.name != "main":
            method = method.method
        return method is not None

    @cached_property
    def access(self) -> str:
        """`public`, `protected`, `private`, or an empty string for package access."""
        for word in self.modifiers:
            if word in ("public", "protected", "private"):
                return word
        return "public" if self.is_under("INTERFACE") else ""

    @property
    def is_stub(self) -> bool:
        """Whether a method's body is empty, or only says that it is not written."""
        return any(all(map(_throws_unsupported, body.children)) for body in self.of_kind("BLOCK"))


class Source:
    """A file that parsed: its lines, its syntax tree, and where its fields are used.

    It is built from the compiler's answer for that file, and does not change afterwards.
    """

    def __init__(self, file: str, data: bytes, outline: dict[str, Any]) -> None:
        self.file = file
        text = data.decode(errors="replace")
        self.lines = text.split("\n")
        self.library: dict[str, list[str]] = outline["library"]
        """For each JDK class, by the name written for it: its full name, then its supertypes."""
        self.uses: list[tuple[int, str]] = outline.get("uses", [])
        """The line and full name of each use of the JDK, if the compiler resolved names."""
        self.comment_starts: list[int] = []
        """The position of each comment that explains something, in rising order."""
        # The compiler counts positions in UTF-16.
        self.code = _COMMENT_OR_LITERAL.sub(self._blank, _TWO_UTF16_UNITS.sub("__", text))
        """The text with spaces in place of comments, and underscores in place of literals."""
        self._line_starts = [0]
        for line_end in re.finditer("\n", self.code):
            self._line_starts.append(line_end.end())
        self.nodes: list[Node] = []
        """Every node, each after its parent."""
        for attributes in outline["nodes"]:
            self._add_node(attributes)

    def _add_node(self, attributes: dict[str, Any]) -> None:
        parent_index = attributes.pop("up")
        node = Node(**attributes)
        self.nodes.append(node)
        if parent_index < 0:
            return
        parent = self.nodes[parent_index]
        node.parent = parent
        node.method = parent if parent.kind == "METHOD" else parent.method
        if parent.children:
            node.previous_sibling_end = parent.children[-1].end
        parent.children.append(node)

    def _blank(self, found: re.Match[str]) -> str:
        """Return what replaces a comment or a literal in `code`, and note where comments are."""
        comment = found[1]
        if comment and explains(comment):
            self.comment_starts.append(found.start())
        filler = " " if comment else "_"
        return re.sub(r"[^\n]", filler, found[0])

    @property
    def root(self) -> Node:
        return self.nodes[0]

    def line_at(self, position: int) -> int:
        return max(1, bisect_right(self._line_starts, position))

    def begins_line(self, position: int) -> bool:
        return position <= self._code_starts[self.line_at(position) - 1]

    def brace_before(self, position: int) -> int:
        """Return the position of the last `{` before this one, or -1."""
        return self._braces[bisect_left(self._braces, position) - 1]

    @cached_property
    def _braces(self) -> list[int]:
        return [-1, *(brace.start() for brace in re.finditer("{", self.code))]

    @cached_property
    def _code_starts(self) -> list[int]:
        """For each line, the position at which its white space and comments end."""
        return [margin.end() for margin in _LEADING_SPACE.finditer(self.code)]

    @cached_property
    def margins(self) -> list[str]:
        """The spaces and tabs that begin each line."""
        return [line[: len(line) - len(line.lstrip(" \t"))] for line in self.lines]

    def line_of(self, node: Node) -> int:
        """Return the line of a node's name, which may come after some lines of annotations."""
        name = node.written_name
        if not name or node.end < 0:
            return self.line_at(node.start)
        start = max(node.start, min(node.previous_sibling_end, node.end - len(name) - 1), 0)
        position = self.code.find(name, start, node.end)
        while position >= 0:
            starts_word = _NAME_START.match(self.code, position)
            if starts_word and _NAME_END.match(self.code, position + len(name), node.end):
                return self.line_at(position)
            position = self.code.find(name, position + len(name), node.end)
        return self.line_at(node.start)

    def is_enum_constant(self, node: Node) -> bool:
        """An enum's constant is a field that is static although nobody wrote `static`."""
        if not node.is_under("ENUM") or not node.is_static:
            return False
        declaration = self.code[node.start : node.start + _MAX_MODIFIERS_LENGTH]
        return "static" not in declaration.partition(node.name)[0]

    @cached_property
    def classes(self) -> dict[str, Node]:
        """The top-level classes, by name."""
        return {node.name: node for node in self.root.of_kind(*CLASSES)}

    @cached_property
    def field_uses(self) -> dict[str, list[Node]]:
        """The expressions that may refer to a field, by the field's name."""
        local_variables: dict[str, list[Node]] = {}
        uses: dict[str, list[Node]] = {}
        for node in self.nodes:
            if node.kind == "VARIABLE" and not node.is_under(*CLASSES):
                local_variables.setdefault(node.name, []).append(node)
            elif node.role != "callee" and _may_be_field(node, local_variables):
                uses.setdefault(node.name, []).append(node)
        return uses

    @cached_property
    def changed_fields(self) -> set[str]:
        """The fields that methods alter, or whose contents they alter."""
        called = {node.name for node in self.nodes if node.role == "callee" and node.method}
        changed = set()
        for name, uses in self.field_uses.items():
            for use in uses:
                if use.method and not _only_initializes(use.method, called) and _alters(use):
                    changed.add(name)
                    break
        return changed


def _throws_unsupported(statement: Node) -> bool:
    if statement.kind != "THROW":
        return False
    return statement.children[0].name == "UnsupportedOperationException"


def _only_initializes(method: Node, called_by_methods: set[str]) -> bool:
    """`main` may do as it likes, and an initializer may call a private method to fill a table."""
    runs_once = method.access == "private" and method.name not in called_by_methods
    return method.is_static and (runs_once or method.name == "main")


def _alters(use: Node) -> bool:
    """Return whether this use of a field assigns to it or an element, or calls a mutator on it."""
    while use.parent and use.is_under("ARRAY_ACCESS") and use.parent.children[0] is use:
        use = use.parent
    if use.role == "target":
        return True
    outer = use.parent or use
    if outer.kind.endswith(("_ASSIGNMENT", "CREMENT")) and outer.children[0] is use:
        return True
    return outer.role == "callee" and bool(_MUTATING_METHOD.fullmatch(outer.name))


def _may_be_field(node: Node, local_variables: dict[str, list[Node]]) -> bool:
    if node.kind != "IDENTIFIER":
        return node.kind == "MEMBER_SELECT"
    same_name = local_variables.get(node.name, [])[-_MAX_LOCALS_CHECKED:]
    return not any(_hides(variable, node) for variable in same_name)


def _hides(variable: Node, use: Node) -> bool:
    """Return whether a local variable is in scope at a use of its name."""
    scope = variable.parent
    if scope and scope.kind == "BINDING_PATTERN":
        scope = variable.method
    return scope is not None and scope.start <= use.start < scope.end
