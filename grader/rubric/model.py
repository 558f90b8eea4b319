"""The tables of `rubric.toml` as classes, and the `Assignment` that is read from them."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, ClassVar, Literal

from msgspec import Meta

from grader.kinds.table import KindName
from grader.languages.interface import LanguageName
from grader.results import GradescopeVisibility, Isolation, Visibility
from grader.rubric.expectations import Known, Reason
from grader.rubric.late import Late
from grader.rubric.manual import Manual
from grader.rubric.rules import Forbidden, Structure, Style
from grader.rubric.table import DeductionTable, Points, Table

FORMAT = 1

Tolerance = Annotated[float, Meta(ge=0)]
DoctestOption = Literal[
    "ELLIPSIS",
    "NORMALIZE_WHITESPACE",
    "IGNORE_EXCEPTION_DETAIL",
    "DONT_ACCEPT_BLANKLINE",
    "DONT_ACCEPT_TRUE_FOR_1",
]


class Limits(Table, frozen=True, kw_only=True):
    """What one test may use."""

    seconds: Annotated[float, Meta(gt=0, le=3600)] = 5
    memory_mb: Annotated[int, Meta(ge=64)] = 512


class Files(DeductionTable, frozen=True, kw_only=True):
    """Submission errors."""

    RULES: ClassVar[tuple[str, ...]] = ("missing-file", "extra-file", "wrong-name")

    allow: tuple[str, ...] = ()
    """Patterns of further files that are free."""


class Faulty(Table, frozen=True, kw_only=True):
    """A faulty version, which students' own tests are to catch."""

    path: str
    """A folder of files, or one file, to put in place of the reference's."""
    description: Annotated[str, Meta(min_length=1)] | None = None
    """What a student who misses the fault is told. Without it, they are told its function."""


class Suite(Table, frozen=True, kw_only=True):
    """Test files that share some points."""

    name: Annotated[str, Meta(min_length=1)]
    tests: Annotated[tuple[str, ...], Meta(min_length=1)]
    """Files, folders or patterns."""
    points: Points | None = None
    """The tests share these by weight. Without it, each test's weight is its points."""
    extra_credit: bool = False
    """The points add to the score, and not to the maximum."""
    kind: KindName = "pytest"
    visibility: Visibility = "visible"
    reveal: Literal["points", "titles"] = "points"
    """What students learn of hidden tests. `titles` adds those of the failed ones, and no input."""
    isolation: Isolation = "separate"
    """`shared` runs the tests in the sandbox, in one process with the submission."""
    judges: tuple[str, ...] = ()
    """Submitted files. A failed test runs again with the reference's copies of the others."""
    unscored: tuple[str, ...] = ()
    """Test functions, as `test_file.py::test_name`, that run but have no part of the points."""

    default_visibility: GradescopeVisibility | None = None
    """For `pytest`: the visibility of each test that has no `@visibility` of its own."""
    run: Annotated[str, Meta(min_length=1)] | None = None
    """For `io`: the Python file or the Java class to run."""
    arguments: tuple[str, ...] | None = None
    """For `io`: what every case's command line starts with."""
    compare: Literal["lines", "exact", "tokens"] | None = None
    """For `io`. The default is `lines`, which ignores line ends and trailing space."""
    tolerance: Tolerance | None = None
    """For `io`: how far a number may be from the expected one."""
    relative_tolerance: Tolerance | None = None
    """For `io`: the same, as a share of the expected number."""
    exit_code: Annotated[int, Meta(ge=0, le=255)] | None = None
    """For `io`: of each case that does not have its own. The default is 0."""
    options: tuple[DoctestOption, ...] | None = None
    """For `doctest`: the option flags of every example."""
    faulty: Annotated[tuple[str | Faulty, ...], Meta(min_length=1)] | None = None
    """For `student-tests`: the versions to catch. The default is mutants that `tests` catch."""

    @property
    def faulty_entries(self) -> list[Faulty]:
        return [Faulty(path=each) if isinstance(each, str) else each for each in self.faulty or ()]

    @property
    def can_be_forged(self) -> bool:
        """Whether a submission shares a process with tests that are not its own."""
        return self.isolation == "shared" and self.kind != "student-tests"


class AssignmentTable(Table, frozen=True, kw_only=True):
    """One `[assignments.NAME]`. Paths are relative to the rubric."""

    title: str | None = None
    language: LanguageName = "python"
    language_version: str | None = None
    """The Python or the JDK that grades, such as `3.12` or `21`. A kit checks work against it."""
    reference: str | None = None
    """Required, except in a student kit, which has `manifest` instead."""
    manifest: str | None = None
    template: str
    submit: Annotated[tuple[str, ...], Meta(min_length=1)]
    suites: tuple[Suite, ...]
    """At least one, except in the student kit of an assignment whose suites are all hidden."""
    support: tuple[str, ...] = ()
    """Helper modules of the tests that run beside the student's code. Students can read them."""
    data: tuple[str, ...] = ()
    """Files or folders copied into each test's working folder. Students can read them."""
    libraries: tuple[str, ...] = ()
    """Jars for Java's class path: files, folders or patterns. Students can read them."""
    plugins: tuple[str, ...] = ()
    """pytest plugins that the suites need, by module name."""
    limits: Limits = Limits()
    structure: Structure | None = None
    style: Style | None = None
    files: Files | None = None
    forbidden: Forbidden | None = None
    late: Late | None = None
    manual: tuple[Manual, ...] = ()
    """Categories that are marked by hand."""
    known: tuple[Known, ...] = ()
    equivalent: dict[str, Reason] = {}  # noqa: RUF012 - msgspec copies the default
    """Mutants that no test could catch, by the ID that `mutate` shows."""

    @property
    def is_inspected(self) -> bool:
        """Whether any table has rules for the submission's source."""
        return bool(self.structure or self.style or self.forbidden)


class RubricTable(Table, frozen=True, kw_only=True):
    """The whole of `rubric.toml`."""

    format: int = FORMAT
    assignments: Annotated[dict[str, AssignmentTable], Meta(min_length=1)]


@dataclass(frozen=True)
class Assignment:
    """One assignment, checked and read from disk.

    `open_assignment` makes it, and nothing changes it afterwards. Its template holds every file of
    `submit`, and so does its reference. File contents are keyed by relative POSIX path. Source is
    UTF-8, and ignored files are left out.
    """

    name: str
    rubric: Path
    """The absolute path of `rubric.toml`."""
    table: AssignmentTable
    template: dict[str, bytes]
    reference: dict[str, bytes] | None
    """None in a student kit."""
    support: dict[str, bytes]
    """By file name."""
    data: dict[str, bytes]
    """By path in the working folder: a file keeps its name, and so does a folder."""
    test_files: dict[str, tuple[Path, ...]]
    """Each suite's test files as absolute paths, by suite name."""
    libraries: dict[str, bytes] = field(default_factory=dict)
    """The jars of `libraries`, by file name, in the rubric's order."""
    faulty: dict[str, dict[str, bytes]] = field(default_factory=dict)
    """The files of each faulty version, by its path in the rubric."""

    @property
    def root(self) -> Path:
        return self.rubric.parent

    @property
    def title(self) -> str:
        return self.table.title or self.name

    def files_of_kind(self, kind: KindName) -> list[Path]:
        """The test files of the suites of one kind."""
        suites = [suite for suite in self.table.suites if suite.kind == kind]
        return [path for suite in suites for path in self.test_files[suite.name]]

    @property
    def provided(self) -> dict[str, bytes]:
        """The template's files that replace the student's copies."""
        return {name: data for name, data in self.template.items() if name not in self.table.submit}


@dataclass(frozen=True)
class Rubric:
    """A parsed rubric. An assignment's files are read only when it is opened."""

    path: Path
    table: RubricTable
