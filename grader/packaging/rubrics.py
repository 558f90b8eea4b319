"""The rubric of one assignment, rewritten for the place where a zip puts its files."""

import os
import posixpath
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec
import tomli_w

from grader.rubric.model import FORMAT, Assignment

# Named one by one, so that a key which is added later stays out of a student's kit.
SHARED_KEYS = (
    *("title", "language", "submit", "plugins", "limits"),
    *("structure", "style", "files", "forbidden", "late"),
)


def rubric_text(assignment: Assignment, comment: str, **keys: Any) -> bytes:
    """The assignment's settings and policies, with `keys` for everything that is a path."""
    shared = {key: getattr(assignment.table, key) for key in SHARED_KEYS}
    document = {"format": FORMAT, "assignments": {assignment.name: _plain(shared | keys)}}
    return f"# {comment}\n\n{tomli_w.dumps(document)}".encode()


def _plain(value: Any) -> Any:
    if isinstance(value, msgspec.Struct):
        value = msgspec.to_builtins(value, builtin_types=(datetime,))
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items() if each not in (None, (), {})}
    return [*map(_plain, value)] if isinstance(value, list | tuple) else value


def below_shared_folder(root: Path, names: Iterable[str]) -> str:
    """The path down to `root`, from the nearest folder that also holds all of `names`."""
    top = os.path.commonpath([root, *(os.path.normpath(root / name) for name in names)])
    return root.relative_to(top).as_posix()


def joined(folder: str, name: str) -> str:
    return posixpath.normpath(posixpath.join(folder, name))
