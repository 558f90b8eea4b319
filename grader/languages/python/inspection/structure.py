"""Match a Python submission's classes and functions with the template's, and check each pair."""

import ast
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from grader.inspection.structure import (
    StructureFindings,
    hidden_run_message,
    misnamed_message,
    missing_base_message,
    missing_message,
    namesake,
)
from grader.languages.interface import Observation
from grader.languages.python.inspection.comparison import ClassComparison
from grader.languages.python.inspection.fields import FieldCheck
from grader.languages.python.inspection.method_check import MethodCheck, check_signature
from grader.languages.python.inspection.observations import ObservedClass, read_observations
from grader.languages.python.inspection.outline import Outline
from grader.languages.python.inspection.program import Meaning, ParsedProgram
from grader.languages.python.inspection.source import Function, Source, line_of
from grader.languages.python.inspection.spec import FileSpec, as_function
from grader.languages.python.inspection.usage import AttributeUsage
from grader.rubric.rules import Structure


def check_structure(
    files: list[FileSpec], usage: AttributeUsage, seen: Sequence[Observation], policy: Structure
) -> StructureFindings:
    """Compare the student's program, which `usage` holds, with the template's `files`."""
    findings = StructureFindings(replace_extras=True)
    program = usage.program
    observed = read_observations([each for each in seen if not each.hidden], usage.words)
    with_hidden = read_observations(seen, usage.words)
    for file in files:
        source = program.read(file.source.file)
        # An absent, broken or untouched file already costs its tests.
        if source is None or source.lines == file.source.lines:
            continue
        for name, wanted in file.functions.items():
            match _find_required(program, file, source, name, findings):
                case [(Source() as home, node)]:
                    check_signature(name, name, wanted, as_function(program, home, node), findings)
        for spec in file.classes:
            match _find_required(program, file, source, spec.name, findings):
                case [*_, (Source() as home, ast.ClassDef() as node)] if home.file in program.own:
                    outline = Outline(program, home, node)
                    comparison = ClassComparison(
                        spec, outline, observed[spec.key], usage, policy, findings
                    )
                    _check_class(comparison, with_hidden[spec.key])
    return findings


def _check_class(comparison: ClassComparison, with_hidden: ObservedClass) -> None:
    """Compare one class. Students read the findings, so hidden tests must not shape them.

    A submission could spell a hidden input by its choice among names or lines, or by a count. So
    all that hidden tests can add is one finding for each rule, with fixed words at a fixed place.
    """
    observed = comparison.observed
    if with_hidden.unlinked and not observed.unlinked:
        observed = replace(observed, unlinked=True, listed=with_hidden.listed, holders=None)
        comparison = replace(comparison, observed=observed)
    _compare(comparison)
    if with_hidden != observed:
        only_hidden = _count_rules(comparison, with_hidden) - _count_rules(comparison, observed)
        for rule in sorted(only_hidden):
            message = hidden_run_message(rule, comparison.spec.name)
            comparison.findings.add(rule, comparison.place, f"<{rule}>", message)


def _compare(comparison: ClassComparison) -> None:
    _check_bases(comparison)
    unwritten = MethodCheck(comparison).run()
    FieldCheck(comparison, unwritten).run()


def _check_bases(comparison: ClassComparison) -> None:
    """The class must keep the template's bases, but for private ones and those of `typing`."""
    wanted = comparison.spec.outline
    found = comparison.outline
    if found.has_unknown_members:  # A base that the source does not show may be the one.
        return
    inherited = {cls.name for cls in found.classes}
    dropped = []
    for base in wanted.node.bases:
        named = base.value if isinstance(base, ast.Subscript) else base
        for meaning in wanted.program.meanings(wanted.source, named):
            if isinstance(meaning, tuple) and isinstance(meaning[1], ast.ClassDef):
                name = meaning[1].name
                # A misnamed base has its own finding.
                is_kept = name in inherited or bool(inherited & comparison.findings.names)
                if not is_kept and not name.startswith("_"):
                    dropped.append(name)
    for library_base in wanted.library_bases:
        is_kept = any(issubclass(each, library_base) for each in found.library_bases)
        if not is_kept and not dropped and library_base.__module__ != "typing":
            dropped.append(library_base.__name__)
    for name in set(dropped) - {"object", "ABC"}:
        heading = f"class {wanted.node.name}({', '.join(map(ast.unparse, wanted.node.bases))})"
        message = missing_base_message(wanted.node.name, name, heading)
        comparison.findings.add("missing-base", comparison.place, name, message)


def _count_rules(comparison: ClassComparison, observed: ObservedClass) -> Counter[str]:
    """Count the findings that the class would get with these observations, and report none."""
    findings = StructureFindings(replace_extras=True)
    _compare(replace(comparison, observed=observed, findings=findings))
    return Counter(finding.rule for finding in findings.as_list())


def _find_required(
    program: ParsedProgram, file: FileSpec, source: Source, name: str, findings: StructureFindings
) -> list[Meaning]:
    """Return what a required name stands for in the student's module, or report its absence."""
    found = program.exported(source, name)
    if found or name in source.top.bindings or "globals" in source.words:
        return found
    if name in file.functions:
        rule = "missing-method"
        noun = "function"
    else:
        rule = "missing-class"
        noun = "class"
    others = _new_definitions(file, source, classes=name not in file.functions)
    other = namesake(name, sorted(others)) or _class_with_same_methods(file, source, name, others)
    if other:
        place = source.file, line_of(others[other])
        findings.add(rule, place, other, misnamed_message(noun, name, other))
    else:
        findings.add(rule, (source.file, 1), name, missing_message(noun, name))
    return []


def _new_definitions(file: FileSpec, source: Source, *, classes: bool) -> dict[str, ast.AST]:
    """Return the module's classes, or else its functions, whose names the template lacks."""
    kind = ast.ClassDef if classes else Function
    definitions: dict[str, ast.AST] = {}
    for name, bindings in source.top.bindings.items():
        value = bindings[-1].value
        if isinstance(value, kind) and name not in file.source.top.bindings:
            definitions[name] = value
    return definitions


def _class_with_same_methods(
    file: FileSpec, source: Source, name: str, others: Mapping[str, ast.AST]
) -> str | None:
    """Return the name of a class among `others` that has all the methods of the template's."""
    wanted: set[str] = set()
    for spec in file.classes:
        if spec.name == name:
            wanted.update(spec.methods)
    if wanted <= {"__init__"}:
        return None
    for other, node in others.items():
        if wanted <= source.scopes[node].bindings.keys():
            return other
    return None
