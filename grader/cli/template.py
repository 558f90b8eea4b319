"""`grader template`: derive the stubs from the reference."""

from pathlib import Path

import click

from grader.cli.options import rubric_option


@click.command()
@click.option(
    "--check", is_flag=True, help="Write nothing, and exit with 1 if a file would change."
)
@rubric_option
@click.option("--assignment", metavar="NAME", help="The assignment. Default: the only one.")
def command(check: bool, rubric: Path | None, assignment: str | None) -> None:
    """Derive the template's stubs from the reference. Python only.

    In the reference, the comment `# grader: provided` keeps a definition whole, and
    `# grader: student` leaves a constant's value, or a whole definition, to the student.
    """
    from grader.authoring.diffs import show_diff
    from grader.authoring.template import template
    from grader.files.display import shown
    from grader.reports.console import Console

    changed = template(rubric=rubric, assignment=assignment, check=check)
    console = Console()
    for file in changed:
        path = shown(file.path)
        if check and file.is_new:
            console.heading(f"{path} is missing")
        elif check:
            console.heading(f"{path} has drifted")
            show_diff(console, file.diff)
        elif file.kept_at:
            console.say(f"Wrote {path}. What it held is now {shown(file.kept_at)}.")
        else:
            console.say(f"Wrote {path}.")
    if not changed:
        console.say("The template is in step with the reference.")
    elif check:
        console.gap()
        console.say("Run `grader template` to bring the template in step with the reference.")
    console.flush()
    if check and changed:
        raise click.exceptions.Exit(1)
