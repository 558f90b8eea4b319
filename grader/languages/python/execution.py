"""Runs Python submissions. Nothing is compiled, and the suites already use Python's names."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from grader.boundary.call_writer import CallWriter
    from grader.results import TestResult
    from grader.rubric.model import Assignment
    from grader.sandbox.launcher import Child, Launcher, Workdir

_ENTRY = "grader.languages.python.child.server:main"
_SCRIPT_ENTRY = "grader.languages.python.child.scripts:main"


class Interpreters:
    """Starts each child from the launcher's warm interpreter."""

    grace = 0.0

    def __init__(self, launcher: Launcher) -> None:
        self._launcher = launcher
        launcher.warm(_ENTRY)

    def start(self, workdir: Workdir) -> Child:
        return self._launcher.start_python(workdir, _ENTRY)

    def start_script(self, workdir: Workdir, streams: Sequence[int]) -> Child:
        """Start a child that runs one script, with these three standard streams."""
        return self._launcher.start_python(workdir, _SCRIPT_ENTRY, streams)

    def close(self) -> None:
        """The launcher owns the warm interpreter, and ends it."""


def build(assignment: Assignment, program: Mapping[str, bytes]) -> dict[str, bytes]:
    return dict(program)


def compile_errors(built: Mapping[str, bytes]) -> list[tuple[str, int, str]]:
    return []


def runtime(launcher: Launcher) -> Interpreters:
    return Interpreters(launcher)


def call_writer() -> type[CallWriter]:
    from grader.boundary.call_writer import CallWriter  # only the test process needs it

    return CallWriter


def reword(assignment: Assignment, test: TestResult) -> TestResult:
    return test


def close() -> None:
    """`build` keeps nothing warm."""
