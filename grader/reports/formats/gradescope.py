"""Gradescope's `results.json`."""

from math import fsum
from typing import Any

from grader.errors import GraderError
from grader.reports.causes import find_causes, second_tries
from grader.reports.explanations import explain
from grader.reports.privacy import for_student
from grader.reports.score_breakdown import CATEGORIES, add_up
from grader.reports.wording import name_of, place, signed, worth
from grader.results import Finding, Results, SuiteResult, TestResult, show_points
from grader.text import clip, counted, legible

_OUTPUT = 20_000
_CASES = 3
_CAUSES = 5


def gradescope_results(results: Results, *, reveal: bool = False) -> dict[str, Any]:
    """An entry for each test function, deduction and adjustment. Their scores sum to the total.

    A hidden suite is one entry with its name and points, shown once grades are published.

    Ungraded work raises `GraderError`: it gets `gradescope_ungraded`.
    """
    if results.score is None:
        raise GraderError(f"The work is ungraded, which is not a zero. {results.reason or ''}")
    shown = for_student(results, reveal=reveal)
    tests = [entry for suite in shown.suites for entry in _suite_entries(suite)]
    tests += _other_entries(shown)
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
            clip(f"Your work was not graded, which is not a zero. {reason}", _OUTPUT)
        ),
        "output_format": "text",
        "visibility": "visible",
        "stdout_visibility": "hidden",
        "extra_data": {"status": "ungraded"},
    }


def _entry(
    name: str, output: str, passed: bool, visibility: str, **points: float
) -> dict[str, Any]:
    return {
        "name": legible(clip(name, 300)),
        **points,
        "status": "passed" if passed else "failed",
        "output": legible(clip(output, _OUTPUT)),
        "visibility": visibility,
    }


def _visibility(suite: SuiteResult) -> str:
    return "visible" if suite.visibility == "visible" else "after_published"


def _suite_entries(suite: SuiteResult) -> list[dict[str, Any]]:
    if not suite.tests:
        output = f"Hidden tests: {show_points(suite.score)} of {worth(suite.max_score)}."
        passed = suite.score >= suite.max_score
        points = {"score": suite.score, "max_score": suite.max_score}
        return [_entry(suite.name, output, passed, _visibility(suite), **points)]
    return [
        _entry(
            f"{suite.name}: {cases[0].title or cases[0].function}",
            _account(cases),
            all(case.outcome == "passed" for case in cases),
            _visibility(suite),
            score=_tidy(fsum(case.score for case in cases)),
            max_score=_tidy(fsum(case.max_score for case in cases)),
        )
        for cases in _functions(suite)
    ]


def _functions(suite: SuiteResult) -> list[list[TestResult]]:
    functions: dict[str, list[TestResult]] = {}
    for test in suite.tests:
        functions.setdefault(test.function, []).append(test)
    return list(functions.values())


def _account(cases: list[TestResult]) -> str:
    failed = [case for case in cases if case.outcome != "passed"]
    if len(cases) == 1:
        parts = [explain(case) for case in failed]
    else:
        parts = [f"{len(cases) - len(failed)} of {len(cases)} cases passed."]
        parts += [f"{clip(name_of(case), 300)}\n{explain(case)}" for case in failed[:_CASES]]
    if any(case.second_try for case in cases):
        parts.append("Passed on a second try, with correct copies of your other files.")
    return "\n\n".join(parts)


def _other_entries(results: Results) -> list[dict[str, Any]]:
    entries = []
    for row in add_up(results).rows:
        if row.kind == "suite":
            continue
        output = row.detail
        if row.kind == "deduction":
            found = [each for each in results.findings if CATEGORIES[each.category] == row.label]
            output = "\n".join(map(_finding_line, found))
        # How far a score was raised would tell the hidden points before they are published.
        hides = row.kind == "floor" and any(s.visibility == "hidden" for s in results.suites)
        visibility = "after_published" if hides else "visible"
        passed = row.kind != "deduction" and row.points >= 0
        entries.append(
            _entry(row.label, output, passed, visibility, score=_tidy(row.points), max_score=0)
        )
    return entries


def _finding_line(finding: Finding) -> str:
    price = signed(-finding.deduction) + (", capped" if finding.capped else "")
    message = clip(finding.message, 600)
    return f"{place(finding.file, finding.line)}  {message} ({finding.rule}, {price})"


def _overview(results: Results) -> str:
    """Shown at once, so it holds nothing that depends on a hidden suite, even a revealed one."""
    results = for_student(results)
    lines = [f"Problem: {problem}" for problem in results.problems]
    visible = [suite for suite in results.suites if suite.visibility == "visible"]
    earned, most = fsum(each.score for each in visible), fsum(each.max_score for each in visible)
    lines.append(f"Visible tests: {show_points(earned)} of {worth(most)}.")
    if len(visible) < len(results.suites):
        lines.append(f"Hidden tests are worth {worth(results.max_score - most)} more.")
    if causes := find_causes(results):
        lines.append("\nWhat to fix, root cause first:")
    for number, cause in enumerate(causes[:_CAUSES], 1):
        where = place(cause.failure.file, cause.failure.line)
        lines.append(f"{number}. " + f"{where}  {cause.headline} ({cause.cost})".strip())
    if len(causes) > _CAUSES:
        lines.append(f"and {counted(len(causes) - _CAUSES, 'more cause')}")
    lines += [f"Second try: {sentence}" for sentence, _ in second_tries(results)]
    lines += [f"Note: {note}" for note in results.notes]
    return legible(clip("\n".join(lines), _OUTPUT))


def _tidy(points: float) -> float:
    """Without the noise of summing floats, which Gradescope would display."""
    return round(points, 10) + 0.0
