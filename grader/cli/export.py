"""`grader export`: grades and feedback, as the LMS takes them."""

from pathlib import Path
from typing import Any

import click

from grader.text import counted, printable

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option(
    "--to",
    type=click.Choice(["canvas", "moodle", "brightspace", "blackboard"], case_sensitive=False),
    help="The LMS whose gradebook will import the file.",
)
@click.option("--out", type=_FILE, metavar="CSV", help="The file to write. Default: DIR/LMS.csv.")
@click.option("--template", type=_FILE, metavar="CSV", help="The LMS's own export, to fill in.")
@click.option("--column", metavar="TITLE", help="The assignment's name in the LMS.")
@click.option("--scale", is_flag=True, help="Convert scores to the maximum in the template.")
@click.option("--feedback", type=_FILE, metavar="ZIP", help="Write a zip of the feedback pages.")
def command(folder: Path, to: Any, feedback: Path | None, **options: Any) -> None:
    """Write the grades of a class folder for an LMS, or its feedback pages, or both.

    A student without a score is left out, and never becomes a zero.
    """
    from grader.classroom.class_results import load_class
    from grader.classroom.export import export, export_feedback

    if not to and (not feedback or any(options.values())):
        raise click.UsageError("Name the LMS with --to, or give only --feedback.")
    written = [export(folder, to, **options)] if to else []
    written += [export_feedback(folder, feedback)] if feedback else []
    lines = []
    for each in written:
        lines.append(f"Wrote {each.path}, with {counted(each.exported, 'student')}.")
        lines += [f"  {note}" for note in each.notes]
    if left_out := written[0].left_out:
        names = {each.student: each.caption for each in load_class(folder).students}
        lines.append(f"Left out ({len(left_out)}):")
        lines += [f"  {names[student]}: {reason}" for student, reason in left_out.items()]
    click.echo(printable("\n".join(lines)))
