"""`grader mutate`: measure how many mutants of the reference the tests catch."""

import sys
from fractions import Fraction
from pathlib import Path

import click

from grader.cli.options import rubric_option


def _parse_percentage(
    _context: click.Context, _option: click.Parameter, text: str | None
) -> Fraction | None:
    """Read `90`, `90%` or `0.9` as 90."""
    if text is None:
        return None
    try:
        number = Fraction(text.strip().removesuffix("%"))
    except (ValueError, ZeroDivisionError):
        number = None
    if number is None or not 0 <= number <= 100:
        raise click.BadParameter(f"`{text}` is no percentage. Write a number from 0 to 100.")
    if number <= 1 and "." in text and "%" not in text:
        # Nobody asks for 0.9%, and to take it so would let every suite pass.
        return number * 100
    return number


def _show_progress(done: int, total: int) -> None:
    """Rewrite one line of the terminal, and blank it at the end."""
    line = f"Graded {done} of {total} mutants"
    if done < total:
        click.echo(f"\r{line}", nl=False, err=True)
    else:
        click.echo(f"\r{' ' * len(line)}\r", nl=False, err=True)


@click.command()
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Where mutants.html goes. Default: out/mutants.",
    default=Path("out", "mutants"),
)
@click.option(
    "--min-caught",
    metavar="PERCENT",
    callback=_parse_percentage,
    help="Exit with 1 if the tests catch a smaller share, such as 90.",
)
@click.option(
    "--jobs",
    type=click.IntRange(min=1),
    metavar="N",
    help="Mutants graded at once. Default: one for each core, up to 3.",
)
@rubric_option
@click.option("--assignment", metavar="NAME", help="The assignment. Default: the only one.")
def command(
    out: Path,
    min_caught: Fraction | None,
    jobs: int | None,
    rubric: Path | None,
    assignment: str | None,
) -> None:
    """Plant one small fault at a time in the reference, and show those that lose no point.

    Python only.
    """
    from grader.authoring.mutate.command import mutate
    from grader.authoring.mutate.report import PAGE, print_mutation
    from grader.text import printable

    progress = _show_progress if sys.stderr.isatty() else None
    mutation = mutate(rubric=rubric, assignment=assignment, out=out, jobs=jobs, progress=progress)
    print_mutation(mutation)
    click.echo(printable(f"For staff: {out / PAGE}"))
    if min_caught is not None and mutation.percent_caught < min_caught:
        click.echo(f"That is less than the {float(min_caught):g}% that --min-caught asks for.")
        raise click.exceptions.Exit(1)
