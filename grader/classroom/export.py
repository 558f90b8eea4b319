"""Take grades and feedback back to the LMS. A student without a score is left out, never zero."""

import io
import zipfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from grader.classroom.class_results import ClassResults, StudentRow, load_class, unfinished_path
from grader.classroom.lms.gradebook_export import LMS, LMS_NAMES, blank_sheet, filled_template
from grader.errors import InputError
from grader.files.storage import write_file


@dataclass(frozen=True)
class Export:
    path: Path
    exported: int
    """The number of students in it."""
    left_out: dict[str, str]
    """The reason for each student who is not in it, by the gradebook's `student`."""
    notes: tuple[str, ...] = ()


def export(
    folder: Path | str,
    to: LMS,
    *,
    out: Path | str | None = None,
    template: Path | str | None = None,
    column: str | None = None,
    scale: bool = False,
) -> Export:
    """Write a class folder's grades as a file that the LMS imports, by default `LMS.csv` in it.

    `template` is the instructor's own export from that LMS, which is filled in. `column` names
    the assignment there. With `scale`, scores are converted to that column's maximum.
    """
    if to not in LMS_NAMES:
        raise InputError(f"Cannot export to `{to}`. Choose from {', '.join(LMS_NAMES)}.")
    if scale and not template:
        raise InputError("--scale needs --template, which has the maximum to scale to.")
    path = Path(out or Path(folder, f"{to}.csv"))
    if template and path.resolve() == Path(template).resolve():
        raise InputError(f"That would overwrite {template}. Name another file with --out.")
    results = _finished(Path(folder))
    table = (
        filled_template(results, to, Path(template), column, scale=scale)
        if template
        else blank_sheet(results, to, column)
    )
    write_file(path, table.data)
    left_out = _unscored(results) | table.left_out
    return Export(path, len(results.students) - len(left_out), left_out, tuple(table.notes))


def export_feedback(folder: Path | str, out: Path | str | None = None) -> Export:
    """Zip the feedback pages, named as the LMS of the download takes them back."""
    folder = Path(folder)
    results = _finished(folder)
    by_name: defaultdict[str, dict[str, StudentRow]] = defaultdict(dict)
    for student in results.students:
        if student.score is not None:
            by_name[student.return_as or f"{student.folder}/"][student.folder] = student
    notes = []
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for prefix, members in by_name.items():
            pages = {f"{home}/": _page(folder, home) for home in members}
            if len(set(pages.values())) == 1:
                pages = {prefix: next(iter(pages.values()))}
            else:
                who = ", ".join(member.student for member in members.values())
                notes.append(
                    f"The LMS takes one page for the group of {who}, but their adjustments differ. "
                    "Each has a folder in the zip: hand those pages back one by one."
                )
            for start, page in pages.items():
                archive.writestr(f"{start}feedback.html", page)
    path = Path(out or folder / "feedback.zip")
    write_file(path, data.getvalue())
    left_out = _unscored(results)
    return Export(path, len(results.students) - len(left_out), left_out, tuple(notes))


def _finished(folder: Path) -> ClassResults:
    if unfinished_path(folder).exists():
        raise InputError(f"The last run into {folder} did not finish. Run `grader batch` again.")
    return load_class(folder)


def _unscored(results: ClassResults) -> dict[str, str]:
    return {each.student: each.reason for each in results.students if each.score is None}


def _page(folder: Path, home: str) -> bytes:
    path = folder / "students" / home / "feedback.html"
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}. Run `grader batch` again to write it.") from error
