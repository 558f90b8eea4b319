"""What a test process is told of a file of doctests. It never gets the file, with its code."""

from msgspec import Struct


class Docstring(Struct, frozen=True):
    """Text with examples: a docstring, or a whole text file. It is one test."""

    name: str
    """Such as `Stack.push`."""
    line: int
    text: str


class DoctestFile(Struct, frozen=True, kw_only=True):
    """The examples of one of the instructor's files, and where their names come from."""

    docstrings: list[Docstring]
    options: tuple[str, ...] = ()
    """The names of doctest's option flags that hold for every example."""
    source: str = ""
    """The program's file whose names the examples see, such as `lab.py`. A text file has none."""
    defined: tuple[str, ...] = ()
    """Those of the examples' names that the instructor's file defines, so that a student's must."""
    imports: dict[str, str] = {}
    """The statement for each of their names that the instructor's file takes from a library."""
