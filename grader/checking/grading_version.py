"""Tell a student what works on their machine, and would fail with the version that grades."""

from grader.languages.interface import language_named
from grader.languages.versions import Rejection
from grader.notebook_script import cell_name, cells_of, is_notebook
from grader.rubric.model import Assignment
from grader.submission import Submission


def version_problems(assignment: Assignment, submission: Submission) -> list[str]:
    """Return a problem for each line that the rubric's `language_version` would reject."""
    grading = assignment.table.language_version
    versions = language_named(assignment.table.language).versions
    if grading is None or grading == versions.installed():
        return []
    problems = []
    for rejection in versions.rejections(assignment, submission, grading):
        problems.append(
            f"{_place(rejection, submission)} works with your "
            f"{versions.named(versions.installed())}, but would fail in grading, which uses "
            f"{versions.named(grading)}. {rejection.reason}"
        )
    return problems


def _place(rejection: Rejection, submission: Submission) -> str:
    origin = submission.origins.get(rejection.file, "")
    if is_notebook(origin):
        for cell in reversed(cells_of(submission.files[rejection.file].decode())):
            if rejection.line > cell.start:
                return f"{cell_name(origin, cell.number)}, line {rejection.line - cell.start}"
    return f"{rejection.file}:{rejection.line}"
