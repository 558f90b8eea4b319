"""`grader grade`: grade one submission, and write its reports."""

import os
from contextlib import suppress
from functools import partial
from pathlib import Path

import click

from grader.cli.options import (
    assignment_option,
    experiments_option,
    require_sandbox_option,
    rubric_option,
)
from grader.cli.outputs import Outputs, output_options
from grader.errors import InputError
from grader.reports.formats.table import FILE_FORMATS
from grader.running.spawning import start_early


class _GradeCommand(click.Command):
    """Removes the earlier reports even if the command line is rejected."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, list(args))  # which empties the list
        except click.UsageError:
            if not ctx.resilient_parsing:
                lenient = self.make_context(
                    ctx.info_name, args, resilient_parsing=True, ignore_unknown_options=True
                )
                _remove_outputs_named_in(lenient)
            raise


def _remove_outputs_named_in(ctx: click.Context) -> None:
    """Remove our reports from the outputs that can be made out in a wrong command line."""
    from grader.files.locking import locked_if_in_class
    from grader.grading.command import remove_earlier_reports

    given = {name: value for name, value in ctx.params.items() if isinstance(value, Path)}
    names = [file_format.name for file_format in FILE_FORMATS]
    Outputs(files={name: given[name] for name in names if name in given}).remove_earlier()
    if "out" in given:
        folders = [given["out"]]
    else:  # An unknown option may have been taken for the submission.
        words = [given.get("submission", ""), *ctx.args]
        folders = [_default_out(Path(word)) for word in words if os.path.exists(word)]
    for folder in folders:
        with suppress(InputError), locked_if_in_class(folder):
            remove_earlier_reports(folder)


@click.command(cls=_GradeCommand)
@click.argument("submission", type=click.Path(path_type=Path))
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Where the reports go. Default: out/NAME, after the submission.",
)
@click.option("--reveal", is_flag=True, help="Show the hidden tests to the student too.")
@experiments_option
@rubric_option
@assignment_option
@require_sandbox_option
@output_options
def command(
    submission: Path,
    out: Path | None,
    reveal: bool,
    experiments: bool,
    rubric: Path | None,
    assignment: str | None,
    require_sandbox: bool,
    outputs: Outputs,
) -> None:
    """Grade one submission: a folder, a zip or a single file.

    Writes results.json, report.html (for staff) and feedback.html (safe to hand back).
    """
    start_early()
    from grader.grading.command import grade
    from grader.reports.formats.terminal import print_summary
    from grader.text import printable

    out = out or _default_out(submission)
    with outputs.reporting_faults(submission, assignment):
        results = grade(
            submission,
            rubric=rubric,
            assignment=assignment,
            out=out,
            reveal=reveal,
            require_sandbox=require_sandbox,
            experiments=experiments,
        )
    outputs.emit(results, submission, partial(print_summary, reveal=reveal), reveal=reveal)
    if not outputs.json:
        pages = f"For staff:       {out / 'report.html'}\nFor the student: {out / 'feedback.html'}"
        click.echo(f"\n{printable(pages)}")
    if outputs.falls_short(results):
        raise click.exceptions.Exit(1)


def _default_out(submission: Path) -> Path:
    """Return `out/NAME`, or a folder beside the submission if that would lie inside it.

    The submission must not change, and must never come to hold the hidden tests.
    """
    resolved = submission.resolve()
    name = resolved.name if resolved.is_dir() else resolved.stem
    if Path("out", name).resolve().is_relative_to(resolved):
        return resolved.parent / f"{name}-graded"
    return Path("out", name)
