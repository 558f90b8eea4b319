"""Java's `Inspector`: parse a submission once, and run the checks that the rubric asks for."""

import functools
import posixpath
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from grader.inspection.findings import costliest_category, sort_and_cap, unreadable
from grader.languages.interface import Observation
from grader.languages.java.compiler import COMPILER
from grader.languages.java.inspection.forbidden import forbidden_findings
from grader.languages.java.inspection.source import Source
from grader.languages.java.inspection.structure import check_structure
from grader.languages.java.inspection.style import style_findings
from grader.languages.java.libraries import Jar, course_jars
from grader.languages.java.packages import packages_of
from grader.results import Finding
from grader.rubric.model import Assignment
from grader.submission import Submission

MAX_BYTES = 400_000
"""For a whole submission. A thousand lines of ordinary code have a tenth of it."""
_MAY_REACH_ANY_CLASS = {"main", "forName", "loadClass", "findClass"}


class _Settings(NamedTuple):
    """How the compiler is to read an assignment's files."""

    resolve_names: bool
    packages: tuple[tuple[str, str], ...]
    """Each file of the template, with its package."""
    jars: tuple[Jar, ...]


def watch(assignment: Assignment) -> list[str] | None:
    """Return the methods whose effect on the linked nodes the child is to observe."""
    structure = assignment.table.structure
    if structure is None or not structure.linked:
        return None
    return list(structure.linked)


def close() -> None:
    COMPILER.close()


def inspect(
    assignment: Assignment, submission: Submission, seen: Sequence[Observation]
) -> list[Finding]:
    """Return the submission's violations of the structure, forbidden and style tables."""
    table = assignment.table
    resolve_names = table.forbidden is not None
    settings = _Settings(
        resolve_names, tuple(packages_of(assignment.template).items()), course_jars(assignment)
    )
    template = _parse_template(tuple(assignment.template.items()), settings)
    own_files = {}
    for file in [*table.submit, *sorted(submission.files)]:
        if file in submission.files:
            own_files[file] = submission.files[file]
    sources, too_complex = _parse(own_files, assignment.provided, settings)
    sources = _files_in_use(sources, assignment)

    findings: list[Finding] = []
    charged_names: set[str] = set()
    if table.structure:
        structure = check_structure(sources, template, table.submit, seen, table.structure)
        findings += structure.as_list()
        charged_names = structure.names
    if table.forbidden:
        findings += forbidden_findings(sources, template, table.forbidden)
    if table.style:
        findings += style_findings(sources, template, table.style, charged_names)
    for file in too_complex.intersection(own_files):
        findings.append(unreadable(file, costliest_category(table)))
    return sort_and_cap(findings, list(own_files))


def _parse(
    own_files: Mapping[str, bytes], provided: Mapping[str, bytes], settings: _Settings
) -> tuple[dict[str, Source], frozenset[str]]:
    """Return those of `own_files` that parse, and the files that are too much for the parser."""
    files = {}
    byte_limit = MAX_BYTES
    for name, data in {**provided, **own_files}.items():
        if name.endswith(".java"):
            files[name] = data
            if name not in own_files:
                byte_limit += len(data)
    answer = COMPILER.ask(
        "resolve" if settings.resolve_names else "outline",
        files,
        {},
        byte_limit,
        settings.jars,
        packages=dict(settings.packages),
    )
    sources = {}
    for name, data in own_files.items():
        if name in answer.result:
            sources[name] = Source(name, data, answer.result[name])
    return sources, answer.excessive


@functools.lru_cache(maxsize=4)
def _parse_template(files: tuple[tuple[str, bytes], ...], settings: _Settings) -> dict[str, Source]:
    sources, _ = _parse(dict(files), {}, settings)
    return sources


def _files_in_use(sources: Mapping[str, Source], assignment: Assignment) -> dict[str, Source]:
    """Keep the required files and those that they use.

    This drops a tester that only `main` names, and an old copy of a class in another file.
    """
    used = [file for file in sources if file in assignment.table.submit]
    file_of_class = _files_by_class(sources, used, assignment)
    for file in used:  # the list grows as more files are reached
        for reached in _files_named_in(sources[file], file_of_class):
            if reached in sources and reached not in used:
                used.append(reached)
    return {file: source for file, source in sources.items() if file in used}


def _files_by_class(
    sources: Mapping[str, Source], required: list[str], assignment: Assignment
) -> dict[str, str]:
    """Map each class to its file. As in the build, the first of two classes with one name wins."""

    def lacks_class_of_its_name(file: str) -> bool:
        return _stem(file) not in sources[file].classes

    file_of_class = {_stem(file): file for file in assignment.provided if file.endswith(".java")}
    for file in required + sorted(sources, key=lacks_class_of_its_name):
        for name in sources[file].classes:
            file_of_class.setdefault(name, file)
    return file_of_class


def _files_named_in(source: Source, file_of_class: Mapping[str, str]) -> set[str]:
    """Return the files whose classes this one may use outside `main`."""
    files = set()
    for node in source.nodes:
        if node.name not in file_of_class and node.name not in _MAY_REACH_ANY_CLASS:
            continue
        if node.kind in ("METHOD", "VARIABLE") or node.is_in_main:
            continue
        if node.name in _MAY_REACH_ANY_CLASS:
            return set(file_of_class.values())
        files.add(file_of_class[node.name])
    return files


def _stem(file: str) -> str:
    return posixpath.basename(file).removesuffix(".java")
