"""Make out the parts of an existing project: its tests, the solution that they use, and data."""

import ast
import importlib.util
import posixpath
import re
import sys
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from grader.errors import InputError
from grader.imports import imported_modules
from grader.languages.interface import language_named
from grader.languages.python.authoring import directives as marks
from grader.languages.python.authoring import syntax
from grader.rubric.paths import is_test_name
from grader.suggestions import listing

_TEST_FOLDER = re.compile(r"(unit_?)?tests?|testing|spec", re.IGNORECASE)
_HELPER = re.compile(r".*(helper|fixture|util|testing|factories|cases|fakes|mocks).*|conftest")
_SOLVED = re.compile(r"(.*[_-])?(solutions?|soln?|reference|answers?|model|src|lib)", re.IGNORECASE)
_PLUGINS = {
    r"\bmocker\b": "pytest_mock",
    r"mark\.asyncio\b|\bpytest_asyncio\b": "pytest_asyncio.plugin",
    r"mark\.anyio\b": "anyio.pytest_plugin",
}


@dataclass(frozen=True, kw_only=True)
class Survey:
    """Paths are relative to the project, but those of `submit` to `home`."""

    home: str
    """The folder from which the tests import the solution."""
    submit: list[str]
    tests: list[str]
    data: list[str]
    """Files and folders outside `home` that the solution opens."""
    plugins: list[str]


def is_test(path: str, data: bytes) -> bool:
    name = posixpath.basename(path)
    is_named = is_test_name(name) or re.fullmatch(r"(.*[_-])?tests?([_A-Z\d-].*)?\.py|Test.*", name)
    if not (is_named and name.endswith(".py")):
        return False
    tree = syntax.parse(data, path)
    is_case = any(node.name.startswith("Test") for node in tree.body if type(node) is ast.ClassDef)
    return is_case or any(f.name.startswith("test") for _, f in syntax.functions_in(tree))


def survey(files: Mapping[str, bytes], tests: list[str], named: Collection[str]) -> Survey:
    """`named` holds the files that the instructor called the solution, if any."""
    sources = {path: data for path, data in files.items() if path.endswith(".py")}
    trees = {path: syntax.parse_or_empty(data) for path, data in sources.items()}
    testing = {path for path in sources if path in tests or _serves_tests(path, tests)}
    testing -= {*named}
    pool = sources.keys() - testing
    helpers = {path for path in pool if _may_help_tests(path, trees[path], tests)} - {*named}
    wanted = {name for path in testing | helpers for name in _modules_used(trees[path])}
    home = _home(wanted, pool, helpers, sources, named)
    inside = {posixpath.relpath(p, home): p for p in pool if PurePosixPath(p).is_relative_to(home)}
    # A module that looks like a helper is part of the solution if the solution uses it, or is it.
    core = {name: path for name, path in inside.items() if path not in helpers}
    roots = _files_of(wanted, core) or _files_of(wanted, inside)
    roots |= {name for name, path in inside.items() if path in named}
    program = {name: sources[path] for name, path in inside.items()}
    used = roots | language_named("python").files.needed(
        {name: program[name] for name in roots}, program
    )
    for name in used:
        syntax.parse(program[name], inside[name])
    submit = sorted(name for name in used if _has_work(program[name], trees[inside[name]]))
    if not submit:
        raise InputError(f"Nothing in {listing(sorted(used))} is left for a student to write.")
    outside = {
        p: b"" for p in files if p not in sources and not PurePosixPath(p).is_relative_to(home)
    }
    opened = language_named("python").files.needed(
        {posixpath.basename(n): program[n] for n in used}, outside
    )
    text = b"\n".join(sources[path] for path in testing).decode(errors="replace")
    return Survey(
        home=home,
        submit=submit,
        tests=tests,
        data=sorted({path.partition("/")[0] for path in opened}),
        plugins=[
            plugin
            for sign, plugin in _PLUGINS.items()
            if re.search(sign, text) and importlib.util.find_spec(plugin.partition(".")[0])
        ],
    )


def _may_help_tests(path: str, tree: ast.Module, tests: list[str]) -> bool:
    """Students get a helper whole, so a module that has a test file of its own is none."""
    place = PurePosixPath(path)
    stems = [PurePosixPath(test).stem.lower() for test in tests]
    if any(f"_{place.stem.lower()}_" in f"_{stem}_" for stem in stems):
        return False
    libraries = {name.partition(".")[0] for name in imported_modules(tree)}
    is_near = any(PurePosixPath(test).is_relative_to(place.parent) for test in tests)
    return is_near and bool(_HELPER.fullmatch(place.stem) or libraries & {"pytest", "unittest"})


def _serves_tests(path: str, tests: list[str]) -> bool:
    place = PurePosixPath(path)
    return (
        place.name == "conftest.py"
        or is_test_name(place.name)
        or any(
            _TEST_FOLDER.fullmatch(folder.name) and any(t.startswith(f"{folder}/") for t in tests)
            for folder in place.parents
        )
    )


def _modules_used(tree: ast.Module) -> set[str]:
    """Imported, or named as a script or a module to run."""
    found = {name.lstrip(".") for name in imported_modules(tree)} - {""}
    for node in ast.walk(tree):
        words = node.args if isinstance(node, ast.Call) else getattr(node, "elts", [])
        texts = [str(each.value) for each in words if isinstance(each, ast.Constant)]
        if "-m" in texts or syntax.last_name(node) in (
            "import_module",
            "run_module",
            "importorskip",
        ):
            found.update(texts)
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            found.update(re.findall(r"(\w+)\.py\b", node.value))
    return found


def _files_of(modules: Iterable[str], files: Collection[str]) -> set[str]:
    """The files that importing these modules would load."""
    found = set()
    for module in modules:
        parts = module.split(".")
        for end in range(1, len(parts) + 1):
            stem = "/".join(parts[:end])
            found |= {f"{stem}.py", f"{stem}/__init__.py"}
    return {name for name in found if name in files}


def _home(
    wanted: set[str],
    pool: set[str],
    helpers: set[str],
    sources: Mapping[str, bytes],
    named: Collection[str],
) -> str:
    ranks = {}
    for folder in {parent for path in pool for parent in PurePosixPath(path).parents}:
        inside = {
            posixpath.relpath(p, folder): p for p in pool if PurePosixPath(p).is_relative_to(folder)
        }
        if found := [inside[name] for name in _files_of(wanted, inside)]:
            ranks[str(folder)] = (
                any(path in named for path in found),
                len({*found} - helpers),
                len(found),
                -sum(sources[path].count(b"NotImplementedError") for path in found),
                any(map(_SOLVED.fullmatch, folder.parts)),
                -len(folder.parts),
            )
    if not ranks:
        tops = {name.partition(".")[0] for name in wanted} - {*sys.stdlib_module_names, "pytest"}
        said = f"The tests import {listing(sorted(tops))}" if tops else "The tests import no module"
        raise InputError(
            f"{said}, and no solution was found in Python. Name it with another --from."
        )
    best = sorted(folder for folder, rank in ranks.items() if rank == max(ranks.values()))
    if len(best) > 1:
        raise InputError(
            f"The solution could be in {listing(best, 'or')}. Give --from once for the solution's "
            "folder, and once for the tests."
        )
    return best[0]


def _has_work(source: bytes, tree: ast.Module) -> bool:
    """A file of nothing but imports, constants and empty classes is simply provided."""
    if marks.file_mark(source.decode(errors="replace")) == marks.PROVIDED:
        return False
    actions = ast.For | ast.While | ast.With | ast.Expr | ast.If
    return (
        any(not syntax.is_hollow(function) for _, function in syntax.functions_in(tree))
        or any(isinstance(node, ast.Lambda) for node in ast.walk(tree))
        or any(isinstance(node, actions) and not syntax.is_docstring(node) for node in tree.body)
        or bool(syntax.MARK.search(source.decode(errors="replace")))
    )
