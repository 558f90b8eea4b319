"""`grader export`: grades and feedback, as the LMS takes them."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from grader.classroom.lms.registry import EXPORT_CHOICES
from grader.text import counted, printable

if TYPE_CHECKING:
    from grader.classroom.export import Export

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option(
    "--to",
    type=click.Choice(EXPORT_CHOICES, case_sensitive=False),
    help="The LMS whose gradebook will import the file.",
)
@click.option("--out", type=_FILE, metavar="CSV", help="The file to write. Default: DIR/LMS.csv.")
@click.option("--template", type=_FILE, metavar="CSV", help="The LMS's own export, to fill in.")
@click.option("--column", metavar="TITLE", help="The assignment's name in the LMS.")
@click.option("--scale", is_flag=True, help="Convert scores to the maximum in the template.")
@click.option("--feedback", type=_FILE, metavar="ZIP", help="Write a zip of the feedback pages.")
def command(folder: Path, to: str | None, feedback: Path | None, **options: Any) -> None:
    """Write the grades of a class folder for an LMS, or its feedback pages, or both.

    A student without a score is left out, and never becomes a zero.
    """
    from grader.classroom.export import export, export_feedback

    if not to and (not feedback or any(options.values())):
        raise click.UsageError("Name the LMS with --to, or give only --feedback.")
    written = []
    if to:
        written.append(export(folder, to, **options))
    if feedback:
        written.append(export_feedback(folder, feedback))
    click.echo(printable("\n".join(_summary(folder, written))))


def _summary(folder: Path, written: list[Export]) -> list[str]:
    """The lines that name each file, and the students whom the first one leaves out."""
    from grader.classroom.class_results import load_class

    lines = []
    for file in written:
        lines.append(f"Wrote {file.path}, with {counted(file.exported, 'student')}.")
        for note in file.notes:
            lines.append(f"  {note}")
    left_out = written[0].left_out
    if left_out:
        captions = {row.student: row.caption for row in load_class(folder).students}
        lines.append(f"Left out ({len(left_out)}):")
        for student, reason in left_out.items():
            lines.append(f"  {captions[student]}: {reason}")
    return lines
