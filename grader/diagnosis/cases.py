"""The records that the parts of diagnosis share."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

from grader.languages.diagnosis import Edit, Function
from grader.reports.causes import failure_of
from grader.reports.smallest import size_of
from grader.results import Evidence, Failure, TestResult
from grader.rubric.model import Suite
from grader.running.messages import TestRecord


@dataclass(eq=False)
class Case:
    """One test of one suite, and how it went on the work as it was handed in."""

    suite: Suite
    record: TestRecord
    result: TestResult
    is_hidden: bool
    """Students may not learn why it failed."""

    @property
    def failure(self) -> Failure:
        return failure_of(self.result)

    @property
    def is_blocked(self) -> bool:
        """Whether the test never reached working code, so that no experiment can add anything."""
        never_loaded = "did not finish loading" in self.failure.message
        return never_loaded or self.result.outcome in ("missing", "unwritten", "not-run")

    @property
    def is_stuck(self) -> bool:
        """Whether it ran out of time or memory, as an endless loop does."""
        return self.result.outcome in ("timeout", "crashed")

    def is_about(self, file: str) -> bool:
        """Whether it is one of the file's own tests. A suite that judges no file is about all."""
        return file in self.suite.judges or not self.suite.judges

    @cached_property
    def symptoms(self) -> str:
        """The text in which a `Slip.symptom` is looked for."""
        failure = self.failure
        return f"{self.result.outcome}\n{failure.message}\n{failure.actual or ''}"

    @property
    def size(self) -> float:
        return size_of(self.result)


@dataclass(frozen=True)
class Explanation:
    """One mistake, and how to tell which failures are its doing."""

    file: str | None
    line: int | None
    message: str
    evidence: Evidence
    repair: tuple[Edit, ...] = ()
    """Edits with which tests were seen to pass. They may hold the reference's code."""
    mended: frozenset[Case] = frozenset()
    """Those tests."""
    fits: Callable[[Case], bool] | None = None
    """Whether a failure shows the same signs."""
    is_precise: bool = True
    """False if it names only a function or a file."""


def function_at(
    functions: Iterable[Function], file: str | None, line: int | None
) -> Function | None:
    for function in functions:
        if function.file == file and function.line <= (line or 0) <= function.last_line:
            return function
    return None
