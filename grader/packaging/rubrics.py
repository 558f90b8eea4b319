"""The rubric of one assignment, rewritten for the place where a zip puts its files."""

import os
import posixpath
from collections.abc import Iterable, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec
import tomli_w

from grader.packaging.language_version import grading_version
from grader.rubric.manual import Manual
from grader.rubric.model import FORMAT, Assignment

# Named one by one, so that a key which is added later stays out of a student's kit.
SHARED_KEYS = (
    *("title", "language", "language_version", "submit", "plugins", "limits"),
    *("structure", "style", "files", "forbidden", "late"),
)


def rubric_text(assignment: Assignment, comment: str, **keys: Any) -> bytes:
    """The assignment's settings and policies, with `keys` for everything that is a path."""
    manual = assignment.table.manual
    shared = {key: getattr(assignment.table, key) for key in SHARED_KEYS}
    shared["language_version"] = grading_version(assignment)
    # The items are the markers' notes.
    shared["manual"] = tuple(Manual(name=each.name, points=each.points) for each in manual)
    document = {"format": FORMAT, "assignments": {assignment.name: _to_toml(shared | keys)}}
    return f"# {comment}\n\n{tomli_w.dumps(document)}".encode()


def _to_toml(value: Any) -> Any:
    """The value as plain dicts and lists, without the keys that are unset or empty."""
    if isinstance(value, msgspec.Struct):
        value = msgspec.to_builtins(value, builtin_types=(datetime,))
    if isinstance(value, dict):
        return {key: _to_toml(each) for key, each in value.items() if each not in (None, (), {})}
    if isinstance(value, list | tuple):
        return list(map(_to_toml, value))
    return value


def path_from_shared_folder(root: Path, names: Iterable[str]) -> str:
    """The path down to `root`, from the nearest folder that also holds all of `names`."""
    top = os.path.commonpath([root, *(os.path.normpath(root / name) for name in names)])
    return root.relative_to(top).as_posix()


def moved_into(folder: str, files: Mapping[str, bytes]) -> dict[str, bytes]:
    return {joined(folder, name): data for name, data in files.items()}


def joined(folder: str, name: str) -> str:
    return posixpath.normpath(posixpath.join(folder, name))
