"""Python, as the rest of the grader sees it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from grader.languages.interface import Observation
    from grader.results import Finding, TestResult
    from grader.rubric.model import Assignment
    from grader.sandbox.launcher import Cell, Child, Launcher
    from grader.submission import Submission

_ENTRY = "grader.languages.python.child.server:main"


class _Runtime:
    grace = 0.0

    def __init__(self, launcher: Launcher) -> None:
        self._launcher = launcher
        launcher.warm(_ENTRY)

    def start(self, cell: Cell) -> Child:
        return self._launcher.start_python(cell, _ENTRY)

    def close(self) -> None:
        pass  # the launcher owns the warm interpreter


class _Python:
    name = "python"
    suffix = ".py"

    def modules(self, files: Iterable[str]) -> set[str]:
        tops = {file.removesuffix(".py").partition("/")[0] for file in files if file[-3:] == ".py"}
        return tops - {"__init__", "conftest"}

    def build(self, assignment: Assignment, program: Mapping[str, bytes]) -> dict[str, bytes]:
        return dict(program)

    def runtime(self, launcher: Launcher) -> _Runtime:
        return _Runtime(launcher)

    def watch(self, assignment: Assignment) -> Any:
        from grader.languages.python import inspection

        return inspection.watch(assignment)

    def inspect(
        self, assignment: Assignment, submission: Submission, seen: Sequence[Observation]
    ) -> list[Finding]:
        from grader.languages.python import inspection

        return inspection.inspect(assignment, submission, seen)

    def reword(self, assignment: Assignment, test: TestResult) -> TestResult:
        return test

    def close(self) -> None:
        from grader.languages.python.inspection.parser_process import TRIAL

        TRIAL.close()


LANGUAGE = _Python()
