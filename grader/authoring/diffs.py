"""The difference between two versions of a file, as lines."""

import difflib

from grader.reports.console import Console

_COLOURS = {"-": "red", "+": "green"}


def unified(old: bytes, new: bytes, context: int = 2) -> list[str]:
    """The hunks of a unified diff, without the names of the files."""
    before, after = (each.decode(errors="replace").removesuffix("\n") for each in (old, new))
    lines = difflib.unified_diff(before.split("\n"), after.split("\n"), n=context, lineterm="")
    return list(lines)[2:]


def show_diff(console: Console, diff: tuple[str, ...]) -> None:
    for line in diff:
        console.verbatim(line, lead="    ", style=_COLOURS.get(line[:1], ""))
