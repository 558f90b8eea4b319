"""Hold a submission's classes, methods and functions against the template's."""

import ast
from collections.abc import Mapping, Sequence

from grader.languages.interface import Observation
from grader.languages.python.inspection.fields import FieldCheck
from grader.languages.python.inspection.comparison import Breaches, Case, namesake
from grader.languages.python.inspection.methods import Method
from grader.languages.python.inspection.observations import read_sightings
from grader.languages.python.inspection.outline import Outline
from grader.languages.python.inspection.program import Meaning, Program
from grader.languages.python.inspection.source import Function, Source, line_of
from grader.languages.python.inspection.spec import FileSpec, as_function, is_special
from grader.languages.python.inspection.usage import Usage
from grader.rubric.rules import Structure

# Python falls back on these, so the operation still works.
_STAND_INS = {
    "__init__": ("__new__",),
    "__str__": ("__repr__",),
    "__ne__": ("__eq__",),
    "__lt__": ("__gt__",),
    "__gt__": ("__lt__",),
    "__le__": ("__ge__",),
    "__ge__": ("__le__",),
    "__bool__": ("__len__",),
    "__iter__": ("__getitem__",),
    "__contains__": ("__iter__", "__getitem__"),
    "__iadd__": ("__add__",),
    "__post_init__": ("__init__",),
}


def check_structure(
    files: list[FileSpec], usage: Usage, seen: Sequence[Observation], policy: Structure
) -> Breaches:
    breaches = Breaches()
    program = usage.program
    sightings = read_sightings(seen, usage.words)
    for file in files:
        source = program.read(file.source.file)
        # An absent, broken or untouched file already costs its tests.
        if source is None or source.lines == file.source.lines:
            continue
        for name, wanted in file.functions.items():
            match _find(program, file, source, name, breaches):
                case [(Source() as home, node)]:
                    found = as_function(program, home, node)
                    _check_signature(name, name, wanted, found, breaches)
        for spec in file.classes:
            match _find(program, file, source, spec.name, breaches):
                case [*_, (Source() as home, ast.ClassDef() as node)] if home.file in program.own:
                    outline = Outline(program, home, node)
                    case = Case(spec, outline, sightings[spec.key], usage, policy, breaches)
                    FieldCheck(case, _check_methods(case)).run()
    return breaches


def _find(
    program: Program, file: FileSpec, source: Source, name: str, breaches: Breaches
) -> list[Meaning]:
    """What a required name of a module stands for. Its absence is a finding."""
    found = program.exported(source, name)
    if found or name in source.top.bindings or "globals" in source.words:
        return found
    is_class = name not in file.functions
    others = {
        other: value
        for other, bindings in source.top.bindings.items()
        if isinstance(value := bindings[-1].value, ast.ClassDef if is_class else Function)
        and other not in file.source.top.bindings
    }
    rule, noun = ("missing-class", "class") if is_class else ("missing-method", "function")
    if other := namesake(name, others) or _same_methods(file, source, name, others):
        message = f"The {noun} `{other}` must be named `{name}`. Rename it."
        breaches.add(rule, (source.file, line_of(others[other])), other, message)
    else:
        message = f"There is no {noun} `{name}`. Add it, as in the template."
        breaches.add(rule, (source.file, 1), name, message)
    return []


def _same_methods(
    file: FileSpec, source: Source, name: str, others: Mapping[str, ast.AST]
) -> str | None:
    """The class that has all the methods of the template's, under another name."""
    wanted = {each for spec in file.classes if spec.name == name for each in spec.methods}
    alike = (other for other in others if wanted <= source.scopes[others[other]].bindings.keys())
    return next(alike, None) if wanted - {"__init__"} else None


def _check_methods(case: Case) -> set[str]:
    """Return the required methods that are absent or not written yet."""
    spec, outline = case.spec, case.outline
    spare = {
        name: method
        for name, method in outline.methods.items()
        if name not in spec.outline.members and case.is_own(method.file) and not case.allows(name)
    }
    unwritten, missing = set(), []
    for name, wanted in spec.methods.items():
        found = outline.methods.get(name)
        if found and case.is_own(found.file):
            _compare(case, name, wanted, found)
            if wanted.stub is not None and found.stub in ("", wanted.stub):
                unwritten.add(name)
        elif not found and not _is_supplied(case, name, wanted) and not case.is_inherited(name):
            missing.append(name)
    # First the names that are only spelled wrongly, so that a guess does not take their match.
    renamed = {}
    if misspelt := _misspelt_init(case, spare):
        renamed["__init__"] = misspelt, spare.pop(misspelt)
        missing = list(dict.fromkeys(["__init__", *missing]))
    for guess in (False, True):
        for name in missing:
            if name not in renamed and (other := _stands_for(case, name, spare, guess=guess)):
                renamed[name] = other, spare.pop(other)
    for name in missing:
        heading = spec.methods[name].heading(name)
        if name in renamed:
            other, method = renamed[name]
            message = (
                f"{spec.name} has no method `{name}`, but it has `{other}`. "
                f"Use the template's name: `{heading}`."
            )
            case.breaches.add("missing-method", (method.file, method.line), other, message)
        else:
            unwritten.add(name)
            message = f"{spec.name} has no method `{name}`. Add `{heading}`, as in the template."
            case.breaches.add("missing-method", case.place, name, message)
    if case.strict:
        _check_extras(case, spare)
    return unwritten


def _is_supplied(case: Case, name: str, wanted: Method) -> bool:
    """Whether calls work although the source shows no such method."""
    outline, sighting = case.outline, case.sighting
    offered = {*outline.members, *outline.generated, *sighting.methods, *sighting.fields}
    for base in outline.library_bases:
        if base not in case.spec.outline.library_bases:
            abstract = getattr(base, "__abstractmethods__", ())
            offered.update(
                each for cls in base.__mro__[:-1] for each in vars(cls) if each not in abstract
            )
    if name == "__init__" and (outline.is_enum or not wanted.parameters):
        return True
    return outline.open or not offered.isdisjoint((name, *_STAND_INS.get(name, ())))


def _misspelt_init(case: Case, spare: dict[str, Method]) -> str | None:
    """A method such as `_init_` or `__int__` that sets the fields, and that nothing calls."""
    outline = case.outline
    if "__init__" not in case.spec.methods or "__init__" in {*outline.methods, *outline.generated}:
        return None
    setters = {site.source.owner[site.node] for each in outline.instance.values() for site in each}
    names = (name for name, method in spare.items() if method.node and method.node in setters)
    return namesake("__init__", (name for name in names if not case.usage.mentions(name)))


def _stands_for(case: Case, name: str, spare: dict[str, Method], *, guess: bool) -> str | None:
    if not guess:
        return namesake(name, (other for other in spare if other[:2] != "__" or other[-2:] != "__"))
    if not case.strict:
        return None
    wanted = case.spec.methods[name]
    public = (other for other in spare if not other.startswith("_"))
    return next((other for other in public if spare[other].takes_calls_of(wanted)), None)


def _compare(case: Case, name: str, wanted: Method, found: Method) -> None:
    label = f"{case.spec.name}.{name}"
    place = found.file, found.line
    on_class = ("static", "class")
    if "unknown" in (wanted.kind, found.kind) or name == "__new__":
        return
    if name == "__init__" and case.outline.is_enum:
        return  # Python calls it, with whatever values the student gave the members
    if (wanted.kind == "property") != (found.kind == "property"):
        change = "Add" if wanted.kind == "property" else "Remove"
        noun = "property" if wanted.kind == "property" else "method"
        message = f"`{label}` must be a {noun}. {change} `@property`."
        case.breaches.add("signature", place, name, message)
    elif wanted.kind in on_class and found.kind not in on_class:
        message = (
            f"`{label}` must work without an object. Write it as `{wanted.heading(name)}`, "
            f"under `@{wanted.kind}method`."
        )
        case.breaches.add("static", place, name, message)
    elif found.kind in on_class and wanted.kind not in on_class:
        message = (
            f"`{label}` must be a method of each object. Remove `@{found.kind}method`, "
            f"and write it as `{wanted.heading(name)}`."
        )
        case.breaches.add("static", place, name, message)
    elif wanted.kind != "property":
        _check_signature(label, name, wanted, found, case.breaches)


def _check_signature(
    label: str, name: str, wanted: Method, found: Method, breaches: Breaches
) -> None:
    if not found.takes_calls_of(wanted):
        message = (
            f"`{label}` cannot take the calls that the template specifies. "
            f"Write it as `{wanted.heading(name)}`."
        )
        breaches.add("signature", (found.file, found.line), name, message)


def _check_extras(case: Case, spare: dict[str, Method]) -> None:
    name = case.spec.name
    for extra, method in spare.items():
        if not extra.startswith("_"):
            noun = "property" if method.kind == "property" else "method"
            message = (
                f"{name} has an extra public {noun} `{extra}`. "
                f"Rename it `_{extra}` to make it private, or remove it."
            )
            case.breaches.add("extra-method", (method.file, method.line), extra, message)
    known = {*case.outline.methods, *case.outline.generated, *case.spec.outline.members}
    unnamed = False
    for extra in sorted(case.sighting.methods - known):
        if extra.startswith("_") or is_special(extra) or case.allows(extra):
            continue
        sites = [*case.outline.static.get(extra, ()), *case.usage.stores.get(extra, ())]
        if sites:
            message = f"{name} is given an extra public method `{extra}`. Make it private."
            case.breaches.add("extra-method", sites[0].place, extra, message)
        unnamed |= not sites
    if unnamed and case.usage.reflection:
        message = f"{name} gains an extra public method while it runs. Make it private."
        case.breaches.add("extra-method", case.usage.reflection[0].place, "", message)
