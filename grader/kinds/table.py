"""The list of the kinds of suite. Every command reads it, so it imports none of their code."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Literal

from grader.results import Isolation

KindName = Literal["pytest", "doctest", "io", "junit", "student-tests"]
"""The values of a suite's `kind`, and the keys of `KINDS`."""


@dataclass(frozen=True, kw_only=True)
class Kind:
    """One way of writing tests: what its files look like, and where the code is that runs them."""

    runner: str
    """The module whose `make_runner` takes a `RunnerSetup`, and returns a `Runner`."""
    suffixes: tuple[str, ...]
    """What a file that `tests` names may end in."""
    in_folders: tuple[str, ...]
    """Patterns for the names of the test files in a folder that `tests` names."""
    sign: bytes | None = None
    """A pattern for contents that make a file of another name a test file too. If there is one,
    a pattern in `tests` also takes only test files, and no helpers."""
    companions: tuple[str, ...] = ()
    """A file that `tests` names brings along those of the same name with these suffixes."""
    isolations: tuple[Isolation, ...]
    """The ways in which it can run. The first is the default."""
    language: str | None = None
    """The only language that it can test, if there is just one."""
    keys: tuple[str, ...] = ()
    """Keys of a suite that other kinds do not have. Each is None unless the rubric sets it."""
    required_keys: tuple[str, ...] = ()
    tests_in_program: bool = False
    """A test file may be a file of the template or the reference too, and stays part of it."""

    def is_test_name(self, name: str) -> bool:
        """Whether a file of this name counts as a test file when its folder is named."""
        return any(fnmatchcase(name, pattern) for pattern in self.in_folders)


_CASE_SUFFIXES = (".in", ".out", ".ans", ".args", ".exit")

KINDS: dict[str, Kind] = {
    "pytest": Kind(
        runner="grader.grading.pytest_runners",
        suffixes=(".py",),
        in_folders=("test_*.py", "*_test.py"),
        isolations=("separate", "shared"),
        keys=("default_visibility",),
    ),
    "doctest": Kind(
        runner="grader.grading.pytest_runners",
        suffixes=(".py", ".txt", ".rst", ".md", ".doctest"),
        in_folders=("*.txt", "*.rst", "*.doctest"),
        isolations=("separate", "shared"),
        language="python",
        keys=("options",),
        tests_in_program=True,
    ),
    "io": Kind(
        runner="grader.kinds.io_cases.runner",
        suffixes=_CASE_SUFFIXES,
        in_folders=tuple(f"*{suffix}" for suffix in _CASE_SUFFIXES),
        companions=_CASE_SUFFIXES,
        isolations=("separate",),
        keys=("run", "arguments", "compare", "tolerance", "relative_tolerance", "exit_code"),
        required_keys=("run",),
    ),
    "junit": Kind(
        runner="grader.kinds.junit.runner",
        suffixes=(".java",),
        in_folders=("*Test.java", "*Tests.java"),
        sign=(
            rb"(?m)^[^/*\n]*(@(\w+\.)*((Parameterized|Repeated)?Test|TestFactory|TestTemplate|Theory)\b"
            rb"|\bclass\s.*\bextends\s+\w*Test)"
        ),
        isolations=("shared",),
        language="java",
    ),
    "student-tests": Kind(
        runner="grader.kinds.student_tests.runner",
        suffixes=(".py",),
        in_folders=("test_*.py", "*_test.py"),
        isolations=("shared",),
        language="python",
        keys=("faulty",),
        required_keys=("points",),
        tests_in_program=True,
    ),
}
