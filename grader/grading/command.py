"""`grade`: one submission, from its path to its reports."""

import contextlib
from pathlib import Path

from grader.errors import GraderError
from grader.files.locking import locked_if_in_class
from grader.files.own_outputs import remove_reports
from grader.files.trees import read_tree
from grader.grading.grader import Grader
from grader.intake.reader import choose_assignment, take_submission
from grader.results import Results
from grader.rubric.load import load_rubric, open_assignment
from grader.scoring import ungraded

_REPORTS = ("results.json", "report.html", "feedback.html")


def grade(
    submission: Path | str,
    *,
    rubric: Path | str | None = None,
    assignment: str | None = None,
    out: Path | str | None = None,
    reveal: bool = False,
    require_sandbox: bool = False,
    experiments: bool = True,
) -> Results:
    """Grade a folder, a zip or a single file, and write the reports into `out` if it is given.

    Raises `AssignmentError` for the instructor's fault and `InputError` for a refused input.
    Then `out` holds no report, not even an earlier one. On a `GraderError`, they say `ungraded`.
    A class folder that another command is writing to is refused, and left as it is.
    Without `experiments`, no test is run again to diagnose a failure.
    """
    with contextlib.ExitStack() as stack:
        if out is not None:
            stack.enter_context(locked_if_in_class(Path(out)))
            remove_earlier_reports(Path(out))
        return _grade(submission, rubric, assignment, out, reveal, require_sandbox, experiments)


def remove_earlier_reports(out: Path) -> None:
    remove_reports(out / name for name in _REPORTS)


def _grade(
    submission: Path | str,
    rubric: Path | str | None,
    assignment: str | None,
    out: Path | str | None,
    reveal: bool,
    require_sandbox: bool,
    experiments: bool,
) -> Results:
    path = Path(submission)
    loaded = load_rubric(rubric)
    tree = read_tree(path)
    opened = open_assignment(loaded, choose_assignment(loaded, assignment, tree))
    work = take_submission(path.resolve().name, tree, opened)
    hide: list[Path | str] = [path]
    if out:
        hide.append(out)
    try:
        with Grader(
            opened,
            require_sandbox=require_sandbox,
            hide=hide,
            two_cores=True,
            experiments=experiments,
        ) as grader:
            results = grader.grade(work)
    except GraderError as error:
        # A file that has a report's name and is still there is somebody else's.
        if out is not None and not any(Path(out, name).exists() for name in _REPORTS):
            with contextlib.suppress(GraderError):
                _write(ungraded(opened, work.name, str(error)), out, reveal=False)
        raise
    if out is not None:
        _write(results, out, reveal=reveal)
    return results


def _write(results: Results, out: Path | str, *, reveal: bool) -> None:
    from grader.reports.formats.html import write_reports

    write_reports(results, out, reveal=reveal)
