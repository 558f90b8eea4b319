"""Grade a whole class into a class folder: this is `grader batch`."""

import contextlib
import importlib.util
import itertools
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Generator, Iterable, Sequence
from pathlib import Path

from msgspec.structs import replace

from grader.classroom.adjustments import (
    apply_adjustments,
    apply_extensions,
    charge_lateness,
    read_adjustments,
    read_extensions,
)
from grader.classroom.class_results import (
    ClassResults,
    class_results_path,
    load_class,
    unfinished_path,
)
from grader.classroom.downloads.reader import Download, read_download
from grader.classroom.enrolment import Student, enrol
from grader.classroom.jobs.local import default_jobs, run_locally
from grader.classroom.jobs.messages import Answer, BatchSettings, Graded, Recipient, Task
from grader.classroom.mark_sheets import MarkSheets
from grader.classroom.publishing import apply_marks, publish, remove_reports, write_class_files
from grader.classroom.regrading import (
    LastCommand,
    keep_higher_scores,
    refuse_to_keep_on_smaller_scale,
    use_supplied_files,
)
from grader.classroom.report_links import Member, class_links
from grader.classroom.rows import RowBuilder, moved_grades
from grader.classroom.sheets.roster import read_roster
from grader.classroom.sheets.saved_copies import SavedSheets
from grader.errors import GraderError, InputError
from grader.files.locking import locked
from grader.files.storage import write_file
from grader.intake.assignment_detection import choose_assignment
from grader.marks.book import MarkBook
from grader.marks.marked_results import recovered
from grader.marks.scheme import scheme_of
from grader.reports.wording import isolation_warning
from grader.results import Results
from grader.rubric.load import load_rubric, open_assignment
from grader.rubric.model import Assignment, Rubric
from grader.scoring import stored, ungraded

# How many submissions are asked which assignment the class handed in.
_VOTERS = 25

_Sheets = Iterable[Path | str] | Path | str | None


def batch(
    source: Path | str,
    out: Path | str,
    *,
    rubric: Path | str | None = None,
    assignment: str | None = None,
    roster: _Sheets = None,
    extensions: _Sheets = None,
    adjustments: _Sheets = None,
    marks: _Sheets = None,
    keep_higher: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    reveal: bool = False,
    require_sandbox: bool = False,
    experiments: bool = True,
    progress: Callable[[int, int], None] | None = None,
) -> ClassResults:
    """Grade an LMS download, or a folder or zip with one entry per student, into `out`.

    `roster`, `extensions`, `adjustments` and `marks` each take a sheet, or a list of sheets that
    all count. Runs that `out` already holds are reused, and so are sheets that are not given again.
    With `keep_higher`, a student whose tests and findings now give less keeps the earlier points.
    Without `experiments`, no test is run again to diagnose a failure.
    `progress` is called with the number of submissions done and the number in all.
    A submission that cannot be graded is `ungraded` and raises nothing: see `ClassResults.faults`.
    """
    source = Path(source).resolve()
    out = Path(out).resolve()
    _check_arguments(source, out, jobs, scheduler)
    given = {
        "roster": _sheet_paths(roster),
        "extensions": _sheet_paths(extensions),
        "adjustments": _sheet_paths(adjustments),
        "marks": _sheet_paths(marks),
    }
    skip = [out, *itertools.chain(*given.values())]
    download, opened = open_class(source, load_rubric(rubric), assignment, skip)
    # A folder of submissions may hold links to work that lies elsewhere.
    links = [path.resolve() for path in source.glob("*") if path.is_symlink()]
    settings = BatchSettings(
        opened, out, (source, out, *links), reveal, require_sandbox, experiments
    )
    if keep_higher and class_results_path(out).exists() and not unfinished_path(out).exists():
        publish(out)  # The scores to keep include the marks that were merged since.
    with locked(out):
        results = _grade_class(download, settings, given, keep_higher, jobs, scheduler, progress)
        command = LastCommand(
            source=str(source),
            rubric=str(opened.rubric),
            require_sandbox=require_sandbox,
            experiments=experiments,
        )
        command.save(out)
    return results


def _sheet_paths(sheets: _Sheets) -> list[Path]:
    """Each file once, however often it was named: its points must not count twice."""
    if not sheets:
        return []
    if isinstance(sheets, str | os.PathLike):
        return [Path(sheets)]
    return list({Path(sheet).resolve(): Path(sheet) for sheet in sheets}.values())


def _grade_class(
    download: Download,
    settings: BatchSettings,
    given: dict[str, list[Path]],
    keep_higher: bool,
    jobs: int | None,
    scheduler: str | None,
    progress: Callable[[int, int], None] | None,
) -> ClassResults:
    """Apply the sheets, which are `given` by their kind, grade everybody, and write the results."""
    opened = settings.assignment
    out = settings.out
    scheme = scheme_of(opened.table)
    max_score = stored(recovered(ungraded(opened, "", "").max_score) + scheme.points)
    late = opened.table.late

    sheets = SavedSheets(out, opened.name)
    students = enrol(download, sheets.sheets("roster", given["roster"], read_roster), late)
    book = MarkBook(out, opened.name, scheme)
    use_supplied_files(students, book, out)
    for student in students:
        student.marks = book.of(student.id, student.entry.id if student.entry else "")
    mark_sheets = MarkSheets(given["marks"], students, scheme)
    notes = []
    for sheet in sheets.sheets("extensions", given["extensions"], read_extensions):
        notes += apply_extensions(students, sheet, late)
    for sheet in sheets.sheets("adjustments", given["adjustments"], read_adjustments):
        notes += apply_adjustments(students, sheet)
    notes += charge_lateness(students, late, max_score)
    before = load_class(out) if class_results_path(out).exists() else None
    if keep_higher and before:
        refuse_to_keep_on_smaller_scale(before, scheme)

    def begin() -> None:
        """Make the first change to the class folder, once the assignment has proved sound."""
        sheets.save()
        write_file(unfinished_path(out), "")

    tasks = _tasks(students)
    builder = RowBuilder()
    counts: Counter[str] = Counter()
    by_folder = {student.folder: student for student in students}
    with contextlib.closing(_run(settings, tasks, jobs, scheduler, begin)) as answers:
        if progress:
            progress(0, len(tasks))
        for done, (task, answer) in enumerate(answers, 1):
            all_results = _results_of(settings, task, answer)
            for recipient, own_results in zip(task.recipients, all_results, strict=True):
                builder.add(by_folder[recipient.folder], own_results)
            counts[_kind_of(answer)] += 1
            if progress:
                progress(done, len(tasks))
    for student in students:
        if student.entry is None:
            builder.add(student, None)

    rows = tuple(builder.rows[student.id] for student in students)
    shared = [suite.name for suite in opened.table.suites if suite.can_be_forged]
    if warning := isolation_warning(shared):
        notes.append(f"Shared isolation: {warning}")
    results = ClassResults(
        assignment=opened.name,
        title=opened.title,
        layout=download.layout,
        max_score=max_score,
        suites=tuple(suite.name for suite in opened.table.suites),
        extra_credit={
            suite.name: suite.points or 0 for suite in opened.table.suites if suite.extra_credit
        },
        tests=tuple(builder.tests),
        students=rows,
        unplaced=download.unplaced,
        notes=(*notes, *sheets.notes),
        sandbox=builder.weakest_sandbox,
        ran=counts["ran"],
        reused=counts["reused"],
        faults=counts["fault"],
        scheme=scheme,
        reveal=settings.reveal,
    )
    results = _add_marks(results, before, book, mark_sheets, keep_higher, out)
    results = replace(results, moved=moved_grades(before, results.students))
    if before:
        _remove_stale_reports(before, results, out)
    write_class_files(results, out)
    return results


def _add_marks(
    results: ClassResults,
    before: ClassResults | None,
    book: MarkBook,
    mark_sheets: MarkSheets,
    keep_higher: bool,
    out: Path,
) -> ClassResults:
    """Record the marks that this run makes, and apply all those that the jobs did not have."""
    book.refresh()  # Somebody may have gone on marking.
    # A sheet was written about the files of the last run, if there was one.
    files = {}
    for row in (*results.students, *(before.students if before else ())):
        if row.marks and row.marks.files:
            files[row.student] = row.marks.files
    mark_sheets.record(book, files)
    results = apply_marks(out, replace(results, notes=(*results.notes, *mark_sheets.notes)), book)
    if keep_higher and before:
        keep_higher_scores(before, results, book)
        results = apply_marks(out, results, book)
    return results


def _check_arguments(source: Path, out: Path, jobs: int | None, scheduler: str | None) -> None:
    if jobs is not None and jobs < 1:
        raise InputError(f"--jobs must be at least 1, not {jobs}.")
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file. --out needs a folder.")
    if source == out or source.is_relative_to(out / "students"):
        raise InputError(f"The reports would be written among the submissions in {source}.")
    if scheduler and not importlib.util.find_spec("distributed"):
        raise InputError("--scheduler needs Dask. Install the grader with its `dask` extra.")


def open_class(
    source: Path, rubric: Rubric, name: str | None, skip: list[Path]
) -> tuple[Download, Assignment]:
    """Read the download, and open the assignment that is named or that most of it fits."""
    tables = rubric.table.assignments
    if name is None and len(tables) > 1:
        expected: list[str] = []
        for table in tables.values():
            expected += table.submit
        name = _majority_assignment(rubric, read_download(source, expected=expected, skip=skip))
    opened = open_assignment(rubric, choose_assignment(rubric, name, {}))
    if any(suite.points is None for suite in opened.table.suites):
        from grader.grading.points import with_points  # Slow to import, and seldom needed.

        opened = with_points(opened)
    return read_download(source, expected=opened.table.submit, skip=skip), opened


def _majority_assignment(rubric: Rubric, download: Download) -> str:
    """The assignment that most of the class handed in. A few always send the wrong one."""
    votes: Counter[str] = Counter()
    for entry in download.entries:
        with contextlib.suppress(InputError):
            votes[choose_assignment(rubric, None, entry.tree())] += 1
        if votes.total() == _VOTERS:
            break
    for name, count in votes.items():
        if 2 * count > votes.total():
            return name
    choices = ", ".join(rubric.table.assignments)
    raise InputError(f"The class's assignment is unclear. Name it with --assignment: {choices}.")


def _tasks(students: list[Student]) -> list[Task]:
    """One task for each submission. The members of a group share theirs."""
    entries = {}
    members: defaultdict[str, list[Student]] = defaultdict(list)
    for student in students:
        if student.entry:
            entries[student.entry.id] = student.entry
            members[student.entry.id].append(student)
    links = class_links([_member(student) for student in students])
    tasks = []
    for entry in entries.values():
        names = []
        recipients = []
        for member in members[entry.id]:
            names.append(links[member.id].name)
            adjustments = tuple(member.adjustments)
            recipients.append(Recipient(member.folder, adjustments, member.marks, links[member.id]))
        tasks.append(Task(", ".join(names), entry, tuple(recipients)))
    return tasks


def _member(student: Student) -> Member:
    entry = student.entry
    is_late = entry is not None and entry.marked_late
    return Member(student.id, student.person, student.folder, entry is not None, is_late)


def _run(
    settings: BatchSettings,
    tasks: Sequence[Task],
    jobs: int | None,
    scheduler: str | None,
    begin: Callable[[], None],
) -> Generator[tuple[Task, Answer], None, None]:
    if scheduler:
        from grader.classroom.jobs.dask_cluster import run_on_cluster

        return run_on_cluster(settings, tasks, scheduler, begin)
    return run_locally(settings, tasks, jobs or default_jobs(), begin)


def _kind_of(answer: Answer) -> str:
    if isinstance(answer, Graded):
        return "ran" if answer.ran else "reused"
    return "fault" if answer.is_fault else "refused"


def _results_of(settings: BatchSettings, task: Task, answer: Answer) -> Sequence[Results]:
    """Each recipient's results. For an ungraded task, this also writes reports that say why."""
    if isinstance(answer, Graded):
        return answer.results
    from grader.reports.formats.html import write_reports

    results = ungraded(settings.assignment, task.name, answer.reason)
    for recipient in task.recipients:
        try:
            write_reports(results, recipient.report_folder(settings.out), links=recipient.links)
        except GraderError:
            # The fault may be that nothing can be written here. The gradebook still says so.
            if not answer.is_fault:
                raise
    return [results] * len(task.recipients)


def _remove_stale_reports(before: ClassResults, now: ClassResults, out: Path) -> None:
    """Delete the reports that no longer have a row. They could be handed back by mistake."""
    current = {row.folder for row in now.students}
    for row in before.students:
        if row.folder and row.folder not in current:
            remove_reports(out / "students" / row.folder)
