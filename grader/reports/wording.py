"""Words that every report uses for the same thing."""

from collections.abc import Sequence

from grader.notebook_script import is_cell_name
from grader.results import (
    Failure,
    Finding,
    Outcome,
    Results,
    RevealedTitle,
    SuiteResult,
    TestResult,
    show_points,
)
from grader.text import clip

_MAX_SUBTESTS = 8

OUTCOMES: dict[Outcome, str] = {
    "passed": "passed",
    "failed": "wrong result",
    "error": "exception",
    "unwritten": "not written yet",
    "missing": "cannot be loaded",
    "timeout": "too slow",
    "crashed": "crashed",
    "not-run": "not run",
}


def signed(points: float) -> str:
    """Show points with their sign: `+2`, `-0.5`, `0`."""
    shown = show_points(points)
    if shown == "0" or points < 0:
        return shown
    return f"+{shown}"


def worth(points: float) -> str:
    """Show points with their unit: `1 point`, `2.5 points`."""
    shown = show_points(points)
    if points > 0 and shown == "0":
        return "under 0.01 points"
    if shown == "1":
        return "1 point"
    return f"{shown} points"


def place(file: str | None, line: int | None) -> str:
    """Show a place in the source as `set.py:9`, or as much of it as is known."""
    if file and line:
        return f"{file}, line {line}" if is_cell_name(file) else f"{file}:{line}"
    return file or ""


def place_of_finding(finding: Finding, results: Results) -> str:
    """Show where a finding is. Only in a source file does its line mean anything."""
    if finding.file in results.sources:
        return place(finding.file, finding.line)
    return finding.file


def rule_and_deduction(finding: Finding) -> str:
    """Show what a finding costs, such as `extra-field, -1, capped`."""
    shown = f"{finding.rule}, {signed(-finding.deduction)}"
    if finding.capped:
        shown += ", capped"
    return shown


def hidden_suite_score(suite: SuiteResult) -> str:
    """Say all that a student is told about a hidden suite."""
    score = f"Hidden tests: {show_points(suite.score)} of {worth(suite.max_score)}."
    return "\n".join([score, *(f"Failed: {rule_and_method(each)}" for each in suite.revealed)])


def rule_and_method(revealed: RevealedTitle) -> str:
    """Show a failed hidden test, such as "Two sets share no elements. (`Set.add`)"."""
    if revealed.method is None:
        return revealed.title
    methods = ", ".join(f"`{name}`" for name in revealed.method.split(", "))
    return f"{revealed.title} ({methods})"


def failed_hidden_rules(results: Results) -> list[str]:
    """List what the rubric reveals of the hidden failures, for suites that show no tests."""
    rules: list[str] = []
    for suite in results.suites:
        if not suite.tests:
            rules += map(rule_and_method, suite.revealed)
    return rules


def failed_subtests(failure: Failure) -> str:
    """Count the subtests that failed, and name the first few. A single one is only named."""
    names = [clip(name, 60) for name in failure.subtests[:_MAX_SUBTESTS]]
    if len(failure.subtests) <= 1:
        return "".join(names)
    if len(failure.subtests) > _MAX_SUBTESTS:
        names.append("...")
    return f"{len(failure.subtests)} failed, of which the first is shown: {'; '.join(names)}"


def key_of_test(suite: SuiteResult, test: TestResult) -> str:
    """What a marker's override calls a test."""
    return f"{suite.name}: {test.id}"


def hidden_part_of(suite: str) -> str:
    """Name the hidden tests of a suite that also has visible ones."""
    return f"{suite} (hidden tests)"


def name_of(test: TestResult) -> str:
    """Return the test's title, with the parameters that tell its cases apart."""
    if not test.title:
        return test.id
    parameters = test.id[len(test.function) :]
    return f"{test.title} {parameters}".strip()


def isolation_warning(shared_suites: Sequence[str]) -> str | None:
    """Tell staff what the shared suites with these names do not promise, if there are any."""
    if not shared_suites:
        return None
    names = ", ".join(f'"{name}"' for name in shared_suites)
    return (
        f"The tests of {names} ran in one process with the submission. Work that is written to "
        "cheat could read those tests and forge their results. That gives it no way into other "
        "suites, the reference or classmates' work."
    )


def sandbox_warning(results: Results) -> str | None:
    """Say what the machine could not promise while the tests ran, if anything."""
    no_test_ran = results.status == "ungraded" or (results.withheld and not results.suites)
    if no_test_ran:
        return None
    gaps = []
    if not results.sandbox.files_hidden:
        gaps.append("hide files (the tests, the reference, other work) from the submission")
    if not results.sandbox.network_blocked:
        gaps.append("keep the submission off the network")
    if not gaps:
        return None
    return f"This machine could not {', or '.join(gaps)}."
