"""The list of languages, and all that the rest of the grader may ask of one.

To add a language, give it a folder with a `language.py` that defines `LANGUAGE`, and add its name
to `LanguageName`.
"""

from __future__ import annotations

import importlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Protocol, get_args

if TYPE_CHECKING:
    from grader.boundary.call_writer import CallWriter
    from grader.languages.authoring import Toolkit
    from grader.languages.diagnosis import Reading
    from grader.languages.source_files import FileConventions
    from grader.languages.tokens import Tokenizer
    from grader.languages.tools import Tool
    from grader.languages.versions import Versions
    from grader.results import Finding, TestResult
    from grader.rubric.model import Assignment
    from grader.sandbox.launcher import Child, Launcher, Workdir
    from grader.submission import Submission

LanguageName = Literal["python", "java"]
"""Each is the name of a folder beside this file, and a value of the rubric's `language`."""


@dataclass(frozen=True, kw_only=True)
class Language:
    """One programming language: what its files look like, and where its other parts are.

    Every command loads every language's description, so making one must be cheap. The parts that
    are slow to import are functions, which import the part when they are first called.
    """

    name: str
    title: str
    """As a sentence names it: `Java`."""
    files: FileConventions
    module_names: Callable[[Iterable[str]], set[str]]
    """From a program's files to the top-level names under which tests import them."""
    tool_files: str = ""
    """A pattern for the names of files that its compilers and build tools leave. They are free."""
    tools: tuple[Tool, ...] = ()
    """The programs that it needs on a machine."""
    uses_several_cores: bool = False
    """Its runtime works in the background, as a JVM does, so a job must not be kept to one core."""
    is_compiled: bool = False
    """Each change to a program needs a compiler, so diagnosis can afford fewer experiments."""
    file_moves: str = ""
    """A pattern for its calls that fail where the kernel cannot move a file to another folder."""
    versions: Versions

    execution: Callable[[], Execution]
    inspector: Callable[[], Inspector]
    tokenizer: Callable[[], Tokenizer]
    reader: Callable[[Assignment, Mapping[str, bytes]], Reading]
    """Parses a submission's files for diagnosis."""
    toolkit: Callable[[], Toolkit] | None = None
    """None if `template` and `mutate` do not support it."""
    read_notebook: Callable[[str, bytes, str], NotebookCode] | None = None
    """Takes a notebook's path, its contents, and the name of the source file that it stands for.
    Raises `InputError` if it cannot be read. None if the language has no notebooks."""

    @property
    def suffix(self) -> str:
        """Of source files, with its dot."""
        return self.files.suffix


@dataclass(frozen=True)
class NotebookCode:
    """What is graded of a notebook."""

    script: bytes
    """As `grader/notebook_script.py` describes it. Empty if the notebook has no code."""
    notes: list[str]
    """Each cell that was left out, and why."""


class Execution(Protocol):
    """The part of a language that runs a submission. A module with these functions will do."""

    def build(self, assignment: Assignment, program: Mapping[str, bytes]) -> dict[str, bytes]:
        """The program with whatever its children need besides, such as its compiled form."""

    def compile_errors(self, built: Mapping[str, bytes]) -> list[tuple[str, int, str]]:
        """The file, line and message of each error that `build` met in this result of it."""

    def runtime(self, launcher: Launcher) -> Runtime:
        """Raise `AssignmentError` if the language's tools are not installed."""

    def call_writer(self) -> type[CallWriter]:
        """The class that writes a failed test's calls with this language's operators."""

    def reword(self, assignment: Assignment, test: TestResult) -> TestResult:
        """The result with this language's names in place of the suite's."""

    def close(self) -> None:
        """End whatever `build` keeps warm. It is started again if it is needed."""


class Runtime(Protocol):
    """Runs one program, a submission with the provided files, in confined children."""

    grace: float
    """CPU seconds added to every limit, for what the runtime spends on loading and compiling."""

    def start(self, workdir: Workdir) -> Child:
        """Start a child that speaks the protocol. The program's files are in `workdir.code`."""

    def close(self) -> None:
        """End whatever was kept warm."""


@dataclass(frozen=True)
class Observation:
    """What one child reported of the live objects. Untrusted JSON of any shape."""

    data: Any
    hidden: bool
    """It was seen under a hidden suite, so any text in it may be a hidden input."""


class Inspector(Protocol):
    """The part of a language that checks source against the rubric. A module will do."""

    def watch(self, assignment: Assignment) -> Any:
        """JSON that tells the child what to observe for `inspect`, or None."""

    def inspect(
        self, assignment: Assignment, submission: Submission, seen: Sequence[Observation]
    ) -> list[Finding]:
        """Violations of the structure, style and forbidden tables. Runs no student code."""

    def close(self) -> None:
        """End whatever `inspect` keeps warm. It is started again if it is needed."""


def language_named(name: str) -> Language:
    language: Language = importlib.import_module(f"grader.languages.{name}.language").LANGUAGE
    return language


def all_languages() -> list[Language]:
    return [language_named(name) for name in get_args(LanguageName)]


def source_suffixes() -> tuple[str, ...]:
    """What source files end in, in any language, such as `.py`."""
    return tuple(language.suffix for language in all_languages())


def language_titles() -> str:
    """For a message: `Python or Java`."""
    return " or ".join(language.title for language in all_languages())
