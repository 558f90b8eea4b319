"""Find mistakes by reading the tests: those that assert nothing, and those that never run.

The tests are Python, whatever language they grade.
"""

import ast
import contextlib
import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from grader.imports import imported_words
from grader.kinds.table import KINDS
from grader.languages.interface import language_named
from grader.languages.python.authoring import syntax
from grader.languages.python.authoring.syntax import Function, last_name, tests_in
from grader.rubric.model import Assignment, Rubric
from grader.rubric.paths import find_tests, is_test_name, list_files
from grader.rubric.problems import Problem
from grader.running.suite_files import program_folders, relative_path

_CHECK_PREFIXES = (
    "assert",
    "fail",
    "raises",
    "warns",
    "deprecated_call",
    "check_call",
    "check_output",
    "set_score",
    "set_leaderboard_value",
)
_NOT_CHECK_PREFIXES = ("fail_", "failure", "failed")
_READ_DOCSTRINGS = ("testmod", "DocTestSuite", "run_docstring_examples")


def check_assertions(assignment: Assignment, sources: Mapping[str, bytes]) -> Iterator[Problem]:
    """Report each test that cannot fail, or that a later one of the same name replaces."""
    trees = {}
    for name, data in sources.items():
        if name.endswith(".py"):
            trees[name] = syntax.parse_or_empty(data)
    support = map(syntax.parse_or_empty, assignment.support.values())
    helpers = _checking_helpers([*trees.values(), *support])
    for path in assignment.files_of_kind("pytest"):
        tree = trees[relative_path(path, assignment)]
        yield from _check_file(path, tree, helpers)
        yield from _check_doctests(path, tree)


def _check_doctests(path: Path, tree: ast.Module) -> Iterator[Problem]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and node.args and last_name(node) in _READ_DOCSTRINGS:
            message = (
                f"`{last_name(node)}` takes the examples from the submission, so deleting them "
                'passes it. To run your own, use a suite with `kind = "doctest"`.'
            )
            yield Problem("student-doctests", path, node.lineno, message)


def _check_file(path: Path, tree: ast.Module, helpers: set[str]) -> Iterator[Problem]:
    defined_at: dict[str, int] = {}
    for name, test in tests_in(tree):
        if name in defined_at:
            message = f"{name} never runs: line {test.lineno} defines it again. Rename one."
            yield Problem("shadowed-test", path, defined_at[name], message)
        defined_at[name] = test.lineno
        is_skipped = "skip" in map(last_name, test.decorator_list)
        if not is_skipped and not _checks_something(test, helpers):
            message = f"{name} asserts nothing"
            if syntax.nodes_of(test, ast.Assert):
                message += ": its `assert` is always true"
            message += ", so any code that does not raise passes it."
            yield Problem("no-assertion", path, test.lineno, message)


def _checking_helpers(trees: list[ast.Module]) -> set[str]:
    """The helpers and fixtures that assert something, themselves or through others."""
    functions: list[Function] = []
    for tree in trees:
        functions += [node for node in ast.walk(tree) if isinstance(node, Function)]
    found: set[str] = set()
    while True:
        count = len(found)
        for function in functions:
            if function.name not in found and _checks_something(function, found):
                found.add(function.name)
        if len(found) == count:
            return {name for name in found if not name.startswith("test")}


def _checks_something(function: Function, helpers: set[str]) -> bool:
    return any(_is_check(node, helpers) for node in ast.walk(function))


def _is_check(node: ast.AST, helpers: set[str]) -> bool:
    """Whether this node can fail a test on purpose. A parameter may name a fixture that can."""
    name = node.arg if isinstance(node, ast.arg) else last_name(node)
    match node:
        case ast.Raise():
            return True
        case ast.Assert(test):
            return not _is_always_true(test)
        case ast.Call(args=[first, *_]) if name == "assertTrue":
            return not _is_always_true(first)
        case ast.Call(args=[ast.Constant("credit"), _]) if name == "record_property":
            return True
        case ast.Call() if name.startswith(_CHECK_PREFIXES):
            return name in helpers or not name.startswith(_NOT_CHECK_PREFIXES)
    return name in helpers


def _is_always_true(test: ast.expr) -> bool:
    match test:
        case ast.Constant(value):
            return bool(value)
        case ast.Tuple([_, *_]) | ast.List([_, *_]) | ast.GeneratorExp() | ast.Lambda():
            return True
        case ast.BoolOp(ast.Or(), values):
            return any(map(_is_always_true, values))
    return False


def check_strays(assignment: Assignment, rubric: Rubric) -> Iterator[Problem]:
    """Report the test files that no suite of any assignment lists."""
    listed = _files_in_any_suite(assignment.root, rubric)
    folders = set()
    helper_modules = {"conftest"}
    for path in assignment.files_of_kind("pytest"):
        folders.add(path.parent)
        helper_modules |= imported_words(syntax.parse_or_empty(path.read_bytes()))
    if not folders:
        return
    submitted = language_named(assignment.table.language).module_names(assignment.table.submit)
    is_only_assignment = len(rubric.table.assignments) == 1

    for path in sorted(_files_near(assignment, folders, is_only_assignment)):
        if path.suffix != ".py" or path.resolve() in listed or path.stem in helper_modules:
            continue
        tree = syntax.parse_or_empty(path.read_bytes())
        tests = [function for _, function in tests_in(tree)]
        tests_this_assignment = bool(tests and submitted & imported_words(tree))
        if tests_this_assignment or (is_test_name(path.name) and path.parent in folders):
            message = (
                f"{path.name} is in no suite, so its tests never run. Add it to the `tests` of a "
                "suite, or remove it."
            )
            yield Problem("no-suite", path, tests[0].lineno if tests else 1, message)


def _files_in_any_suite(root: Path, rubric: Rubric) -> set[Path]:
    found: set[Path] = set()
    for table in rubric.table.assignments.values():
        for suite in table.suites:
            for entry in suite.tests:
                with contextlib.suppress(OSError):
                    found |= {path.resolve() for path in find_tests(root, entry, KINDS[suite.kind])}
    return found


def _files_near(assignment: Assignment, folders: set[Path], is_only_assignment: bool) -> set[Path]:
    """The files in the tests' `folders`, and in the folders above them up to the rubric's."""
    root = assignment.root
    to_search = set(folders)
    for folder in folders:
        to_search.update(parent for parent in folder.parents if parent.is_relative_to(root))
    shared = Path(os.path.commonpath(list(folders)))
    course_folders = (root, *program_folders(assignment))
    found: set[Path] = set()
    for folder in to_search:
        is_own = is_only_assignment or folder.is_relative_to(shared)
        # A folder that holds the course may hold a class's work too, so its subfolders are skipped.
        holds_course = any(each.is_relative_to(folder) for each in course_folders)
        if is_own and not holds_course:
            found.update(list_files(folder).values())
        else:
            found.update(filter(Path.is_file, folder.iterdir()))
    return found
