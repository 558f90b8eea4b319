"""Gradescope's `results.json`."""

from math import fsum
from typing import Any

from grader.errors import GraderError
from grader.reports.causes import find_causes, second_tries
from grader.reports.explanations import explain
from grader.reports.privacy import for_student
from grader.reports.score_breakdown import add_up, findings_by_category, manual_sentence
from grader.reports.wording import hidden_suite_score, name_of, place, rule_and_deduction, worth
from grader.results import Finding, Results, SuiteResult, TestResult, show_points
from grader.text import clip, counted, legible

_MAX_OUTPUT_LENGTH = 20_000
_MAX_EXPLAINED_CASES = 3
_MAX_CAUSES = 5


def gradescope_results(results: Results, *, reveal: bool = False) -> dict[str, Any]:
    """List each test function, deduction and adjustment. Their scores sum to the total.

    A hidden suite is one entry with its name and points, shown once grades are published.

    Ungraded work raises `GraderError`: it gets `gradescope_ungraded`.
    """
    if results.score is None:
        raise GraderError(f"The work is ungraded, which is not a zero. {results.reason or ''}")
    shown = for_student(results, reveal=reveal)
    tests = []
    for suite in shown.suites:
        tests += _suite_entries(suite)
    tests += _deduction_and_adjustment_entries(shown)
    return {
        "score": results.score,
        "output": _overview(shown),
        "output_format": "text",
        "test_output_format": "text",
        "test_name_format": "text",
        "visibility": "visible",
        "stdout_visibility": "hidden",
        "tests": tests,
    }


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


def _suite_entries(suite: SuiteResult) -> list[dict[str, Any]]:
    visibility = "visible" if suite.visibility == "visible" else "after_published"
    if not suite.tests:
        passed = suite.score >= suite.max_score
        points = {"score": suite.score, "max_score": suite.max_score}
        return [_entry(suite.name, hidden_suite_score(suite), passed, visibility, **points)]

    cases_by_function: dict[str, list[TestResult]] = {}
    for test in suite.tests:
        cases_by_function.setdefault(test.function, []).append(test)
    entries = []
    for function, cases in cases_by_function.items():
        entry = _entry(
            name=f"{suite.name}: {cases[0].title or function}",
            output=_explain_cases(cases),
            passed=all(case.outcome == "passed" for case in cases),
            visibility=visibility,
            score=_without_float_noise(fsum(case.score for case in cases)),
            max_score=_without_float_noise(fsum(case.max_score for case in cases)),
        )
        entries.append(entry)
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
    possible = fsum(suite.max_score for suite in visible)
    lines.append(f"Visible tests: {show_points(earned)} of {worth(possible)}.")
    if len(visible) < len(results.suites):
        lines.append(f"Hidden tests are worth {worth(results.max_score - possible)} more.")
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
