"""What grading found: the contents of `results.json`, and all that a report reads.

Every record is frozen: `scoring.score` returns a copy with the points filled in. The fields are the
keys of a released format, and their docstrings are the descriptions in `grader schema results`.

Points are stored as the nearest float to the exact value. `show_points` rounds them.
"""

from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from grader.errors import InputError
from grader.test_id import TestId
from grader.versions import refuse_later_format

FORMAT = 1

Visibility = Literal["visible", "hidden"]
GradescopeVisibility = Literal["visible", "hidden", "after_due_date", "after_published"]
Isolation = Literal["separate", "shared"]
Category = Literal["structure", "style", "files", "forbidden"]
Evidence = Literal[
    "fact",  # what the source or a failure shows for certain
    "slip",  # a classic mistake, in code that a failed test ran
    "experiment",  # the tests passed with this code changed, or with the reference's in its place
    "lines",  # only a likelihood: the failed tests ran this code, and few others did
    "failure",  # nothing but the failed tests themselves
]
Outcome = Literal[
    "passed",
    "failed",  # an assertion did not hold
    "error",  # an exception that the test did not expect
    "unwritten",  # the test reached a stub of the template
    "missing",  # the test needs a file or name that is absent, or a file that does not load
    "timeout",
    "crashed",  # the process ended, broke a limit other than time, or broke the protocol
    "not-run",  # skipped or never collected, although the reference ran it
]


class Frame(Struct, frozen=True):
    """One line of the student's own traceback. `file` is relative to the submission."""

    file: str
    line: int
    function: str
    code: str = ""


class Failure(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Why a test did not pass. Any text in it may be the student's."""

    message: str
    calls: tuple[str, ...] = ()
    """The last calls into the submission, oldest first, such as `Set().add(3)`."""
    reproduce: str | None = None
    """Lines to paste and run that show the failure. A comment marks whatever is left out."""
    input: str | None = None
    """What the program got on its standard input."""
    expected: str | None = None
    actual: str | None = None
    assertion: str | None = None
    """The statement of the test that failed."""
    traceback: tuple[Frame, ...] = ()
    """Outermost call first."""
    file: str | None = None
    line: int | None = None
    """With `file`, where to look: the raising line, or else the function last called."""
    subtests: tuple[str, ...] = ()
    """Each subtest that failed, such as `i=3`. The other fields describe the first."""


class Leaderboard(Struct, frozen=True):
    """A column of Gradescope's leaderboard."""

    name: str
    order: str = "desc"


class GradescopeLabels(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What a test's gradescope-utils decorators say about how Gradescope is to show it."""

    visibility: GradescopeVisibility | None = None
    number: str | None = None
    tags: tuple[str, ...] = ()
    leaderboard: Leaderboard | None = None
    """The test fills this column, and has no points."""


class TestResult(Struct, frozen=True, kw_only=True):
    """One test, or one case of a parametrized test."""

    __test__ = False

    id: str
    outcome: Outcome
    weight: int | float = 1
    """The weight of the test's function, which its cases share."""
    score: int | float = 0
    max_score: int | float = 0
    title: str = ""
    """The first line of the test's docstring, or else its name as a sentence."""
    hint: str | None = None
    failure: Failure | None = None
    output: str = ""
    """What the submission printed, if the test did not pass at first."""
    second_try: bool = False
    """It passed only with the reference's other files. `failure` is then the first try's."""
    case_weight: int | float = 1
    """The cases of a function share its weight in this proportion."""
    partial_score: int | float | None = None
    """What the test itself awarded, out of `weight`. It stands whatever the outcome."""
    hidden: bool = False
    """The test is hidden from students, even if its suite is visible."""
    hide_errors: str | None = None
    """What a student is told in place of the failure."""
    gradescope: GradescopeLabels | None = None
    leaderboard_value: int | float | str | None = None

    @property
    def function(self) -> str:
        """The ID without its parameters."""
        return TestId.parse(self.id).function


class RevealedTitle(Struct, frozen=True):
    """What `reveal = "titles"` shows of a failed hidden test. No submission can affect its text."""

    title: str
    method: str | None = None
    """The method of the template that the test is about, such as `Set.add`."""


class SuiteResult(Struct, frozen=True, kw_only=True):
    """One suite's points and tests. In a student's view, a hidden suite has no tests."""

    name: str
    score: int | float = 0
    max_score: int | float = 0
    visibility: Visibility = "visible"
    judges: tuple[str, ...] = ()
    tests: tuple[TestResult, ...] = ()
    isolation: Isolation = "separate"
    """`shared` if the tests ran in one process with the submission, which could forge them."""
    extra_credit: bool = False
    """Its score counts toward the total, and its `max_score` does not."""
    revealed: tuple[RevealedTitle, ...] = ()
    """With `reveal = "titles"`, the hidden tests that failed. Students see these."""

    student_tests: bool = False
    """The student wrote the tests. Each of `tests` is a faulty version, passed if it was caught."""

    @property
    def can_be_forged(self) -> bool:
        return self.isolation == "shared" and not self.student_tests

    def hides(self, test: TestResult) -> bool:
        """Whether students may not learn why this test of the suite failed."""
        return self.visibility == "hidden" or test.hidden or test.hide_errors is not None


class Finding(Struct, frozen=True, kw_only=True):
    """A violation of the spec. Inspection leaves `deduction` at 0; scoring fills it in."""

    rule: str
    category: Category = "structure"
    """The rubric table that sets the rule's deduction."""
    file: str
    line: int = 1
    message: str
    """Safe to show to the student: it holds nothing that a hidden test produced."""
    deduction: int | float = 0
    capped: bool = False
    """A cap made `deduction` smaller than the rule's full deduction."""


class Diagnosis(Struct, frozen=True, kw_only=True):
    """One mistake, and the failed tests that it explains. It never changes a score."""

    file: str | None = None
    line: int | None = None
    """With `file`, where the mistake is. Each is null if it is not known."""
    function: str | None = None
    """The function that holds the mistake, such as `Set.get_length`."""
    message: str
    reproduce: str | None = None
    """A few lines to paste and run, from the simplest visible test that failed."""
    evidence: Evidence = "failure"
    tests: dict[str, tuple[str, ...]] = {}
    """The IDs of the tests, by their suite's name. The very first is the simplest."""
    hidden: bool = False
    """It rests on what a hidden test produced, so it is for staff alone."""


class Adjustment(Struct, frozen=True, kw_only=True):
    """Points added or taken after the tests and findings."""

    kind: Literal["late", "manual"]
    points: int | float
    """Negative for a penalty."""
    comment: str


class AppliedItem(Struct, frozen=True):
    """A rubric item that a marker applied."""

    name: str
    points: int | float


class ManualResult(Struct, frozen=True):
    """A category that is marked by hand. Its points count only in a class."""

    name: str
    max_score: int | float
    score: int | float | None = None
    """Null until it is marked."""
    start: int | float = 0
    """What the points of the items and comments are added to."""
    items: tuple[AppliedItem, ...] = ()


class Comment(Struct, frozen=True, kw_only=True):
    """A marker's words for the student, perhaps on the lines from `line` to `last_line`."""

    id: str
    text: str
    file: str | None = None
    line: int | None = None
    last_line: int | None = None
    points: int | float = 0
    category: str | None = None
    """The manual category in which the points count. Without one, they are a correction."""


class Correction(Struct, frozen=True, kw_only=True):
    """A marker's change to the automatic part of the score."""

    kind: Literal["waiver", "passed", "failed", "comment", "score", "kept"]
    """`passed` and `failed` override a test. `score` stands in place of all tests and marks."""
    key: str = ""
    """What the marks files call the finding, test or comment."""
    subject: str = ""
    """The finding's rule, or the test's title."""
    reason: str
    points: int | float
    file: str | None = None
    line: int | None = None
    hidden: bool = False
    """The subject is a hidden test."""
    extra_credit: bool = False
    """The subject is a test for extra credit."""


class Automatic(Struct, frozen=True):
    """What `Results` said before any mark."""

    score: int | float | None
    max_score: int | float
    reason: str | None = None


class Marking(Struct, frozen=True, kw_only=True):
    """What markers added to the results of a student in a class."""

    automatic: Automatic
    files: str
    """A hash of the files that were graded."""
    complete: bool
    """If not, `score` holds only the points so far, and the gradebook has none."""
    comments: tuple[Comment, ...] = ()
    corrections: tuple[Correction, ...] = ()
    attention: tuple[str, ...] = ()
    """Why staff should look at the marks."""

    @property
    def given_score(self) -> Correction | None:
        return next((each for each in self.corrections if each.kind == "score"), None)


class Withheld(Struct, frozen=True, omit_defaults=True):
    """A hidden suite, or the hidden tests of a visible one, that a self-check could not run."""

    name: str
    points: int | float
    extra_credit: bool = False


class Sandbox(Struct, frozen=True, kw_only=True):
    """The confinement that was in force."""

    layers: tuple[str, ...] = ()
    files_hidden: bool = False
    network_blocked: bool = False


class Results(Struct, frozen=True, kw_only=True):
    """The grade of one submission, and the reason for every lost point."""

    format: int = FORMAT
    assignment: str
    title: str = ""
    language: str = "python"
    submission: str = ""
    """The name of what was handed in, or of the student."""
    status: Literal["graded", "ungraded"]
    reason: str | None = None
    """Why the work is ungraded."""
    score: int | float | None = None
    max_score: int | float = 0
    suites: tuple[SuiteResult, ...] = ()
    findings: tuple[Finding, ...] = ()
    diagnoses: tuple[Diagnosis, ...] = ()
    """The causes of the failed tests, in the order in which to fix them."""
    adjustments: tuple[Adjustment, ...] = ()
    manual: tuple[ManualResult, ...] = ()
    marking: Marking | None = None
    """Only in a class. Then `max_score` includes the manual categories."""
    withheld: tuple[Withheld, ...] = ()
    selection: str | None = None
    """The `-k` of a self-check. Then the points are only the chosen tests', and are no grade."""
    problems: tuple[str, ...] = ()
    """Faults of the submission as a whole: it is empty, lacks a file, is another assignment."""
    notes: tuple[str, ...] = ()
    """What the grader repaired or did differently. These cost nothing by themselves."""
    sandbox: Sandbox = Sandbox()
    sources: dict[str, str] = {}
    """The student's own source files as graded, by name."""
    origins: dict[str, str] = {}
    """Where each of `sources` lay in what was handed in."""


@lru_cache(maxsize=4096)
def show_points(points: float) -> str:
    """Round for display: at most two decimals, halves upwards."""
    rounded = Decimal(repr(points)).quantize(Decimal("0.01"), ROUND_HALF_UP)
    if rounded.is_zero():
        return "0"  # never "-0"
    return f"{rounded:f}".rstrip("0").rstrip(".")


# Few assignments use these keys, so `results.json` leaves them out while they have these values.
_RARE_KEYS: dict[str, object] = {"manual": (), "marking": None}
_RARE_SUITE_KEYS: dict[str, object] = {
    "isolation": "separate",
    "extra_credit": False,
    "revealed": (),
    "student_tests": False,
}
_RARE_TEST_KEYS: dict[str, object] = {
    "case_weight": 1,
    "partial_score": None,
    "hidden": False,
    "hide_errors": None,
    "gradescope": None,
    "leaderboard_value": None,
}


def dump_results(results: Results) -> bytes:
    """Return the contents of `results.json`."""
    data = msgspec.to_builtins(results)
    _omit_defaults(data, _RARE_KEYS)
    for suite in data["suites"]:
        _omit_defaults(suite, _RARE_SUITE_KEYS)
        for test in suite["tests"]:
            _omit_defaults(test, _RARE_TEST_KEYS)
    return msgspec.json.format(msgspec.json.encode(data), indent=1) + b"\n"


def _omit_defaults(record: dict[str, object], defaults: dict[str, object]) -> None:
    for key, default in defaults.items():
        if record[key] == default:
            del record[key]


def load_results(path: Path | str) -> Results:
    """Read a `results.json` of this or any earlier release."""
    try:
        data = msgspec.json.decode(Path(path).read_bytes())
        refuse_later_format(data, FORMAT, path, InputError)
        return msgspec.convert(data, Results)
    except (OSError, msgspec.MsgspecError) as error:
        raise InputError(f"Cannot read results from {path}: {error}") from error
