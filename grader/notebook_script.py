"""The script that stands for a notebook: its code cells in order, each under a heading.

    # The code cells of a notebook. A statement that raises is passed over.
    # [cell 2]
    # skipped: %matplotlib inline
    import math

It is valid Python, and each cell keeps its lines. Intake writes it, and every later stage treats
it as any other source file. At the end, its line numbers are turned back into places in cells.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

SUFFIX = ".ipynb"
HEADER = "# The code cells of a notebook. A statement that raises is passed over.\n"

_HEADING = re.compile(r"# \[cell (\d{1,9})\]")
_SKIPPED = re.compile(r"\s*(pass  )?# skipped:.*")
_CELL_NAME = re.compile(rf".*\{SUFFIX}, cell \d+", re.IGNORECASE)


class Cell(NamedTuple):
    """One code cell of a script."""

    number: int
    """Counted from 1, from the top of the notebook, text cells included."""
    start: int
    """The script's line that holds its heading, so its own line 1 is `start + 1`."""
    lines: list[str]


def is_notebook(path: str) -> bool:
    return path.lower().endswith(SUFFIX)


def notebook_for(source_file: str) -> str:
    """Return the name of the notebook that stands for a source file."""
    return source_file.removesuffix(".py") + SUFFIX


def write_script(cells: Iterable[tuple[int, str]]) -> str:
    """Join code cells, each given as its number and its text."""
    return HEADER + "\n\n".join(f"# [cell {number}]\n{text}\n" for number, text in cells)


def skipped(line: str) -> str:
    """Return the comment that stands for a line which is not run."""
    return f"# skipped: {line}".rstrip()


def cells_of(source: str) -> list[Cell]:
    """Split a script into its cells. Any other source has none."""
    cells: list[Cell] = []
    if source.startswith(HEADER):
        for start, line in enumerate(source.split("\n"), 1):
            if heading := _HEADING.fullmatch(line):
                cells.append(Cell(int(heading[1]), start, []))
            elif cells:
                cells[-1].lines.append(line)
    return cells


def added_lines(lines: list[str]) -> set[str]:
    """Return the lines of a script that the student did not write as they stand."""
    if lines[:1] != [HEADER.rstrip()]:
        return set()
    added = {line for line in lines if _HEADING.fullmatch(line) or _SKIPPED.fullmatch(line)}
    return added | {lines[0]}


def cell_name(notebook: str, number: int) -> str:
    """Return what results call a cell, wherever they would name a file: `lab.ipynb, cell 7`."""
    return f"{notebook}, cell {number}"


def is_cell_name(file: str) -> bool:
    return bool(_CELL_NAME.fullmatch(file))
