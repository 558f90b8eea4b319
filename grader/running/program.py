"""The files that a child gets: the program, and the contents of its working folder."""

from collections.abc import Mapping

from grader.languages.interface import language_named
from grader.rubric.model import Assignment

_DOCUMENT_SUFFIXES = (".md", ".pdf", ".html")


def program_of(assignment: Assignment, files: Mapping[str, bytes]) -> dict[str, bytes]:
    """What the child may import: our provided files replace the student's copies."""
    return {**files, **assignment.provided, **assignment.support}


def working_files_of(assignment: Assignment, program: Mapping[str, bytes]) -> dict[str, bytes]:
    """The data files that each test finds in its working folder."""
    unwanted = (language_named(assignment.table.language).suffix, ".py", *_DOCUMENT_SUFFIXES)
    own = {name: data for name, data in program.items() if not name.endswith(unwanted)}
    return own | assignment.data
