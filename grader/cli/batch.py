"""`grader batch`: its options, its progress bar and its summary."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from grader.cli.options import (
    assignment_option,
    experiments_option,
    require_sandbox_option,
    rubric_option,
)
from grader.errors import GraderError
from grader.text import counted, printable

if TYPE_CHECKING:
    from grader.classroom.class_results import ClassResults

_SHEET = click.Path(dir_okay=False, path_type=Path)
_LONGEST_LIST = 40
_SMALLEST_CLASS_TO_LOG = 20


def _sheet_option(flag: str, text: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option(
        flag, type=_SHEET, multiple=True, metavar="CSV", help=f"{text} May be repeated."
    )


@click.command()
@click.argument("source", type=click.Path(path_type=Path))
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="The class folder. Give the same one to resume or regrade.",
)
@_sheet_option("--roster", "Everybody's names and IDs.")
@_sheet_option("--extensions", "Columns: student, deadline.")
@_sheet_option("--adjustments", "Columns: student, points, comment.")
@_sheet_option("--marks", "Columns: student, category, points; comment, file, line, marker.")
@click.option("--keep-higher", is_flag=True, help="Let this regrade lower nobody's score.")
@click.option(
    "--jobs",
    "-j",
    type=click.IntRange(min=1),
    metavar="N",
    help="Submissions to grade at once. Default: one for each core.",
)
@click.option("--scheduler", metavar="ADDRESS", help="Grade on this Dask cluster.")
@click.option("--reveal", is_flag=True, help="Show the hidden tests to the students too.")
@experiments_option
@rubric_option
@assignment_option
@require_sandbox_option
def command(source: Path, out: Path, **options: Any) -> None:
    """Grade a class: an LMS download, or a folder or zip with one entry per student.

    Writes gradebook.csv, index.html and each student's reports. Only what has changed since the
    last run is run again, and the sheets given to an earlier run still apply.
    """
    from grader.classroom.batch import batch

    with _progress_bar() as progress:
        results = batch(source, out, progress=progress, **options)
    click.echo(printable("\n".join(_summary(results, out))))
    if results.faults:
        raise GraderError(
            f"A fault of the grader left {counted(results.faults, 'submission')} ungraded. "
            "Run the same command again to retry only those."
        )


@contextlib.contextmanager
def _progress_bar() -> Iterator[Callable[[int, int], None]]:
    """Give a function that shows progress: as a bar on a terminal, and otherwise as lines."""
    if not sys.stderr.isatty():
        yield _log_progress
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("Grading"),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def _log_progress(done: int, total: int) -> None:
    """A log gets a line for each tenth of a class that is large enough to wait for."""
    if total < _SMALLEST_CLASS_TO_LOG or done == 0:
        return
    tenths = 10 * done // total
    tenths_before = 10 * (done - 1) // total
    if tenths > tenths_before:
        click.echo(f"Graded {done} of {total}.", err=True)


def _summary(results: ClassResults, out: Path) -> Iterator[str]:
    """The lines that are printed after a run."""
    from grader.classroom.statistics import warnings

    yield from _totals(results)
    yield from _listed("Grades that moved", _moved_grades(results))
    if results.reused and not results.moved:
        yield "No grade moved."
    yield from _listed("Needs attention", _needing_attention(results))
    yield from _listed("Could not be placed with a student", results.unplaced)
    yield from _listed("Notes", warnings(results))
    yield f"\nDashboard: {out / 'index.html'}\nGradebook: {out / 'gradebook.csv'}"
    if any(row.status == "unmarked" for row in results.students):
        yield f"To mark by hand: grader mark {out}"


def _totals(results: ClassResults) -> Iterator[str]:
    from grader.classroom.statistics import headline, status_counts

    counts = status_counts(results)
    parts = [counted(len(results.students), "student")]
    for status in ("graded", "unmarked", "ungraded", "missing"):
        if counts[status]:
            parts.append(f"{counts[status]} {status}")
    yield f"{results.title}: {', '.join(parts)}."
    figures = headline(results)
    if figures:
        listed = ", ".join(f"{name} {_shown(value)}" for name, value in figures.items())
        yield f"Of {_shown(results.max_score)} points: {listed}."
    ran = counted(results.ran, "submission")
    reused = counted(results.reused, "stored run")
    yield f"Ran {ran}, and reused {reused}."


def _moved_grades(results: ClassResults) -> list[str]:
    captions = {row.student: row.caption for row in results.students}
    lines = []
    for moved in results.moved:
        caption = captions.get(moved.student, moved.student)  # The student may have left.
        lines.append(f"{caption}: {_shown(moved.before)} -> {_shown(moved.after)}")
    return lines


def _needing_attention(results: ClassResults) -> list[str]:
    lines = []
    for row in results.students:
        if row.attention:
            words = " ".join(row.attention).split()  # A reason may have several lines.
            lines.append(f"{row.caption}: {' '.join(words)}")
    return lines


def _shown(score: float | None) -> str:
    from grader.results import show_points

    return "no grade" if score is None else show_points(score)


def _listed(heading: str, lines: Sequence[str]) -> Iterator[str]:
    """The first lines under their heading, or nothing if there are none."""
    if not lines:
        return
    yield f"\n{heading} ({len(lines)}):"
    for line in lines[:_LONGEST_LIST]:
        yield f"  {line}"
    if len(lines) > _LONGEST_LIST:
        yield f"  and {len(lines) - _LONGEST_LIST} more, which the dashboard lists."
