"""`reveal = "titles"`: name the rule and the method of each hidden test that failed.

A title is the instructor's, and a method is found by reading the test and the template. So a
submission decides only which titles are listed, and can put no word of its own into them.
"""

import ast
import functools
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from grader.results import RevealedTitle, TestResult
from grader.rubric.model import Assignment, Suite
from grader.test_id import TestId

_MOST_METHODS = 3
_UNTITLED = "A test without a title"
_CLASS = re.compile(r"^(?:(?:public|final|abstract) )*(?:class|enum|interface|record) (\w+)")
_METHOD = re.compile(r"^(\s*)(?:(?:async )?def|public[^=(]*?) (\w+)\(")
_SAME_METHOD = {
    "tostring": "str",
    "hashcode": "hash",
    "equals": "eq",
    "noteq": "eq",
    "compareto": "lt",
}
_READERS = ("str", "eq")
_CONSTRUCTOR = "init"


class _Method(NamedTuple):
    owner: str
    """Its class, if it has one."""
    name: str

    def __str__(self) -> str:
        return f"{self.owner}.{self.name}" if self.owner else self.name


def revealed_titles(
    assignment: Assignment, suite: Suite, tests: Sequence[TestResult]
) -> tuple[RevealedTitle, ...]:
    """List the failed hidden tests, each function once. The cases' IDs would show their inputs."""
    if suite.reveal != "titles":
        return ()
    revealed: dict[RevealedTitle, None] = {}
    for test in tests:
        if test.outcome != "passed" and (suite.visibility == "hidden" or test.hidden):
            methods = _methods_of(assignment, suite, test)
            title = _title_of(assignment, suite, test)
            revealed[RevealedTitle(title, ", ".join(map(str, methods)) or None)] = None
    return tuple(revealed)


def _title_of(assignment: Assignment, suite: Suite, test: TestResult) -> str:
    """Return a test's title or, for a generated one, the name of the function it was made from.

    `ddt` and `parameterized` put each case's inputs into its name and its docstring.
    """
    test_id = TestId.parse(test.id)
    name = test_id.function.rpartition("::")[2]
    defined = _definitions(assignment.test_files[suite.name], test_id)
    origins = [each for each in defined if name.startswith(f"{each}_") and each.startswith("test")]
    if origins and name not in defined:
        words = max(origins, key=len).removeprefix("test").replace("_", " ")
        return words.strip().capitalize() or _UNTITLED
    return test.title or _UNTITLED


def _methods_of(assignment: Assignment, suite: Suite, test: TestResult) -> list[_Method]:
    """Return the methods that the title names, or else the few that the test calls.

    Where those are none or many, their class stands for them.
    """
    used = _names_used(assignment.test_files[suite.name], TestId.parse(test.id))
    declared = _declared(assignment.template, suite.judges or assignment.table.submit)
    if any(_key(each.owner) in used for each in declared if each.owner):
        declared = [each for each in declared if not each.owner or _key(each.owner) in used]
    called = [method for method in declared if _key(method.name) in used]
    words = set(map(_key, re.findall(r"\w+", test.title)))
    # A test uses `str` and `==` to read its results far more often than to try those methods.
    plain = [method for method in called if _key(method.name) not in _READERS]
    choices = (
        [method for method in called if _key(method.name) in words],
        plain,
        [method for method in declared if _key(method.name) == "lt" and "sorted" in used],
        [method for method in called if _key(method.name) == "eq"],
    )
    chosen = next(filter(None, choices), [])
    if 0 < len(chosen) <= _MOST_METHODS:
        return chosen
    owners = dict.fromkeys(method.owner for method in chosen or declared)
    return [_Method("", owner) for owner in owners if _key(owner) in used][:_MOST_METHODS]


def _key(name: str) -> str:
    """Return what a name has in common in every language's spelling."""
    key = name.replace("_", "").lower()
    return _SAME_METHOD.get(key, key)


def _declared(template: Mapping[str, bytes], files: Iterable[str]) -> list[_Method]:
    """Return the public functions and methods of the template's files, without constructors."""
    methods = []
    for file in files:
        owner = ""
        for line in template.get(file, b"").decode(errors="replace").splitlines():
            if found := _CLASS.match(line):
                owner = found[1]
            elif found := _METHOD.match(line):
                indent, name = found.groups()
                is_private = name.startswith("_") and not name.endswith("__")
                if not is_private and name != owner and _key(name) != _CONSTRUCTOR:
                    methods.append(_Method(owner if indent else "", name))
    return list(dict.fromkeys(methods))


def _definitions(files: Sequence[Path], test: TestId) -> dict[str, list[str]]:
    """Return what a test's file and its helper files define, each with the names that it uses."""
    paths = [path for path in files if path.as_posix().endswith(test.file)]
    if not paths:
        return {}
    functions: dict[str, list[str]] = {}
    for path in [*sorted(paths[0].parent.glob("*.py")), paths[0]]:
        if path == paths[0] or not path.name.startswith("test_"):
            functions |= _names_by_definition(path, path.stat().st_mtime_ns)
    return functions


def _names_used(files: Sequence[Path], test: TestId) -> set[str]:
    """Return the keys of the names in a test's function, and in the helpers that it uses."""
    functions = _definitions(files, test)
    names = list(functions.get(test.function.rpartition("::")[2], ()))
    for name in names:  # the list grows as helpers are found
        names += [each for each in functions.get(name, ()) if each not in names]
    return set(map(_key, names))


@functools.lru_cache(maxsize=256)
def _names_by_definition(path: Path, _modified: int) -> dict[str, list[str]]:
    """Return the names that each function, or top-level variable, of a file uses."""
    try:
        tree = ast.parse(path.read_bytes())
    except (OSError, SyntaxError, ValueError):
        return {}  # not every kind of test is written in Python
    definitions = {}
    for statement in tree.body:
        if isinstance(statement, ast.Assign) and isinstance(statement.targets[0], ast.Name):
            definitions[statement.targets[0].id] = _names_in(statement.value)
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            definitions[node.name] = _names_in(node)
    return definitions


def _names_in(code: ast.AST) -> list[str]:
    """Return the names and attributes in some code. A comparison counts as `Lt` or `Eq`."""
    names = []
    for node in ast.walk(code):
        if isinstance(node, ast.Attribute):
            names.append(node.attr)
        elif isinstance(node, ast.Name):
            names.append(node.id)
        elif isinstance(node, ast.cmpop):
            names.append(type(node).__name__)
    return names
