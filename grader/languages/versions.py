"""The versions of a language, for when work is checked with one and graded with another."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from grader.rubric.model import Assignment
    from grader.submission import Submission


class Rejection(NamedTuple):
    """A line of a submission that works on this machine, and not with another version."""

    file: str
    line: int
    reason: str


@dataclass(frozen=True, kw_only=True)
class Versions:
    """What the grader knows of a language's versions. Each is text, such as `3.12` or `21`."""

    product: str
    """What has the version, as a sentence names it: `Python` or `JDK`."""
    pattern: str
    """Matches a version as the rubric gives it."""
    oldest: str
    """The oldest that the grader works with. Gradescope's Ubuntu 22.04 grades with it."""
    installed: Callable[[], str]
    """The version that runs submissions on this machine."""
    rejections: Callable[[Assignment, Submission, str], list[Rejection]]
    """What a version would reject, and the installed one accepts. Runs no student code."""

    def named(self, version: str) -> str:
        return f"{self.product} {version}"


def numbers(version: str) -> tuple[int, ...]:
    """Return a version in a form that can be compared."""
    return tuple(map(int, version.split(".")))
