"""GitHub's workflow commands that put failures and findings at the student's lines."""

from pathlib import PurePosixPath

from grader.reports.causes import find_causes
from grader.reports.explanations import explain
from grader.reports.privacy import for_student
from grader.reports.score_breakdown import add_up
from grader.reports.wording import signed
from grader.results import Results
from grader.text import clip, printable

_PER_LEVEL = 10
"""GitHub shows no more than this for one step, so the root causes go first."""
_MESSAGE = 3000
_DATA = str.maketrans({"%": "%25", "\n": "%0A"})
_PROPERTY = {**_DATA, **str.maketrans({":": "%3A", ",": "%2C"})}


def github_annotations(results: Results, *, folder: str | None = "", reveal: bool = False) -> str:
    """One command a line. `folder` leads from the repository's root to the submission.

    It is None for work that does not lie in the repository as files, such as a zip.
    """
    results = for_student(results, reveal=reveal)

    def command(
        level: str, title: str, message: str, file: str | None = None, line: int | None = None
    ) -> str:
        properties = {}
        if folder is not None and file:
            properties["file"] = str(PurePosixPath(folder, results.origins.get(file, file)))
            properties["line"] = str(max(1, line or 1))
        properties["title"] = clip(title, 200)
        listed = ",".join(
            f"{key}={printable(value).translate(_PROPERTY)}" for key, value in properties.items()
        )
        return f"::{level} {listed}::{clip(printable(message), _MESSAGE).translate(_DATA)}\n"

    if results.score is None:
        return command("error", "Ungraded", f"This is not a zero. {results.reason or ''}")
    errors = [command("error", "Problem", problem) for problem in results.problems[:_PER_LEVEL]]
    for cause in find_causes(results)[: _PER_LEVEL - len(errors)]:
        message = "\n".join(filter(None, (explain(cause.tests[0]), cause.advice, cause.cost)))
        failure = cause.failure
        errors.append(command("error", cause.headline, message, failure.file, failure.line))
    warnings = [
        command(
            "warning",
            f"{each.rule} ({signed(-each.deduction)})",
            each.message,
            each.file,
            each.line,
        )
        for each in sorted(results.findings, key=lambda each: -each.deduction)[:_PER_LEVEL]
    ]
    ledger = add_up(results)
    score = command("notice", "Score", f"{ledger.total}\n{ledger.withheld}".strip())
    return "".join([*errors, *warnings, score])
