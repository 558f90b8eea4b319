"""Options that several commands share."""

from pathlib import Path

import click

rubric_option = click.option(
    "--rubric",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="The rubric. Default: the nearest rubric.toml upwards.",
)
assignment_option = click.option(
    "--assignment",
    metavar="NAME",
    help="The assignment. Default: the only one, or the one whose files were handed in.",
)
experiments_option = click.option(
    "--experiments/--no-experiments",
    default=True,
    help="Run failed tests again on edited code, to find each mistake. Without, it is faster.",
)
require_sandbox_option = click.option(
    "--require-sandbox",
    is_flag=True,
    help="Refuse to run where files cannot be hidden from a submission.",
)
