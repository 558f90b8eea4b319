"""What a job is asked to do, and what it answers."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from grader.classroom.class_results import STATE
from grader.classroom.downloads.reader import Entry
from grader.results import Adjustment, Results
from grader.rubric.model import Assignment

REPORTS = ("results.json", "report.html", "feedback.html")


@dataclass(frozen=True)
class Setup:
    """What all tasks of one run share."""

    assignment: Assignment
    out: Path
    hide: tuple[Path, ...]
    reveal: bool
    require_sandbox: bool


@dataclass(frozen=True)
class Recipient:
    """A student who gets the submission's grade."""

    folder: str
    adjustments: tuple[Adjustment, ...]

    def home(self, out: Path) -> Path:
        return out / "students" / self.folder


@dataclass(frozen=True)
class Task:
    """One submission: it runs once, however many handed it in."""

    name: str
    entry: Entry
    recipients: tuple[Recipient, ...]
    tree: Mapping[str, bytes] | None = None
    """The entry's files, for a machine that cannot read the download."""

    def record(self, out: Path) -> Path:
        """Where the submission's run is stored."""
        return out / STATE / "runs" / f"{self.recipients[0].folder}.json"


@dataclass(frozen=True)
class Graded:
    """The reports are written."""

    results: tuple[Results, ...]
    """One for each recipient, without the sources and the details of failures."""
    ran: bool


@dataclass(frozen=True)
class Ungraded:
    """Nothing is written."""

    reason: str
    is_fault: bool
    """The grader or the machine failed. Otherwise the submission was refused."""


Answer = Graded | Ungraded
