"""`grader gaps`: let a class show which inputs the tests have left out."""

import sys
from pathlib import Path
from typing import Any

import click

from grader.cli.options import assignment_option, require_sandbox_option, rubric_option

_LINE_WIDTH = 50


def _parse_agreement(_context: click.Context, _option: click.Parameter, text: str) -> float:
    """Read `95`, `95%` or `0.95` as 95."""
    try:
        number = float(text.strip().removesuffix("%"))
    except ValueError:
        raise click.BadParameter(f"`{text}` is no percentage. Write one such as 95.") from None
    if number <= 1 and "%" not in text:
        return round(number * 100, 6)
    return number


def _show_progress(step: str, done: int, total: int) -> None:
    line = f"{step}: {done} of {total}" if total > 1 else step
    click.echo(f"\r{line:<{_LINE_WIDTH}}", nl=False, err=True)


@click.command()
@click.argument("source", type=click.Path(path_type=Path))
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Where to write. In a class folder, runs are reused and the dashboard gets a link.",
)
@click.option(
    "--agreement",
    default="95",
    show_default=True,
    callback=_parse_agreement,
    metavar="PERCENT",
    help="The share of submissions that must agree with the reference for an input to count.",
)
@click.option(
    "--variations",
    type=int,
    metavar="N",
    help="Scripts to try for each function or class. Default: 200 to 700, by their number.",
)
@click.option(
    "--seconds",
    default=600.0,
    show_default="600",
    metavar="N",
    help="The time for the search, after the tests have run.",
)
@click.option("--seed", default=0, metavar="N", help="Another seed tries other variations.")
@click.option(
    "--jobs",
    type=int,
    metavar="N",
    help="Submissions run at once. Default: one for each core, up to 4.",
)
@rubric_option
@assignment_option
@require_sandbox_option
def command(source: Path, out: Path, **options: Any) -> None:
    """Find the inputs on which work that passes the tests is wrong.

    SOURCE is an LMS download, or a folder or zip with one entry per student. Writes gaps.html,
    gaps.json, and test_gaps.py to add as a suite. It changes no grade.
    """
    from grader.gap_search.command import gaps
    from grader.gap_search.report import print_gaps

    progress = _show_progress if sys.stderr.isatty() else None
    try:
        found = gaps(source, out, progress=progress, **options)
    finally:
        if progress:
            click.echo(f"\r{' ' * _LINE_WIDTH}\r", nl=False, err=True)
    print_gaps(found, out)
