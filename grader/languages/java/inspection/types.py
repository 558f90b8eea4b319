"""Compare types as they are written. A raw type is as good as a generic one."""

from __future__ import annotations

import re
from dataclasses import dataclass

from grader.languages.java.inspection.source import Node, Source

_OBJECT = "java.lang.Object"
_BOXES = {"int": "java.lang.Integer", "char": "java.lang.Character"} | {
    name: f"java.lang.{name.title()}" for name in "long short byte float double boolean".split()
}


@dataclass(frozen=True)
class Type:
    lineage: tuple[str, ...]
    """The class, then its supertypes as far as they are known. A type variable is an Object."""
    dimensions: int
    arguments: tuple[str, ...]
    """The simple names between the angle brackets. `?` is a wildcard or a type variable."""

    @property
    def erasure(self) -> tuple[str, int]:
        return self.lineage[0], self.dimensions

    def is_same(self, other: Type) -> bool:
        return self.erasure == other.erasure and self._agrees(other)

    def is_a(self, other: Type) -> bool:
        """Whether a value of this type can be given where `other` is declared."""
        name = _BOXES.get(other.lineage[0], other.lineage[0])
        if name == _OBJECT and not other.dimensions:
            return self.lineage[0] != "void"
        lineage = {_BOXES.get(each, each) for each in self.lineage} | {_OBJECT}
        return name in lineage and self.dimensions == other.dimensions and self._agrees(other)

    def _agrees(self, other: Type) -> bool:
        pairs = zip(self.arguments, other.arguments, strict=False)
        return all(one == two or "?" in (one, two) for one, two in pairs)


def type_of(source: Source, node: Node) -> Type:
    text = re.sub(r"@[\w.]+(\([^()]*\))?\s*", "", node.type or "void")
    variables = {name for each in (node, *node.around()) for name in each.variables}
    name = re.split(r"[<\[]|\.\.\.", text)[0].strip()
    inner = text.partition("<")[2].rpartition(">")[0]
    while (flatter := re.sub(r"<[^<>]*>", "", inner)) != inner:
        inner = flatter
    words = [word.strip() for word in inner.split(",") if word]
    arguments = [
        "?" if word[0] == "?" or word in variables else word.rpartition(".")[2] for word in words
    ]
    lineage = [_OBJECT] if name in variables else source.library.get(name)
    outside = text.rpartition(">")[2]
    return Type(
        tuple(lineage or [name.rpartition(".")[2]]),
        outside.count("[") + outside.count("..."),
        tuple(arguments),
    )
