"""What diagnosis asks of a language: where a program's functions are, and how it may be changed."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from grader.results import Failure
from grader.text import clip

MOST_TURNS = 200_000
MOST_TURNS_OF_ONE_LOOP = 2_000
"""Past both of these, the probes take a test to be stuck in a loop, and stop it."""

_LONGEST_QUOTE = 80


class Edit(NamedTuple):
    """Replace the bytes of a file from `start` up to `end`."""

    file: str
    start: int
    end: int
    text: str

    def overlaps(self, other: "Edit") -> bool:
        return self.file == other.file and self.start < other.end and other.start < self.end


@dataclass(frozen=True)
class Function:
    """A function or method that is not inside another."""

    file: str
    name: str
    """With its class: `Set.add`."""
    line: int
    last_line: int
    mentions: frozenset[str]
    """The names in its body, among which are those of the functions that it calls."""
    runs_on_loading: bool = False
    """Its file calls it, to fill a table perhaps. No test's trace shows that."""

    @property
    def own_name(self) -> str:
        return self.name.rpartition(".")[2]


@dataclass(frozen=True)
class Slip:
    """Source that has the look of a classic mistake. It is blamed only if a failure fits it.

    In every message here, the first line says what is wrong. A second may say what to do.
    """

    file: str
    line: int
    message: str
    repair: tuple[Edit, ...] = ()
    """What would mend it. An experiment can then show whether it is the cause."""
    symptom: str | None = None
    """A pattern for the outcome, message and actual value of a failure that it explains.

    It is empty if any failure that ran the line fits, and None if only an experiment can tell.
    """
    is_declaration: bool = False
    """It does its harm without being run, as a misspelt method's name does."""


@dataclass(frozen=True)
class Change:
    """A small change to try on the student's code. If the tests then pass, `message` holds."""

    file: str
    line: int
    message: str
    edits: tuple[Edit, ...]
    likelihood: float
    """From 0 to 1: how often beginners need a change of this kind. It only orders the trials."""
    symptom: str = ""
    """A pattern as for a `Slip`. The change is tried only for a failure that has it."""
    reached_at: int | None = None
    """The line that a failed test must have run, if the change is to make `line` run at all."""


class Probe(NamedTuple):
    """A place at which a traced program reports. Its number is its position in the list."""

    file: str
    line: int
    wrong_result: str = ""
    """For a probe on a function's result, the message, with `{}` for what it gave."""


class Tracing(NamedTuple):
    """How to make a program report the lines that each test runs.

    At the end of a test the child sends `{"ran": [number], "spun": [number], "gave": [[number,
    type]]}`: the probes that were reached, the loop that was stuck, and results of a wrong type.
    A stuck loop is ended by an error with the message `stuck at probe N`.
    """

    probes: Sequence[Probe]
    edits: Sequence[Edit]
    files: Mapping[str, bytes]
    """What the edited program needs besides."""


class Reading(Protocol):
    """A submission's source, parsed for diagnosis. A file that does not parse has nothing in it."""

    functions: list[Function]
    required: list[Function]
    """The template's."""

    def slips(self) -> Iterator[Slip]:
        """The classic mistakes that the source seems to have, the most telling first."""

    def changes(self, file: str) -> Iterator[Change]:
        """Every small change to a file that might undo a mistake."""

    def tracing(self) -> Tracing:
        """Probes for all the student's files."""

    def reference_version(self, function: Function) -> tuple[Edit, ...]:
        """Edits that put the reference's function in place of this one. Empty if it has no such."""

    def explain(self, failure: Failure) -> Slip | None:
        """What an exception certainly means, if more can be said than its own message does."""


def edited(files: Mapping[str, bytes], edits: Iterable[Edit]) -> dict[str, bytes]:
    """Return the files with edits that do not overlap. Insertions at one place keep their order."""
    pieces: dict[str, list[bytes]] = {}
    copied_up_to: dict[str, int] = {}
    for edit in sorted(edits, key=lambda each: (each.start, each.end)):
        unchanged = files.get(edit.file, b"")[copied_up_to.get(edit.file, 0) : edit.start]
        pieces.setdefault(edit.file, []).extend([unchanged, edit.text.encode()])
        copied_up_to[edit.file] = edit.end
    result = dict(files)
    for file, parts in pieces.items():
        result[file] = b"".join(parts) + files.get(file, b"")[copied_up_to[file] :]
    return result


def quoted(code: str) -> str:
    """Return source code as a message shows it: short, on one line, and in backticks."""
    one_line = " ".join(line.strip() for line in code[: 10 * _LONGEST_QUOTE].splitlines())
    return "`" + clip(one_line.replace("`", "'"), _LONGEST_QUOTE) + "`"
