"""Find what another version of Python would reject, without that Python at hand.

Ruff knows each version's syntax and builtins, and typeshed lists each version's standard library.
"""

import ast
import sys
from collections.abc import Iterator
from functools import cache

from typeshed_client import ModulePath, Resolver, get_search_context

from grader.languages.python.inspection.linting import errors_under
from grader.languages.python.inspection.program import ParsedProgram, read_submission
from grader.languages.python.inspection.source import Source, line_of
from grader.languages.versions import Rejection, numbers
from grader.rubric.model import Assignment
from grader.submission import Submission

_GUARD_WORDS = {"version_info", "TYPE_CHECKING", "hasattr"}
_GUARD_EXCEPTIONS = {"ImportError", "ModuleNotFoundError", "AttributeError"}


def rejections(
    assignment: Assignment, submission: Submission, version: str, installed: str
) -> list[Rejection]:
    """Return what `version` rejects and `installed` accepts, in the files that the work uses."""
    submit = assignment.table.submit
    program, _ = read_submission(submission.files, submit, assignment.provided)
    sources = program.read_all(program.reachable(submit))
    errors = errors_under(sources, version)
    if errors:
        errors -= errors_under(sources, installed)
    found = [Rejection(each.file, each.line, _reason(each.message)) for each in errors]
    for source in sources:
        found += _missing_from_library(program, source, version, installed)
    return sorted(set(found))


def _reason(message: str) -> str:
    """Ruff's message as a sentence. An undefined name is a new builtin, or is in an annotation."""
    if not message.startswith("Undefined name"):
        return f"{message.rstrip('.')}."
    name = message.split("`")[1]
    return f"`{name}` is not defined at that point. In an annotation, put it in quotes."


def _missing_from_library(
    program: ParsedProgram, source: Source, version: str, installed: str
) -> Iterator[Rejection]:
    """Yield the first use of each name that only the installed library has."""
    settled = set()
    for node, dotted in _library_names(program, source):
        missing = _first_unknown(dotted, version)
        if missing is None or missing in settled or missing == _first_unknown(dotted, installed):
            continue
        if not _is_guarded(source, node):
            settled.add(missing)
            reason = f"Its standard library has no `{missing}`."
            yield Rejection(source.file, line_of(node), reason)
        elif isinstance(node, ast.alias):  # The import's guard serves the later uses too.
            settled.add(missing)


def _library_names(program: ParsedProgram, source: Source) -> Iterator[tuple[ast.AST, str]]:
    """Yield the imports, and then each use of something outside the program, by dotted name."""
    yield from source.imports
    skips_annotations = any(dotted == "__future__.annotations" for _, dotted in source.imports)
    for node in source.scope_of:
        if skips_annotations and node in source.in_annotation:
            continue
        if isinstance(node, ast.Attribute | ast.Name) and isinstance(node.ctx, ast.Load):
            for dotted in program.names(source, node):
                if not dotted.startswith("builtins."):
                    yield node, dotted


@cache
def _library(version: str) -> Resolver:
    major, minor = numbers(version)
    return Resolver(get_search_context(version=(major, minor), search_path=[]))


@cache
def _first_unknown(dotted: str, version: str) -> str | None:
    """Return the shortest start of a name that this version's library lacks, if there is one.

    Only modules and their own names are judged, and not the members of a class.
    """
    library = _library(version)
    parts = tuple(dotted.removesuffix(".*").split("."))
    if parts[0] not in sys.stdlib_module_names:
        return None
    for end in range(1, len(parts) + 1):
        if not library.get_module(ModulePath(parts[:end])).exists:
            if end > 1 and parts[end - 1] in library.get_module(ModulePath(parts[: end - 1])).names:
                return None
            return ".".join(parts[:end])
    return None


def _is_guarded(source: Source, node: ast.AST) -> bool:
    """Whether the code around a node allows for its absence, as `except ImportError` does."""
    while node in source.parent:
        node = source.parent[node]
        if isinstance(node, ast.If | ast.IfExp) and _GUARD_WORDS & _words(node.test):
            return True
        for handler in getattr(node, "handlers", ()):
            if handler.type and _GUARD_EXCEPTIONS & _words(handler.type):
                return True
    return False


def _words(expression: ast.expr) -> set[str]:
    return {getattr(node, "id", "") or getattr(node, "attr", "") for node in ast.walk(expression)}
