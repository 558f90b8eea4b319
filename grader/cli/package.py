"""`grader package`: the student kit, or Gradescope's autograder."""

from pathlib import Path
from typing import Literal

import click

from grader.cli.options import rubric_option

_NEXT_STEP = {
    "student": "Hand it out. Its README tells students how to check their work.",
    "gradescope": "Upload it under Configure Autograder. Keep it from students: it holds the "
    "reference and the hidden tests.",
}


@click.command()
@click.option(
    "--for",
    "audience",
    type=click.Choice(list(_NEXT_STEP)),
    required=True,
    help="The kit to hand out, or the autograder to upload.",
)
@click.option(
    "--out", type=click.Path(path_type=Path), required=True, metavar="FILE.zip", help="The zip."
)
@rubric_option
@click.option("--assignment", metavar="NAME", help="The assignment. Default: the only one.")
@click.option(
    "--grader-url",
    metavar="URL",
    help="Where pip gets the grader: a wheel, or git+https://... Default: the zip carries it.",
)
@click.option(
    "--require",
    multiple=True,
    metavar="LIBRARY",
    help="Install this too, as in numpy==2.2.6. Imported libraries are found without it.",
)
@click.option(
    "--reveal",
    is_flag=True,
    help="On Gradescope, show the hidden tests themselves once grades are published.",
)
def command(
    audience: Literal["student", "gradescope"],
    out: Path,
    rubric: Path | None,
    assignment: str | None,
    grader_url: str | None,
    require: tuple[str, ...],
    reveal: bool,
) -> None:
    """Write the kit for students, or the autograder zip for Gradescope."""
    from grader.packaging.building import package
    from grader.text import counted, printable

    written = package(
        audience,
        out,
        rubric=rubric,
        assignment=assignment,
        grader_url=grader_url,
        require=require,
        reveal=reveal,
    )
    for warning in written.warnings:
        click.echo(printable(f"Warning: {warning}"), err=True)
    contents = f"`{written.assignment}`, in {counted(len(written.files), 'file')}"
    click.echo(printable(f"Wrote {out}: {contents}.\n{_NEXT_STEP[audience]}"))
