"""`grader mark`: the page on which a class is marked by hand."""

from pathlib import Path

import click

from grader.text import printable


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option("--marker", metavar="NAME", help="Who is marking. Default: your login name.")
@click.option(
    "--port", type=click.IntRange(0, 65535), metavar="N", help="Default: one that is free."
)
@click.option("--no-browser", is_flag=True, help="Only print the page's address.")
def command(folder: Path, marker: str | None, port: int | None, no_browser: bool) -> None:
    """Mark a class folder by hand, on a page that only this machine can open.

    Each action is saved at once, to your own file in DIR/marks. Stop with Ctrl-C.
    """
    from grader.marking.server import mark

    with mark(folder, marker=marker, port=port, browser=not no_browser) as server:
        click.echo(printable(f"Marking as {server.marker}, at {server.url}\nStop with Ctrl-C."))
        server.wait()
    click.echo(printable(f"Gradebook: {folder / 'gradebook.csv'}"))
