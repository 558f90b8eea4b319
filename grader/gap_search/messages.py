"""What the grader and a player send each other. It all travels pickled over their pipes."""

from dataclasses import dataclass
from typing import NamedTuple

from grader.gap_search.outcomes import Outcomes
from grader.gap_search.scripts import Script


@dataclass(frozen=True, kw_only=True)
class PlayerSetup:
    """The first message to a player."""

    language: str
    root: str
    modules: list[str]
    """The top-level names under which scripts import the program."""
    hidden: list[str]
    """The paths that no program may read."""
    permits: list[str]
    """The comparisons that the tests make between an object and plain data."""
    read_as_text: frozenset[str]
    """The classes whose objects are compared by their `str`."""
    seconds: float
    """The rubric's limit, which here bounds the imports."""
    memory_mb: int


class Question(NamedTuple):
    """A script to run."""

    script: Script
    seconds: float
    """The limit on its CPU time."""
    expected: Outcomes | None = None
    """The reference's outcomes, once they are known. They never reach a child."""


@dataclass(frozen=True, kw_only=True)
class Request:
    """Asks a player to run some questions on one program."""

    program: dict[str, bytes]
    working_files: dict[str, bytes]
    questions: bytes
    """A pickled list. A whole class gets the same one, and a player unpickles it once."""
    indices: list[int]
    """Which of them to run."""
    seconds: float
    """After this much wall time, the rest are left unanswered."""
    fresh: bool = False
    """Every script must start from a fresh state, as a test does."""
    seed: int = 0
    """For the program's random numbers."""


class Answer(NamedTuple):
    """What a program did on one question."""

    question: int
    outcomes: Outcomes | None
    """None if they are just the expected ones."""
    seconds: float = 0
    """The reference's CPU time."""
