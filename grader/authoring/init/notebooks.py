"""Let a notebook be the solution, or the starter code, of an existing assignment."""

import posixpath
import re
from collections.abc import Mapping
from typing import NamedTuple

from grader.authoring.init.layout import Layout
from grader.errors import InputError
from grader.languages.python.notebooks.reading import read_notebook
from grader.notebook_script import is_notebook

_SOLVED = re.compile(r"[ _.-](solutions?|soln?|answers?|key)\Z", re.IGNORECASE)


class Notebook(NamedTuple):
    path: str
    script: bytes


def read_notebooks(files: Mapping[str, bytes]) -> dict[str, Notebook]:
    """Return the notebooks by the source files that they stand for, where those do not exist.

    `lab_solution.ipynb` stands for `lab.py`, even beside a `lab.ipynb`.
    """
    notebooks = {}
    has_other_source = any(name.endswith(".py") and "test" not in name for name in files)
    for path in sorted(filter(is_notebook, files), key=len):
        source = _SOLVED.sub("", posixpath.splitext(path)[0]) + ".py"
        if source in files:
            continue
        try:
            code = read_notebook(path, files[path], posixpath.basename(source))
        except InputError:
            if not has_other_source:  # Otherwise it may be a stray, and no part of the solution.
                raise
        else:
            notebooks[source] = Notebook(path, code.script)
    return notebooks


def scripts_to_write(
    notebooks: Mapping[str, Notebook], layout: Layout
) -> tuple[dict[str, bytes], list[str]]:
    """Return the source files that the rubric needs in place of notebooks, and a note of each."""
    files = {}
    notes = []
    for name in layout.submit:
        solution = posixpath.normpath(f"{layout.reference}/{name}")
        if solution in notebooks:
            files[solution] = notebooks[solution].script
            notes.append(
                f"`{solution}` was made from `{notebooks[solution].path}`, and is the solution "
                "from now on. Students may hand in a notebook or a source file."
            )
        starter = f"{layout.starter}/{name}"
        if layout.starter and starter in notebooks:
            files[starter] = notebooks[starter].script
    return files, notes
