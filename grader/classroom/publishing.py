"""Bring a class folder's reports, gradebook and dashboard up to date with its marks.

This reads stored results, so it needs neither the rubric nor the download, and runs no work.
"""

import contextlib
from pathlib import Path

import msgspec
from msgspec.structs import replace

from grader.classroom.class_results import (
    STATE_FOLDER,
    ClassResults,
    StudentRow,
    class_results_path,
    load_class,
    unfinished_path,
)
from grader.classroom.dashboard import dashboard
from grader.classroom.enrolment import folder_name
from grader.classroom.gradebook import gradebook
from grader.classroom.jobs.messages import REPORTS
from grader.classroom.marked_rows import marked_row
from grader.classroom.report_links import Member, class_links
from grader.errors import InputError
from grader.files.locking import locked
from grader.files.storage import write_file, write_files
from grader.marks.book import MarkBook, StudentMarks
from grader.marks.marked_results import recovered, with_marks, without_marks
from grader.reports.class_links import ClassLinks
from grader.results import ManualResult, Results, load_results
from grader.scoring import stored
from grader.suggestions import listing


def open_marks(folder: Path, results: ClassResults) -> MarkBook:
    return MarkBook(folder, results.assignment, results.scheme)


def load_finished_class(folder: Path) -> ClassResults:
    if unfinished_path(folder).exists():
        raise InputError(f"The last run into {folder} did not finish. Run `grader batch` again.")
    return load_class(folder)


def publish(folder: Path) -> ClassResults:
    """Write all that the marks have outdated. A folder that is up to date is only read."""
    results = load_finished_class(folder)
    book = open_marks(folder, results)
    if not _outdated(folder, results, book) and notes_on(results, book) == results.marking_notes:
        return results
    with locked(folder, briefly=True):
        results = load_finished_class(folder)  # Another command may have come between.
        results = apply_marks(folder, results, open_marks(folder, results))
        write_class_files(results, folder)
    return results


def apply_marks(folder: Path, results: ClassResults, book: MarkBook) -> ClassResults:
    """Rewrite the reports of each student whose marks have changed, and return the new rows."""
    book.update_safety_copy()
    outdated = _outdated(folder, results, book)
    if outdated:
        write_file(_half_written_path(folder), "")
    links = class_links([_member(row) for row in results.students])
    rows = []
    for row in results.students:
        if row.student in outdated:
            row = _rewrite(folder, results, row, outdated[row.student], links[row.student])
        rows.append(row)
    return replace(results, students=tuple(rows), marking_notes=notes_on(results, book))


def _member(row: StudentRow) -> Member:
    return Member(row.student, row.person, row.folder, bool(row.entry), row.marked_late)


def write_class_files(results: ClassResults, out: Path) -> None:
    """Write the files about the whole class, and then mark the folder as finished."""
    write_files(
        {
            out / "gradebook.csv": gradebook(results),
            out / "index.html": dashboard(results, out),
            class_results_path(out): msgspec.json.encode(results),
        }
    )
    _half_written_path(out).unlink(missing_ok=True)
    unfinished_path(out).unlink(missing_ok=True)


def _half_written_path(folder: Path) -> Path:
    """While this file exists, some reports may hold other marks than the rows say."""
    return folder / STATE_FOLDER / "publishing"


def _outdated(folder: Path, results: ClassResults, book: MarkBook) -> dict[str, StudentMarks]:
    """The marks of each student whose reports do not show them."""
    in_doubt = set(book.students) if _half_written_path(folder).exists() else set()
    outdated = {}
    for row in results.students:
        marks = book.of(row.student, row.entry)
        if marks.stamp != (row.marks.stamp if row.marks else "") or row.student in in_doubt:
            outdated[row.student] = marks
    return outdated


def notes_on(results: ClassResults, book: MarkBook) -> tuple[str, ...]:
    """What staff should know about the marks. It may name students."""
    notes = book.notes
    strangers = set(book.students) - {row.student for row in results.students}
    if strangers:
        notes.append(
            f"Marks are kept for {listing(sorted(strangers))}, who left the class or now has "
            "another ID. They count again if the old ID returns."
        )
    return tuple(notes)


def _rewrite(
    folder: Path, results: ClassResults, row: StudentRow, marks: StudentMarks, links: ClassLinks
) -> StudentRow:
    from grader.reports.formats.html import write_reports

    marked = with_marks(automatic_results(folder, results, row), results.scheme, marks)
    if not row.entry:
        marked = replace(marked, submission=links.name)
    if row.entry or marked.score is not None:
        row = replace(row, folder=row.folder or folder_name(row.student))
        write_reports(marked, _reports_of(folder, row), reveal=results.reveal, links=links)
    elif row.folder:  # The score that a missing student was given has been taken back.
        remove_reports(_reports_of(folder, row))
        row = replace(row, folder="")
    return marked_row(row, marked, marks.stamp)


def automatic_results(folder: Path, results: ClassResults, row: StudentRow) -> Results:
    """One student's results without marks. A missing student gets some that are ungraded."""
    if row.entry:
        own = without_marks(load_results(_reports_of(folder, row) / "results.json"))
    else:
        own = Results(
            assignment=results.assignment,
            title=results.title,
            submission=row.person.name or row.student,
            status="ungraded",
            reason="Nothing was handed in.",
        )
    if own.status == "graded":
        return own
    # A score that is given by hand needs these.
    scheme = results.scheme
    return replace(
        own,
        max_score=stored(recovered(results.max_score) - scheme.points),
        manual=tuple(ManualResult(each.name, each.points) for each in scheme.manual),
        adjustments=row.adjustments,
    )


def _reports_of(folder: Path, row: StudentRow) -> Path:
    """The student's folder. The class folder may be somebody else's copy, and hold links."""
    path = folder / "students" / row.folder
    for name in REPORTS:
        if not (path / name).resolve().is_relative_to(folder.resolve()):
            raise InputError(f"{path / name} leads outside the class folder.")
    return path


def remove_reports(folder: Path) -> None:
    """Delete one student's reports, which could be handed back by mistake."""
    with contextlib.suppress(OSError):
        for name in REPORTS:
            (folder / name).unlink(missing_ok=True)
        folder.rmdir()
