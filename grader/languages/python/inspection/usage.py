"""How the student's files, taken together, use attributes."""

import ast
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from grader.languages.python.inspection.outline import Outline, Site, stores
from grader.languages.python.inspection.program import Program
from grader.languages.python.inspection.source import Definition, Function, Source
from grader.languages.python.inspection.spec import is_special

_SETTERS = {"setattr", "__setattr__", "__dict__", "vars", "exec"}
_GETTERS = {"__getattribute__", "__dict__", "vars", "asdict", "astuple", "eval"}


class Usage:
    def __init__(self, program: Program, files: Iterable[str]) -> None:
        self.program = program
        self.sources = list(filter(None, map(program.read, files)))
        self.words = frozenset(word for source in self.sources for word in source.words)
        self.stores: defaultdict[str, list[Site]] = defaultdict(list)
        """Each attribute that is set, on whatever object."""
        self.set_from_outside: set[str] = set()
        for source in self.sources:
            for holder, name, site in stores(program, source):
                self.stores[name].append(site)
                if not _is_self(holder):
                    self.set_from_outside.add(name)

    @cached_property
    def reflection(self) -> list[Site]:
        """The places that may set an attribute without writing its name."""
        return [
            Site(source, node)
            for source in self.sources
            if source.words & _SETTERS
            for node in source.scope_of
            if _word(node) in _SETTERS
        ]

    @cached_property
    def _strings(self) -> set[str]:
        """Strings that may name an attribute, for `getattr` and its kin."""
        found = set()
        for source in self.sources:
            slots = {
                node
                for scope in source.scopes.values()
                for binding in scope.bindings.get("__slots__", ())
                if isinstance(binding.value, ast.AST)
                for node in ast.walk(binding.value)
            }
            for node in source.scope_of:
                if isinstance(node, ast.Constant) and isinstance(node.value, str):
                    parent = source.parent[node]
                    sets = isinstance(parent, ast.Call) and _word(parent.func) in _SETTERS
                    if node not in slots and not sets:
                        found.update(node.value.split("."))
        return found

    def mentions(self, name: str) -> bool:
        """Whether code that may run calls or passes on something of this name."""
        return name in self._live_names

    def reads(self, outline: Outline, name: str) -> bool:
        """Whether anything may read this field. When in doubt, it does."""
        homes = dict.fromkeys([*self.sources, *(home for home, _ in outline.lineage)])
        return (
            name in self._strings
            or any(self._reads_unnamed(home) for home, _ in outline.lineage)
            or any(
                self._is_read(outline, home, use)
                for home in homes
                for use in home.attributes.get(name, ())
            )
            # Only the class's own body sees a field by its bare name.
            or any(
                isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Load)
                for home, cls in outline.lineage
                for node, scope in home.scope_of.items()
                if scope.node is cls
            )
        )

    def _reads_unnamed(self, source: Source) -> bool:
        return any(_word(node) in _GETTERS for node in source.scope_of) or any(
            _word(call.func) == "getattr"
            and not (len(call.args) > 1 and isinstance(call.args[1], ast.Constant))
            for call in source.calls
        )

    def _is_read(self, outline: Outline, source: Source, use: ast.Attribute) -> bool:
        statement, owner = source.parent[use], source.owner[use]
        if not isinstance(use.ctx, ast.Load) and not isinstance(statement, ast.AugAssign):
            return False
        if isinstance(statement, ast.Expr):
            return False
        if not isinstance(owner, Function) or source not in self.sources:
            return True
        cls = source.scope_of[owner].node
        # `self._x` in an unrelated class is that class's own field.
        if isinstance(cls, ast.ClassDef) and _is_self(use.value) and cls not in outline.classes:
            related = any(
                (outline.source, outline.node) in self.program.meanings(source, part)
                for base in cls.bases
                for part in (base, getattr(base, "value", base))
            )
            if not related:
                return False
        return not _is_helper(owner) or self.mentions(owner.name)

    @cached_property
    def _live_names(self) -> set[str]:
        """The names that code which may run mentions. A helper runs only if it is one of them."""
        mentions: defaultdict[str, set[str]] = defaultdict(set)
        for source in self.sources:
            for node, owner in source.owner.items():
                if word := _word(node):
                    mentions[owner.name if owner and _is_helper(owner) else ""].add(word)
        live: set[str] = set()
        found = {"", *self._strings}
        while found:
            # `_Stack__walk` is `__walk`, seen from outside its class.
            found |= {name[name.find("__") :] for name in found if "__" in name}
            live |= found
            found = {word for name in found for word in mentions.get(name, ())} - live
        return live


def _is_helper(node: Definition) -> bool:
    is_private = node.name.startswith("_") and not is_special(node.name)
    return isinstance(node, Function) and is_private and not node.decorator_list


def _is_self(node: ast.AST) -> bool:
    return isinstance(node, ast.Name) and node.id == "self"


def _word(node: ast.AST) -> str | None:
    if isinstance(node, ast.Name):
        return node.id
    return node.attr if isinstance(node, ast.Attribute) else None
