"""The versions that a suite's tests are to catch: the instructor's, or else mutants."""

import ast
import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from grader.imports import imported_words
from grader.languages.python.authoring import syntax
from grader.languages.python.authoring.mutants import mutants
from grader.rubric.model import Assignment, Suite
from grader.rubric.student_tests import files_handed_in
from grader.suggestions import listing


@dataclass(frozen=True)
class FaultyVersion:
    """The files that differ from the reference's, and how to speak of them."""

    name: str
    """The last part of its test's ID. Mutants of one function are cases of one test."""
    title: str
    """For students. It holds no code."""
    files: Mapping[str, bytes]
    origin: str = ""
    """For staff: the entry of `faulty`."""


def given_versions(assignment: Assignment, suite: Suite) -> list[FaultyVersion]:
    versions = []
    for number, entry in enumerate(suite.faulty_entries, 1):
        files = assignment.faulty[entry.path]
        if entry.description:
            title = f"Your tests catch this fault: {entry.description}"
        else:
            changed = []
            for file, source in files.items():
                changed += _changed_parts(file, (assignment.reference or {})[file], source)
            title = f"Your tests catch a fault in {listing(changed)}"
        versions.append(FaultyVersion(f"fault_{number}", title, files, entry.path))
    return versions


def mutant_versions(assignment: Assignment, suite: Suite) -> list[FaultyVersion]:
    """Every mutant of the code under test, in a fixed order that is as good as random."""
    reference = assignment.reference or {}
    imported: set[str] = set()
    for file in files_handed_in(assignment, suite):
        imported |= imported_words(syntax.parse_or_empty(reference[file]))
    tests = files_handed_in(assignment)
    versions: dict[bytes, FaultyVersion] = {}
    for file, source in reference.items():
        is_students = file in assignment.table.submit
        is_tested = is_students or not imported.isdisjoint(file.removesuffix(".py").split("/"))
        if file in tests or not is_tested:
            continue
        for mutant in mutants(file, source, assignment.template[file] if is_students else b""):
            scope = mutant.id.split(":")[-2]
            place = file if scope == "module" else scope
            versions[hashlib.sha256(mutant.id.encode()).digest()] = FaultyVersion(
                name=f"faults_in_{place}[{len(versions) + 1}]",
                title=f"Your tests catch a fault in `{place}`",
                files={file: mutant.planted_in(source)},
            )
    return [versions[key] for key in sorted(versions)]


def _changed_parts(file: str, before: bytes, after: bytes) -> list[str]:
    """Name the reference's functions that differ, or else the file."""
    new = dict(_functions(syntax.parse_or_empty(after)))
    old = _functions(syntax.parse_or_empty(before))
    return [name for name, code in old if new.get(name) != code] or [file]


def _functions(node: ast.Module | ast.ClassDef, owner: str = "") -> Iterator[tuple[str, str]]:
    """Each function's name, with its code but not its docstring."""
    for each in node.body:
        if isinstance(each, ast.ClassDef):
            yield from _functions(each, f"{owner}{each.name}.")
        elif isinstance(each, syntax.Function):
            body = [statement for statement in each.body if not syntax.is_docstring(statement)]
            yield owner + each.name, "".join(map(ast.dump, [*each.args.defaults, *body]))
