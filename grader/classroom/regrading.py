"""What marks mean for a run of `batch`: files that staff supplied, and scores that are kept."""

import json
from fractions import Fraction
from pathlib import Path

import msgspec
from msgspec import Struct

from grader.classroom.class_results import FORMAT, STATE_FOLDER, ClassResults, StudentRow
from grader.classroom.downloads.reader import Entry
from grader.classroom.enrolment import Student
from grader.errors import InputError
from grader.files.browse import Part
from grader.files.size_limits import leads_outside
from grader.files.storage import write_file, write_files
from grader.marks.book import MarkBook
from grader.marks.marked_results import recovered
from grader.marks.records import KeptScore, Slot
from grader.marks.scheme import Scheme
from grader.results import show_points
from grader.scoring import stored

REGRADE = "regrade"
"""The marker, in a student's history, of a score that was kept."""


class LastCommand(Struct, frozen=True, kw_only=True):
    """How the class was last graded, so that the marking page can do it again."""

    format: int = FORMAT
    source: str
    rubric: str
    require_sandbox: bool
    experiments: bool = True

    @staticmethod
    def path(out: Path) -> Path:
        return out / STATE_FOLDER / "command.json"

    def save(self, out: Path) -> None:
        # Unlike msgspec, `json` can write a path that is not UTF-8.
        write_file(self.path(out), json.dumps(msgspec.structs.asdict(self)))


def use_supplied_files(students: list[Student], book: MarkBook, out: Path) -> None:
    """Unpack the files that staff supplied, and make them those students' submissions."""
    source = out / STATE_FOLDER / "supplied"
    for student in students:
        supplied = book.supplied(student.id)
        if supplied is None:
            continue
        for name, _ in supplied.files:
            if not name or leads_outside(name):
                raise InputError(f"A file that was supplied for {student.id} is called {name!r}.")
        write_files({source / supplied.id / name: data for name, data in supplied.files})
        doubts: tuple[str, ...] = ()
        if student.entry:
            doubts = ("Graded on files that staff supplied, and not on those in the download.",)
        student.entry = Entry(
            id=supplied.id,
            members=(student.person,),
            source=source,
            parts=(Part(supplied.id, ""),),
            marked_late=student.entry.marked_late if student.entry else False,
            notes=(f"Staff supplied these files: {supplied.reason}",),
            doubts=doubts,
        )


def refuse_to_keep_on_smaller_scale(before: ClassResults, scheme: Scheme) -> None:
    """A score that was out of 100 would be too high where the tests are now out of 90."""
    earlier = stored(recovered(before.max_score) - before.scheme.points)
    if scheme.automatic_points < earlier:
        raise InputError(
            f"--keep-higher cannot keep scores out of {show_points(earlier)}, because the tests "
            f"are now out of {show_points(scheme.automatic_points)}. Regrade without it."
        )


def keep_higher_scores(before: ClassResults, after: ClassResults, book: MarkBook) -> None:
    """Record the earlier score of each student whom the run has lowered or left without one."""
    earlier = {row.student: _regraded_part(row) for row in before.students}
    changes = []
    for row in after.students:
        old = earlier.get(row.student)
        new = _regraded_part(row)
        is_given = row.marks is not None and row.marks.is_given
        if old is not None and not is_given and (new is None or new < old):
            changes.append(book.change(Slot(row.student, "kept"), KeptScore(stored(old))))
    # One action for each, so that one student's can be undone.
    for change in changes:
        book.record(book.new_action(REGRADE, [change]))


def _regraded_part(row: StudentRow) -> Fraction | None:
    """What a regrade can change of a score: all but the manual categories and the adjustments."""
    if row.status in ("ungraded", "missing") or (row.marks and row.marks.is_given):
        return None
    points = sum(map(recovered, row.suites), Fraction()) - recovered(row.deductions)
    if row.marks:
        points += recovered(row.marks.corrections)
    points = max(points, Fraction())
    points += sum(recovered(each.points) for each in row.adjustments if each.kind == "late")
    return points + recovered(row.marks.kept if row.marks else 0)
