"""Find the examples in the instructor's file, where doctest would, without importing it."""

import ast
import doctest
import posixpath
from collections.abc import Collection, Iterator, Mapping, Sequence

from msgspec.structs import replace

from grader.errors import AssignmentError
from grader.files.decoding import decode_text
from grader.kinds.doctests.names import names_in, parse_quietly
from grader.rubric.model import Assignment, Suite
from grader.running.doctest_files import Docstring, DoctestFile
from grader.running.job_setup import required_modules
from grader.running.reference_run import suite_files

_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


def doctest_files(
    assignment: Assignment, suites: Sequence[Suite], sources: Mapping[str, bytes]
) -> dict[str, DoctestFile]:
    """Read the files of those suites that are doctests, by their paths from the rubric.

    Raises `AssignmentError` for a file that has no example, or one that doctest cannot read.
    """
    files = {}
    for suite in suites:
        if suite.kind == "doctest":
            for name in suite_files(assignment, suite):
                file = _read(assignment, name, decode_text(sources[name])[0])
                files[name] = replace(file, options=suite.options or ())
    return files


def _read(assignment: Assignment, name: str, text: str) -> DoctestFile:
    stem, suffix = posixpath.splitext(posixpath.basename(name))
    if suffix != ".py":
        return DoctestFile(docstrings=_with_examples(name, [Docstring(stem, 1, text)]))
    try:
        tree = parse_quietly(text)
    except (SyntaxError, ValueError) as error:
        line = getattr(error, "lineno", None) or 1
        raise AssignmentError(
            f"{name}:{line}: this is not valid Python: {error.args[0]}."
        ) from None
    # Of two definitions with one name, the later counts.
    by_name = {each.name: each for each in (*_own(tree, stem), *_docstrings(tree, ""))}
    docstrings = _with_examples(name, list(by_name.values()))
    used: set[str] = set()
    for docstring in docstrings:
        used |= names_in(doctest.DocTestParser().get_examples(docstring.text), ast.Load)
    imports = dict(_library_imports(tree, required_modules(assignment)))
    defined = set(_defined_names(tree))
    copies = [file for file in assignment.template if f"/{name}".endswith(f"/{file}")]
    return DoctestFile(
        docstrings=docstrings,
        source=max(copies, key=len, default=""),
        defined=tuple(sorted(defined & used)),
        imports={each: imports[each] for each in sorted((imports.keys() - defined) & used)},
    )


def _with_examples(file: str, docstrings: list[Docstring]) -> list[Docstring]:
    found = []
    for docstring in docstrings:
        try:
            if doctest.DocTestParser().get_examples(docstring.text, docstring.name):
                found.append(docstring)
        except ValueError as error:
            raise AssignmentError(f"{file}:{docstring.line}: {error}.") from None
    if not found:
        raise AssignmentError(
            f"{file} has no example. Write one after `>>> `, or take the file out of `tests`."
        )
    return found


def _statements(scope: ast.AST) -> Iterator[ast.stmt]:
    """Yield the statements that run when a module or a class is loaded, also inside `if`."""
    for node in ast.iter_child_nodes(scope):
        if isinstance(node, ast.If) and "__main__" in ast.unparse(node.test):
            continue
        if isinstance(node, ast.If | ast.Try | ast.ExceptHandler | ast.With):
            yield from _statements(node)
        elif isinstance(node, ast.stmt):
            yield node


def _own(node: ast.Module | _Definition, name: str) -> Iterator[Docstring]:
    text = ast.get_docstring(node, clean=False)
    if text:
        yield Docstring(name, node.body[0].lineno, text)


def _docstrings(scope: ast.Module | ast.ClassDef, prefix: str) -> Iterator[Docstring]:
    for node in _statements(scope):
        match node:
            case ast.FunctionDef(decorator_list=[ast.Attribute(attr="setter" | "deleter")]):
                continue  # a property has its getter's docstring
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                yield from _own(node, prefix + node.name)
            case ast.ClassDef():
                yield from _own(node, prefix + node.name)
                yield from _docstrings(node, f"{prefix}{node.name}.")
            case ast.Assign(targets=[ast.Name("__test__")], value=ast.Dict(keys, values)):
                for key, value in zip(keys, values, strict=True):
                    if isinstance(key, ast.Constant) and isinstance(value, ast.Constant):
                        yield Docstring(str(key.value), value.lineno, str(value.value))


def _defined_names(tree: ast.Module) -> Iterator[str]:
    for node in _statements(tree):
        if isinstance(node, _Definition):
            yield node.name
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            for part in ast.walk(node):
                if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store):
                    yield part.id


def _library_imports(tree: ast.Module, program: Collection[str]) -> Iterator[tuple[str, str]]:
    """Yield each name that the file takes from a library, with a statement that imports it."""
    for node in tree.body:
        if isinstance(node, ast.Import):
            for alias in node.names:
                package = alias.name.partition(".")[0]
                if package not in program:
                    yield alias.asname or package, ast.unparse(ast.Import([alias]))
        elif isinstance(node, ast.ImportFrom) and not node.level:
            package = (node.module or "").partition(".")[0]
            if package not in program:
                for alias in node.names:
                    statement = ast.ImportFrom(node.module, [alias], 0)
                    yield alias.asname or alias.name, ast.unparse(statement)


def without_code(file: DoctestFile) -> bytes:
    """Write a Python file that has the same examples, and nothing else of the instructor's."""
    lines = ["# The examples that `grader check` runs.", *file.imports.values()]
    lines += [f"{name} = None" for name in file.defined]
    lines.append("__test__ = {")
    lines += [f"    {each.name!r}: {each.text!r}," for each in file.docstrings]
    return "\n".join([*lines, "}", ""]).encode()
