"""Compare types as they are written. A raw type is as good as a generic one."""

from __future__ import annotations

import re
from collections.abc import Callable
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
    arguments: tuple[Type | None, ...]
    """What is between the angle brackets. None is a wildcard or a type variable."""

    @property
    def erasure(self) -> tuple[str, int]:
        return self.lineage[0], self.dimensions

    def is_same(self, other: Type) -> bool:
        return self.erasure == other.erasure and self._agrees(other, Type.is_same)

    def is_a(self, other: Type) -> bool:
        """Whether it is `other` or a subtype, and so are its type arguments."""
        name = _BOXES.get(other.lineage[0], other.lineage[0])
        if name == _OBJECT and not other.dimensions:
            return self.lineage[0] != "void"
        lineage = {_BOXES.get(each, each) for each in self.lineage} | {_OBJECT}
        fits = name in lineage and self.dimensions == other.dimensions
        return fits and self._agrees(other, Type.is_a)

    def _agrees(self, other: Type, fits: Callable[[Type, Type], bool]) -> bool:
        pairs = zip(self.arguments, other.arguments, strict=False)
        return all(one is None or two is None or fits(one, two) for one, two in pairs)


def type_of(source: Source, node: Node) -> Type:
    variables = {name for each in (node, *node.around()) for name in each.variables}

    def read(text: str) -> Type:
        name = re.split(r"[<\[]|\.\.\.", text)[0].strip()
        lineage = [_OBJECT] if name in variables else source.library.get(name)
        outside = text.rpartition(">")[2]
        return Type(
            tuple(lineage or [name.rpartition(".")[2]]),
            outside.count("[") + outside.count("..."),
            tuple(
                None if word[0] == "?" or word in variables else read(word)
                for word in _arguments(text)
            ),
        )

    return read(re.sub(r"@[\w.]+(\([^()]*\))?\s*", "", node.type or "void"))


def _arguments(text: str) -> list[str]:
    """`Map<K, Set<V>>` has `K` and `Set<V>`."""
    words, depth = [""], 0
    for letter in text.partition("<")[2].rpartition(">")[0]:
        depth += (letter == "<") - (letter == ">")
        if letter == "," and not depth:
            words.append("")
        else:
            words[-1] += letter
    return [word.strip() for word in words if word.strip()]
