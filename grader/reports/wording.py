"""Words that every report uses for the same thing."""

from grader.results import Outcome, Results, TestResult, show_points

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
    """`+2`, `-0.5`, `0`."""
    shown = show_points(points)
    return shown if shown == "0" or points < 0 else f"+{shown}"


def worth(points: float) -> str:
    """`1 point`, `2.5 points`."""
    shown = show_points(points)
    if points > 0 and shown == "0":
        return "under 0.01 points"
    return f"{shown} point{'' if shown == '1' else 's'}"


def place(file: str | None, line: int | None) -> str:
    """`set.py:9`, or as much of it as is known."""
    return f"{file}:{line}" if file and line else file or ""


def name_of(test: TestResult) -> str:
    """The test's title, with the parameters that tell its cases apart."""
    return f"{test.title} {test.id[len(test.function) :]}".strip() if test.title else test.id


def sandbox_warning(results: Results) -> str | None:
    """What the machine could not promise while the tests ran."""
    if results.status == "ungraded" or (results.withheld and not results.suites):
        return None
    gaps = []
    if not results.sandbox.files_hidden:
        gaps.append("hide files (the tests, the reference, other work) from the submission")
    if not results.sandbox.network_blocked:
        gaps.append("keep the submission off the network")
    return f"This machine could not {', or '.join(gaps)}." if gaps else None
