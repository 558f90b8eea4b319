"""`grader validate`: find an assignment's faults before the class does."""

from pathlib import Path

import click

from grader.cli.options import rubric_option


@click.command()
@click.option("--strict", is_flag=True, help="Exit with 1 for a warning too.")
@click.option(
    "--repeat",
    type=click.IntRange(min=1),
    metavar="N",
    help="Runs of the reference, to find flaky tests. Default: 3 to 20, by how long one takes.",
)
@rubric_option
@click.option("--assignment", metavar="NAME", help="The assignment. Default: all of them.")
def command(strict: bool, repeat: int | None, rubric: Path | None, assignment: str | None) -> None:
    """Say what would go wrong on the day, with file and line.

    Checks the reference, the template, the tests, the student kit and the known submissions.
    Exits with 1 if there is an error.
    """
    from grader.authoring.validate.command import validate
    from grader.files.display import shown
    from grader.reports.console import Console
    from grader.text import counted

    console = Console()
    found = validate(rubric=rubric, assignment=assignment, repeat=repeat)
    for each in found:
        for problem in each.problems:
            colour = "red" if problem.severity == "error" else "yellow"
            place = f"{shown(problem.file)}:{problem.line}"
            console.say(f"{place}: {problem.severity}: {problem.rule}", style=colour)
            console.say(problem.message, lead="    ")
            console.gap()
        counts = [(len(each.errors), "error"), (len(each.warnings), "warning")]
        said = " and ".join(counted(*count) for count in counts if count[0])
        ready = f"ready. The reference passes {counted(each.tests, 'test')}, and nothing is amiss"
        console.say(f"{each.assignment}: {said or ready}.", style="bold" if said else "green")
        if said:
            console.gap()
    console.flush()
    if any(each.errors or (strict and each.warnings) for each in found):
        raise click.exceptions.Exit(1)
