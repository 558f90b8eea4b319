"""Take grades and feedback back to the LMS. A student without a score is left out, never zero."""

import contextlib
import io
import zipfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from grader.classroom.class_results import ClassResults, StudentRow
from grader.classroom.gradebook_export import new_export
from grader.classroom.gradebook_template import filled_template
from grader.classroom.lms.registry import EXPORT_CHOICES, download_format
from grader.classroom.publishing import load_finished_class, publish
from grader.errors import InputError
from grader.files.locking import locked
from grader.files.storage import write_file
from grader.marks.marked_results import NO_EFFECT
from grader.marks.standing import FILES_CHANGED
from grader.suggestions import listing


@dataclass(frozen=True)
class Export:
    """A file that was written for an LMS, and who is in it."""

    path: Path
    exported: int
    """The number of students in it."""
    left_out: dict[str, str]
    """The reason for each student who is not in it, by the gradebook's `student`."""
    notes: tuple[str, ...] = ()


def export(
    folder: Path | str,
    to: str,
    *,
    out: Path | str | None = None,
    template: Path | str | None = None,
    column: str | None = None,
    scale: bool = False,
) -> Export:
    """Write a class folder's grades as a file that the LMS imports, by default `LMS.csv` in it.

    `to` is the LMS's name in lower case. `template` is the instructor's own export from that LMS,
    which is filled in. `column` names the assignment there. With `scale`, scores are converted to
    that column's maximum.
    """
    if to not in EXPORT_CHOICES:
        raise InputError(f"Cannot export to `{to}`. Choose from {', '.join(EXPORT_CHOICES)}.")
    if scale and not template:
        raise InputError("--scale needs --template, which has the maximum to scale to.")
    path = Path(out or Path(folder, f"{to}.csv"))
    if template and path.resolve() == Path(template).resolve():
        raise InputError(f"That would overwrite {template}. Name another file with --out.")
    publish(Path(folder))
    with _locked_if_it_holds(Path(folder), path):
        results = load_finished_class(Path(folder))
        if template:
            file = filled_template(results, to, Path(template), column, scale=scale)
        else:
            file = new_export(results, to, column)
        write_file(path, file.data)
    left_out = _unscored(results) | file.left_out
    notes = (*file.notes, *_marking_notes(results))
    return Export(path, len(results.students) - len(left_out), left_out, notes)


def export_feedback(folder: Path | str, out: Path | str | None = None) -> Export:
    """Zip the feedback pages, named as the LMS of the download takes them back."""
    folder = Path(folder)
    path = Path(out or folder / "feedback.zip")
    publish(folder)
    with _locked_if_it_holds(folder, path):
        results = load_finished_class(folder)
        data, notes = _feedback_zip(folder, results)
        write_file(path, data)
    left_out = _unscored(results)
    return Export(path, len(results.students) - len(left_out), left_out, tuple(notes))


def _feedback_zip(folder: Path, results: ClassResults) -> tuple[bytes, list[str]]:
    """The zip, and notes for staff."""
    notes = []
    renamed: list[str] = []
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for prefix, members in _by_return_name(results).items():
            pages = [_feedback_page(folder, member) for member in members]
            if len(set(pages)) == 1:
                # It must open under the name that the LMS gives it.
                if members[0].returned_name.lower().endswith(".zip"):
                    archive.writestr(f"{prefix}feedback.zip", _alone_in_a_zip(pages[0]))
                else:
                    archive.writestr(f"{prefix}feedback.html", pages[0])
                    renamed += [member.student for member in members]
                continue
            for member, page in zip(members, pages, strict=True):
                archive.writestr(f"{member.folder}/feedback.html", page)
            names = ", ".join(member.student for member in members)
            notes.append(
                f"The LMS takes one page for the group of {names}, but their adjustments differ. "
                "Each has a folder in the zip: hand those pages back one by one."
            )
    if renamed and download_format(results.layout).renames_feedback:
        notes.append(
            f"{results.layout.title()} names each page after the student's own file, such as "
            f"`lab.py`. Tell {listing(renamed)} to save it as feedback.html, and open that."
        )
    return data.getvalue(), notes


def _alone_in_a_zip(page: bytes) -> bytes:
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr("feedback.html", page)
    return data.getvalue()


def _locked_if_it_holds(folder: Path, path: Path) -> contextlib.AbstractContextManager[None]:
    """A class folder that is only read needs no lock, and so may be read-only."""
    if folder.is_dir() and path.resolve().is_relative_to(folder.resolve()):
        return locked(folder)
    return contextlib.nullcontext()


def _marking_notes(results: ClassResults) -> list[str]:
    """What to know about the marks by hand, before these grades go to students."""
    notes = list(results.marking_notes)
    exported = [row for row in results.students if row.score is not None]
    changed = [row.student for row in exported if FILES_CHANGED in row.attention]
    if changed:
        notes.append(f"Marked before their files changed, and not since: {listing(changed)}.")
    idle = [row.student for row in exported if NO_EFFECT in " ".join(row.attention)]
    if idle:
        notes.append(f"{NO_EFFECT} for {listing(idle)}. The gradebook's notes say why.")
    return notes


def _by_return_name(results: ClassResults) -> dict[str, list[StudentRow]]:
    """The students with a score, by what goes before `feedback.html`. A group may share that."""
    students: defaultdict[str, list[StudentRow]] = defaultdict(list)
    for row in results.students:
        if row.score is not None:
            students[row.return_as or f"{row.folder}/"].append(row)
    return students


def _unscored(results: ClassResults) -> dict[str, str]:
    """The reason for each student who has no score."""
    return {row.student: row.reason for row in results.students if row.score is None}


def _feedback_page(folder: Path, student: StudentRow) -> bytes:
    path = folder / "students" / student.folder / "feedback.html"
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}. Run `grader batch` again to write it.") from error
