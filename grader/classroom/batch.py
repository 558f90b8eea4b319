"""Grade a whole class."""

import contextlib
import importlib.util
from collections import Counter, defaultdict
from collections.abc import Callable, Generator, Sequence
from pathlib import Path

import msgspec

from grader.classroom.adjustments import (
    adjust,
    charge_lateness,
    extend,
    read_adjustments,
    read_extensions,
)
from grader.classroom.class_results import (
    ClassResults,
    class_results_path,
    load_class,
    unfinished_path,
)
from grader.classroom.dashboard import dashboard
from grader.classroom.downloads.reader import Download, read_download
from grader.classroom.enrolment import Student, enrol
from grader.classroom.gradebook import gradebook
from grader.classroom.jobs.local import default_jobs, run_locally
from grader.classroom.jobs.messages import REPORTS, Answer, Graded, Recipient, Setup, Task
from grader.classroom.rows import Tally, moves
from grader.classroom.sheets.roster import read_roster
from grader.classroom.sheets.saved_copies import Inputs
from grader.errors import GraderError, InputError
from grader.files.storage import write_file, write_files
from grader.intake.assignment_detection import choose_assignment
from grader.results import Results
from grader.rubric.load import load_rubric, open_assignment
from grader.rubric.model import Assignment, Rubric
from grader.scoring import ungraded

_VOTERS = 25


def batch(
    source: Path | str,
    out: Path | str,
    *,
    rubric: Path | str | None = None,
    assignment: str | None = None,
    roster: Path | str | None = None,
    extensions: Path | str | None = None,
    adjustments: Path | str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    reveal: bool = False,
    require_sandbox: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> ClassResults:
    """Grade an LMS download, or a folder or zip with one entry per student, into `out`.

    Runs that `out` already holds are reused, and so are sheets that are not given again.
    `progress` is called with the number of submissions done and the number in all.
    A submission that cannot be graded is `ungraded` and raises nothing: see `ClassResults.faults`.
    """
    source, out = Path(source).resolve(), Path(out).resolve()
    _check_call(source, out, jobs, scheduler)
    sheets = [Path(path) for path in (roster, extensions, adjustments) if path]
    download, opened = _open(source, load_rubric(rubric), assignment, [out, *sheets])
    max_score = ungraded(opened, "", "").max_score
    late = opened.table.late

    inputs = Inputs(out, opened.name)
    students = enrol(download, inputs.sheet("roster", roster, read_roster), late)
    notes = []
    if sheet := inputs.sheet("extensions", extensions, read_extensions):
        notes += extend(students, sheet, late)
    if sheet := inputs.sheet("adjustments", adjustments, read_adjustments):
        notes += adjust(students, sheet)
    notes += charge_lateness(students, late, max_score)
    before = load_class(out) if class_results_path(out).exists() else None

    # A class folder may hold links to work that lies elsewhere.
    links = [path.resolve() for path in source.glob("*") if path.is_symlink()]
    setup = Setup(opened, out, (source, out, *links), reveal, require_sandbox)
    tally, counts = Tally(), Counter[str]()
    by_folder = {student.folder: student for student in students}
    tasks = _tasks(students)

    def begin() -> None:
        """Until the assignment has proved sound, the class folder stays as it was."""
        inputs.keep()
        write_file(unfinished_path(out), "")

    with contextlib.closing(_run(setup, tasks, jobs, scheduler, begin)) as answers:
        if progress:
            progress(0, len(tasks))
        for done, (task, answer) in enumerate(answers, 1):
            for recipient, own in zip(task.recipients, _settle(setup, task, answer), strict=True):
                tally.add(by_folder[recipient.folder], own)
            counts[_kind(answer)] += 1
            if progress:
                progress(done, len(tasks))
    for student in students:
        if student.entry is None:
            tally.add(student, None)

    standings = tuple(tally.standings[student.id] for student in students)
    results = ClassResults(
        assignment=opened.name,
        title=opened.title,
        layout=download.layout,
        max_score=max_score,
        suites=tuple(suite.name for suite in opened.table.suites),
        tests=tuple(tally.tests),
        students=standings,
        unplaced=download.unplaced,
        notes=(*notes, *inputs.notes),
        sandbox=tally.weakest_sandbox,
        ran=counts["ran"],
        reused=counts["reused"],
        faults=counts["fault"],
        moved=moves(before, standings),
    )
    _finish(results, before, out)
    return results


def _check_call(source: Path, out: Path, jobs: int | None, scheduler: str | None) -> None:
    if jobs is not None and jobs < 1:
        raise InputError(f"--jobs must be at least 1, not {jobs}.")
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file. --out needs a folder.")
    if source == out or source.is_relative_to(out / "students"):
        raise InputError(f"The reports would be written among the submissions in {source}.")
    if scheduler and not importlib.util.find_spec("distributed"):
        raise InputError("--scheduler needs Dask. Install the grader with its `dask` extra.")


def _open(
    source: Path, rubric: Rubric, name: str | None, skip: list[Path]
) -> tuple[Download, Assignment]:
    tables = rubric.table.assignments
    if name is None and len(tables) > 1:
        expected = [file for table in tables.values() for file in table.submit]
        name = _vote(rubric, read_download(source, expected=expected, skip=skip))
    opened = open_assignment(rubric, choose_assignment(rubric, name, {}))
    return read_download(source, expected=opened.table.submit, skip=skip), opened


def _vote(rubric: Rubric, download: Download) -> str:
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
    by_entry: defaultdict[str, list[Student]] = defaultdict(list)
    for student in students:
        if student.entry:
            by_entry[student.entry.id].append(student)
    return [
        Task(
            ", ".join(each.person.name or each.id for each in members),
            members[0].entry,
            tuple(Recipient(each.folder, tuple(each.adjustments)) for each in members),
        )
        for members in by_entry.values()
        if members[0].entry
    ]


def _run(
    setup: Setup,
    tasks: Sequence[Task],
    jobs: int | None,
    scheduler: str | None,
    begin: Callable[[], None],
) -> Generator[tuple[Task, Answer], None, None]:
    if scheduler:
        from grader.classroom.jobs.dask_cluster import run_on_cluster

        return run_on_cluster(setup, tasks, scheduler, begin)
    return run_locally(setup, tasks, jobs or default_jobs(), begin)


def _kind(answer: Answer) -> str:
    if isinstance(answer, Graded):
        return "ran" if answer.ran else "reused"
    return "fault" if answer.is_fault else "refused"


def _settle(setup: Setup, task: Task, answer: Answer) -> Sequence[Results]:
    """Each recipient's results. Where the job wrote no reports, write why."""
    if isinstance(answer, Graded):
        return answer.results
    from grader.reports.formats.html import write_reports

    results = ungraded(setup.assignment, task.name, answer.reason)
    for recipient in task.recipients:
        try:
            write_reports(results, recipient.home(setup.out))
        except GraderError:
            # The fault may be that nothing can be written here. The gradebook still says so.
            if not answer.is_fault:
                raise
    return [results] * len(task.recipients)


def _finish(results: ClassResults, before: ClassResults | None, out: Path) -> None:
    # Reports that no row stands for any more could be handed back by mistake.
    current = {each.folder for each in results.students}
    for gone in {each.folder for each in before.students} - current - {""} if before else ():
        with contextlib.suppress(OSError):
            for name in REPORTS:
                (out / "students" / gone / name).unlink(missing_ok=True)
            (out / "students" / gone).rmdir()
    write_files(
        {
            out / "gradebook.csv": gradebook(results),
            out / "index.html": dashboard(results, out),
            class_results_path(out): msgspec.json.encode(results),
        }
    )
    unfinished_path(out).unlink(missing_ok=True)
