"""Compare Java types as they are written. A raw type is as good as a generic one."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass

from grader.languages.java.inspection.source import Node, Source

_OBJECT = "java.lang.Object"
_BOXES = {
    "boolean": "java.lang.Boolean",
    "byte": "java.lang.Byte",
    "char": "java.lang.Character",
    "double": "java.lang.Double",
    "float": "java.lang.Float",
    "int": "java.lang.Integer",
    "long": "java.lang.Long",
    "short": "java.lang.Short",
}
_MAX_DEPTH = 10  # type arguments that are nested deeper fit anything
_ANNOTATION = re.compile(r"@[\w.]+(\([^()]*\))?\s*")
_END_OF_NAME = re.compile(r"[<\[]|\.\.\.")


@dataclass(frozen=True)
class Type:
    """The type of a field, a parameter or a result, such as `Map<String, int[]>`."""

    lineage: tuple[str, ...]
    """The class, then its supertypes as far as they are known. A type variable is an Object."""
    dimensions: int
    """How many levels of array it has."""
    arguments: tuple[Type | None, ...]
    """What is between the angle brackets. None is a wildcard or a type variable."""

    @property
    def name(self) -> str:
        return self.lineage[0]

    @property
    def erasure(self) -> tuple[str, int]:
        """The type without its type arguments, which is what tells overloads apart."""
        return self.name, self.dimensions

    def is_same(self, other: Type) -> bool:
        return self.erasure == other.erasure and self._arguments_fit(other, Type.is_same)

    def is_a(self, other: Type) -> bool:
        """Return whether this is `other` or a subtype, and likewise for its type arguments."""
        wanted = _BOXES.get(other.name, other.name)
        if wanted == _OBJECT and not other.dimensions:
            return self.name != "void"
        supertypes = {_BOXES.get(name, name) for name in self.lineage} | {_OBJECT}
        fits = wanted in supertypes and self.dimensions == other.dimensions
        return fits and self._arguments_fit(other, Type.is_a)

    def _arguments_fit(self, other: Type, fits: Callable[[Type, Type], bool]) -> bool:
        for mine, theirs in zip(self.arguments, other.arguments, strict=False):
            if mine is not None and theirs is not None and not fits(mine, theirs):
                return False
        return True


def type_of(source: Source, node: Node) -> Type:
    """Return the declared type of a variable, or the result type of a method."""
    generics = [each for each in (node, *node.ancestors()) if each.variables]

    def is_variable(name: str) -> bool:
        return any(name in generic.type_variables for generic in generics)

    return _parse_type(_ANNOTATION.sub("", node.type or "void"), source, is_variable)


def _parse_type(
    text: str, source: Source, is_variable: Callable[[str], bool], depth: int = 0
) -> Type:
    name = _END_OF_NAME.split(text)[0].strip()
    if is_variable(name):
        lineage = [_OBJECT]
    else:
        lineage = source.library.get(name) or [name.rpartition(".")[2]]
    after_arguments = text.rpartition(">")[2]
    dimensions = after_arguments.count("[") + after_arguments.count("...")
    arguments: list[Type | None] = []
    for argument in _split_arguments(text):
        if argument.startswith("?") or is_variable(argument) or depth == _MAX_DEPTH:
            arguments.append(None)
        else:
            arguments.append(_parse_type(argument, source, is_variable, depth + 1))
    return Type(tuple(lineage), dimensions, tuple(arguments))


def _split_arguments(text: str) -> list[str]:
    """Return the type arguments: `Map<K, Set<V>>` has `K` and `Set<V>`."""
    inner = text.partition("<")[2].rpartition(">")[0]
    arguments = []
    start = 0
    depth = 0
    for position, character in enumerate(inner):
        if character == "<":
            depth += 1
        elif character == ">":
            depth -= 1
        elif character == "," and depth == 0:
            arguments.append(inner[start:position])
            start = position + 1
    arguments.append(inner[start:])
    return [argument.strip() for argument in arguments if argument.strip()]
