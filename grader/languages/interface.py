"""All that the rest of the grader knows about a language."""

from __future__ import annotations

import importlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from grader.languages.tokens import Tokenizer
    from grader.results import Finding, TestResult
    from grader.rubric.model import Assignment
    from grader.sandbox.launcher import Cell, Child, Launcher
    from grader.submission import Submission


@dataclass(frozen=True)
class Observation:
    """What one child reported of the live objects. Untrusted JSON of any shape."""

    data: Any
    hidden: bool
    """It was seen under a hidden suite, so any text in it may be a hidden input."""


class Runtime(Protocol):
    """Runs one program, a submission with the provided files, in confined children."""

    grace: float
    """CPU seconds added to every limit, for what the runtime spends on loading and compiling."""

    def start(self, cell: Cell) -> Child:
        """Start a child that speaks the protocol. The program's files are in `cell.code`."""

    def close(self) -> None:
        """End whatever was kept warm."""


class Language(Protocol):
    name: str
    suffix: str
    """Of source files, with its dot."""

    def modules(self, files: Iterable[str]) -> set[str]:
        """The top-level names under which tests import these files."""

    def build(self, assignment: Assignment, program: Mapping[str, bytes]) -> dict[str, bytes]:
        """The program with whatever its children need besides, such as its compiled form."""

    def runtime(self, launcher: Launcher) -> Runtime:
        """Raise `AssignmentError` if the language's tools are not installed."""

    def watch(self, assignment: Assignment) -> Any:
        """JSON that tells the child what to observe for `inspect`, or None."""

    def inspect(
        self, assignment: Assignment, submission: Submission, seen: Sequence[Observation]
    ) -> list[Finding]:
        """Breaches of the rubric's structure, style and forbidden tables. Runs no student code."""

    def reword(self, assignment: Assignment, test: TestResult) -> TestResult:
        """The result with this language's names in place of the suite's."""

    def close(self) -> None:
        """End whatever `build` and `inspect` keep warm. They start it again if they need it."""


def language_named(name: str) -> Language:
    language: Language = importlib.import_module(f"grader.languages.{name}.language").LANGUAGE
    return language


def tokenizer_named(name: str) -> Tokenizer:
    """From the sources of one program to the passages of each. It takes any text at all."""
    tokenizer: Tokenizer = importlib.import_module(f"grader.languages.{name}.tokens").passages
    return tokenizer
