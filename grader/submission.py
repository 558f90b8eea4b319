"""The `Submission`: a student's work as every stage after intake sees it."""

from dataclasses import dataclass

from grader.results import Finding


@dataclass(frozen=True)
class Submission:
    """One student's work, in memory and repaired.

    `grader.intake.reader` builds it from what was handed in, and nothing changes it afterwards.
    It may be incomplete: `problems` then says what is missing.
    """

    name: str
    files: dict[str, bytes]
    """By relative POSIX path: the required files under their right names, and the student's
    own helper modules and small data files. Source is UTF-8 with LF line ends. Copies of
    provided files are left out."""
    origins: dict[str, str]
    """Where each of `files` lay in what was handed in."""
    findings: tuple[Finding, ...] = ()
    """Submission errors, if the rubric has a `files` table."""
    problems: tuple[str, ...] = ()
    """Faults of the whole, in words: it is empty, lacks a file, is another assignment."""
    notes: tuple[str, ...] = ()
    """Each repair, in words."""
    handed_in: tuple[str, ...] = ()
    """The path of every file, graded or not, from the folder in which the work was found."""
