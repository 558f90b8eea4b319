"""The requests that a job gets, and its answers. They travel pickled over its pipes.

A job gets `BatchSettings`, then `REFERENCE_RUN`, and then any number of `Task`s. It replies None to
the first two, and an `Answer` to a task. To any request it may reply with an exception.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Final, Literal

from grader.classroom.class_results import STATE_FOLDER
from grader.classroom.downloads.reader import Entry
from grader.marks.book import StudentMarks
from grader.reports.class_links import ClassLinks
from grader.results import Adjustment, Results
from grader.rubric.model import Assignment

REPORTS = ("results.json", "report.html", "feedback.html")
"""The files in each student's folder."""
REFERENCE_RUN: Final = "baseline"
"""Asks a job to make the reference run, or to load it from the cache."""


@dataclass(frozen=True)
class BatchSettings:
    """What all tasks of one run share."""

    assignment: Assignment
    out: Path
    """The class folder."""
    hide: tuple[Path, ...]
    """Paths that no submission may read, such as its classmates' work."""
    reveal: bool
    require_sandbox: bool
    experiments: bool = True


@dataclass(frozen=True)
class Recipient:
    """A student who gets the submission's grade."""

    folder: str
    adjustments: tuple[Adjustment, ...]
    marks: StudentMarks
    links: ClassLinks

    def report_folder(self, out: Path) -> Path:
        return out / "students" / self.folder


@dataclass(frozen=True)
class Task:
    """One submission: it runs once, however many handed it in."""

    name: str
    entry: Entry
    recipients: tuple[Recipient, ...]
    tree: Mapping[str, bytes] | None = None
    """The entry's files, for a machine that cannot read the download."""

    def stored_run_path(self, out: Path) -> Path:
        return out / STATE_FOLDER / "runs" / f"{self.recipients[0].folder}.json"


@dataclass(frozen=True)
class Graded:
    """The answer for a submission that was graded. The job has written its reports."""

    results: tuple[Results, ...]
    """One for each recipient, without the sources and the details of failures."""
    ran: bool
    """False if a stored run was reused."""


@dataclass(frozen=True)
class Ungraded:
    """The answer for a submission that could not be graded. The job has written nothing."""

    reason: str
    is_fault: bool
    """The grader or the machine failed. Otherwise the submission was refused."""


Request = BatchSettings | Literal["baseline"] | Task
Answer = Graded | Ungraded
