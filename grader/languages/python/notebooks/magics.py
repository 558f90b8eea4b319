"""Take IPython's own syntax out of a cell: magics, shell lines and requests for help."""

import posixpath
import re
import textwrap
from collections.abc import Iterator

from grader.notebook_script import skipped

_CELL_MAGIC = re.compile(r"\s*%%(\w+)(.*)")
_RUNS_ITS_CELL = ("time", "capture", "prun")
_WRITES_ITS_CELL = ("writefile", "file")
_TIMED = re.compile(r"([ \t]*)%time +(?=\w)")
_MAGIC = re.compile(
    r"[ \t]*(?:"
    r"[%!?]"  # `%matplotlib inline`, `!pip install numpy`, `?len`
    r"|\w[\w, ]*=[ \t]*[%!]"  # `files = !ls`
    r"|[\w.]+\?\??[ \t]*$"  # `len?`
    r"|(?:pip|conda) +install "  # IPython lets one leave out the `%`
    r")",
    re.MULTILINE,
)
_REST_OF_LINE = re.compile(r"(?:\\\n|.)*")
# All that decides where a statement ends. A string that is never closed runs as far as it could.
_TOKEN = re.compile(
    r"#.*|\\\n|[][(){}\n]"
    r"""|'''(?:\\[\s\S]|[^\\])*?(?:'''|\\?\Z)|'(?:\\[\s\S]|[^\\'\n])*'?"""
    r'''|"""(?:\\[\s\S]|[^\\])*?(?:"""|\\?\Z)|"(?:\\[\s\S]|[^\\"\n])*"?'''
)


def as_python(cell: str, file: str) -> str:
    """Return a cell with comments for all that only IPython can run. No line moves.

    `file` is the name of the source file for which the notebook stands.
    """
    if cell.lstrip("\n").startswith((" ", "\t")):  # IPython allows a whole cell to be indented.
        cell = textwrap.dedent(cell)
    magic = _CELL_MAGIC.match(cell)
    if magic:
        writes_the_file = posixpath.basename(magic[2].strip().rpartition(" ")[2]) == file
        if magic[1] not in _RUNS_ITS_CELL and not (
            magic[1] in _WRITES_ITS_CELL and writes_the_file
        ):
            return left_out(cell)
    return "".join(_statements(cell))


def left_out(text: str) -> str:
    """Return a comment for each line."""
    return "\n".join(map(skipped, text.split("\n")))


def _statements(cell: str) -> Iterator[str]:
    """Yield each statement, or what replaces it. Within one, a line may start with `%` or `!=`."""
    start = 0
    while start < len(cell):
        if timed := _TIMED.match(cell, start):
            yield timed[1]
            start = timed.end()
        if _MAGIC.match(cell, start):
            line = _REST_OF_LINE.match(cell, start)
            assert line
            yield _without_magic(line[0])
            start = line.end()
        end = _end_of_statement(cell, start)
        yield cell[start:end]
        start = end


def _without_magic(line: str) -> str:
    magic = line.lstrip()
    margin = line.removesuffix(magic)
    # It may be all that its block holds.
    return f"{margin}pass  {left_out(magic)}" if margin else left_out(magic)


def _end_of_statement(cell: str, start: int) -> int:
    open_brackets = 0
    for token in _TOKEN.finditer(cell, start):
        if token[0] in ("(", "[", "{"):
            open_brackets += 1
        elif token[0] in (")", "]", "}"):
            open_brackets -= 1
        elif token[0] == "\n" and open_brackets <= 0:
            return token.end()
    return len(cell)
