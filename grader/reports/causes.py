"""Group failed tests by their likely cause, and put the root cause first."""

import re
from collections.abc import Hashable
from math import fsum
from pathlib import PurePosixPath

from msgspec import Struct

from grader.reports.wording import OUTCOMES, name_of, worth
from grader.results import Failure, Outcome, Results, SuiteResult, TestResult
from grader.text import clip, counted

# Nothing can be learnt about code that does not load, or is not there yet.
_URGENCY: dict[Outcome, int] = {"missing": 0, "unwritten": 1, "not-run": 3}
_ORDINARY = 2
_UNEXPLAINED = Failure(message="The test gave no result.")
_IMPORT = re.compile(r"^[ \t]*(?:from|import)[ \t]([^#\n]*)", re.MULTILINE)


class Cause(Struct, frozen=True):
    """Failed tests that one fix is likely to mend."""

    tests: list[TestResult]
    suites: list[str]
    hidden: bool
    """Its first test, which stands for the others, is of a hidden suite."""
    suspect: str | None
    """A file that this code uses, and that has a fault of its own."""

    @property
    def outcome(self) -> Outcome:
        return self.tests[0].outcome

    @property
    def failure(self) -> Failure:
        return failure_of(self.tests[0])

    @property
    def points(self) -> float:
        return fsum(test.max_score for test in self.tests)

    @property
    def blocks(self) -> bool:
        """The tests never reached working code, so one line says all that there is to say."""
        return self.outcome in ("missing", "unwritten")

    @property
    def headline(self) -> str:
        if self.outcome == "failed":
            return f"Failed: {clip(self.tests[0].title or self.tests[0].id, 200)}"
        if self.outcome == "unwritten" and self.failure.traceback:
            frame = self.failure.traceback[-1]
            stub = frame.file if frame.function == "<module>" else frame.function
            return f"`{clip(stub, 100)}` is not written yet"
        return clip(self.failure.message.strip().partition("\n")[0], 200) or OUTCOMES[self.outcome]

    @property
    def example(self) -> str | None:
        """The name of the first test, where it adds to the headline."""
        name = name_of(self.tests[0])
        return None if self.blocks or self.headline.endswith(name) else clip(name, 300)

    @property
    def cost(self) -> str:
        """`3 tests, 4.5 points`."""
        return f"{counted(len(self.tests), 'test')}, {worth(self.points)}"

    @property
    def hints(self) -> list[str]:
        """A file that does not load, or a stub, is not what the instructor's hints are about."""
        hints = (test.hint for test in self.tests if test.hint and not self.blocks)
        return list(dict.fromkeys(hints))

    @property
    def advice(self) -> str | None:
        if self.suspect is None:
            return None
        return f"This code uses `{self.suspect}`, which may be the real cause. Fix that first."


def failure_of(test: TestResult) -> Failure:
    return test.failure or _UNEXPLAINED


def find_causes(results: Results) -> list[Cause]:
    """Files that do not load, then stubs, then the rest: from the ground up, costliest first."""
    groups: dict[Hashable, list[tuple[SuiteResult, TestResult]]] = {}
    for suite in results.suites:
        for test in suite.tests:
            if test.outcome != "passed":
                groups.setdefault(_signature(suite, test), []).append((suite, test))
    if not groups:
        return []
    uses = _uses(results.sources)
    blamed = {file for group in groups.values() for file in _subject(*group[0])}

    def beneath(group: list[tuple[SuiteResult, TestResult]]) -> set[str]:
        return _beneath(_subject(*group[0]), uses) & blamed

    def rank(group: list[tuple[SuiteResult, TestResult]]) -> tuple[int, int, float]:
        points = fsum(test.max_score for _, test in group)
        return _URGENCY.get(group[0][1].outcome, _ORDINARY), len(beneath(group)), -points

    causes = []
    faulty: dict[str, None] = {}
    for group in sorted(groups.values(), key=rank):
        suite, first = group[0]
        suspects = beneath(group) if first.outcome not in _URGENCY else set()
        causes.append(
            Cause(
                tests=[test for _, test in group],
                suites=list(dict.fromkeys(each.name for each, _ in group)),
                hidden=suite.visibility == "hidden",
                suspect=next((file for file in faulty if file in suspects), None),
            )
        )
        faulty.update(dict.fromkeys(_subject(suite, first)))
    return causes


def findings_come_first(results: Results, causes: list[Cause]) -> bool:
    """Whether keeping the rules would win back more than passing the failed tests."""
    if not results.findings or not causes:
        return bool(results.findings)
    deducted = fsum(finding.deduction for finding in results.findings)
    return not causes[0].blocks and deducted > fsum(cause.points for cause in causes)


def second_tries(results: Results) -> list[tuple[str, list[TestResult]]]:
    """The tests that a second try helped, by the files judged, each with a sentence on it."""
    groups: dict[tuple[str, ...], list[SuiteResult]] = {}
    for suite in results.suites:
        if any(test.second_try for test in suite.tests):
            groups.setdefault(suite.judges, []).append(suite)
    helped = []
    for judges, suites in groups.items():
        tests = [test for suite in suites for test in suite.tests if test.second_try]
        judged = ", ".join(f"`{file}`" for file in judges) or "the judged files"
        sentence = (
            f"{counted(len(tests), 'test')} of {judged} failed at first, but passed with correct "
            f"copies of the other files. That kept {worth(fsum(test.score for test in tests))}, "
            f"in {'; '.join(suite.name for suite in suites)}."
        )
        helped.append((sentence, tests))
    return helped


def _signature(suite: SuiteResult, test: TestResult) -> Hashable:
    """What failures of one cause have in common."""
    failure = failure_of(test)
    if test.outcome in ("missing", "not-run"):
        return test.outcome, failure.message
    if failure.file is None:
        return test.outcome, test.function if test.outcome == "failed" else failure.message
    if test.outcome == "failed":
        # One function can get several rules wrong, and a suite is the best sign of a rule.
        return test.outcome, failure.file, failure.line, suite.name
    if test.outcome == "timeout" and failure.traceback:
        # A loop is stopped on any of its lines.
        return test.outcome, failure.traceback[-1].file, failure.traceback[-1].function
    return test.outcome, failure.file, failure.line


def _subject(suite: SuiteResult, test: TestResult) -> tuple[str, ...]:
    """The files in which to look for the fault."""
    file = failure_of(test).file
    # The last call before a wrong result may only have looked at what other code built.
    if file is None or (test.outcome == "failed" and suite.judges and file not in suite.judges):
        return suite.judges
    return (file,)


def _uses(sources: dict[str, str]) -> dict[str, set[str]]:
    """The files that each file names. Only a guess, which orders advice and costs no point."""
    stems = {PurePosixPath(file).stem: file for file in sources}
    direct = {}
    for file, source in sources.items():
        # Java needs no import to use a class of the same package.
        text = " ".join(_IMPORT.findall(source)) if file.endswith(".py") else source
        direct[file] = {stems[word] for word in stems.keys() & set(re.findall(r"\w+", text))}
    return direct


def _beneath(files: tuple[str, ...], uses: dict[str, set[str]]) -> set[str]:
    """The other files that these rest on, at any remove."""
    found: set[str] = set()
    fresh = set(files)
    while fresh:
        found |= fresh
        fresh = {used for file in fresh for used in uses.get(file, ())} - found
    return found - set(files)
