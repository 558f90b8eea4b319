"""What the grader and the child with the tests say to each other. That child is untrusted.

It gets a `TestsSetup`, and reports `Collected`, or `Ended` if the files do not load. It then gets
the positions of the tests to run, and reports `Ended` for each. All else that it sends is meant
for the version.
"""

from typing import Literal

from msgspec import Struct

REPORT = "report"
"""The `op` of a message that is for the grader."""


class TestsSetup(Struct, kw_only=True):
    """It is the same for the reference and for every faulty version."""

    __test__ = False

    folder: str
    test_files: list[str]
    modules: list[str]
    """The names of the modules that are imported from the version."""
    seed: int
    explain: bool
    """Whether a failed `assert` is to show its values."""


class Collected(Struct, tag=True):
    """The tests have loaded, and have these IDs."""

    tests: list[str]


class Ended(Struct, tag=True):
    """How a test ended, and where. The text may tell of the version, and may be made up."""

    outcome: Literal["passed", "failed", "skipped"]
    file: str = ""
    line: int = 0
    text: str = ""
