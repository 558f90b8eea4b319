"""GitHub's workflow commands that put failures and findings at the student's lines."""

from pathlib import PurePosixPath

from grader.notebook_script import is_cell_name
from grader.reports.causes import find_causes
from grader.reports.explanations import explain
from grader.reports.privacy import for_student
from grader.reports.score_breakdown import add_up, findings_by_cost
from grader.reports.wording import place, signed
from grader.results import Results
from grader.text import clip, printable

_MAX_PER_LEVEL = 10
"""GitHub shows no more errors or warnings than this for one step, so the root causes go first."""
_MAX_MESSAGE_LENGTH = 3000
_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\n": "%0A"})
_PROPERTY_ESCAPES = {**_MESSAGE_ESCAPES, **str.maketrans({":": "%3A", ",": "%2C"})}


def github_annotations(results: Results, *, folder: str | None = "", reveal: bool = False) -> str:
    """Return the commands, one a line.

    `folder` leads from the repository's root to the submission. It is None for work that does not
    lie in the repository as files, such as a zip.
    """
    results = for_student(results, reveal=reveal)
    if results.score is None:
        return _command("error", "Ungraded", f"This is not a zero. {results.reason or ''}")

    def location(file: str | None, line: int | None) -> dict[str, str]:
        if folder is None or not file:
            return {}
        path = PurePosixPath(folder, results.origins.get(file, file))
        if is_cell_name(file):  # GitHub knows a notebook only as JSON.
            return {"file": str(path)}
        return {"file": str(path), "line": str(max(1, line or 1))}

    commands = []
    for problem in results.problems[:_MAX_PER_LEVEL]:
        commands.append(_command("error", "Problem", problem))
    errors_left = _MAX_PER_LEVEL - len(commands)
    for cause in find_causes(results)[:errors_left]:
        message = "\n".join(filter(None, (cause.advice, explain(cause.tests[0]), cause.cost)))
        where = location(cause.file, cause.line)
        commands.append(_command("error", cause.headline, message, **where))
    for finding in findings_by_cost(results)[:_MAX_PER_LEVEL]:
        title = f"{finding.rule} ({signed(-finding.deduction)})"
        where = location(finding.file, finding.line)
        message = finding.message
        if is_cell_name(finding.file):
            message = f"{place(finding.file, finding.line)}: {message}"
        commands.append(_command("warning", title, message, **where))
    breakdown = add_up(results)
    commands.append(_command("notice", "Score", f"{breakdown.total}\n{breakdown.withheld}".strip()))
    return "".join(commands)


def _command(level: str, title: str, message: str, **location: str) -> str:
    """Write one line, such as `::error file=set.py,line=9,title=Failed::The result is wrong.`"""
    properties = []
    for key, value in {**location, "title": clip(title, 200)}.items():
        properties.append(f"{key}={printable(value).translate(_PROPERTY_ESCAPES)}")
    escaped = clip(printable(message), _MAX_MESSAGE_LENGTH).translate(_MESSAGE_ESCAPES)
    return f"::{level} {','.join(properties)}::{escaped}\n"
