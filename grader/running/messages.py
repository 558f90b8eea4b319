"""The messages between the grader and its workers, and the records that are kept of a run.

Each message is one line of JSON. The grader sends a `WorkerSetup`, and the worker answers `Ready`.
A `Job` is sent as one `Round` or several. For each, the worker sends `Started` and a `Verdict` for
as many of its tests as it can, and `Done`.
"""

from typing import Any, Literal

from msgspec import Struct, field

from grader.results import (
    Failure,
    GradescopeLabels,
    GradescopeVisibility,
    Outcome,
    Sandbox,
    TestResult,
    Withheld,
)
from grader.running.doctest_files import DoctestFile
from grader.running.time_budget import TimeBudget, Timeout, TotalTime
from grader.test_id import TestId

FORMAT = 1

GroupName = Literal["visible", "hidden", "apart"]
"""The tests of the visible suites, of the hidden suites, or the secret tests of visible suites."""
WeightKind = Literal["default", "share", "points"]
"""A test declares no weight, or a part of its suite's points, or points of its own."""


class TestRecord(Struct, kw_only=True, omit_defaults=True):
    """What the reference run recorded of one test. Submissions' limits are derived from it."""

    __test__ = False

    key: str
    """The test's file relative to the rubric, `::`, and its name."""
    weight: int | float = 1
    title: str = ""
    hint: str | None = None
    line: int = 1
    limit: float | None = None
    """From the test's `timeout` marker."""
    permits: tuple[str, ...] = ()
    """The operators between a proxy and plain data that the test needs."""
    seconds: float = 0
    """The reference's CPU time."""
    waited: float = 0
    """The seconds that the reference slept or blocked."""
    own_seconds: float = 0
    """The CPU time of the test's own code."""
    wall: float = 0
    """The wall time of the whole test."""
    traffic: float = 0
    """How much was sent to and fro, counted in short messages."""
    callbacks: int = 0
    """How many requests the reference made of the test."""
    requests: int = 0
    """How many requests the test made of the reference."""
    output: str | None = None
    """What the reference printed, for an input case whose files do not say what to expect."""
    needs_earlier: bool = False
    """The reference passes it only after earlier tests of its class. JUnit allows that."""
    weight_kind: WeightKind = "default"
    case_weight: int | float = 1
    hidden: bool = False
    hide_errors: str | None = None
    gradescope: GradescopeLabels | None = None
    reference_score: int | float | None = None
    """What the test awarded the reference, if it awards points itself."""

    @property
    def is_secret(self) -> bool:
        """Whether students may not read the test, even if its suite is visible."""
        return self.hidden or self.hide_errors is not None

    @property
    def file(self) -> str:
        return TestId.parse(self.key).file


class ReferenceProfile(Struct, kw_only=True, omit_defaults=True):
    """What the reference run recorded of the visible tests, or of the hidden ones, as a whole."""

    exports: dict[str, dict[str, tuple[str, str] | None]] = {}
    opened: tuple[str, ...] = ()
    """What the tests did to the course's files, such as `reads tests/words.txt`."""
    permits: tuple[str, ...] = ()
    """What collection needs of the guards, and the private attributes that any test needs."""
    traffic: float = 0
    transcript: str = ""
    """A digest of the collection's conversation."""
    collected: tuple[str, ...] = ()
    """Every key, also of the tests that are left out."""
    set_aside: tuple[str, ...] = ()
    """The keys of the secret tests that were collected here, but run apart."""


class Group(Struct, kw_only=True):
    """The reference run of the visible tests, or of the hidden ones."""

    tests: list[TestRecord]
    profile: ReferenceProfile = field(name="knowledge")

    @property
    def knowledge(self) -> ReferenceProfile:
        """The profile, under the name that manifests store and that the public API has."""
        return self.profile


class ReferenceRun(Struct, kw_only=True):
    """The reference run. In a student kit it is the manifest, and has no hidden group."""

    format: int = FORMAT
    groups: dict[GroupName, Group]
    withheld: tuple[Withheld, ...] = ()
    digests: dict[str, str] = {}
    """The hash of each of the course's files that the tests read."""


class ReferenceProblem(Struct, frozen=True, omit_defaults=True):
    """A mistake of the instructor's that the reference run shows.

    `reference_problems.py` puts it into words.
    """

    kind: Literal[
        "compile",  # a file of the reference does not compile
        "collection",  # collecting a test file raised an exception
        "stopped",  # collection ended early, and no file is to blame
        "marker",  # a test declares a weight or a hint that makes no sense
        "secret",  # a test says that it is hidden, in a suite whose kind cannot hide one test
        "failure",  # the reference does not pass a test
        "reads-reference",  # a test reads the reference's file, where it means the student's
        "needs-shared",  # a test watches or limits its own process, and so misses the submission
        "case",  # the files of an input case make no sense
        "points",  # nobody could earn a suite's points
        "advice",  # stands for general advice, after a worker's failures
    ]
    file: str = ""
    """Relative to the rubric. It may be a helper's, and not the test's own."""
    line: int | None = None
    test: str = ""
    """The key of the test, or of the test function, that it is about."""
    outcome: Outcome | None = None
    message: str = ""
    suite: str = ""
    expected: str | None = None
    actual: str | None = None
    reference_place: str = ""
    """Where to look in the reference, such as `stats.py:3`."""
    denied: tuple[str, ...] = ()
    """What the guards refused the reference during the test."""


class Run(Struct, kw_only=True):
    """The tests' verdicts on one submission, before inspection and scoring."""

    format: int = FORMAT
    suites: dict[str, list[TestResult]]
    observed: list[tuple[bool, Any]] = []
    """What the children saw of live objects, each with whether the suite was hidden."""
    withheld: tuple[Withheld, ...] = ()
    sandbox: Sandbox = Sandbox()


class GradescopeSetup(Struct, frozen=True, kw_only=True):
    """What a test process needs to know of tests that were written for Gradescope."""

    default_visibility: dict[str, GradescopeVisibility] = {}
    """Of the tests that declare none, by their file's path from the rubric."""
    modules_with_paths: tuple[str, ...] = ()
    """Each name under which the tests may import a file that mentions Gradescope's folders."""


class WorkerSetup(Struct, kw_only=True):
    """The first message to a worker."""

    language: str
    root: str
    files: list[str]
    """The test files, as absolute paths."""
    modules: list[str]
    """The top-level names under which the tests import the program."""
    homes: list[str]
    """The folders of the reference and the template."""
    submit: tuple[str, ...] = ()
    solution: list[str]
    """Their copies of the submitted files."""
    test_data: dict[str, str]
    """The path of each of the tests' data files, by each relative name that it may have."""
    hidden: list[str]
    """The paths that no submission may read."""
    workspace: str
    """A temporary folder that belongs to this worker."""
    plugins: list[str]
    mentions: list[str]
    """Which of the costly parts of pytest and the library the tests seem to use."""
    doctests: dict[str, DoctestFile] = {}
    """Those of the test files that are doctests, by absolute path."""
    gradescope: GradescopeSetup = GradescopeSetup()
    seconds: float
    memory_mb: int
    watch: Any = None
    """What the child is to observe of live objects, for inspection."""


class Job(Struct, kw_only=True):
    """A request to run tests on one program: a submission or the reference."""

    program: dict[str, bytes]
    working_files: dict[str, bytes]
    """The files of each test's working folder."""
    tests: list[TestRecord] | None
    """None for the reference run, which finds them."""
    profile: ReferenceProfile
    seed: int = 0
    explain: bool = True
    """False if only the outcomes matter, and no failure will be shown."""
    stop_at_failure: bool = False
    confirm: bool = True
    """False if no point depends on the verdicts, so that a doubtful failure needs no second run."""
    deferred: frozenset[str] = frozenset()
    """The tests whose doubtful failure the caller confirms later, if it then still costs points."""
    each_afresh: bool = False
    """Each test gets a round of its own, because it is expected to fail."""
    total: TotalTime = field(default_factory=TotalTime)
    """The submission's, which its other jobs add to as well."""
    group: GroupName = "hidden"
    """Which tests the job is for. By this, a reference run leaves out the secret ones or others."""
    handed_in: tuple[str, ...] = ()
    """The paths of the submitted files, if the tests ask for them."""
    with_calls: bool = False
    """Each verdict is to have the calls that its test made."""

    def is_for(self, test: TestRecord) -> bool:
        """Whether a test that the reference run has collected belongs to the job's group."""
        return self.group == "hidden" or test.is_secret == (self.group == "apart")


class Round(Struct):
    """A request to run some of a job's tests, in a new test process with a new child."""

    job: Job
    budget: TimeBudget
    recording: bool
    """This is part of the reference run."""


class Ready(Struct, tag=True):
    """The worker has started, and can confine submissions this well."""

    sandbox: Sandbox
    forks: bool
    """It makes a new process for each round. If not, it serves only one."""


class Found(Struct, tag=True):
    """The reference run has collected these tests."""

    tests: list[TestRecord]


class Started(Struct, tag=True):
    """The test `key` is under way, or collection is if `key` is None."""

    key: str | None


class Award(Struct, frozen=True, omit_defaults=True):
    """What a test itself said while it ran: a score out of so much, or a leaderboard's value."""

    score: int | float | None = None
    out_of: int | float = 1
    leaderboard_value: int | float | str | None = None


class Verdict(Struct, tag=True, omit_defaults=True):
    """How one test ended."""

    key: str
    outcome: Outcome
    failure: Failure | None = None
    output: str = ""
    observed: Any = None
    record: TestRecord | None = None
    """Set if this is the reference run and the test passed."""
    doubtful: bool = False
    """It failed after other tests had run in the same processes. See `Job.deferred`."""
    seconds: float = 0
    """The submission's CPU time and sleep, with that of the imports before the test."""
    timeout: Timeout | None = None
    award: Award | None = None
    calls: bytes = b""
    """If the job asked for them: the list of the test's `Step`s, pickled by the worker."""


class Done(Struct, tag=True):
    """A round or a job is finished. Only the reference run gives a profile and problems."""

    seconds: float
    """Of a job, the total of its verdicts' times."""
    profile: ReferenceProfile | None = None
    problems: tuple[ReferenceProblem, ...] = ()


class Broke(Struct, tag=True):
    """The worker cannot go on."""

    reason: str
    instructors: bool = False
    """The fault is the instructor's, and not the grader's."""


Event = Ready | Found | Started | Verdict | Done | Broke
