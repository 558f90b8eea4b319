"""A class as its users see it: with what it inherits from the program's other classes."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from grader.languages.java.inspection.source import Node, Source
from grader.languages.java.inspection.types import Type, type_of

_ANCESTORS = 30


@dataclass(frozen=True)
class Member:
    source: Source
    node: Node

    @property
    def name(self) -> str:
        """A constructor's is its class's."""
        node = self.node
        return node.parent.name if node.parent and self.is_constructor else node.name

    @property
    def is_constructor(self) -> bool:
        return self.node.name == "<init>"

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
    def is_read(self) -> bool:
        return any(use.role != "target" for use in self.source.mentions.get(self.name, ()))

    def __str__(self) -> str:
        """The declaration, without the parameters' names."""
        node = self.node
        words = [node.access, "static" * node.is_static, "final" * node.is_final, node.type]
        text = " ".join(filter(None, [*words, self.name]))
        if node.kind == "METHOD":
            text += f"({', '.join(each.type for each in node.of_kind('VARIABLE'))})"
        return text


class Outline:
    def __init__(self, own: Member, classes: Mapping[str, Member]) -> None:
        self.own = own
        self.lineage = [own]
        self.extends_library = False
        for each in self.lineage:
            for written in filter(None, [each.node.type, *each.node.interfaces]):
                base = classes.get(written.partition("<")[0].rpartition(".")[2])
                if base is None:
                    self.extends_library |= written == each.node.type and written != "Object"
                elif base not in self.lineage and len(self.lineage) < _ANCESTORS:
                    self.lineage.append(base)
        self.fields = [
            each for each in self._members("VARIABLE") if not each.source.is_constant(each.node)
        ]
        self.methods: list[Member] = []
        signatures = set()
        for method in self._members("METHOD"):
            signature = method.node.name, *(each.erasure for each in method.parameters)
            inherited = method.node.parent is not own.node
            abstract = not method.node.of_kind("BLOCK")
            if not (inherited and (method.is_constructor or abstract or signature in signatures)):
                signatures.add(signature)
                self.methods.append(method)

    def _members(self, kind: str) -> list[Member]:
        return [
            Member(each.source, node) for each in self.lineage for node in each.node.of_kind(kind)
        ]

    def is_implicit(self, wanted: Member) -> bool:
        """Whether the compiler, or a class of the JDK, supplies such a method."""
        if wanted.is_constructor:
            written = any(each.is_constructor for each in self.methods)
            return self.own.node.kind in ("ENUM", "RECORD") or not (wanted.parameters or written)
        of_records = {"equals", "hashCode", "toString", *(each.name for each in self.fields)}
        return self.extends_library or (
            self.own.node.kind == "RECORD" and wanted.name in of_records
        )
