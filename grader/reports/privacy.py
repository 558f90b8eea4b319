"""The one place that decides what a student may see."""

import re
from collections.abc import Iterable, Sequence
from math import fsum

from msgspec.structs import replace

from grader.reports.wording import hidden_part_of, key_of_test
from grader.results import (
    Diagnosis,
    Failure,
    Marking,
    Results,
    SuiteResult,
    TestResult,
)

_FOLDERS_OF_A_PATH = re.compile(r"""(?<![^\s'"`(])(?:[A-Z]:)?(?:[/\\][^/\\\n:'"`]+)+[/\\]""")


def for_student(results: Results, *, reveal: bool = False) -> Results:
    """Reduce hidden suites and tests to their points, unless `reveal` is given."""
    if marking := results.marking:
        overridden = tuple(_without_overridden_titles(suite, marking) for suite in results.suites)
        results = replace(results, suites=overridden, marking=_without_staff_notes(marking, reveal))
    if results.reason:  # It is an error's message, which may say where staff keep their files.
        results = replace(results, reason=_FOLDERS_OF_A_PATH.sub("", results.reason))
    if reveal:
        return results
    # After its first line, a reason can be a traceback from the middle of a hidden test.
    reason = results.reason and results.reason.partition("\n")[0]
    suites = tuple(part for suite in results.suites for part in _parts_for_student(suite))
    return replace(results, reason=reason, suites=suites, diagnoses=_visible_diagnoses(results))


def _visible_diagnoses(results: Results) -> tuple[Diagnosis, ...]:
    """Keep those that visible tests led to, without the hidden tests that they also explain."""
    shown: set[tuple[str, str]] = set()
    for suite in results.suites:
        shown.update((suite.name, test.id) for test in suite.tests if not suite.hides(test))
    kept = []
    for diagnosis in results.diagnoses:
        tests = {}
        for name, ids in diagnosis.tests.items():
            if shown_ids := tuple(each for each in ids if (name, each) in shown):
                tests[name] = shown_ids
        if tests and not diagnosis.hidden:
            kept.append(replace(diagnosis, tests=tests))
    return tuple(kept)


def _without_overridden_titles(suite: SuiteResult, marking: Marking) -> SuiteResult:
    """Take back the revealed titles whose tests all count as passed.

    No title is added for one that counts as failed, because its own could hold its inputs.
    """
    passed = {each.key for each in marking.corrections if each.kind == "passed"}
    overridden = set()
    failed = set()
    for test in suite.tests:
        if key_of_test(suite, test) in passed:
            overridden.add(test.title)
        elif test.outcome != "passed" and (suite.visibility == "hidden" or test.hidden):
            failed.add(test.title)
    if overridden and not failed:
        return replace(suite, revealed=())
    mended = overridden - failed
    revealed = tuple(each for each in suite.revealed if each.title not in mended)
    return replace(suite, revealed=revealed)


def _without_staff_notes(marking: Marking, reveal: bool) -> Marking:
    corrections = []
    for correction in marking.corrections:
        if correction.hidden and not reveal:
            correction = replace(correction, key="", subject="a hidden test")
        corrections.append(correction)
    automatic = replace(marking.automatic, reason=None)
    return replace(marking, automatic=automatic, corrections=tuple(corrections), attention=())


def _parts_for_student(suite: SuiteResult) -> list[SuiteResult]:
    """Return what is shown of a suite. One with visible and hidden tests becomes two."""
    shown = tuple(with_errors_hidden(test) for test in suite.tests if not test.hidden)
    hidden = [test for test in suite.tests if test.hidden]
    if suite.visibility == "hidden" or (hidden and not shown):
        return [_only_points(suite)]
    if not hidden:
        return [replace(suite, tests=shown)]
    hidden_part = replace(_with_only(suite, hidden), name=hidden_part_of(suite.name))
    return [_with_only(suite, shown), _only_points(hidden_part)]


def _with_only(suite: SuiteResult, tests: Sequence[TestResult]) -> SuiteResult:
    def total(points: Iterable[float]) -> int | float:
        # The tests' points are rounded to floats, so thirds may not quite add up.
        rounded = round(fsum(points), 10)
        return int(rounded) if rounded.is_integer() else rounded

    score = total(test.score for test in tests)
    max_score = total(test.max_score for test in tests)
    return replace(suite, tests=tuple(tests), score=score, max_score=max_score)


def _only_points(suite: SuiteResult) -> SuiteResult:
    # Built afresh, so that a field which is added later starts out hidden.
    return SuiteResult(
        name=suite.name,
        score=suite.score,
        max_score=suite.max_score,
        visibility="hidden",
        extra_credit=suite.extra_credit,
        revealed=suite.revealed,
    )


def with_errors_hidden(test: TestResult) -> TestResult:
    """Put the text of a test's `hide_errors`, if it has one, in place of all that went wrong."""
    if test.hide_errors is None:
        return test
    if test.outcome == "passed":
        return replace(test, failure=None, output="")
    return replace(test, outcome="failed", failure=Failure(message=test.hide_errors), output="")
