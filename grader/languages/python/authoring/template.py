"""Derive a template's files from a reference's, and find answers that a template gives away."""

import ast
import builtins
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise

import libcst as cst

from grader.errors import AssignmentError
from grader.languages.interface import language_named
from grader.languages.python.authoring import directives, syntax
from grader.languages.python.authoring.stubs import Needs, Stubber
from grader.languages.python.authoring.unimplemented import Unimplemented

_HANDOUT = re.compile(r"handout(\.\w+)?", re.IGNORECASE)


def derive(
    reference: Mapping[str, bytes], submit: Sequence[str], tests: Mapping[str, bytes]
) -> dict[str, bytes]:
    """Stubs of the submitted files, and whole copies of the other files that the work needs."""
    sources = {name: data.decode() for name, data in reference.items() if name.endswith(".py")}
    submitted = {name: reference[name] for name in submit}
    needed = language_named("python").files.needed
    # A data file that only the tests name may hold their expected values.
    used = needed(submitted, reference) | (needed(tests, reference) & sources.keys())
    used.update(filter(_HANDOUT.fullmatch, reference))
    used |= _provided_files(sources)

    files = dict.fromkeys(submit, b"")
    for name in sorted(used - set(submit)):
        if name not in sources:
            files[name] = reference[name]
        elif not _is_withheld(name, sources[name]):
            files[name] = directives.without_directives(_module(name, sources[name])).code.encode()
    other_code = [data for name, data in {**tests, **files}.items() if name.endswith(".py")]
    stubs = _stubs({name: sources[name] for name in submit if name in sources}, other_code)
    return dict(sorted((files | stubs).items()))


def _provided_files(sources: Mapping[str, str]) -> set[str]:
    """The files that have `# grader: provided` at the top."""
    return {
        name
        for name, source in sources.items()
        if directives.file_directive(source) == directives.PROVIDED
    }


def _is_withheld(name: str, source: str) -> bool:
    """Whether a helper module stays out of the template. A private one does, by default."""
    directive = directives.file_directive(source)
    if directive is None:
        return bool(re.match(r"_(?!_)", posixpath.basename(name)))
    return directive == directives.STUDENT


def _module(name: str, source: str) -> cst.Module:
    syntax.parse(source, name)
    directives.check_directives(source, name)
    try:
        return directives.parse_module(source)
    except cst.ParserSyntaxError as error:
        raise AssignmentError(f"{name}:{error.raw_line} cannot be read by LibCST.") from error


def _stubs(sources: Mapping[str, str], other_code: Iterable[bytes]) -> dict[str, bytes]:
    """Stub these files, and keep the names that they or `other_code` use.

    Keeping one name can make others needed, so they are stubbed again until nothing changes.
    """
    modules = {name: _module(name, source) for name, source in sources.items()}
    trees = {name: syntax.parse(source, name) for name, source in sources.items()}
    provided_files = _provided_files(sources)
    provided_names: set[str] = set()
    for name, module in modules.items():
        provided_names.update(_provided_names(module.body))
        if name in provided_files:
            provided_names.update(getattr(node, "name", "") for node in trees[name].body)
    unimplemented = Unimplemented(trees.values(), provided_names)
    other_trees = list(map(syntax.parse_or_empty, other_code))

    needs = dict.fromkeys(modules, Needs())
    while True:
        constants_before = len(unimplemented.constants)
        texts = {}
        for name, module in modules.items():
            if name in provided_files:
                texts[name] = directives.without_directives(module).code
            else:
                texts[name] = Stubber(needs[name], unimplemented).module(module)
        stubs = {name: syntax.parse(text, name) for name, text in texts.items()}
        users = [*other_trees, *stubs.values()]
        new_needs = {name: _needs(name, stubs[name], trees[name], users) for name in stubs}
        if new_needs == needs and constants_before == len(unimplemented.constants):
            return {name: text.encode() for name, text in texts.items()}
        needs = new_needs


def _provided_names(body: Sequence[cst.CSTNode]) -> Iterator[str]:
    """The names of the functions, classes and methods that have `# grader: provided`."""
    for each in body:
        if isinstance(each, cst.FunctionDef | cst.ClassDef):
            if directives.directive_of(each) == directives.PROVIDED:
                yield each.name.value
            elif isinstance(each, cst.ClassDef):
                yield from _provided_names(each.body.body)


def _needs(file: str, stub: ast.Module, solution: ast.Module, users: list[ast.Module]) -> Needs:
    """What one file's stub must keep, for its own code and for the `users` that may import it."""
    module = posixpath.basename(file.removesuffix(".py").removesuffix("/__init__"))
    names = syntax.names_read(stub)
    needs_star = bool(names - _bound_in(solution) - set(dir(builtins)))
    members: set[str] = set()
    for tree in users:
        names |= _names_taken_from(module, tree)
        members |= syntax.members_read(tree)
    if file.endswith("__init__.py"):  # what a package re-exports is part of its interface
        for name in _reexports(module, solution):
            if not name.startswith("_"):
                names.add(name)
            if name == "*":
                needs_star = True
    return Needs(frozenset(names), frozenset(members), needs_star)


def _names_taken_from(module: str, tree: ast.Module) -> set[str]:
    """The names of `module` that the code imports, reads as attributes, or patches."""
    names: set[str] = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and (node.module or "").split(".")[-1] == module:
            names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.Attribute) and syntax.last_name(node.value) == module:
            names.add(node.attr)
        elif isinstance(node, ast.Call):
            for holder, name in pairwise(syntax.patched(node)):
                if holder == module:
                    names.add(name)
    return names


def _reexports(package: str, init: ast.Module) -> Iterator[str]:
    """The names that a package's `__init__.py` imports from the package's own modules."""
    for node in init.body:
        if isinstance(node, ast.ImportFrom) and (node.level or package in (node.module or "")):
            for alias in node.names:
                yield alias.asname or alias.name


def _bound_in(tree: ast.Module) -> set[str]:
    """Every name that the code binds, in any scope."""
    found = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.alias):
            found.add(syntax.imported_name(node))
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
    answers = set()
    for name, function in syntax.functions_in(syntax.parse_or_empty(source)):
        if not syntax.has_empty_body(function):
            answers.add((name, syntax.normalized(function.body)))
    given_away = []
    for name, function in syntax.functions_in(syntax.parse_or_empty(stub)):
        if (name, syntax.normalized(function.body)) in answers:
            given_away.append((function.lineno, name))
    if not given_away or directives.file_directive(source) == directives.PROVIDED:
        return
    provided = set(_provided_names(_module(file, source).body))
    for line, name in given_away:
        if provided.isdisjoint(name.split(".")):
            yield line, name
