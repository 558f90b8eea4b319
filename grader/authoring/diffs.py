"""Make and print the diff between two versions of a file."""

import difflib

from grader.reports.console import Console

_COLOURS = {"-": "red", "+": "green"}


def unified(old: bytes, new: bytes, context: int = 2) -> list[str]:
    """The hunks of a unified diff, without the two lines that name the files."""
    return list(difflib.unified_diff(_lines(old), _lines(new), n=context, lineterm=""))[2:]


def _lines(data: bytes) -> list[str]:
    return data.decode(errors="replace").removesuffix("\n").split("\n")


def show_diff(console: Console, diff: tuple[str, ...]) -> None:
    for line in diff:
        console.verbatim(line, lead="    ", style=_COLOURS.get(line[:1], ""))
