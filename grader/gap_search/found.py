"""`Gaps`: what a search has found. `gaps.json` is this, as JSON."""

from msgspec import Struct

FORMAT = 1


class Gap(Struct, frozen=True, kw_only=True):
    """A script on which some submissions differ from the reference, though they pass the tests."""

    students: tuple[str, ...]
    """The IDs of those who differ."""
    reproduce: str
    """Lines to paste and run, in the assignment's language."""
    expected: str
    """What the reference gives."""
    actual: str
    """What most of `students` give."""
    results: dict[str, str]
    """What each of them gives."""
    function: str
    """The script's last call, such as `Deck.draw`."""
    agreeing: int
    """How many submissions give what the reference does."""
    asked: int
    """How many ran the script."""
    test: str | None = None
    """Its test in `test_gaps.py`."""


class Gaps(Struct, frozen=True, kw_only=True):
    """The result of `grader gaps`. No grade depends on it."""

    format: int = FORMAT
    assignment: str
    title: str
    gaps: tuple[Gap, ...]
    reference_differs: tuple[Gap, ...]
    """Scripts on which nearly the whole class agrees, and the reference may be wrong."""
    agreement: float
    """The percentage of submissions that had to agree."""
    seed: int
    scripts: int
    """How many the class ran."""
    searched: tuple[str, ...]
    """The submissions that pass the tests of at least one function or class."""
    names: dict[str, str]
    """Of all submissions, by ID. A name is empty if the download has none."""
    left_out: dict[str, str]
    """Why each other submission was not searched."""
    unused_suites: dict[str, str]
    """Why each of these suites gave no calls to vary."""
    notes: tuple[str, ...]
    """What limits the evidence, in words."""

    @property
    def students(self) -> list[str]:
        """The IDs of all who differ in some gap."""
        return sorted({student for gap in self.gaps for student in gap.students})
