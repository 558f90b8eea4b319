"""Group failed tests by their likely cause, and put the root cause first."""

import re
from collections.abc import Hashable
from math import fsum
from pathlib import PurePosixPath
from typing import NamedTuple

from msgspec import Struct

from grader.reports.wording import OUTCOMES, name_of, place, worth
from grader.results import Failure, Outcome, Results, SuiteResult, TestResult
from grader.text import clip, counted

# Lower comes first. Nothing can be learnt about code that does not load, or is not there yet.
_PRIORITY: dict[Outcome, int] = {"missing": 0, "unwritten": 1, "not-run": 3}
_DEFAULT_PRIORITY = 2
_UNEXPLAINED = Failure(message="The test gave no result.")
_IMPORT = re.compile(r"^[ \t]*(?:from|import)[ \t]([^#\n]*)", re.MULTILINE)


class Cause(Struct, frozen=True):
    """Failed tests that one fix is likely to make pass. The first test stands for them all."""

    tests: list[TestResult]
    suites: list[str]
    hidden: bool
    """Whether the first test is hidden from students."""
    suspect: str | None
    """A file that the failing code uses, and that an earlier cause has already blamed."""

    @property
    def outcome(self) -> Outcome:
        return self.tests[0].outcome

    @property
    def failure(self) -> Failure:
        return failure_of(self.tests[0])

    @property
    def location(self) -> str:
        """Where to look, such as `set.py:9`. It is empty if that is not known."""
        return place(self.failure.file, self.failure.line)

    @property
    def points(self) -> float:
        return _points_lost(self.tests)

    @property
    def is_blocking(self) -> bool:
        """Whether the tests never reached working code, so that the headline says it all."""
        return self.outcome in ("missing", "unwritten")

    @property
    def headline(self) -> str:
        """One line that says what went wrong."""
        if self.outcome == "failed":
            return f"Failed: {clip(self.tests[0].title or self.tests[0].id, 200)}"
        if self.outcome == "unwritten" and self.failure.traceback:
            frame = self.failure.traceback[-1]
            stub = frame.file if frame.function == "<module>" else frame.function
            return f"`{clip(stub, 100)}` is not written yet"
        first_line = self.failure.message.strip().partition("\n")[0]
        return clip(first_line, 200) or OUTCOMES[self.outcome]

    @property
    def example(self) -> str | None:
        """The name of the first test, unless it would add nothing to the headline."""
        name = name_of(self.tests[0])
        if self.is_blocking or self.headline.endswith(name):
            return None
        return clip(name, 300)

    @property
    def cost(self) -> str:
        """What the cause costs, such as `3 tests, 4.5 points`."""
        return f"{counted(len(self.tests), 'test')}, {worth(self.points)}"

    @property
    def hints(self) -> list[str]:
        """The instructor's hints for these tests, each once."""
        if self.is_blocking:
            # The hints are not about a stub, or a file that does not load.
            return []
        return list(dict.fromkeys(test.hint for test in self.tests if test.hint))

    @property
    def advice(self) -> str | None:
        """A sentence that points to the suspect, if there is one."""
        if self.suspect is None:
            return None
        return f"This code uses `{self.suspect}`, which may be the real cause. Fix that first."


class SecondTry(NamedTuple):
    """Tests of the same files that passed only on a second try, and a sentence that says so."""

    sentence: str
    tests: list[TestResult]


class _Group(Struct):
    """Failures with the same signature, before they are ranked and become a `Cause`."""

    files: tuple[str, ...]
    """The files in which to look for the mistake."""
    hidden: bool
    tests: list[TestResult] = []
    suites: list[str] = []


def _points_lost(tests: list[TestResult]) -> float:
    """A failed test may have given part of its points, or more."""
    return fsum(max(0, test.max_score - test.score) for test in tests)


def failure_of(test: TestResult) -> Failure:
    """Return why a test did not pass, also if nothing was recorded."""
    return test.failure or _UNEXPLAINED


def find_causes(results: Results) -> list[Cause]:
    """Return the causes in the order in which to fix them.

    Files that do not load come first, then stubs, then the rest. Within each of these, code comes
    after the faulty files that it depends on, and then the cause that costs most comes first.
    """
    groups = _group_failures(results)
    if not groups:
        return []
    uses = _files_used_by_each(results.sources)
    faulty_files: set[str] = set()
    for group in groups:
        faulty_files.update(group.files)

    def rank(group: _Group) -> tuple[int, int, float]:
        priority = _PRIORITY.get(group.tests[0].outcome, _DEFAULT_PRIORITY)
        faulty_dependencies = _dependencies(group.files, uses) & faulty_files
        points = _points_lost(group.tests)
        return priority, len(faulty_dependencies), -points

    causes = []
    blamed_so_far: dict[str, None] = {}  # a set that keeps its order
    for group in sorted(groups, key=rank):
        suspect = None
        if group.tests[0].outcome not in _PRIORITY:
            dependencies = _dependencies(group.files, uses)
            suspect = next((file for file in blamed_so_far if file in dependencies), None)
        causes.append(Cause(group.tests, group.suites, group.hidden, suspect))
        blamed_so_far.update(dict.fromkeys(group.files))
    return causes


def findings_come_first(results: Results, causes: list[Cause]) -> bool:
    """Whether keeping the rules would win back more than passing the failed tests."""
    if not results.findings:
        return False
    if not causes:
        return True
    if causes[0].is_blocking:
        return False
    deducted = fsum(finding.deduction for finding in results.findings)
    return deducted > fsum(cause.points for cause in causes)


def second_tries(results: Results) -> list[SecondTry]:
    """Return the tests that a second try helped, grouped by the files that their suites judge."""
    tests_by_files: dict[tuple[str, ...], list[TestResult]] = {}
    suites_by_files: dict[tuple[str, ...], list[str]] = {}
    for suite in results.suites:
        helped = [test for test in suite.tests if test.second_try]
        if helped:
            tests_by_files.setdefault(suite.judges, []).extend(helped)
            suites_by_files.setdefault(suite.judges, []).append(suite.name)

    found = []
    for files, tests in tests_by_files.items():
        judged = ", ".join(f"`{file}`" for file in files) or "the judged files"
        points = fsum(test.score for test in tests)
        sentence = (
            f"{counted(len(tests), 'test')} of {judged} failed at first, but passed with correct "
            f"copies of the other files. That kept {worth(points)}, "
            f"in {'; '.join(suites_by_files[files])}."
        )
        found.append(SecondTry(sentence, tests))
    return found


def _group_failures(results: Results) -> list[_Group]:
    groups: dict[Hashable, _Group] = {}
    for suite in results.suites:
        for test in suite.tests:
            if test.outcome == "passed":
                continue
            signature = _signature(suite, test)
            if signature not in groups:
                hidden = suite.hides(test)
                groups[signature] = _Group(_files_to_blame(suite, test), hidden)
            group = groups[signature]
            group.tests.append(test)
            if suite.name not in group.suites:
                group.suites.append(suite.name)
    return list(groups.values())


def _signature(suite: SuiteResult, test: TestResult) -> Hashable:
    """Return a key that is equal for failures with the same cause."""
    failure = failure_of(test)
    if test.outcome in ("missing", "not-run"):
        return test.outcome, failure.message
    if failure.file is None:
        if test.outcome == "failed":
            return test.outcome, test.function
        return test.outcome, failure.message
    if test.outcome == "failed":
        # One function can get several rules wrong, and a suite is the best sign of a rule.
        return test.outcome, failure.file, failure.line, suite.name
    if test.outcome == "timeout" and failure.traceback:
        # A loop is stopped on any of its lines.
        return test.outcome, failure.traceback[-1].file, failure.traceback[-1].function
    return test.outcome, failure.file, failure.line


def _files_to_blame(suite: SuiteResult, test: TestResult) -> tuple[str, ...]:
    file = failure_of(test).file
    if file is None:
        return suite.judges
    # The last call before a wrong result may only have looked at what other code built.
    if test.outcome == "failed" and suite.judges and file not in suite.judges:
        return suite.judges
    return (file,)


def _files_used_by_each(sources: dict[str, str]) -> dict[str, set[str]]:
    """Find the files that each file names. It is a guess, which orders advice and costs nothing."""
    file_by_stem = {PurePosixPath(file).stem: file for file in sources}
    uses = {}
    for file, source in sources.items():
        # Java needs no import to use a class of the same package.
        text = " ".join(_IMPORT.findall(source)) if file.endswith(".py") else source
        named_stems = file_by_stem.keys() & set(re.findall(r"\w+", text))
        uses[file] = {file_by_stem[stem] for stem in named_stems}
    return uses


def _dependencies(files: tuple[str, ...], uses: dict[str, set[str]]) -> set[str]:
    """Return the other files that these use, directly or indirectly."""
    found: set[str] = set()
    to_visit = list(files)
    while to_visit:
        file = to_visit.pop()
        if file not in found:
            found.add(file)
            to_visit.extend(uses.get(file, ()))
    return found - set(files)
