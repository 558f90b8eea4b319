"""How a language runs a whole program, as a user does in a terminal.

A language's folder has a `console.py` that defines `CONSOLE`. Only `kind = "io"` needs it.
"""

from __future__ import annotations

import importlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from grader.sandbox.launcher import Child, Launcher, Workdir


class Main(NamedTuple):
    """What to run, of the program in a workdir's `code` folder."""

    file: str
    arguments: Sequence[str]
    modules: Sequence[str]
    """The program's top-level names, which may hide the library's."""
    seed: int


@dataclass(frozen=True, kw_only=True)
class Console:
    """One language's way to run a file's `main`."""

    file_of: Callable[[str, Sequence[str]], str | None]
    """From a suite's `run`, and the names of a program's files, to the one that it means."""
    command: Callable[[str, Sequence[str]], str]
    """From that file and the arguments to the command that a student would type."""
    start: Callable[[Launcher, Workdir, Main, Sequence[int]], Child]
    """Starts it, with three pipe ends as its standard input, output and error.

    Before any of the program's code runs, the child writes a NUL to standard error. If an exception
    ends the program, it writes another, and one line of JSON with the keys `name`, `message`,
    `frames` and `cause`: `error`, `unwritten`, `missing` or `memory`.
    """
    grace: float
    """The CPU seconds that it may take to start, which are not charged."""
    entry: str = ""
    """The `module:function` of its children, if they are Python, to be imported ahead."""


def console_for(language: str) -> Console:
    console: Console = importlib.import_module(f"grader.languages.{language}.console").CONSOLE
    return console
