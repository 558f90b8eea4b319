"""Read from the template what it requires of a submission: its classes, fields and functions."""

import ast
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache
from typing import Any, Literal

from grader.errors import AssignmentError
from grader.languages.python.child.observer import DeclaredType
from grader.languages.python.inspection.annotations import declared_type
from grader.languages.python.inspection.methods import DeclaredMethod, as_method
from grader.languages.python.inspection.outline import Outline, annotation_words
from grader.languages.python.inspection.program import ParsedProgram, read_template
from grader.languages.python.inspection.source import Function, Source, line_of
from grader.rubric.model import Assignment

FieldOwner = Literal["object", "class", "either"]
"""Whether each object has its own value of a field, or the class has one for all."""


@dataclass(frozen=True)
class FieldSpec:
    """A field that the template requires."""

    name: str
    owner: FieldOwner
    annotation: str
    """As the template writes it. It is empty if there is none."""
    types: DeclaredType

    @property
    def class_types(self) -> DeclaredType:
        """The alternatives of its type that are classes of the template."""
        return [alternative for alternative in self.types if "module" in alternative]

    def __str__(self) -> str:
        return f"{self.name}: {self.annotation}" if self.annotation else self.name


@dataclass(frozen=True)
class ClassSpec:
    """A class that the template requires."""

    name: str
    outline: Outline
    fields: dict[str, FieldSpec]
    methods: dict[str, DeclaredMethod]
    """Public and special ones. The template's private helpers may be dropped."""
    linked_methods: tuple[str, ...]
    """The methods that the rubric lists as `linked`."""

    @property
    def key(self) -> str:
        """The name under which the observer reports on this class."""
        return f"{self.outline.source.module}.{self.name}"

    @property
    def heads(self) -> list[FieldSpec]:
        """The fields that nodes may hang from: those that hold a class of the template."""
        return [field for field in self.fields.values() if field.class_types]


@dataclass(frozen=True)
class FileSpec:
    """The public classes and functions of one file that students submit."""

    source: Source
    classes: list[ClassSpec]
    functions: dict[str, DeclaredMethod]


def is_special(name: str) -> bool:
    """Return whether a name looks like Python's own, such as `__str__` or an enum's `_value_`."""
    return len(name) > 2 and name[0] == name[-1] == "_"


def read_spec(assignment: Assignment) -> list[FileSpec]:
    """Return what the template requires. Raise `AssignmentError` if `linked` does not fit it."""
    structure = assignment.table.structure
    linked = structure.linked if structure else ()
    files = _read(tuple(assignment.template.items()), assignment.table.submit, linked)
    _check_linked(assignment, linked, files)
    return files


def _check_linked(assignment: Assignment, linked: tuple[str, ...], files: list[FileSpec]) -> None:
    classes = {}
    for file in files:
        for spec in file.classes:
            classes[spec.name] = spec
    methods = []
    for spec in classes.values():
        for name in spec.methods:
            methods.append(f"{spec.name}.{name}")
    where = f"{assignment.rubric.name}: assignments.{assignment.name}.structure.linked"
    for entry in linked:
        if entry not in methods:
            message = f"{where} names `{entry}`, which the template lacks."
            closest = get_close_matches(entry, methods, n=1)
            if closest:
                message += f" Did you mean `{closest[0]}`?"
            raise AssignmentError(message)
        if not classes[entry.partition(".")[0]].heads:
            raise AssignmentError(
                f"{where} names `{entry}`, but no field of that class is annotated with a node "
                "class of the template."
            )


@lru_cache(maxsize=8)
def _read(
    template: tuple[tuple[str, bytes], ...], submit: tuple[str, ...], linked: tuple[str, ...]
) -> list[FileSpec]:
    program = read_template(dict(template))
    files = []
    for source in program.read_all(submit):
        classes = []
        functions = {}
        for name, bindings in source.top.bindings.items():
            node = bindings[-1].value
            if name.startswith("_") or name == "main" or node not in source.tree.body:
                continue
            if isinstance(node, ast.ClassDef):
                classes.append(_class_spec(Outline(program, source, node), linked))
            elif isinstance(node, Function):
                functions[name] = as_function(program, source, node)
        files.append(FileSpec(source, classes, functions))
    return files


def as_function(program: ParsedProgram, source: Source, node: ast.AST | None) -> DeclaredMethod:
    """Describe a module's function as a static method, which is called in the same way."""
    line = line_of(node or source.tree)
    method = as_method(program, (source, node), source.file, line)
    if method and method.kind == "instance":
        return DeclaredMethod(source.file, line, "static", method.node)
    return DeclaredMethod(source.file, line, "unknown")


def _class_spec(outline: Outline, linked: tuple[str, ...]) -> ClassSpec:
    field_names = [*outline.declared, *outline.static, *outline.slots]
    for name, sites in outline.instance.items():
        if any(site.in_init for site in sites):
            field_names.append(name)
    fields = {}
    for name in dict.fromkeys(field_names):
        if not is_special(name):
            fields[name] = _field_spec(outline, name)
    methods = {}
    for name, method in outline.methods.items():
        is_private = name.startswith("_") and not is_special(name)
        if not is_private and name != "main":
            methods[name] = method
    linked_methods = []
    for entry in linked:
        class_name, _, method_name = entry.partition(".")
        if class_name == outline.node.name:
            linked_methods.append(method_name)
    return ClassSpec(outline.node.name, outline, fields, methods, tuple(linked_methods))


def _field_spec(outline: Outline, name: str) -> FieldSpec:
    for site in [outline.declared.get(name), *outline.instance.get(name, ())]:
        if site is None or site.annotation is None:
            continue
        annotation = site.annotation
        owner = _field_owner(outline, name, annotation)
        types = declared_type(outline.program, site.source, annotation, constant=owner == "class")
        if isinstance(annotation, ast.Constant):
            return FieldSpec(name, owner, str(annotation.value), types)
        return FieldSpec(name, owner, ast.unparse(annotation), types)
    return FieldSpec(name, _field_owner(outline, name, None), "", [])


def _field_owner(outline: Outline, name: str, annotation: ast.expr | None) -> FieldOwner:
    if "ClassVar" in annotation_words(annotation):
        return "class"
    if name in outline.instance:
        return "object"
    if name.isupper():
        return "class"
    if name in outline.static:
        return "either"  # a default for each object, or state of the class
    return "object"


def observer_settings(spec: ClassSpec) -> dict[str, Any]:
    """Return the JSON that tells the child's `Observer` what to check in one class."""
    field_types = {}
    constant_types = {}
    node_types = []
    for field in spec.fields.values():
        node_types += field.class_types
        if field.types:
            field_types[field.name] = field.types
            if field.owner == "class":
                constant_types[field.name] = field.types
    return {
        "key": spec.key,
        "module": spec.outline.source.module,
        "name": spec.name,
        "fields": field_types,
        "constants": constant_types,
        "calls": _call_types(spec),
        "adders": list(spec.linked_methods),
        "heads": [field.name for field in spec.heads],
        "nodes": node_types,
    }


def _call_types(spec: ClassSpec) -> dict[str, list[Any]]:
    """For each method, list how many arguments it requires, and then each parameter's type."""
    program = spec.outline.program
    calls: dict[str, list[Any]] = {}
    for name, method in spec.methods.items():
        source = program.read(method.file)
        if source and method.kind != "unknown":
            calls[name] = [method.required]
            for parameter in method.parameters:
                calls[name].append(declared_type(program, source, parameter.annotation))
    if "__init__" in spec.outline.generated and "__init__" not in calls:
        types = [field.types for field in spec.fields.values()]
        calls["__init__"] = [len(types), *types]
    return calls
