"""The members of a class, with all that it inherits, as its source shows them."""

import ast
import importlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from grader.languages.python.inspection.methods import Method, as_method, decorators
from grader.languages.python.inspection.program import Program
from grader.languages.python.inspection.source import Function, Source, line_of

_LINEAGE = 32
# Importing these has no effect, so their classes can be asked what they offer.
_LIBRARIES = {"builtins", "abc", "collections", "collections.abc", "enum", "numbers", "typing"}
_MUTATORS = {
    *("add", "append", "appendleft", "clear", "discard", "extend", "insert"),
    *("pop", "remove", "setdefault", "update"),
}
_ORDERING = ("__lt__", "__le__", "__gt__", "__ge__")


@dataclass(frozen=True)
class Site:
    """A place where a field is declared or set."""

    source: Source
    node: ast.AST
    value: ast.AST | None = None
    annotation: ast.expr | None = None
    in_init: bool = False

    @property
    def place(self) -> tuple[str, int]:
        return self.source.file, line_of(self.node)


class Outline:
    def __init__(self, program: Program, source: Source, node: ast.ClassDef) -> None:
        self.program = program
        self.source = source
        self.node = node
        self.lineage: list[tuple[Source, ast.ClassDef]] = [(source, node)]
        self.library_bases: list[type] = []
        self.open = False
        """A base, a decorator or a hook may supply members that the source does not show."""
        self.methods: dict[str, Method] = {}
        self.generated: set[str] = set()
        """Methods that a decorator of the standard library writes."""
        self.declared: dict[str, Site] = {}
        """Annotated in the class's body."""
        self.instance: defaultdict[str, list[Site]] = defaultdict(list)
        self.static: defaultdict[str, list[Site]] = defaultdict(list)
        self.changed: set[str] = set()
        """Those of `static` that are state, not constants."""
        self.slots: dict[str, Site] = {}
        self._find_bases()
        for home, cls in self.lineage:
            self._read_body(home, cls)
        for home, cls in self.lineage:
            self._read_stores(home, cls)

    @property
    def classes(self) -> list[ast.ClassDef]:
        return [cls for _, cls in self.lineage]

    @cached_property
    def members(self) -> set[str]:
        return {*self.methods, *self.declared, *self.instance, *self.static, *self.slots}

    @property
    def is_enum(self) -> bool:
        return any(base.__module__ == "enum" for base in self.library_bases)

    def shares(self, name: str) -> bool:
        """`self.items += more` changes the class's own list, unless each object was given one."""
        own, given = self.instance.get(name, ()), self.static.get(name, ())
        is_mutable = any(isinstance(site.value, ast.List | ast.Dict | ast.Set) for site in given)
        return bool(own) and is_mutable and all(_is_augmented(s.source, s.node) for s in own)

    def _find_bases(self) -> None:
        for home, cls in self.lineage:
            self.open |= any(
                self.program.names(home, keyword.value) != ["abc.ABCMeta"]
                for keyword in cls.keywords
                if keyword.arg == "metaclass"
            )
            for base in cls.bases:
                named = base.value if isinstance(base, ast.Subscript) else base
                meanings = self.program.meanings(home, named) or [(home, None)]
                known = [each for each in meanings if isinstance(each, tuple)] or meanings
                for meaning in known:
                    if isinstance(meaning, str):
                        self._add_library_base(meaning)
                    elif isinstance(meaning[1], ast.ClassDef) and len(self.lineage) < _LINEAGE:
                        if meaning[1] not in self.classes:
                            self.lineage.append((meaning[0], meaning[1]))
                    else:
                        self.open = True

    def _add_library_base(self, dotted: str) -> None:
        module, _, name = dotted.rpartition(".")
        base = vars(importlib.import_module(module)).get(name) if module in _LIBRARIES else None
        if isinstance(base, type) and name != "NamedTuple":
            self.library_bases.append(base)
        else:
            self.open = True

    def _read_body(self, home: Source, cls: ast.ClassDef) -> None:
        is_record = self._read_decorators(home, cls)
        for statement in cls.body:
            if isinstance(statement, ast.AnnAssign) and isinstance(statement.target, ast.Name):
                site = Site(home, statement, None, statement.annotation)
                name = statement.target.id
                marks = annotation_words(statement.annotation)
                if marks & {"InitVar", "KW_ONLY"}:
                    continue
                self.declared.setdefault(name, site)
                if is_record and "ClassVar" not in marks:
                    self.instance[name].append(site)
        for name, bindings in home.scopes[cls].bindings.items():
            last = bindings[-1]
            if name == "__slots__" and isinstance(last.value, ast.AST):
                for each in ast.walk(last.value):
                    match each:
                        case ast.Constant(value=str(slot)) if slot.isidentifier():
                            self.slots[slot] = Site(home, each)
            elif not isinstance(last.value, ast.ClassDef) and name not in self.instance:
                value = last.value if isinstance(last.value, ast.AST) else None
                # A property is where its getter is, not its setter.
                is_property = isinstance(value, Function) and "builtins.property" in decorators(
                    self.program, home, value
                )
                named = bindings[0] if is_property else last
                self._add_to_class(name, Site(home, named.node, value))
        self.open |= bool({"__getattr__", "__getattribute__"} & self.methods.keys())

    def _read_decorators(self, home: Source, cls: ast.ClassDef) -> bool:
        """Return whether the class's annotations are its fields."""
        names = decorators(self.program, home, cls)
        for name, decorator in zip(names, cls.decorator_list, strict=True):
            if name == "dataclasses.dataclass":
                self.generated |= {"__init__", "__repr__", "__eq__", "__hash__"}
                if any(each.arg == "order" for each in getattr(decorator, "keywords", ())):
                    self.generated.update(_ORDERING)
            elif name == "functools.total_ordering":
                if home.scopes[cls].bindings.keys() & set(_ORDERING):
                    self.generated.update(_ORDERING)
            elif name not in ("enum.unique", "typing.final"):
                self.open = True
        bases = [name for base in cls.bases for name in self.program.names(home, base)]
        return "dataclasses.dataclass" in names or "typing.NamedTuple" in bases

    def _add_to_class(self, name: str, site: Site) -> None:
        meanings = self.program.meanings(site.source, site.value) if site.value else []
        method = as_method(self.program, meanings[-1], *site.place) if meanings else None
        if method is None:
            self.static[name].append(site)
        elif name not in self.methods and name not in self.static:
            self.methods[name] = method

    def _read_stores(self, home: Source, cls: ast.ClassDef) -> None:
        for holder, name, site in stores(self.program, home):
            receiver = self._receiver(home, cls, holder)
            if receiver == "class":
                self._add_to_class(name, site)
                if self._runs_repeatedly(home, site.node) and name in self.static:
                    self.changed.add(name)
            elif receiver == "object":
                method = self.methods.get(name)
                if not method or method.cached:
                    self.instance[name].append(site)
        for name in self.static.keys() - self.instance.keys():
            for use in home.attributes.get(name, ()):
                is_change = _is_mutated(home, use) and self._runs_repeatedly(home, use)
                if is_change and self._receiver(home, cls, use.value):
                    self.changed.add(name)

    def _runs_repeatedly(self, home: Source, node: ast.AST) -> bool:
        """A constant may be filled in by the module, or by a static method, but not by objects."""
        owner = home.owner[node]
        counts = _is_augmented(home, node) and not getattr(node, "attr", "").isupper()
        return isinstance(owner, Function) and (counts or _first_parameter(owner) == "self")

    def _receiver(self, home: Source, cls: ast.ClassDef, holder: ast.AST) -> str | None:
        """Whether an expression is this `class`, an `object` of it, or neither."""
        match holder:
            case (
                ast.Attribute(attr="__class__", value=ast.Name() as inner)
                | ast.Call(func=ast.Name(id="type"), args=[ast.Name() as inner])
            ):
                return "class" if self._receiver(home, cls, inner) == "object" else None
            case ast.Name():
                if (home, cls) in self.program.meanings(home, holder):
                    return "class"
                binder = next((binding.node for binding in home.lookup(holder)), None)
                method = home.owner[binder] if isinstance(binder, ast.arg) else None
                if (
                    isinstance(method, Function)
                    and binder
                    and home.parent[home.parent[binder]] is method
                    and home.scope_of[method].node is cls
                    and _first_parameter(method) == holder.id
                ):
                    return self._first_argument(home, method)
        return None

    def _first_argument(self, home: Source, method: Function) -> str | None:
        names = decorators(self.program, home, method)
        if "builtins.classmethod" in names or method.name in ("__new__", "__init_subclass__"):
            return "class"
        # A helper with no decorator may still be called on the class, with any object first.
        by_class = _first_parameter(method) != "self" and not method.name.endswith("__")
        return None if by_class or "builtins.staticmethod" in names else "object"


def _first_parameter(function: Function) -> str | None:
    return next((each.arg for each in (*function.args.posonlyargs, *function.args.args)), None)


def _is_augmented(source: Source, target: ast.AST) -> bool:
    return isinstance(source.parent[target], ast.AugAssign)


def _is_mutated(source: Source, use: ast.Attribute) -> bool:
    match source.parent[use]:
        case ast.Subscript(ctx=ast.Store() | ast.Del(), value=value):
            return value is use
        case ast.Attribute(attr=name):
            return name in _MUTATORS
    return False


def annotation_words(annotation: ast.expr | None) -> set[str]:
    """The names in an annotation, quoted or not."""
    words: set[str] = set()
    for node in ast.walk(annotation) if annotation else ():
        match node:
            case ast.Name(id=word) | ast.Attribute(attr=word):
                words.add(word)
            case ast.Constant(value=str(text)):
                words.add(text.partition("[")[0].rpartition(".")[2])
    return words


def stores(program: Program, source: Source) -> Iterator[tuple[ast.AST, str, Site]]:
    """Each place where a file sets an attribute: on what, and under which name."""

    def site(node: ast.AST, value: ast.AST | None) -> Site:
        statement, owner = source.parent[node], source.owner[node]
        annotation = statement.annotation if isinstance(statement, ast.AnnAssign) else None
        return Site(source, node, value, annotation, bool(owner and owner.name == "__init__"))

    for name, uses in source.attributes.items():
        for use in uses:
            if isinstance(use.ctx, ast.Store):
                yield use.value, name, site(use, source.assigned(use))
    for use in source.attributes.get("__dict__", ()):
        item = source.parent[use]
        match item:
            case ast.Subscript(ctx=ast.Store()) if key := program.text(source, item.slice):
                yield use.value, key, site(item, source.assigned(item))
    for call in source.calls:
        match call:
            case ast.Call(
                func=ast.Name(id="setattr") | ast.Attribute(attr="__setattr__"),
                args=[holder, named, value],
            ):
                if key := program.text(source, named):
                    yield holder, key, site(call, value)
