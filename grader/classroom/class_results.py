"""The stored results of a class: all that the gradebook, the exports and the dashboard read."""

from pathlib import Path
from typing import Literal, TypeVar

import msgspec
from msgspec import Struct

from grader.classroom.people import Person
from grader.errors import InputError
from grader.marks.scheme import Scheme
from grader.results import Adjustment, Sandbox
from grader.versions import refuse_later_format

_Stored = TypeVar("_Stored")

FORMAT = 1
STATE_FOLDER = ".grader"
"""The folder, in a class folder, for what the next run needs. None of it is for students."""


class RowMarks(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What marking by hand adds to a row."""

    stamp: str = ""
    """Of the marks that the row and the student's reports show."""
    files: str = ""
    """A hash of the files that were graded."""
    manual: tuple[int | float | None, ...] = ()
    """The scores, in the order of the scheme's categories. None is not marked yet."""
    corrections: int | float = 0
    """The points of waivers, of overrides, and of comments outside the categories."""
    kept: int | float = 0
    """The points that keep the score as high as it was before a regrade."""
    is_given: bool = False
    """A marker gave the score as a whole."""
    remarks: tuple[str, ...] = ()
    concerns: tuple[str, ...] = ()
    """The row's `attention` without the marks."""


class StudentRow(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One row of the gradebook."""

    student: str
    person: Person = Person()
    status: Literal["graded", "unmarked", "ungraded", "missing"]
    reason: str = ""
    """Why there is no score."""
    score: int | float | None = None
    suites: tuple[int | float, ...] = ()
    """The scores, in the order of `ClassResults.suites`."""
    deductions: int | float = 0
    adjustments: tuple[Adjustment, ...] = ()
    submitted: str = ""
    marked_late: bool = False
    failed: tuple[int, ...] = ()
    """The test functions that were not passed, as positions in `ClassResults.tests`."""
    failed_cases: tuple[int, ...] = ()
    """The same by case, as the reports count tests. Each case has one number in the class."""
    rules: tuple[str, ...] = ()
    """The rules that the findings name, each once."""
    attention: tuple[str, ...] = ()
    """Why a person should look at this student."""
    folder: str = ""
    """Under `students/`. Empty if there are no reports, because nothing was handed in."""
    entry: str = ""
    """The submission's ID in the download, which a group shares."""
    return_as: str = ""
    """What goes before `feedback.html` in a zip that the LMS takes back."""
    returned_name: str = ""
    """The name under which the student gets that file, if the LMS chooses it."""
    marks: RowMarks | None = None

    @property
    def adjusted(self) -> float:
        """The points of the adjustments, and of the markers' changes to the automatic part."""
        points = sum(each.points for each in self.adjustments if each.kind == "manual")
        if self.marks:
            points += self.marks.corrections + self.marks.kept
        return points

    @property
    def failed_count(self) -> int:
        """How many tests were not passed. The first release did not store their cases."""
        return len(self.failed_cases or self.failed)

    @property
    def was_tested(self) -> bool:
        """Whether the tests ran, even if there is no score yet."""
        return bool(self.suites)

    @property
    def caption(self) -> str:
        """The ID, and the name where that adds something."""
        name = self.person.name
        if name in ("", self.student):
            return self.student
        return f"{self.student} {name}"


class TestHeading(Struct, frozen=True):
    """A test function, with all its cases."""

    __test__ = False  # Despite its name, pytest must not collect it.

    suite: str
    id: str
    title: str
    cases: int = 1


class MovedGrade(Struct, frozen=True):
    """A grade that differs from that of the last finished run. None is no grade."""

    student: str
    before: int | float | None
    after: int | float | None


class ClassResults(Struct, frozen=True, kw_only=True):
    """The outcome of one run of `batch`, with a row for each student.

    `batch` returns it, and stores it in the class folder as the last step of a run. `load_class`
    reads it back. It is a released format: the names of its fields are the stored keys.
    """

    format: int = FORMAT
    assignment: str
    title: str
    layout: str
    """The LMS that made the download, or `plain`."""
    max_score: int | float
    suites: tuple[str, ...]
    extra_credit: dict[str, int | float] = {}
    """The points of each suite that is no part of `max_score`, by its name."""
    tests: tuple[TestHeading, ...] = ()
    students: tuple[StudentRow, ...]
    unplaced: tuple[str, ...] = ()
    """Paths in the download that belong to no student."""
    notes: tuple[str, ...] = ()
    sandbox: Sandbox | None = None
    """The weakest confinement under which anybody was graded."""
    ran: int = 0
    """Submissions whose code this run executed."""
    reused: int = 0
    """Submissions that were scored from a stored run."""
    faults: int = 0
    """Submissions left ungraded by a fault of the grader or the machine."""
    moved: tuple[MovedGrade, ...] = ()
    scheme: Scheme = Scheme()
    marking_notes: tuple[str, ...] = ()
    """What staff should know about the marks files."""
    reveal: bool = False
    """The feedback pages show the hidden tests."""


def class_results_path(folder: Path) -> Path:
    return folder / STATE_FOLDER / "class.json"


def unfinished_path(folder: Path) -> Path:
    """This file exists from the start of a run until its gradebook is written."""
    return folder / STATE_FOLDER / "unfinished"


def load_class(folder: Path | str) -> ClassResults:
    """Read what the last finished `batch` left in `folder`."""
    path = class_results_path(Path(folder))
    if not path.is_file():
        raise InputError(f"{folder} holds no graded class. Run `grader batch` with it as --out.")
    return read_state(path, ClassResults)


def read_state(path: Path, kind: type[_Stored]) -> _Stored:
    """Read a JSON file of the `STATE_FOLDER`, and refuse one that is damaged or too new."""
    try:
        data = path.read_bytes()
        refuse_later_format(msgspec.json.decode(data), FORMAT, path, InputError)
        return msgspec.json.decode(data, type=kind)
    except (OSError, msgspec.MsgspecError, UnicodeError) as error:
        raise InputError(f"Cannot read {path}: {error}. Delete it, and grade again.") from error
