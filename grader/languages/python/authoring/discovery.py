"""Find the parts of an existing project: its tests, the solution that they use, and its data."""

import ast
import importlib.util
import posixpath
import re
import sys
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import NamedTuple

from grader.errors import InputError
from grader.imports import imported_modules
from grader.languages.authoring import folder_role
from grader.languages.interface import language_named
from grader.languages.python.authoring import directives, syntax
from grader.rubric.paths import is_test_name
from grader.suggestions import listing

_TEST_FOLDER = re.compile(r"(unit_?)?tests?|testing|spec", re.IGNORECASE)
_HELPER_NAME = re.compile(r".*(helper|fixture|util|testing|factories|cases|fakes|mocks).*|conftest")
_TEST_FILE = re.compile(r"(.*[_-])?tests?([_A-Z\d-].*)?\.py|Test.*")
_IMPORTING_CALLS = ("import_module", "run_module", "importorskip", "__import__")
_TEST_LIBRARIES = {"pytest", "unittest", "gradescope_utils"}
# Each pytest plugin, by the pattern that shows that tests use it.
_PLUGINS = {
    r"\bmocker\b": "pytest_mock",
    r"mark\.asyncio\b|\bpytest_asyncio\b": "pytest_asyncio.plugin",
    r"mark\.anyio\b": "anyio.pytest_plugin",
}


@dataclass(frozen=True, kw_only=True)
class ProjectLayout:
    """What `discover` found. Paths are relative to the project, but `submit` to `reference`."""

    reference: str
    """The folder from which the tests import the solution."""
    submit: list[str]
    tests: list[str]
    data: list[str]
    """Files and folders outside `reference` that the solution opens."""
    plugins: list[str]
    helper_packages: list[str]
    """The files in `reference` of packages that only the tests use."""


class _Rank(NamedTuple):
    """How likely a folder is to hold the solution. Earlier fields count first. More is better."""

    was_named: bool
    is_no_starter: bool
    imported_non_helpers: int
    imported_files: int
    fewest_stubs: int
    has_solution_name: bool
    shallowest: int


def is_test(path: str, data: bytes) -> bool:
    """Whether a file is named like a test file, and defines a test."""
    name = posixpath.basename(path)
    if not name.endswith(".py") or not (is_test_name(name) or _TEST_FILE.fullmatch(name)):
        return False
    tree = syntax.parse(data, path)
    for node in tree.body:
        if isinstance(node, ast.ClassDef) and node.name.startswith("Test"):
            return True
    return any(function.name.startswith("test") for _, function in syntax.functions_in(tree))


def discover(
    files: Mapping[str, bytes],
    tests: list[str],
    named: Collection[str],
    modules: Collection[str] = (),
) -> ProjectLayout:
    """Find the solution that `tests` use. `named` holds the files that the instructor called it.

    `modules` are those that tests of other kinds use.
    """
    sources = {path: data for path, data in files.items() if path.endswith(".py")}
    trees = {path: syntax.parse_or_empty(data) for path, data in sources.items()}
    test_code = set()
    helpers = set()
    for path in sources.keys() - set(named):
        if path in tests or _serves_tests(path, tests):
            test_code.add(path)
        elif _may_help_tests(path, trees[path], tests):
            helpers.add(path)
    in_helper_packages = _in_helper_packages(helpers, sources.keys() - set(named), tests)
    helpers |= in_helper_packages
    candidates = sources.keys() - test_code
    imported = set(modules)
    test_trees = [trees[path] for path in test_code | helpers]
    for tree in test_trees:
        imported |= _modules_used(tree)
    imported |= _modules_named_in_strings(test_trees)

    folder = _solution_folder(imported, candidates, helpers, sources, named)
    paths = _inside(folder, candidates)
    program = {name: sources[path] for name, path in paths.items()}
    entry_files = _entry_files(imported, paths, helpers, named)
    entry_code = {name: program[name] for name in entry_files}
    used = entry_files | language_named("python").files.needed(entry_code, program)
    submit = []
    for name in used:
        # Unlike `trees`, this refuses a syntax error.
        if _has_work(program[name], syntax.parse(program[name], paths[name])):
            submit.append(name)
    if not submit:
        raise InputError(f"Nothing in {listing(sorted(used))} is left for a student to write.")
    solution = {posixpath.basename(name): program[name] for name in used}
    return ProjectLayout(
        reference=folder,
        submit=sorted(submit),
        tests=tests,
        data=_data_outside(folder, solution, files.keys() - sources.keys()),
        plugins=_plugins_used(sources[path] for path in test_code),
        helper_packages=[name for name in paths.keys() - used if paths[name] in in_helper_packages],
    )


def _inside(folder: str, paths: Iterable[str]) -> dict[str, str]:
    """The paths that are below `folder`, each by its name from there."""
    found = {}
    for path in paths:
        if PurePosixPath(path).is_relative_to(folder):
            found[posixpath.relpath(path, folder)] = path
    return found


def _entry_files(
    imported: set[str], paths: Mapping[str, str], helpers: set[str], named: Collection[str]
) -> set[str]:
    """The files of the solution that the tests import, or that the instructor named."""
    # A module that looks like a helper is part of the solution if the solution uses it, or is it.
    non_helpers = {name for name, path in paths.items() if path not in helpers}
    found = _files_of(imported, non_helpers) or _files_of(imported, paths)
    return found | {name for name, path in paths.items() if path in named}


def _data_outside(folder: str, solution: Mapping[str, bytes], data_files: set[str]) -> list[str]:
    """The project's top-level files and folders that hold data which the solution opens."""
    outside = data_files - set(_inside(folder, data_files).values())
    opened = language_named("python").files.needed(solution, dict.fromkeys(sorted(outside), b""))
    return sorted({path.partition("/")[0] for path in opened})


def _plugins_used(test_code: Iterable[bytes]) -> list[str]:
    """The pytest plugins that the tests use, as far as they are installed."""
    text = b"\n".join(test_code).decode(errors="replace")
    plugins = []
    for pattern, plugin in _PLUGINS.items():
        if re.search(pattern, text) and importlib.util.find_spec(plugin.partition(".")[0]):
            plugins.append(plugin)
    return plugins


def _may_help_tests(path: str, tree: ast.Module, tests: list[str]) -> bool:
    """Whether a module looks like a helper of the tests, which students would get whole."""
    module = PurePosixPath(path)
    if _has_test_file(path, tests):
        return False
    libraries = {name.partition(".")[0] for name in imported_modules(tree)}
    uses_test_library = bool(libraries & _TEST_LIBRARIES)
    if _inside(str(module.parent), tests):
        return uses_test_library or bool(_HELPER_NAME.fullmatch(module.stem))
    # In a package beside the tests, a name such as `utils.py` says nothing.
    is_near = bool(_inside(str(module.parent.parent), tests))
    may_be_solution = folder_role(module.parent.name) in ("solution", "starter")
    is_named_so = bool(_HELPER_NAME.fullmatch(module.parent.name))
    runs_programs = bool(libraries & {"importlib", "runpy", "subprocess"})
    return is_near and not may_be_solution and (uses_test_library or is_named_so or runs_programs)


def _has_test_file(path: str, tests: list[str]) -> bool:
    """Whether a test file is named after the module, which is then under test."""
    name = f"_{PurePosixPath(path).stem.lower()}_"
    return any(name in f"_{PurePosixPath(test).stem.lower()}_" for test in tests)


def _in_helper_packages(helpers: set[str], paths: set[str], tests: list[str]) -> set[str]:
    """The files of each folder that has a helper, and neither tests nor anything under test."""
    found: set[str] = set()
    for folder in set(map(posixpath.dirname, helpers)) - {""}:
        files = _inside(folder, paths).values()
        is_under_test = any(_has_test_file(path, tests) for path in (folder, *files))
        if not _inside(folder, tests) and not is_under_test:
            found.update(files)
    return found


def _modules_named_in_strings(trees: list[ast.Module]) -> set[str]:
    """If test code imports by a name in a variable, every string that could be such a name."""
    nodes = [node for tree in trees for node in ast.walk(tree)]
    calls = [node for node in nodes if isinstance(node, ast.Call) and node.args]
    imports = [call for call in calls if syntax.last_name(call) in _IMPORTING_CALLS]
    if all(isinstance(call.args[0], ast.Constant) for call in imports):
        return set()
    texts = {str(node.value) for node in nodes if isinstance(node, ast.Constant)}
    return {text for text in texts if re.fullmatch(r"\w+(\.\w+)*", text)}


def _serves_tests(path: str, tests: list[str]) -> bool:
    """Whether a file is certainly test code, by its name or by its folder."""
    file = PurePosixPath(path)
    if file.name == "conftest.py" or is_test_name(file.name):
        return True
    for folder in file.parents:
        if _TEST_FOLDER.fullmatch(folder.name) and _inside(str(folder), tests):
            return True
    return False


def _modules_used(tree: ast.Module) -> set[str]:
    """The modules that the code imports, or names as a script or a module to run."""
    found = {name.lstrip(".") for name in imported_modules(tree)} - {""}
    for node in ast.walk(tree):
        items = node.args if isinstance(node, ast.Call) else getattr(node, "elts", [])
        texts = [str(item.value) for item in items if isinstance(item, ast.Constant)]
        if "-m" in texts or syntax.last_name(node) in _IMPORTING_CALLS:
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
    return found.intersection(files)


def _solution_folder(
    imported: set[str],
    candidates: set[str],
    helpers: set[str],
    sources: Mapping[str, bytes],
    named: Collection[str],
) -> str:
    """The one folder from which the tests' imports are best satisfied."""
    folders: set[PurePosixPath] = set()
    for path in candidates:
        folders.update(PurePosixPath(path).parents)
    ranks = {}
    for folder in folders:
        paths = _inside(str(folder), candidates)
        found = {paths[name] for name in _files_of(imported, paths)}
        if found:
            ranks[str(folder)] = _Rank(
                was_named=not found.isdisjoint(named),
                is_no_starter=folder_role(str(folder)) != "starter",
                imported_non_helpers=len(found - helpers),
                imported_files=len(found),
                fewest_stubs=-sum(sources[path].count(b"NotImplementedError") for path in found),
                has_solution_name=folder_role(str(folder)) == "solution",
                shallowest=-len(folder.parts),
            )
    if not ranks:
        raise InputError(
            f"The tests import {_describe_imports(imported)}, and no solution was found in Python. "
            "Name it with another --from."
        )
    best = sorted(folder for folder, rank in ranks.items() if rank == max(ranks.values()))
    if len(best) > 1:
        raise InputError(
            f"The solution could be in {listing(best, 'or')}. Give --from once for the solution's "
            "folder, and once for the tests."
        )
    return best[0]


def _describe_imports(imported: set[str]) -> str:
    packages = {name.partition(".")[0] for name in imported}
    packages -= {*sys.stdlib_module_names, "pytest"}
    return listing(sorted(packages)) if packages else "no module"


def _has_work(source: bytes, tree: ast.Module) -> bool:
    """Whether students have anything to write. Imports, constants and empty classes are given."""
    text = source.decode(errors="replace")
    if directives.file_directive(text) == directives.PROVIDED:
        return False
    actions = ast.For | ast.While | ast.With | ast.Expr | ast.If
    return (
        any(not syntax.has_empty_body(function) for _, function in syntax.functions_in(tree))
        or bool(syntax.nodes_of(tree, ast.Lambda))
        or any(isinstance(node, actions) and not syntax.is_docstring(node) for node in tree.body)
        or bool(syntax.DIRECTIVE.search(text))
    )
