"""Derive a template's files from a reference's."""

import ast
import builtins
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise

import libcst as cst

from grader.errors import AssignmentError
from grader.languages.interface import language_named
from grader.languages.python.authoring import directives as marks
from grader.languages.python.authoring import syntax
from grader.languages.python.authoring.stubs import Needs, Stubber
from grader.languages.python.authoring.unimplemented import Unwritten

_HANDOUT = re.compile(r"handout(\.\w+)?", re.IGNORECASE)


def derive(
    reference: Mapping[str, bytes], submit: Sequence[str], tests: Mapping[str, bytes]
) -> dict[str, bytes]:
    """Stubs of the submitted files, and whole copies of the other files that the work needs."""
    sources = {name: data.decode() for name, data in reference.items() if name.endswith(".py")}
    work = {name: reference[name] for name in submit}
    needed = language_named("python").files.needed
    # A data file that only the tests name may hold their expected values.
    used = needed(work, reference) | (needed(tests, reference) & sources.keys())
    used |= {name for name in reference if _HANDOUT.fullmatch(name)}
    used |= {name for name, text in sources.items() if marks.file_mark(text) == marks.PROVIDED}
    files = dict.fromkeys(submit, b"")
    for name in sorted(used - {*submit}):
        if name not in sources:
            files[name] = reference[name]
        elif not _is_withheld(name, sources[name]):
            files[name] = marks.without_marks(_module(name, sources[name])).code.encode()
    readers = [data for name, data in {**tests, **files}.items() if name.endswith(".py")]
    stubs = _stubs({name: sources[name] for name in submit if name in sources}, readers)
    return dict(sorted((files | stubs).items()))


def _is_withheld(name: str, source: str) -> bool:
    mark = marks.file_mark(source)
    is_private = re.match(r"_(?!_)", posixpath.basename(name))
    return mark == marks.STUDENT or bool(is_private and mark is None)


def _module(name: str, source: str) -> cst.Module:
    syntax.parse(source, name)
    marks.check_marks(source, name)
    try:
        return marks.parse_module(source)
    except cst.ParserSyntaxError as error:
        raise AssignmentError(f"{name}:{error.raw_line} cannot be read by LibCST.") from error


def _stubs(sources: Mapping[str, str], readers: Iterable[bytes]) -> dict[str, bytes]:
    """Keeping a name can make others needed, so stub again until nothing changes."""
    modules = {name: _module(name, source) for name, source in sources.items()}
    whole = {name for name, text in sources.items() if marks.file_mark(text) == marks.PROVIDED}
    trees = {name: syntax.parse(source, name) for name, source in sources.items()}
    provided = {name for module in modules.values() for name in _provided_names(module.body)}
    provided |= {getattr(node, "name", "") for name in whole for node in trees[name].body}
    unwritten = Unwritten(trees.values(), provided)
    outside = list(map(syntax.parse_or_empty, readers))
    needs = dict.fromkeys(modules, Needs())
    while True:
        lost = len(unwritten.values)
        texts = {
            name: marks.without_marks(module).code
            if name in whole
            else Stubber(needs[name], unwritten).module(module)
            for name, module in modules.items()
        }
        stubs = {name: syntax.parse(text, name) for name, text in texts.items()}
        everyone = [*outside, *stubs.values()]
        more = {name: _needs(name, stubs[name], trees[name], everyone) for name in stubs}
        if more == needs and lost == len(unwritten.values):
            return {name: text.encode() for name, text in texts.items()}
        needs = more


def _provided_names(body: Sequence[cst.CSTNode]) -> Iterator[str]:
    for each in body:
        if isinstance(each, cst.FunctionDef | cst.ClassDef):
            if marks.mark_of(each) == marks.PROVIDED:
                yield each.name.value
            elif isinstance(each, cst.ClassDef):
                yield from _provided_names(each.body.body)


def _needs(file: str, stub: ast.Module, full: ast.Module, everyone: list[ast.Module]) -> Needs:
    module = posixpath.basename(file.removesuffix(".py").removesuffix("/__init__"))
    names = syntax.names_read(stub)
    starred = bool(names - _bound_in(full) - set(dir(builtins)))
    for node in (node for tree in everyone for node in ast.walk(tree)):
        if isinstance(node, ast.ImportFrom) and (node.module or "").split(".")[-1] == module:
            names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.Attribute) and syntax.last_name(node.value) == module:
            names.add(node.attr)
        elif isinstance(node, ast.Call):
            path = syntax.patched(node)
            names.update(name for holder, name in pairwise(path) if holder == module)
    if file.endswith("__init__.py"):  # what a package passes on is part of its interface
        for node in full.body:
            if isinstance(node, ast.ImportFrom) and (node.level or module in (node.module or "")):
                passed = {alias.asname or alias.name for alias in node.names}
                names |= {name for name in passed if not name.startswith("_")}
                starred |= "*" in passed
    members = frozenset(name for tree in everyone for name in syntax.members_read(tree))
    return Needs(frozenset(names), members, starred)


def _bound_in(tree: ast.Module) -> set[str]:
    found = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.alias):
            found.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.arg):
            found.add(node.arg)
        elif isinstance(node, syntax.Function | ast.ClassDef):
            found.add(node.name)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            found.add(node.id)
    return found


def unmarked_answers(file: str, solution: bytes, stub: bytes) -> Iterator[tuple[int, str]]:
    """The line and name of each function that a template has whole, though it is not provided."""
    source = solution.decode()
    written = {
        (name, syntax.shape(node.body))
        for name, node in syntax.functions_in(syntax.parse_or_empty(source))
        if not syntax.is_hollow(node)
    }
    shared = [
        (node.lineno, name)
        for name, node in syntax.functions_in(syntax.parse_or_empty(stub))
        if (name, syntax.shape(node.body)) in written
    ]
    if shared and marks.file_mark(source) != marks.PROVIDED:
        provided = set(_provided_names(_module(file, source).body))
        yield from (pair for pair in shared if not provided.intersection(pair[1].split(".")))
