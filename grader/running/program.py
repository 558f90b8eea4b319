"""The files that a child gets: the program, and the contents of its working folder."""

import re
from collections.abc import Mapping

from grader.languages.interface import language_named
from grader.rubric.model import Assignment

_DOCUMENT_SUFFIXES = (".md", ".pdf", ".html")
_QUOTED_PATH = re.compile(rb"""(?<!["'])["'](?:\./)?([\w/-]{1,200}\.py)["']""")
_OWN_PATH = re.compile(rb"\((?:sys\.)?argv\[0\]")


def program_of(assignment: Assignment, files: Mapping[str, bytes]) -> dict[str, bytes]:
    """What the child may import: our provided files replace the student's copies."""
    return {**files, **assignment.provided, **assignment.support}


def working_files_of(assignment: Assignment, program: Mapping[str, bytes]) -> dict[str, bytes]:
    """The files that each test finds in its working folder."""
    unwanted = (language_named(assignment.table.language).suffix, ".py", *_DOCUMENT_SUFFIXES)
    own = {name: data for name, data in program.items() if not name.endswith(unwanted)}
    return own | _source_looked_for(program) | assignment.data


def submitted_source(assignment: Assignment, files: Mapping[str, bytes]) -> dict[str, bytes]:
    """The files that tests which look into Gradescope's folder of the submission find there."""
    ours = assignment.provided.keys() | assignment.support.keys()
    return {name: data for name, data in files.items() if name not in ours}


def _source_looked_for(program: Mapping[str, bytes]) -> dict[str, bytes]:
    """Return the source files that the program names by a relative path, and so may look for."""
    names: set[str] = set()
    for name, source in program.items():
        if name.endswith(".py"):
            names.update(path.decode() for path in _QUOTED_PATH.findall(source))
            if _OWN_PATH.search(source):
                names.add(name)
    return {name: program[name] for name in sorted(names & program.keys())}
