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
_CLASS = re.compile(r"^(?:(?:public|final|abstract) )*(?:class|enum|interface|record) (\w+)")
_METHOD = re.compile(r"^(\s*)(?:(?:async )?def|public[^=(]*?) (\w+)\(")
_SAME_METHOD = {"tostring": "str", "hashcode": "hash"}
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
            title = test.title or "A test without a title"
            revealed[RevealedTitle(title, ", ".join(map(str, methods)) or None)] = None
    return tuple(revealed)


def _methods_of(assignment: Assignment, suite: Suite, test: TestResult) -> list[_Method]:
    """Return the methods that the title names, or else the few that the test calls."""
    used = _names_used(assignment.test_files[suite.name], TestId.parse(test.id))
    declared = _declared(assignment.template, suite.judges or assignment.table.submit)
    owners = {method.owner for method in declared}
    if any(_key(owner) in used for owner in owners if owner):
        declared = [each for each in declared if not each.owner or _key(each.owner) in used]
    called = [method for method in declared if _key(method.name) in used]
    words = set(map(_key, re.findall(r"\w+", test.title)))
    named = [method for method in called if _key(method.name) in words]
    if named:
        return named[:_MOST_METHODS]
    # A test calls `str` to read its objects far more often than to try that method.
    plain = [method for method in called if _key(method.name) != "str"]
    return plain if len(plain) <= _MOST_METHODS else []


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


def _names_used(files: Sequence[Path], test: TestId) -> set[str]:
    """Return the keys of the names in a test's function, and in the helpers that it calls."""
    paths = [path for path in files if path.as_posix().endswith(test.file)]
    if not paths:
        return set()
    functions: dict[str, ast.AST] = {}
    for path in [*sorted(paths[0].parent.glob("*.py")), paths[0]]:
        if path == paths[0] or not path.name.startswith("test_"):
            functions |= _functions_in(path, path.stat().st_mtime_ns)
    names = [test.function.rpartition("::")[2]]
    for name in names:  # the list grows as helpers are found
        for node in ast.walk(functions.get(name, ast.Pass())):
            found = getattr(node, "attr", None) or getattr(node, "id", None)
            if found and found not in names:
                names.append(found)
    return set(map(_key, names))


@functools.lru_cache(maxsize=256)
def _functions_in(path: Path, _modified: int) -> dict[str, ast.AST]:
    try:
        tree = ast.parse(path.read_bytes())
    except (OSError, SyntaxError, ValueError):
        return {}  # not every kind of test is written in Python
    return {node.name: node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)}
