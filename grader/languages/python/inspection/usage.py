"""Find where the student's files, taken together, set and read attributes."""

import ast
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from grader.languages.python.inspection.outline import Outline, Site, stores
from grader.languages.python.inspection.program import Meaning, ParsedProgram
from grader.languages.python.inspection.source import Definition, Function, Source, is_self
from grader.languages.python.inspection.spec import is_special

_DYNAMIC_SETTERS = {"setattr", "__setattr__", "__dict__", "vars", "exec"}
_DYNAMIC_GETTERS = {"__getattribute__", "__dict__", "vars", "asdict", "astuple", "eval"}


class AttributeUsage:
    """Answers which attributes a submission sets and reads, from its source alone.

    One is made for each inspection. Where the source leaves doubt, the answer favours the student.
    """

    def __init__(self, program: ParsedProgram, files: Iterable[str]) -> None:
        self.program = program
        self.sources = program.read_all(files)
        self.words: set[str] = set()
        """Every word of these files."""
        self.stores: defaultdict[str, list[Site]] = defaultdict(list)
        """Each attribute that is set, on whatever object."""
        self.set_from_outside: set[str] = set()
        """The attributes that are set on something other than `self`."""
        self._bases: dict[ast.ClassDef, set[Meaning]] = {}
        for source in self.sources:
            self.words |= source.words
            for holder, name, site in stores(program, source):
                self.stores[name].append(site)
                if not is_self(holder):
                    self.set_from_outside.add(name)

    @cached_property
    def reflection(self) -> list[Site]:
        """The places that may set an attribute without writing its name."""
        sites = []
        for source in self.sources:
            if source.words & _DYNAMIC_SETTERS:
                for node in source.scope_of:
                    if _identifier(node) in _DYNAMIC_SETTERS:
                        sites.append(Site(source, node))
        return sites

    @cached_property
    def _strings(self) -> set[str]:
        """The strings that may name an attribute to read, for `getattr` and the like."""
        found = set()
        for source in self.sources:
            slots = _nodes_in_slots(source)
            for node in source.scope_of:
                if isinstance(node, ast.Constant) and isinstance(node.value, str):
                    parent = source.parent[node]
                    sets = (
                        isinstance(parent, ast.Call)
                        and _identifier(parent.func) in _DYNAMIC_SETTERS
                    )
                    if node not in slots and not sets:
                        found.update(node.value.split("."))
        return found

    def mentions(self, name: str) -> bool:
        """Return whether code that may run calls or passes on something of this name."""
        return name in self._live_names

    def reads(self, outline: Outline, name: str) -> bool:
        """Return whether anything may read this field of a class. When in doubt, it does."""
        if name in self._strings:
            return True
        class_files = [source for source, _ in outline.lineage]
        for source in dict.fromkeys([*self.sources, *class_files]):
            for use in source.attributes.get(name, ()):
                if self._is_read(outline, source, use):
                    return True
        for source, cls in outline.lineage:
            if _reads_by_computed_name(source) or _reads_in_class_body(source, cls, name):
                return True
        return False

    def _inherits_from(self, source: Source, cls: ast.ClassDef, outline: Outline) -> bool:
        """Return whether `cls` names the outlined class as a base, perhaps as `Base[T]`."""
        if cls not in self._bases:
            self._bases[cls] = set()
            for base in cls.bases:
                for part in (base, getattr(base, "value", base)):
                    self._bases[cls].update(self.program.meanings(source, part))
        return (outline.source, outline.node) in self._bases[cls]

    def _is_read(self, outline: Outline, source: Source, use: ast.Attribute) -> bool:
        """Return whether this `x.name` may really read the field of the outlined class."""
        parent = source.parent[use]
        if not isinstance(use.ctx, ast.Load) and not isinstance(parent, ast.AugAssign):
            return False
        if isinstance(parent, ast.Expr):
            return False  # the value is thrown away
        owner = source.owner[use]
        if not isinstance(owner, Function) or source not in self.sources:
            return True
        cls = source.scope_of[owner].node
        # `self._x` in an unrelated class is that class's own field.
        if (
            isinstance(cls, ast.ClassDef)
            and is_self(use.value)
            and cls not in outline.classes
            and not self._inherits_from(source, cls, outline)
        ):
            return False
        return not _is_private_helper(owner) or self.mentions(owner.name)

    @cached_property
    def _live_names(self) -> set[str]:
        """The names that code which may run mentions. A helper runs only if it is one of them."""
        waiting = list(self._strings)
        named_by_helper: defaultdict[str, set[str]] = defaultdict(set)
        for source in self.sources:
            for node, owner in source.owner.items():
                name = _identifier(node)
                if name and owner and _is_private_helper(owner):
                    named_by_helper[owner.name].add(name)
                elif name:
                    waiting.append(name)
        live = set()
        while waiting:
            name = waiting.pop()
            if name not in live:
                live.add(name)
                waiting += named_by_helper.get(name, ())
                if "__" in name:
                    # `_Stack__walk` is `__walk`, seen from outside its class.
                    waiting.append(name[name.find("__") :])
        return live


def _nodes_in_slots(source: Source) -> set[ast.AST]:
    nodes: set[ast.AST] = set()
    for scope in source.scopes.values():
        for binding in scope.bindings.get("__slots__", ()):
            if isinstance(binding.value, ast.AST) and binding.value not in nodes:
                nodes.update(ast.walk(binding.value))
    return nodes


def _reads_by_computed_name(source: Source) -> bool:
    """Return whether the file may read any attribute at all, without writing its name."""
    if not _DYNAMIC_GETTERS.isdisjoint(map(_identifier, source.scope_of)):
        return True
    for call in source.calls:
        has_literal_name = len(call.args) > 1 and isinstance(call.args[1], ast.Constant)
        if _identifier(call.func) == "getattr" and not has_literal_name:
            return True
    return False


def _reads_in_class_body(source: Source, cls: ast.ClassDef, name: str) -> bool:
    """Only the class's own body sees a field by its bare name."""
    for node, scope in source.scope_of.items():
        is_read = isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Load)
        if is_read and scope.node is cls:
            return True
    return False


def _is_private_helper(node: Definition) -> bool:
    is_private = node.name.startswith("_") and not is_special(node.name)
    return isinstance(node, Function) and is_private and not node.decorator_list


def _identifier(node: ast.AST) -> str | None:
    if isinstance(node, ast.Name):
        return node.id
    return node.attr if isinstance(node, ast.Attribute) else None
