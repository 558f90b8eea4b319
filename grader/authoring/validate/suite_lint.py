"""What can be told from the text of the tests, which are Python whatever they grade."""

import ast
import contextlib
import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from grader.imports import imported_words
from grader.languages.interface import language_named
from grader.languages.python.authoring import syntax
from grader.languages.python.authoring.syntax import Function, last_name, tests_in
from grader.rubric.model import Assignment, Rubric
from grader.rubric.paths import find_tests, is_test_name, list_files
from grader.rubric.problems import Problem
from grader.running.suite_files import program_folders, relative_path

_CHECKS = ("assert", "fail", "raises", "warns", "deprecated_call", "check_call", "check_output")
_NOT_CHECKS = ("fail_", "failure", "failed")


def check_assertions(assignment: Assignment, sources: Mapping[str, bytes]) -> Iterator[Problem]:
    trees = {n: syntax.parse_or_empty(data) for n, data in sources.items() if n.endswith(".py")}
    helpers = [*trees.values(), *map(syntax.parse_or_empty, assignment.support.values())]
    checking = _checking_functions(helpers)
    for path in (path for paths in assignment.test_files.values() for path in paths):
        lines: dict[str, int] = {}
        for name, test in tests_in(trees[relative_path(path, assignment)]):
            if name in lines:
                words = f"{name} never runs: line {test.lineno} defines it again. Rename one."
                yield Problem("shadowed-test", path, lines[name], words)
            lines[name] = test.lineno
            is_skipped = "skip" in map(last_name, test.decorator_list)
            if not is_skipped and not _checks(test, checking):
                idle = any(isinstance(node, ast.Assert) for node in ast.walk(test))
                words = (
                    f"{name} asserts nothing{': its `assert` is always true' if idle else ''}, so "
                    "any code that does not raise passes it."
                )
                yield Problem("no-assertion", path, test.lineno, words)


def _checking_functions(trees: list[ast.Module]) -> set[str]:
    """The helpers and fixtures that assert something, themselves or through others."""
    functions = [node for tree in trees for node in ast.walk(tree) if isinstance(node, Function)]
    found: set[str] = set()
    while more := {f.name for f in functions if f.name not in found and _checks(f, found)}:
        found |= more
    return {name for name in found if not name.startswith("test")}


def _checks(function: Function, helpers: set[str]) -> bool:
    for node in ast.walk(function):
        name = node.arg if isinstance(node, ast.arg) else last_name(node)
        is_check = isinstance(node, ast.Call) and name.startswith(_CHECKS)
        if name in helpers or (is_check and not name.startswith(_NOT_CHECKS)):
            if not (name == "assertTrue" and any(map(_is_true, getattr(node, "args", [])[:1]))):
                return True
        elif isinstance(node, ast.Raise) or (
            isinstance(node, ast.Assert) and not _is_true(node.test)
        ):
            return True
    return False


def _is_true(test: ast.expr) -> bool:
    match test:
        case ast.Constant(value):
            return bool(value)
        case ast.Tuple([_, *_]) | ast.List([_, *_]) | ast.GeneratorExp() | ast.Lambda():
            return True
        case ast.BoolOp(ast.Or(), values):
            return any(map(_is_true, values))
    return False


def check_strays(assignment: Assignment, rubric: Rubric) -> Iterator[Problem]:
    """Test files that no suite of any assignment lists."""
    listed = set()
    for table in rubric.table.assignments.values():
        for entry in (entry for suite in table.suites for entry in suite.tests):
            with contextlib.suppress(OSError):
                listed |= {path.resolve() for path in find_tests(assignment.root, entry)}
    own = {path for paths in assignment.test_files.values() for path in paths}
    imported = {
        name for path in own for name in imported_words(syntax.parse_or_empty(path.read_bytes()))
    }
    modules = language_named(assignment.table.language).module_names(assignment.table.submit)
    folders = {path.parent for path in own}
    for path in sorted(_neighbours(assignment, folders, len(rubric.table.assignments) == 1)):
        if path.suffix != ".py" or path.resolve() in listed or path.stem in {"conftest", *imported}:
            continue
        tree = syntax.parse_or_empty(path.read_bytes())
        tests = [function for _, function in tests_in(tree)]
        is_ours = bool(modules & imported_words(tree))
        if (tests and is_ours) or (is_test_name(path.name) and path.parent in folders):
            words = (
                f"{path.name} is in no suite, so its tests never run. Add it to the `tests` of a "
                "suite, or remove it."
            )
            yield Problem("no-suite", path, tests[0].lineno if tests else 1, words)


def _neighbours(assignment: Assignment, folders: set[Path], is_alone: bool) -> set[Path]:
    """A folder that holds the course may hold a class's work too, so it is not searched down."""
    root = assignment.root
    courses = (root, *program_folders(assignment))
    around = folders | {up for each in folders for up in each.parents if up.is_relative_to(root)}
    shared = Path(os.path.commonpath(list(folders)))
    found: set[Path] = set()
    for folder in around:
        is_own = is_alone or folder.is_relative_to(shared)
        if is_own and not any(each.is_relative_to(folder) for each in courses):
            found.update(list_files(folder).values())
        else:
            found.update(path for path in folder.iterdir() if path.is_file())
    return found
