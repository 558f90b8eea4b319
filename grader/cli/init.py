"""`grader init`: start an assignment."""

from pathlib import Path

import click


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.argument("more", metavar="[PATH]...", nargs=-1, type=click.Path(path_type=Path))
@click.option(
    "--from",
    "sources",
    multiple=True,
    type=click.Path(path_type=Path),
    metavar="PATH",
    help="A solution and its tests: a folder, or several folders and files.",
)
def command(folder: Path, more: tuple[Path, ...], sources: tuple[Path, ...]) -> None:
    """Write a small working assignment in DIR, or build one around a solution and its tests.

    Nothing is overwritten.
    """
    from grader.authoring.init.command import init
    from grader.files.display import shown
    from grader.reports.console import Console

    if more and not sources:
        raise click.UsageError("Give one folder. Put --from before a solution and its tests.")
    # An option takes one value, so in `--from a b` Click hands us `b` as an argument.
    created = init(folder, sources=(*sources, *more))
    console = Console()
    console.say(f"Wrote the assignment `{created.assignment}`:")
    for path in created.written:
        console.verbatim(shown(path), lead="  ")
    console.gap()
    for note in created.notes:
        console.say(note)
    console.gap()
    console.say(f"Next, in {shown(created.rubric.parent)}:")
    for step in ("validate", "mutate", "package --for student --out kit.zip"):
        console.verbatim(f"grader {step}", lead="  ")
    console.flush()
