"""Find what the tests seem to say about points or visibility, and the grader does not hear."""

import ast
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from grader.authoring.init.course_settings import runner_visibility
from grader.files.decoding import decode_text
from grader.kinds.junit.declarations import GRADED_TEST, means_hidden
from grader.languages.python.authoring import syntax
from grader.languages.python.authoring.syntax import Function, last_name
from grader.rubric.model import Assignment
from grader.rubric.problems import Problem
from grader.running.messages import ReferenceRun
from grader.running.reference_run import suite_files, tests_of
from grader.suggestions import listing

_MARKERS = ("weight", "hidden")
_DECORATORS = ("weight", "partial_credit", "visibility", "hide_errors")
_OF_POINTS = frozenset(
    "point points pts score scores scored weight weights weighted credit grade graded worth "
    "marks bonus".split()
)
_OF_VISIBILITY = frozenset("hidden hide visible visibility secret private invisible".split())
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
_ADVICE_ON_POINTS = "Give points with `@pytest.mark.weight(n)`, or gradescope-utils' `@weight(n)`."
_ADVICE_ON_VISIBILITY = "Hide a test with `@pytest.mark.hidden`, or put it in a hidden suite."
_ADVICE_ON_JUNIT = (
    "Give points with `@GradedTest(points = n)`. All of a JUnit suite's tests have its visibility."
)
_ANNOTATION = re.compile(r"@(?:Tag|Category)\([^()]*\)|@[A-Z]\w*")


def check_markers(assignment: Assignment) -> Iterator[Problem]:
    """Name, once for each file, each such marker or decorator that changes nothing."""
    for path in assignment.files_of_kind("pytest"):
        tree = syntax.parse_or_empty(path.read_bytes())
        found = [*_unknown_markers(tree), *_unknown_decorators(tree)]
        yield from _ignored(path, found, _ADVICE_ON_POINTS, _ADVICE_ON_VISIBILITY)
    for path in assignment.files_of_kind("junit"):
        yield from _ignored(path, _annotations(path), _ADVICE_ON_JUNIT, _ADVICE_ON_JUNIT)
    yield from _ignored_runner(assignment)


def _ignored_runner(assignment: Assignment) -> Iterator[Problem]:
    """Name a Gradescope runner that hides tests which the rubric shows."""
    shown = [
        suite.name
        for suite in assignment.table.suites
        if suite.kind == "pytest" and suite.visibility == "visible" and not suite.default_visibility
    ]
    scripts = {path.name: path.read_bytes() for path in sorted(assignment.root.glob("run*.py"))}
    if shown and (found := runner_visibility(scripts)):
        name, value = found
        message = (
            "This runner hides each test that is not marked visible, but the grader does not run "
            f'it. Set `default_visibility` for {listing(shown)}, to "{value}" or "visible".'
        )
        yield Problem("unknown-marker", assignment.root / name, 1, message)


def _ignored(
    path: Path, found: Iterable[tuple[int, str]], on_points: str, on_visibility: str
) -> Iterator[Problem]:
    """Report those of the lines and names that seem to matter, with the advice that fits."""
    first_lines: dict[str, int] = {}
    for line, name in sorted(found):
        first_lines.setdefault(name, line)
    for name, line in first_lines.items():
        words = {word.lower() for word in _WORD.findall(name)}
        if words & _OF_POINTS:
            effect = f"seems to set points, but the grader ignores it here. {on_points}"
        elif words & _OF_VISIBILITY:
            effect = f"seems to say who may see a test, but the grader ignores it. {on_visibility}"
        else:
            continue
        yield Problem("unknown-marker", path, line, f"`{name}` {effect}")


def _annotations(path: Path) -> Iterator[tuple[int, str]]:
    """Yield the annotations of a Java file, such as `@Points`, but for those that are read."""
    for number, line in enumerate(decode_text(path.read_bytes())[0].split("\n"), 1):
        for name in _ANNOTATION.findall(line.partition("//")[0]):
            is_read = name == f"@{GRADED_TEST}" or any(map(means_hidden, re.findall(r"\w+", name)))
            if not is_read and not name.startswith("@DataPoint"):  # JUnit's own, for theories
                yield number, name


def _unknown_markers(tree: ast.Module) -> Iterator[tuple[int, str]]:
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(holder, name) if last_name(holder) == "mark":
                if name not in _MARKERS:
                    yield node.lineno, f"pytest.mark.{name}"
            case ast.Call(args=[ast.Constant(str(name)), _]) if name != "credit":
                if last_name(node) == "record_property":
                    yield node.lineno, f'record_property("{name}")'


def _unknown_decorators(tree: ast.Module) -> Iterator[tuple[int, str]]:
    """Yield the decorators of tests and classes that are neither markers nor gradescope-utils'."""
    known = _known_names(tree)
    holders: list[Function | ast.ClassDef] = [test for _, test in syntax.tests_in(tree)]
    holders += syntax.nodes_of(tree, ast.ClassDef)
    for holder in holders:
        for decorator in holder.decorator_list:
            written = ast.unparse(getattr(decorator, "func", decorator))
            if "mark." in written:
                continue
            # gradescope-utils reads no points from a class.
            is_misplaced = (
                isinstance(holder, ast.ClassDef) and last_name(decorator) in _DECORATORS[:2]
            )
            if is_misplaced or written.partition(".")[0] not in known:
                yield decorator.lineno, f"@{written}"


def _known_names(tree: ast.Module) -> set[str]:
    """The names in a file that stand for gradescope-utils, or for one of pytest's markers."""
    known: set[str] = set()
    for node in ast.walk(tree):
        match node:
            case ast.ImportFrom(str(module), names) if module.startswith("gradescope_utils"):
                known.update(map(syntax.imported_name, names))
            case ast.Import(names):
                ours = [alias for alias in names if alias.name.startswith("gradescope_utils")]
                known.update(map(syntax.imported_name, ours))
            case ast.Assign(targets, value) if "mark." in ast.unparse(value):
                known.update(map(last_name, targets))
    if "*" in known:
        known.update(_DECORATORS)
    return known


def check_files_have_tests(assignment: Assignment, baseline: ReferenceRun) -> Iterator[Problem]:
    """Name each test file in which the reference runs no test."""
    for suite in assignment.table.suites:
        if suite.kind != "pytest":
            continue
        tests = tests_of(assignment, suite, baseline)
        collected = {
            key.partition("::")[0] for key in baseline.groups[suite.visibility].profile.collected
        }
        if not tests and suite.points != 0:
            continue  # that is an error, which names the files
        for file in suite_files(assignment, suite):
            if file not in collected:
                message = (
                    f"This file of the suite `{suite.name}` has no test. pytest looks for "
                    "functions named `test...`, also in a `Test...` or `unittest.TestCase` class."
                )
                yield Problem("no-tests", assignment.root / file, 1, message)
