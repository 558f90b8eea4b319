"""The interface between the authoring commands and a language.

`template` and `mutate` need a language's `Toolkit`. `validate` uses it if there is one.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

from grader.errors import InputError
from grader.languages.interface import language_named
from grader.rubric.model import Assignment, Rubric
from grader.suggestions import listing, suggestion

Order = Literal["alone", "forwards", "backwards"]
FolderRole = Literal["starter", "tests", "solution"]

_FOLDER_NAMES: dict[FolderRole, str] = {
    "starter": r"(.*[_-])?(start(er)?|template|tpl|skel(eton)?|stubs?|scaffold|handout)"
    r"([_ -]?(code|files))?",
    "tests": r"(.*[_-]|unit)?tests?|testing|spec",
    "solution": r"(.*[_-])?(solutions?|soln?|ref(erence)?|answers?|model|src|lib)",
}


def folder_role(folder: str) -> FolderRole | None:
    """What a folder of an existing project holds, if its name or that of one above it says."""
    for role, pattern in _FOLDER_NAMES.items():
        if any(re.fullmatch(pattern, name, re.IGNORECASE) for name in folder.split("/")):
            return role
    return None


@dataclass(frozen=True, kw_only=True)
class Mutant:
    """One small fault in one file of the reference."""

    id: str
    """It changes only with the statement that it is in, and the names around that."""
    file: str
    line: int
    kind: str
    """The fault in words, such as `a copy not made`."""
    span: tuple[int, int]
    """The bytes that `text` replaces."""
    text: str
    lines: tuple[int, ...]
    """A test that runs no statement which starts on these lines will not notice it."""

    def planted_in(self, source: bytes) -> bytes:
        """The file's source with this fault applied."""
        return source[: self.span[0]] + self.text.encode() + source[self.span[1] :]


@dataclass
class PlainRun:
    """The results of the reference under plain pytest, by each test's key."""

    passed: dict[str, dict[Order, bool]] = field(default_factory=dict)
    lines: dict[str, frozenset[tuple[str, int]]] = field(default_factory=dict)
    """The file and first line of each statement that a test runs, where that is known."""


class Toolkit(Protocol):
    """What a language can do for an instructor who is writing an assignment."""

    def derive(
        self, reference: Mapping[str, bytes], submit: Sequence[str], tests: Mapping[str, bytes]
    ) -> dict[str, bytes]:
        """The files of a template: stubs of `submit`, and the other files that students need."""

    def unmarked_answers(
        self, file: str, solution: bytes, stub: bytes
    ) -> Iterator[tuple[int, str]]:
        """The line and name of each function that the stub gives away."""

    def mutants(self, file: str, solution: bytes, stub: bytes) -> list[Mutant]:
        """The mutants of one file, in the part that students write."""

    def run_plainly(
        self,
        assignment: Assignment,
        orders: Sequence[Order],
        *,
        trace: bool = False,
        hash_seed: int = 0,
        without: Sequence[str] = (),
    ) -> PlainRun:
        """Run the tests on the reference with no grader between them, once in each of `orders`.

        With `trace`, the result has the lines that each test runs. `without` lists the keys of
        tests to skip.
        """


def choose_with_toolkit(rubric: Rubric, name: str | None, command: str) -> tuple[str, Toolkit]:
    """The name and toolkit of the named assignment, or of the only one.

    Raises `InputError`, which mentions `command`, if the language has no toolkit.
    """
    tables = rubric.table.assignments
    if name is None and len(tables) > 1:
        raise InputError(
            f"{rubric.path.name} has {listing(tables, most=50)}. Choose one with --assignment."
        )
    (name,) = names_to_author(rubric, name)
    language = language_named(tables[name].language)
    if language.toolkit is None:
        raise InputError(
            f"`grader {command}` is Python-only, and `{name}` is in {language.title}. "
            "`grader validate` works for every language."
        )
    return name, language.toolkit()


def names_to_author(rubric: Rubric, name: str | None) -> list[str]:
    """The named assignment, or all of them. Raises `InputError` for a student kit."""
    tables = rubric.table.assignments
    if name is not None and name not in tables:
        raise InputError(
            f"{rubric.path.name} has no assignment `{name}`.{suggestion(name, tables)}"
        )
    names = list(tables) if name is None else [name]
    if any(tables[each].reference is None for each in names):
        raise InputError(
            f"{rubric.path} belongs to a student kit, which has no reference. "
            "To try your work, run `grader check`."
        )
    return names
