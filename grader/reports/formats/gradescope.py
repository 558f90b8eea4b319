"""Gradescope's `results.json`."""

from math import fsum
from typing import Any

from msgspec.structs import replace

from grader.errors import GraderError
from grader.reports.causes import find_causes, second_tries
from grader.reports.explanations import explain
from grader.reports.privacy import for_student, with_errors_hidden
from grader.reports.score_breakdown import add_up, findings_by_category, manual_sentence
from grader.reports.wording import hidden_suite_score, name_of, place, rule_and_deduction, worth
from grader.results import Finding, Results, SuiteResult, TestResult, show_points
from grader.text import clip, counted, legible

_MAX_OUTPUT_LENGTH = 20_000
_MAX_EXPLAINED_CASES = 3
_MAX_CAUSES = 5


def gradescope_results(results: Results, *, reveal: bool = False) -> dict[str, Any]:
    """List each test function, deduction and adjustment. Their scores sum to the total.

    A hidden suite is one entry with its name and points, shown once grades are published. So are
    the tests of a suite that have pytest's `hidden` marker.

    Ungraded work raises `GraderError`: it gets `gradescope_ungraded`.
    """
    if results.score is None:
        raise GraderError(f"The work is ungraded, which is not a zero. {results.reason or ''}")
    shown = for_student(_as_on_gradescope(results), reveal=reveal)
    tests = []
    for suite in shown.suites:
        tests += _suite_entries(suite)
    tests += _deduction_and_adjustment_entries(for_student(results))
    document = {
        "score": results.score,
        "output": _overview(results),
        "output_format": "text",
        "test_output_format": "text",
        "test_name_format": "text",
        "visibility": "visible",
        "stdout_visibility": "hidden",
        "tests": tests,
    }
    leaderboard = _leaderboard(results)
    if leaderboard:
        document["leaderboard"] = leaderboard
    return document


def gradescope_ungraded(reason: str) -> dict[str, Any]:
    """With neither a score nor tests, Gradescope records a failed autograder instead of a zero."""
    return {
        "output": legible(
            clip(f"Your work was not graded, which is not a zero. {reason}", _MAX_OUTPUT_LENGTH)
        ),
        "output_format": "text",
        "visibility": "visible",
        "stdout_visibility": "hidden",
        "extra_data": {"status": "ungraded"},
    }


def _entry(
    name: str, output: str, passed: bool, visibility: str, **points: float
) -> dict[str, Any]:
    """Make one item of `tests`. `points` holds its `score` and `max_score`."""
    return {
        "name": legible(clip(name, 300)),
        **points,
        "status": "passed" if passed else "failed",
        "output": legible(clip(output, _MAX_OUTPUT_LENGTH)),
        "visibility": visibility,
    }


def _as_on_gradescope(results: Results) -> Results:
    """Leave a test's own `visibility` to Gradescope, which shows a test when its time has come."""
    suites = []
    for suite in results.suites:
        tests = []
        for test in suite.tests:
            if test.gradescope and test.gradescope.visibility not in (None, "visible"):
                test = replace(test, hidden=False)
            # Not even `reveal` shows these errors, because the test may be shown at once.
            tests.append(with_errors_hidden(test))
        suites.append(replace(suite, tests=tuple(tests)))
    return replace(results, suites=tuple(suites))


def _suite_entries(suite: SuiteResult) -> list[dict[str, Any]]:
    if not suite.tests:
        passed = suite.score >= suite.max_score
        points = {"score": suite.score, "max_score": 0 if suite.extra_credit else suite.max_score}
        name = _with_note(suite, suite.name)
        return [_entry(name, hidden_suite_score(suite), passed, "after_published", **points)]

    cases_by_entry: dict[tuple[str, str], list[TestResult]] = {}
    for test in suite.tests:
        if not (test.gradescope and test.gradescope.leaderboard):
            cases_by_entry.setdefault((test.function, _visibility(suite, test)), []).append(test)
    # A suite that was written for Gradescope keeps the names that it had there.
    prefix = "" if any(test.gradescope for test in suite.tests) else f"{suite.name}: "
    entries = []
    for (function, visibility), cases in cases_by_entry.items():
        labels = cases[0].gradescope
        title = cases[0].title or function
        possible = 0 if suite.extra_credit else fsum(case.max_score for case in cases)
        entry = _entry(
            name=_with_note(suite, prefix + title),
            output=_explain_cases(cases),
            passed=all(case.outcome == "passed" for case in cases),
            visibility=visibility,
            score=_without_float_noise(fsum(case.score for case in cases)),
            max_score=_without_float_noise(possible),
        )
        if labels and labels.number:
            entry["number"] = labels.number
        if labels and labels.tags:
            entry["tags"] = list(labels.tags)
        entries.append(entry)
    return entries


def _with_note(suite: SuiteResult, name: str) -> str:
    return f"{name} (extra credit)" if suite.extra_credit else name


def _visibility(suite: SuiteResult, test: TestResult) -> str:
    own = test.gradescope and test.gradescope.visibility
    if own and own != "visible":
        return own
    return "after_published" if suite.visibility == "hidden" or test.hidden else "visible"


def _leaderboard(results: Results) -> list[dict[str, Any]]:
    """List every column. As on Gradescope, a hidden test may fill one for all to see."""
    entries = []
    for suite in results.suites:
        for test in suite.tests:
            column = test.gradescope and test.gradescope.leaderboard
            if column:
                value = test.leaderboard_value
                entries.append({"name": column.name, "value": value, "order": column.order})
    return entries


def _explain_cases(cases: list[TestResult]) -> str:
    """Say how the cases of one test function went."""
    failed = [case for case in cases if case.outcome != "passed"]
    parts = []
    if len(cases) > 1:
        parts.append(f"{len(cases) - len(failed)} of {len(cases)} cases passed.")
        for case in failed[:_MAX_EXPLAINED_CASES]:
            parts.append(f"{clip(name_of(case), 300)}\n{explain(case)}")
    elif failed:
        parts.append(explain(failed[0]))
    if any(case.second_try for case in cases):
        parts.append("Passed on a second try, with correct copies of your other files.")
    return "\n\n".join(parts)


def _deduction_and_adjustment_entries(results: Results) -> list[dict[str, Any]]:
    findings = findings_by_category(results)
    has_hidden_suite = any(suite.visibility == "hidden" for suite in results.suites)
    entries = []
    for row in add_up(results).rows:
        if row.kind == "suite":
            continue
        output = row.detail
        if row.kind == "deduction":
            output = "\n".join(map(_finding_line, findings[row.label]))
        visibility = "visible"
        if row.kind == "floor" and has_hidden_suite:
            # How far a score was raised would tell the hidden points before they are published.
            visibility = "after_published"
        score = _without_float_noise(row.points)
        entries.append(_entry(row.label, output, row.passed, visibility, score=score, max_score=0))
    return entries


def _finding_line(finding: Finding) -> str:
    where = place(finding.file, finding.line)
    return f"{where}  {clip(finding.message, 600)} ({rule_and_deduction(finding)})"


def _overview(results: Results) -> str:
    """Write the text above the tests.

    It is shown at once, so it holds nothing that depends on a hidden suite, even a revealed one.
    """
    results = for_student(results)
    lines = [f"Problem: {problem}" for problem in results.problems]
    visible = [suite for suite in results.suites if suite.visibility == "visible"]
    earned = fsum(suite.score for suite in visible)
    possible = fsum(suite.max_score for suite in visible if not suite.extra_credit)
    lines.append(f"Visible tests: {show_points(earned)} of {worth(possible)}.")
    hidden = [suite for suite in results.suites if suite.visibility == "hidden"]
    if hidden:
        lines.append(
            f"Hidden tests are worth {worth(fsum(suite.max_score for suite in hidden))} more."
        )
    if results.manual:
        lines.append(manual_sentence(results))

    causes = find_causes(results)
    if causes:
        lines.append("\nWhat to fix, root cause first:")
    for number, cause in enumerate(causes[:_MAX_CAUSES], 1):
        summary = f"{cause.location}  {cause.headline} ({cause.cost})".strip()
        lines.append(f"{number}. {summary}")
    if len(causes) > _MAX_CAUSES:
        lines.append(f"and {counted(len(causes) - _MAX_CAUSES, 'more cause')}")

    for second_try in second_tries(results):
        lines.append(f"Second try: {second_try.sentence}")
    for note in results.notes:
        lines.append(f"Note: {note}")
    return legible(clip("\n".join(lines), _MAX_OUTPUT_LENGTH))


def _without_float_noise(points: float) -> float:
    """Round away the error of summing floats, which Gradescope would display."""
    rounded = float(round(points, 10))
    if rounded == 0:
        return 0.0  # never -0.0
    return rounded
