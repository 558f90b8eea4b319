"""The members of a Python class, including those that it inherits, as its source shows them."""

import ast
import importlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from grader.languages.python.inspection.methods import DeclaredMethod, as_method, decorators
from grader.languages.python.inspection.program import ParsedProgram
from grader.languages.python.inspection.source import Function, Source, line_of

_MAX_LINEAGE = 32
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
    """The fields and methods of one class, gathered from its body, its methods and its bases.

    The constructor fills in every attribute, and none changes afterwards. It describes a template's
    class and a student's alike.
    """

    def __init__(self, program: ParsedProgram, source: Source, node: ast.ClassDef) -> None:
        self.program = program
        self.source = source
        self.node = node
        self.lineage: list[tuple[Source, ast.ClassDef]] = [(source, node)]
        """The class, then the classes of the program that it inherits from."""
        self.library_bases: list[type] = []
        """The bases from the standard library whose members are known."""
        self.has_unknown_members = False
        """A base, a decorator or a hook may supply members that the source does not show."""
        self.methods: dict[str, DeclaredMethod] = {}
        self.generated: set[str] = set()
        """Methods that a decorator of the standard library writes."""
        self.declared: dict[str, Site] = {}
        """The fields that are annotated in the class's body."""
        self.instance: defaultdict[str, list[Site]] = defaultdict(list)
        """The fields that are set on each object."""
        self.static: defaultdict[str, list[Site]] = defaultdict(list)
        """The fields that are set on the class."""
        self.changed: set[str] = set()
        """Those of `static` that are state, not constants."""
        self.slots: dict[str, Site] = {}
        self._find_bases()
        for source, cls in self.lineage:
            self._read_body(source, cls)
        for source, cls in self.lineage:
            self._read_stores(source, cls)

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
        """Return whether all objects change one container that belongs to the class.

        `self.items += more` changes the class's own list, unless each object was given one.
        """
        on_objects = self.instance.get(name, ())
        if not on_objects or not all(_is_augmented(site.source, site.node) for site in on_objects):
            return False
        on_class = self.static.get(name, ())
        return any(isinstance(site.value, ast.List | ast.Dict | ast.Set) for site in on_class)

    def _find_bases(self) -> None:
        for source, cls in self.lineage:  # the list grows as bases are found
            for keyword in cls.keywords:
                is_metaclass = keyword.arg == "metaclass"
                if is_metaclass and self.program.names(source, keyword.value) != ["abc.ABCMeta"]:
                    self.has_unknown_members = True
            for base in cls.bases:
                self._add_base(source, base)

    def _add_base(self, source: Source, base: ast.expr) -> None:
        if isinstance(base, ast.Subscript):
            base = base.value
        meanings = self.program.meanings(source, base) or [(source, None)]
        in_program = [meaning for meaning in meanings if isinstance(meaning, tuple)]
        for meaning in in_program or meanings:
            if isinstance(meaning, str):
                self._add_library_base(meaning)
                continue
            base_source, node = meaning
            if not isinstance(node, ast.ClassDef) or len(self.lineage) >= _MAX_LINEAGE:
                self.has_unknown_members = True
            elif node not in self.classes:
                self.lineage.append((base_source, node))

    def _add_library_base(self, dotted: str) -> None:
        module, _, name = dotted.rpartition(".")
        base = None
        if module in _LIBRARIES:
            base = vars(importlib.import_module(module)).get(name)
        if isinstance(base, type) and name != "NamedTuple":
            if base not in self.library_bases:
                self.library_bases.append(base)
        else:
            self.has_unknown_members = True

    def _read_body(self, source: Source, cls: ast.ClassDef) -> None:
        self._read_decorators(source, cls)
        self._read_annotations(source, cls)
        for name, bindings in source.scopes[cls].bindings.items():
            last = bindings[-1]
            value = last.value if isinstance(last.value, ast.AST) else None
            if name == "__slots__" and value is not None:
                self._read_slots(source, value)
            elif not isinstance(value, ast.ClassDef) and name not in self.instance:
                node = last.node
                if self._is_property(source, value):
                    node = bindings[0].node  # a property is where its getter is, not its setter
                self._add_to_class(name, Site(source, node, value))
        if "__getattr__" in self.methods or "__getattribute__" in self.methods:
            self.has_unknown_members = True

    def _is_property(self, source: Source, node: ast.AST | None) -> bool:
        if not isinstance(node, Function):
            return False
        return "builtins.property" in decorators(self.program, source, node)

    def _read_annotations(self, source: Source, cls: ast.ClassDef) -> None:
        is_record = self._is_record(source, cls)
        for statement in cls.body:
            if isinstance(statement, ast.AnnAssign) and isinstance(statement.target, ast.Name):
                words = annotation_words(statement.annotation)
                if words & {"InitVar", "KW_ONLY"}:
                    continue
                name = statement.target.id
                site = Site(source, statement, None, statement.annotation)
                self.declared.setdefault(name, site)
                if is_record and "ClassVar" not in words:
                    self.instance[name].append(site)

    def _is_record(self, source: Source, cls: ast.ClassDef) -> bool:
        """Return whether the class's annotations are the fields of its objects."""
        if "dataclasses.dataclass" in decorators(self.program, source, cls):
            return True
        return any("typing.NamedTuple" in self.program.names(source, base) for base in cls.bases)

    def _read_slots(self, source: Source, value: ast.AST) -> None:
        for node in ast.walk(value):
            match node:
                case ast.Constant(value=str(slot)) if slot.isidentifier():
                    self.slots[slot] = Site(source, node)

    def _read_decorators(self, source: Source, cls: ast.ClassDef) -> None:
        """Note the methods that the class's decorators write."""
        names = decorators(self.program, source, cls)
        for name, decorator in zip(names, cls.decorator_list, strict=False):
            if name == "dataclasses.dataclass":
                self.generated |= {"__init__", "__repr__", "__eq__", "__hash__"}
                if any(each.arg == "order" for each in getattr(decorator, "keywords", ())):
                    self.generated.update(_ORDERING)
            elif name == "functools.total_ordering":
                if source.scopes[cls].bindings.keys() & set(_ORDERING):
                    self.generated.update(_ORDERING)
            elif name not in ("enum.unique", "typing.final"):
                self.has_unknown_members = True

    def _add_to_class(self, name: str, site: Site) -> None:
        """Record a value that is set on the class, as a method or else as a static field."""
        method = None
        if site.value is not None:
            meanings = self.program.meanings(site.source, site.value)
            if meanings:
                method = as_method(self.program, meanings[-1], *site.place)
        if method is None:
            self.static[name].append(site)
        elif name not in self.methods and name not in self.static:
            self.methods[name] = method

    def _read_stores(self, source: Source, cls: ast.ClassDef) -> None:
        """Record what the file sets or changes on this class and on its objects."""
        for holder, name, site in stores(self.program, source):
            receiver = self._receiver(source, cls, holder)
            if receiver == "class":
                self._add_to_class(name, site)
                if self._runs_repeatedly(source, site.node) and name in self.static:
                    self.changed.add(name)
            elif receiver == "object":
                method = self.methods.get(name)
                if not method or method.cached:
                    self.instance[name].append(site)
        for name in self.static.keys() - self.instance.keys():
            for use in source.attributes.get(name, ()):
                is_change = _is_mutated(source, use) and self._runs_repeatedly(source, use)
                if is_change and self._receiver(source, cls, use.value):
                    self.changed.add(name)

    def _runs_repeatedly(self, source: Source, node: ast.AST) -> bool:
        """A constant may be filled in by the module, or by a static method, but not by objects."""
        owner = source.owner[node]
        is_counter = _is_augmented(source, node) and not getattr(node, "attr", "").isupper()
        return isinstance(owner, Function) and (is_counter or _first_parameter(owner) == "self")

    def _receiver(self, source: Source, cls: ast.ClassDef, holder: ast.AST) -> str | None:
        """Return `class` if an expression is this class, `object` if it is one of its objects."""
        match holder:
            case (
                ast.Attribute(attr="__class__", value=ast.Name() as inner)
                | ast.Call(func=ast.Name(id="type"), args=[ast.Name() as inner])
            ):
                return "class" if self._receiver(source, cls, inner) == "object" else None
            case ast.Name():
                if (source, cls) in self.program.meanings(source, holder):
                    return "class"
                method = _function_with_first_parameter(source, holder)
                if method is not None and source.scope_of[method].node is cls:
                    return self._first_argument(source, method)
        return None

    def _first_argument(self, source: Source, method: Function) -> str | None:
        """Return what a method is given first: the `class`, an `object`, or neither."""
        names = decorators(self.program, source, method)
        if "builtins.classmethod" in names or method.name in ("__new__", "__init_subclass__"):
            return "class"
        # A helper with no decorator may still be called on the class, with any object first.
        by_class = _first_parameter(method) != "self" and not method.name.endswith("__")
        return None if by_class or "builtins.staticmethod" in names else "object"


def _first_parameter(function: Function) -> str | None:
    parameters = function.args.posonlyargs or function.args.args
    return parameters[0].arg if parameters else None


def _function_with_first_parameter(source: Source, name: ast.Name) -> Function | None:
    """If a name refers to the first parameter of an outermost function, return that function."""
    bindings = source.lookup(name)
    if not bindings or not isinstance(bindings[0].node, ast.arg):
        return None
    parameter = bindings[0].node
    function = source.parent[source.parent[parameter]]
    if not isinstance(function, Function) or function is not source.owner[parameter]:
        return None
    return function if _first_parameter(function) == name.id else None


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
    """Return the names in an annotation, quoted or not."""
    words: set[str] = set()
    if annotation is None:
        return words
    for node in ast.walk(annotation):
        match node:
            case ast.Name(id=word) | ast.Attribute(attr=word):
                words.add(word)
            case ast.Constant(value=str(text)):
                words.add(text.partition("[")[0].rpartition(".")[2])
    return words


def stores(program: ParsedProgram, source: Source) -> Iterator[tuple[ast.AST, str, Site]]:
    """Yield each place where a file sets an attribute: on what, under which name, and where."""

    def site(node: ast.AST, value: ast.AST | None) -> Site:
        statement = source.parent[node]
        owner = source.owner[node]
        annotation = statement.annotation if isinstance(statement, ast.AnnAssign) else None
        return Site(source, node, value, annotation, bool(owner and owner.name == "__init__"))

    for name, uses in source.attributes.items():
        for use in uses:
            if isinstance(use.ctx, ast.Store):
                yield use.value, name, site(use, source.assigned(use))
    for use in source.attributes.get("__dict__", ()):
        item = source.parent[use]
        if isinstance(item, ast.Subscript) and isinstance(item.ctx, ast.Store):
            key = program.text(source, item.slice)
            if key:
                yield use.value, key, site(item, source.assigned(item))
    for call in source.calls:
        match call:
            case ast.Call(
                func=ast.Name(id="setattr") | ast.Attribute(attr="__setattr__"),
                args=[holder, named, value],
            ):
                key = program.text(source, named)
                if key:
                    yield holder, key, site(call, value)
