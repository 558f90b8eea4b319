"""What passes between the grader and its pytest workers, and what is kept of a run."""

from typing import Any

from msgspec import Struct, field

from grader.results import Failure, Outcome, Sandbox, TestResult, Visibility, Withheld
from grader.test_id import TestId

FORMAT = 1


class TestRecord(Struct, kw_only=True, omit_defaults=True):
    """What the reference run learned of one test."""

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
    own_seconds: float = 0
    """The CPU time of the test's own code."""
    wall: float = 0
    traffic: float = 0
    callbacks: int = 0
    requests: int = 0

    @property
    def file(self) -> str:
        return TestId.parse(self.key).file


class ReferenceProfile(Struct, kw_only=True, omit_defaults=True):
    """What the reference run learned of the visible tests, or of the hidden ones, as a whole."""

    exports: dict[str, dict[str, tuple[str, str] | None]] = {}
    opened: tuple[str, ...] = ()
    """What the tests did to the course's files, such as `reads tests/words.txt`."""
    permits: tuple[str, ...] = ()
    """Needed at collection."""
    traffic: float = 0
    transcript: str = ""
    """A digest of the collection's conversation."""
    collected: tuple[str, ...] = ()
    """Every key, also of the tests that are left out."""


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
    groups: dict[Visibility, Group]
    withheld: tuple[Withheld, ...] = ()
    digests: dict[str, str] = {}
    """Of the course's files that the tests read."""


class Run(Struct, kw_only=True):
    """The tests' verdicts on one submission, before inspection and scoring."""

    format: int = FORMAT
    suites: dict[str, list[TestResult]]
    observed: list[tuple[bool, Any]] = []
    """What the children saw of live objects, each with whether the suite was hidden."""
    withheld: tuple[Withheld, ...] = ()
    sandbox: Sandbox = Sandbox()


class WorkerSetup(Struct, kw_only=True):
    """The first message to a worker."""

    language: str
    root: str
    files: list[str]
    """The test files, as absolute paths."""
    modules: list[str]
    homes: list[str]
    """The folders of the reference and the template."""
    solution: list[str]
    """Their copies of the submitted files."""
    test_data: dict[str, str]
    hidden: list[str]
    workspace: str
    plugins: list[str]
    mentions: list[str]
    """Which of the costly parts of pytest and the library the tests seem to use."""
    seconds: float
    memory_mb: int
    watch: Any = None


class Job(Struct, kw_only=True):
    program: dict[str, bytes]
    working_files: dict[str, bytes]
    """The files of each test's working folder."""
    tests: list[TestRecord] | None
    """None for the reference run, which finds them."""
    profile: ReferenceProfile
    timeouts: int = 0
    forgiven: int = 0
    """Timeouts of the first try. They count again once a second try has timed out too."""
    seed: int = 0
    explain: bool = True
    stop_at_failure: bool = False
    stop_at_timeout: bool = False


class Ready(Struct, tag=True):
    sandbox: Sandbox


class Started(Struct, tag=True):
    """Collection, or else this test, is under way."""

    key: str | None


class Verdict(Struct, tag=True, omit_defaults=True):
    key: str
    outcome: Outcome
    failure: Failure | None = None
    output: str = ""
    observed: Any = None
    record: TestRecord | None = None


class Done(Struct, tag=True):
    timeouts: int
    profile: ReferenceProfile | None = None
    faults: tuple[str, ...] = ()
    """The instructor's, found by the reference run."""


class Broke(Struct, tag=True):
    """The worker cannot go on."""

    reason: str
    instructors: bool = False


Event = Ready | Started | Verdict | Done | Broke
