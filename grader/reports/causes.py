"""The diagnoses as reports show them: each a cause, with its failed tests under it."""

from collections.abc import Hashable
from math import fsum
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from grader.reports.smallest import size_of
from grader.reports.wording import OUTCOMES, name_of, place, worth
from grader.results import Diagnosis, Failure, Outcome, Results, SuiteResult, TestResult
from grader.text import clip, counted

# Lower comes first. Nothing can be learnt about code that does not load, or is not there yet.
_PRIORITY: dict[Outcome, int] = {"missing": 0, "unwritten": 1, "not-run": 3}
_DEFAULT_PRIORITY = 2
_UNEXPLAINED = Failure(message="The test gave no result.")

_FailedTests = dict[tuple[str, str], tuple[SuiteResult, TestResult]]
"""By the suite's name and the test's ID."""


class Cause(Struct, frozen=True):
    """A diagnosis with its failed tests. The first is the simplest, and stands for them all."""

    diagnosis: Diagnosis
    tests: list[TestResult]
    suites: list[str]

    @property
    def hidden(self) -> bool:
        return self.diagnosis.hidden

    @property
    def outcome(self) -> Outcome:
        return self.tests[0].outcome

    @property
    def file(self) -> str | None:
        return self.diagnosis.file

    @property
    def line(self) -> int | None:
        return self.diagnosis.line

    @property
    def location(self) -> str:
        """Where to look, such as `set.py:9`. It is empty if that is not known."""
        return place(self.file, self.line)

    @property
    def points(self) -> float:
        # A failed test may have given part of its points, or more.
        return fsum(max(0, test.max_score - test.score) for test in self.tests)

    @property
    def is_blocking(self) -> bool:
        """Whether the tests never reached working code, so that the headline says it all."""
        return self.outcome in ("missing", "unwritten")

    @property
    def headline(self) -> str:
        """One line that says what went wrong."""
        return clip(self.diagnosis.message.partition("\n")[0], 300)

    @property
    def advice(self) -> str | None:
        """What the diagnosis says after its headline, if anything."""
        return clip(self.diagnosis.message.partition("\n")[2], 600) or None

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
    def hint(self) -> str | None:
        """The instructor's hint for the first test. The others' may be about another rule."""
        # No hint is about a stub, or a file that does not load.
        if self.is_blocking:
            return None
        # Nor is any about a slip or an error that fails the tests of several rules.
        is_of_no_rule = len({test.hint for test in self.tests} - {None}) > 1
        if is_of_no_rule and self.diagnosis.evidence in ("slip", "fact"):
            return None
        return self.tests[0].hint


class SecondTry(NamedTuple):
    """Tests of the same files that passed only on a second try, and a sentence that says so."""

    sentence: str
    tests: list[TestResult]


def failure_of(test: TestResult) -> Failure:
    """Return why a test did not pass, also if nothing was recorded."""
    return test.failure or _UNEXPLAINED


def find_causes(results: Results) -> list[Cause]:
    """Return the causes in the order in which to fix them. Every failed test is under one."""
    failed = _failed_tests(results)
    causes = []
    for diagnosis in with_every_cause(results).diagnoses:
        keys = _keys_of(diagnosis, failed)
        suites = list(dict.fromkeys(suite for suite, _ in keys))
        causes.append(Cause(diagnosis, [failed[key][1] for key in keys], suites))
    return causes


def with_every_cause(results: Results) -> Results:
    """Add a plain diagnosis for each group of failures that has none, and put them all in order.

    Visible failures come before hidden ones. Within each, files that do not load come first, and
    then stubs. Results that an earlier release stored get all their diagnoses here.
    """
    failed = _failed_tests(results)
    kept = [diagnosis for diagnosis in results.diagnoses if _keys_of(diagnosis, failed)]
    explained = {key for diagnosis in kept for key in _keys_of(diagnosis, failed)}
    groups: dict[Hashable, list[tuple[SuiteResult, TestResult]]] = {}
    # Visible tests come first, so that no hidden one decides the order that a student sees.
    for suite, test in sorted(failed.values(), key=lambda each: each[0].hides(each[1])):
        if (suite.name, test.id) not in explained:
            groups.setdefault(_signature(suite, test), []).append((suite, test))

    def rank(diagnosis: Diagnosis) -> tuple[bool, int]:
        _, first = failed[_keys_of(diagnosis, failed)[0]]
        return diagnosis.hidden, _PRIORITY.get(first.outcome, _DEFAULT_PRIORITY)

    diagnoses = sorted([*kept, *map(_plain_diagnosis, groups.values())], key=rank)
    return replace(results, diagnoses=tuple(diagnoses))


def plain_message(test: TestResult) -> str:
    """Say in one line what went wrong in a test."""
    failure = failure_of(test)
    if test.outcome == "failed":
        return f"Failed: {clip(' '.join((test.title or test.id).split()), 200)}"
    if test.outcome == "unwritten" and failure.traceback:
        frame = failure.traceback[-1]
        stub = frame.file if frame.function == "<module>" else frame.function
        return f"`{clip(stub, 100)}` is not written yet"
    first_line = failure.message.strip().partition("\n")[0]
    return clip(first_line, 200) or OUTCOMES[test.outcome]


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


def _failed_tests(results: Results) -> _FailedTests:
    failed = {}
    for suite in results.suites:
        for test in suite.tests:
            if test.outcome != "passed":
                failed[suite.name, test.id] = (suite, test)
    return failed


def _keys_of(diagnosis: Diagnosis, failed: _FailedTests) -> list[tuple[str, str]]:
    keys = [(suite, test_id) for suite, ids in diagnosis.tests.items() for test_id in ids]
    return [key for key in keys if key in failed]


def _plain_diagnosis(group: list[tuple[SuiteResult, TestResult]]) -> Diagnosis:
    """Say no more than the simplest of these failures does."""
    group = sorted(group, key=lambda each: (each[0].hides(each[1]), size_of(each[1])))
    tests: dict[str, tuple[str, ...]] = {}
    for suite, test in group:
        tests[suite.name] = (*tests.get(suite.name, ()), test.id)
    suite, first = group[0]
    failure = failure_of(first)
    # The function that a test called last may only have looked at what other code built.
    has_place = bool(failure.traceback) or first.outcome == "missing"
    function = failure.traceback[-1].function if failure.traceback else None
    return Diagnosis(
        file=failure.file if has_place else None,
        line=failure.line if has_place else None,
        function=None if not function or function.startswith("<") else function,
        message=plain_message(first),
        reproduce=None if suite.hides(first) else failure.reproduce,
        evidence="fact" if has_place else "failure",
        tests=tests,
        hidden=suite.hides(first),
    )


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
