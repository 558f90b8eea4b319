"""`grader gradescope`: what the scripts of the autograder zip call."""

from pathlib import Path

import click


@click.command()
@click.argument("root", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--rubric",
    type=click.Path(path_type=Path),
    required=True,
    metavar="FILE",
    help="The rubric of the autograder zip.",
)
@click.option("--prepare", is_flag=True, help="Only do the reference run, as `setup.sh` does.")
@click.option("--reveal", is_flag=True, help="Show the hidden tests once grades are published.")
def command(root: Path, rubric: Path, prepare: bool, reveal: bool) -> None:
    """Grade an upload on Gradescope. The autograder zip calls this.

    It reads ROOT/submission, and writes ROOT/results/results.json.
    """
    from grader.classroom import gradescope
    from grader.reports.formats.terminal import print_hidden_failures, print_summary

    if prepare:
        sandbox = gradescope.prepare(rubric)
        click.echo(f"The reference passes. Confinement: {', '.join(sandbox.layers)}.")
        if not sandbox.files_hidden:
            click.echo("Warning: this machine cannot hide the tests from a submission.", err=True)
        if warning := gradescope.version_warning(rubric):
            click.echo(f"Warning: {warning}", err=True)
    else:
        results = gradescope.grade_upload(root, rubric, reveal=reveal)
        # Only staff see this stream.
        print_summary(results, reveal=True)
        click.echo()
        print_hidden_failures(results)
