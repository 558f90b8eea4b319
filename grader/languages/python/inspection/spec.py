"""What the template requires of a submission."""

import ast
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache
from typing import Any, Literal

from grader.errors import AssignmentError
from grader.languages.python.child.observer import Declared
from grader.languages.python.inspection.annotations import declared
from grader.languages.python.inspection.methods import Method, as_method
from grader.languages.python.inspection.outline import Outline, Site, annotation_words
from grader.languages.python.inspection.program import Program, read_template
from grader.languages.python.inspection.source import Function, Source, line_of
from grader.rubric.model import Assignment


@dataclass(frozen=True)
class Field:
    name: str
    home: Literal["object", "class", "either"]
    annotation: str
    types: Declared

    def __str__(self) -> str:
        return f"{self.name}: {self.annotation}" if self.annotation else self.name


@dataclass(frozen=True)
class ClassSpec:
    name: str
    outline: Outline
    fields: dict[str, Field]
    methods: dict[str, Method]
    """Public and special ones. The template's private helpers may be dropped."""
    adders: tuple[str, ...]
    """The methods that the rubric lists as `linked`."""

    @property
    def key(self) -> str:
        return f"{self.outline.source.module}.{self.name}"

    @property
    def heads(self) -> list[Field]:
        """The fields that nodes may hang from: those that hold a class of the template."""
        return [f for f in self.fields.values() if any("module" in each for each in f.types)]


@dataclass(frozen=True)
class FileSpec:
    source: Source
    classes: list[ClassSpec]
    functions: dict[str, Method]


def is_special(name: str) -> bool:
    """Python's own names, such as `__str__` and an enum's `_value_`."""
    return len(name) > 2 and name[0] == name[-1] == "_"


def read_spec(assignment: Assignment) -> list[FileSpec]:
    structure = assignment.table.structure
    linked = structure.linked if structure else ()
    files = _read(tuple(assignment.template.items()), assignment.table.submit, linked)
    classes = {spec.name: spec for file in files for spec in file.classes}
    methods = [f"{spec.name}.{name}" for spec in classes.values() for name in spec.methods]
    for entry in linked:
        where = f"{assignment.rubric.name}: assignments.{assignment.name}.structure.linked"
        if entry not in methods:
            close = "".join(f" Did you mean `{m}`?" for m in get_close_matches(entry, methods, 1))
            raise AssignmentError(f"{where} names `{entry}`, which the template lacks.{close}")
        if not classes[entry.partition(".")[0]].heads:
            raise AssignmentError(
                f"{where} names `{entry}`, but no field of that class is annotated with a node "
                "class of the template."
            )
    return files


@lru_cache(maxsize=8)
def _read(
    template: tuple[tuple[str, bytes], ...], submit: tuple[str, ...], linked: tuple[str, ...]
) -> list[FileSpec]:
    program = read_template(dict(template))
    files = []
    for source in filter(None, map(program.read, submit)):
        classes, functions = [], {}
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


def as_function(program: Program, source: Source, node: ast.AST | None) -> Method:
    """A module's function is called as a static method is."""
    line = line_of(node or source.tree)
    method = as_method(program, (source, node), source.file, line)
    if method and method.kind == "instance":
        return Method(source.file, line, "static", method.node)
    return Method(source.file, line, "unknown")


def _class_spec(outline: Outline, linked: tuple[str, ...]) -> ClassSpec:
    set_in_init = [name for name, sites in outline.instance.items() if _in_init(sites)]
    names = dict.fromkeys([*outline.declared, *outline.static, *outline.slots, *set_in_init])
    name = outline.node.name
    return ClassSpec(
        name,
        outline,
        fields={each: _field(outline, each) for each in names if not is_special(each)},
        methods={
            each: method
            for each, method in outline.methods.items()
            if (is_special(each) or not each.startswith("_")) and each != "main"
        },
        adders=tuple(each.partition(".")[2] for each in linked if each.startswith(f"{name}.")),
    )


def _in_init(sites: list[Site]) -> bool:
    return any(site.in_init for site in sites)


def _field(outline: Outline, name: str) -> Field:
    sites = [outline.declared.get(name), *outline.instance.get(name, ())]
    site = next((each for each in sites if each and each.annotation), None)
    annotation = site.annotation if site else None
    home: Literal["object", "class", "either"] = "object"
    if "ClassVar" in annotation_words(annotation):
        home = "class"
    elif name in outline.instance:
        home = "object"
    elif name.isupper():
        home = "class"
    elif name in outline.static:
        home = "either"  # a default for each object, or state of the class
    if not site or not annotation:
        return Field(name, home, "", [])
    types = declared(outline.program, site.source, annotation, constant=home == "class")
    text = annotation.value if isinstance(annotation, ast.Constant) else ast.unparse(annotation)
    return Field(name, home, str(text), types)


def watched(spec: ClassSpec) -> dict[str, Any]:
    """What `observer.Observer` needs to know of a class."""
    program = spec.outline.program
    calls = {}
    for name, method in spec.methods.items():
        if (source := program.read(method.file)) and method.kind != "unknown":
            types = [declared(program, source, each.annotation) for each in method.parameters]
            calls[name] = [method.required, *types]
    typed = [field for field in spec.fields.values() if field.types]
    if "__init__" in spec.outline.generated and "__init__" not in calls:
        calls["__init__"] = [len(spec.fields), *(field.types for field in spec.fields.values())]
    return {
        "key": spec.key,
        "module": spec.outline.source.module,
        "name": spec.name,
        "fields": {field.name: field.types for field in typed},
        "constants": {field.name: field.types for field in typed if field.home == "class"},
        "calls": calls,
        "adders": list(spec.adders),
        "heads": [field.name for field in spec.heads],
        "nodes": [each for field in spec.heads for each in field.types if "module" in each],
    }
