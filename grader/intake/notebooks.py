"""Find the notebooks that stand for a required file, as `lab.ipynb` does for `lab.py`."""

import posixpath
from collections.abc import Callable, Mapping

from grader.errors import InputError
from grader.intake.name_matching import Match
from grader.languages.interface import NotebookCode, all_languages, language_named
from grader.notebook_script import is_notebook
from grader.rubric.model import Assignment


def notebooks_for(
    wanted: str,
    by_name: list[Match],
    tree: Mapping[str, bytes],
    assignment: Assignment,
    fits: Callable[[str, bytes], bool],
) -> dict[Match, NotebookCode]:
    """Return the notebooks that hold work for the `wanted` file, with their code.

    Those that match `by_name` come first, and one that is damaged raises `InputError`. Failing
    those, any other will do of which `fits`, given its path and its script, says so.
    """
    read = language_named(assignment.table.language).read_notebook
    paths = list(filter(is_notebook, tree))
    if read is None or not paths:
        return {}
    file = posixpath.basename(wanted)
    no_work = {b""}
    for path in filter(is_notebook, assignment.template):
        no_work.add(_readable(read, path, assignment.template[path], file).script)

    found = {}
    for match in by_name:
        code = read(match.path, tree[match.path], file)
        if code.script not in no_work:
            found[match] = code
    if found:
        return found
    for path in paths:
        code = _readable(read, path, tree[path], file)
        if code.script not in no_work and fits(path, code.script):
            found[Match(path, wanted)] = code
    return found


def scripts_in(tree: Mapping[str, bytes]) -> dict[str, bytes]:
    """Return the code of each readable notebook, under the name of the file that it stands for."""
    scripts = {}
    for path in filter(is_notebook, tree):
        for language in all_languages():
            if language.read_notebook:
                source = posixpath.splitext(path)[0] + language.suffix
                file = posixpath.basename(source)
                if script := _readable(language.read_notebook, path, tree[path], file).script:
                    scripts[source] = script
    return scripts


def _readable(
    read: Callable[[str, bytes, str], NotebookCode], path: str, data: bytes, file: str
) -> NotebookCode:
    """Read a notebook that may have nothing to do with the work. A damaged one has no code."""
    try:
        return read(path, data, file)
    except InputError:
        return NotebookCode(b"", [])
