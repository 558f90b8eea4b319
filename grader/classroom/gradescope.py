"""Grade one upload on Gradescope's machine, where `run_autograder` calls this."""

from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from grader.classroom.lateness import in_utc, late_adjustment
from grader.errors import GraderError, InputError
from grader.files.storage import write_file
from grader.files.trees import read_tree
from grader.grading.grader import Grader
from grader.intake.reader import take_submission
from grader.languages.interface import language_named
from grader.reports.formats.gradescope import gradescope_results, gradescope_ungraded
from grader.results import Results, Sandbox
from grader.rubric.late import Late
from grader.rubric.load import load_rubric, open_assignment
from grader.rubric.model import Assignment
from grader.scoring import score

COURSE = "course"
"""The folder of the autograder zip that holds the assignment."""
_METADATA = "submission_metadata.json"
# A fault's own words may name a hidden test, so they go to the output that only staff see.
_FAULT = (
    "The autograder itself failed, through no fault of your work. Submit again, and tell the "
    "course staff if it happens again: the cause is in the autograder's output."
)


class _Dates(Struct):
    """An assignment's dates, for the whole course or for one student."""

    due_date: datetime | None = None


class _User(Struct):
    """One member of the group that uploaded. An extension shows in their own dates."""

    assignment: _Dates | None = None


class _Metadata(Struct):
    """The parts of Gradescope's `submission_metadata.json` that decide lateness."""

    created_at: datetime
    assignment: _Dates | None = None
    users: list[_User] | None = None


def unfinished_results() -> bytes:
    """What stands in `results.json` until there is a grade, so that a killed run leaves it."""
    return _encoded(gradescope_ungraded(_FAULT))


def prepare(rubric: Path) -> Sandbox:
    """Do the reference run, which is kept for every upload."""
    with Grader(_only_assignment(rubric)) as grader:
        grader.baseline()
        return grader.sandbox()


def version_warning(rubric: Path) -> str | None:
    """Say so if this machine's Python or JDK is not the one that the kit names."""
    table = _only_assignment(rubric).table
    versions = language_named(table.language).versions
    if table.language_version in (None, versions.installed()):
        return None
    return (
        f"this machine grades with {versions.named(versions.installed())}, and the kit says "
        f'{table.language_version}. Set `language_version = "{versions.installed()}"` and package '
        "both again, or choose another base image."
    )


def grade_upload(root: Path, rubric: Path, *, reveal: bool = False) -> Results:
    """Grade `root/submission` into `root/results/results.json`. Faults are raised as by `grade`."""
    upload = root / "submission"
    out = root / "results" / "results.json"
    write_file(out, unfinished_results())
    assignment = _only_assignment(rubric)
    if not upload.is_dir():
        raise GraderError(f"{upload} does not exist.")
    try:
        submission = take_submission("your upload", read_tree(upload), assignment)
    except InputError as refusal:
        reason = str(refusal).replace(str(upload), "The upload")
        write_file(out, _encoded(gradescope_ungraded(f"{reason} Please submit again.")))
        raise
    hide = [upload, out.parent, root / "source", root / _METADATA]
    with Grader(assignment, hide=[path for path in hide if path.exists()]) as grader:
        results = grader.grade(submission)
    policy = assignment.table.late
    if policy is not None:
        results = score(_with_lateness(results, policy, root / _METADATA), assignment.table)
    write_file(out, _encoded(gradescope_results(results, reveal=reveal)))
    return results


def _only_assignment(rubric: Path) -> Assignment:
    """The rubric of an autograder zip has just one assignment."""
    loaded = load_rubric(rubric)
    return open_assignment(loaded, next(iter(loaded.table.assignments)))


def _encoded(document: dict[str, Any]) -> bytes:
    return msgspec.json.format(msgspec.json.encode(document), indent=1) + b"\n"


def _with_lateness(results: Results, policy: Late, path: Path) -> Results:
    """The results with any late penalty, or with a note on why lateness cannot be checked."""
    try:
        metadata = msgspec.json.decode(path.read_bytes(), type=_Metadata)
    except (OSError, msgspec.MsgspecError) as error:
        cause = getattr(error, "strerror", None) or error
        note = f"Lateness was not checked, because {_METADATA} cannot be read: {cause}."
        return replace(results, notes=(*results.notes, note))
    deadline = _deadline(policy, metadata)
    if deadline is None:
        note = "Lateness was not checked, because no deadline is set."
        return replace(results, notes=(*results.notes, note))
    # Not the clock: a regrade runs long after the upload.
    late = late_adjustment(policy, metadata.created_at, results.max_score, deadline=deadline)
    if late is None:
        return results
    return replace(results, adjustments=(late,))


def _deadline(policy: Late, metadata: _Metadata) -> datetime | None:
    """The rubric's deadline, as in `batch`, or else Gradescope's, or the latest extension."""
    course_date = metadata.assignment.due_date if metadata.assignment else None
    dates = [policy.deadline or course_date]
    for user in metadata.users or ():
        if user.assignment and user.assignment.due_date != course_date:
            dates.append(user.assignment.due_date)
    return max(filter(None, dates), key=lambda date: in_utc(date, policy), default=None)
