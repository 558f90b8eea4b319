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
    falls_short = False
    for report in validate(rubric=rubric, assignment=assignment, repeat=repeat):
        for problem in report.problems:
            colour = "red" if problem.severity == "error" else "yellow"
            place = f"{shown(problem.file)}:{problem.line}"
            console.say(f"{place}: {problem.severity}: {problem.rule}", style=colour)
            console.say(problem.message, lead="    ")
            console.gap()
        for note in report.notes:
            console.say(note, lead="Note: ")
            console.gap()
        counts = []
        if report.errors:
            counts.append(counted(len(report.errors), "error"))
        if report.warnings:
            counts.append(counted(len(report.warnings), "warning"))
        if counts:
            console.say(f"{report.assignment}: {' and '.join(counts)}.", style="bold")
            console.gap()
        else:
            verdict = f"The reference passes {counted(report.tests, 'test')}, and nothing is amiss."
            console.say(f"{report.assignment}: ready. {verdict}", style="green")
        if report.errors or (strict and report.warnings):
            falls_short = True
    console.flush()
    if falls_short:
        raise click.exceptions.Exit(1)
