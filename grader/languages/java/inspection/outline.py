"""The members of a Java class, including those that it inherits from the program's classes."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from grader.languages.java.inspection.source import CONSTRUCTOR, Node, Source
from grader.languages.java.inspection.types import Type, type_of

_MAX_LINEAGE = 30


def simple_name(written: str) -> str:
    """Return `Comparable` for `java.lang.Comparable<Card>`."""
    return written.partition("<")[0].rpartition(".")[2]


@dataclass(frozen=True)
class Member:
    """A declared class, field, method or constructor, with the file that declares it."""

    source: Source
    node: Node

    @property
    def name(self) -> str:
        return self.node.written_name

    @property
    def is_constructor(self) -> bool:
        return self.node.name == CONSTRUCTOR

    @property
    def place(self) -> tuple[str, int]:
        return self.source.file, self.source.line_of(self.node)

    @cached_property
    def type(self) -> Type:
        return type_of(self.source, self.node)

    @cached_property
    def parameters(self) -> list[Type]:
        return [type_of(self.source, each) for each in self.node.of_kind("VARIABLE")]

    @property
    def signature(self) -> tuple[object, ...]:
        """A value that is equal for a method and one that overrides it."""
        erasures = [parameter.erasure for parameter in self.parameters]
        return (self.node.name, *erasures)

    @property
    def is_read(self) -> bool:
        """Whether its own file uses this field other than by assigning to it."""
        return any(use.role != "target" for use in self.source.field_uses.get(self.name, ()))

    def __str__(self) -> str:
        """Return the declaration, without the parameters' names."""
        node = self.node
        words = [node.access]
        if node.is_static:
            words.append("static")
        if node.is_final:
            words.append("final")
        words += [node.type, self.name]
        text = " ".join(filter(None, words))
        if node.kind == "METHOD":
            parameter_types = [parameter.type for parameter in node.of_kind("VARIABLE")]
            text += f"({', '.join(parameter_types)})"
        return text


class Outline:
    """The fields and methods of one class, with those inherited from any of `classes`."""

    def __init__(self, own: Member, classes: Mapping[str, Member]) -> None:
        self.own = own
        """The class itself."""
        self.lineage = [own]
        """The class, then the classes and interfaces of the program that it inherits from."""
        self.extends_library = False
        """It also extends a class whose source we do not have, and which may supply any method."""
        self._find_bases(classes)
        self.fields: list[Member] = []
        for field in self._members("VARIABLE"):
            if not field.source.is_enum_constant(field.node):
                self.fields.append(field)
        self.methods = self._callable_methods()

    def _find_bases(self, classes: Mapping[str, Member]) -> None:
        for cls in self.lineage:  # the list grows as bases are found
            superclass = cls.node.type
            for written in filter(None, [superclass, *cls.node.interfaces]):
                base = classes.get(simple_name(written))
                if base is None:
                    if written == superclass and written != "Object":
                        self.extends_library = True
                elif base not in self.lineage and len(self.lineage) < _MAX_LINEAGE:
                    self.lineage.append(base)

    def _members(self, kind: str) -> list[Member]:
        members = []
        for cls in self.lineage:
            for node in cls.node.of_kind(kind):
                members.append(Member(cls.source, node))
        return members

    def _callable_methods(self) -> list[Member]:
        """Leave out the bases' constructors, abstract methods and overridden methods."""
        methods = []
        signatures = set()
        for method in self._members("METHOD"):
            is_inherited = method.node.parent is not self.own.node
            is_abstract = not method.node.of_kind("BLOCK")
            is_overridden = method.signature in signatures
            if is_inherited and (method.is_constructor or is_abstract or is_overridden):
                continue
            signatures.add(method.signature)
            methods.append(method)
        return methods

    def is_implicit(self, wanted: Member) -> bool:
        """Return whether the compiler, or a class of the JDK, may supply such a method."""
        kind = self.own.node.kind
        if wanted.is_constructor:
            has_constructor = any(method.is_constructor for method in self.methods)
            gets_default = not wanted.parameters and not has_constructor
            return kind in ("ENUM", "RECORD") or gets_default
        if self.extends_library:
            return True
        accessors = {field.name for field in self.fields}
        return kind == "RECORD" and wanted.name in {"equals", "hashCode", "toString", *accessors}
