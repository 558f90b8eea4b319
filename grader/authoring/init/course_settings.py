"""Read the settings that a course keeps outside its tests: in a runner, or in `problem.yaml`."""

import ast
import re
from collections.abc import Iterator, Mapping
from typing import Any, get_args

from grader.languages.python.authoring.syntax import last_name, nodes_of, parse_or_empty
from grader.results import GradescopeVisibility
from grader.rubric.model import DoctestOption

_VISIBILITY_POSITION = 5
_TOLERANCE = re.compile(r"float_(absolute_|relative_|)tolerance\W+?(\d*\.?\d+(?:[eE]-?\d+)?)")
_TOLERANCE_KEYS = {
    "": ("tolerance", "relative_tolerance"),
    "absolute_": ("tolerance",),
    "relative_": ("relative_tolerance",),
}


def runner_visibility(files: Mapping[str, bytes]) -> tuple[str, GradescopeVisibility] | None:
    """Return the file whose `JSONTestRunner` hides tests by default, and the value that it uses.

    A value that is worked out as the runner starts is taken to hide them.
    """
    for path, tree in _scripts_with(b"JSONTestRunner", files):
        for call in nodes_of(tree, ast.Call):
            if last_name(call) != "JSONTestRunner":
                continue
            given = call.args[_VISIBILITY_POSITION : _VISIBILITY_POSITION + 1]
            given += [each.value for each in call.keywords if each.arg in ("visibility", None)]
            for node in given:
                value: Any = node.value if isinstance(node, ast.Constant) else "hidden"
                if value not in ("visible", None):
                    return path, value if value in get_args(GradescopeVisibility) else "hidden"
    return None


def doctest_options(files: Mapping[str, bytes]) -> tuple[DoctestOption, ...] | None:
    """Return the flags that a script or pytest's settings give to every doctest."""
    words: set[str] = set()
    for _, tree in _scripts_with(b"optionflags", files):
        words.update(map(last_name, ast.walk(tree)))
    for path in files:
        if path.endswith((".ini", ".cfg", ".toml")):
            text = files[path].decode(errors="replace")
            for value in re.findall(r"(?m)^doctest_optionflags\s*=(.*(?:\n[ \t]+.*)*)", text):
                words.update(re.findall(r"\w+", value))
    return tuple(option for option in get_args(DoctestOption) if option in words) or None


def kattis_comparison(files: Mapping[str, bytes]) -> dict[str, Any]:
    """Return the keys with which a suite compares as a Kattis problem does, if this is one."""
    if "problem.yaml" not in files:
        return {}
    text = re.sub(r"#.*", "", files["problem.yaml"].decode(errors="replace"))
    keys: dict[str, Any] = {"compare": "lines" if "space_change_sensitive" in text else "tokens"}
    for sort, number in _TOLERANCE.findall(text):
        keys |= dict.fromkeys(_TOLERANCE_KEYS[sort], float(number))
    return keys


def _scripts_with(word: bytes, files: Mapping[str, bytes]) -> Iterator[tuple[str, ast.Module]]:
    for path in files:
        if path.endswith(".py") and word in files[path]:
            yield path, parse_or_empty(files[path])
