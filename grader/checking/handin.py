"""Which of a student's files belong in the zip to hand in."""

from collections.abc import Mapping

from grader.intake.allowed_files import FreeFiles
from grader.languages.interface import language_named
from grader.languages.source_files import may_name
from grader.notebook_script import is_notebook, notebook_for
from grader.rubric.model import Assignment
from grader.submission import Submission


def files_to_hand_in(
    assignment: Assignment, submission: Submission, tree: Mapping[str, bytes]
) -> dict[str, bytes]:
    """Return the required files under their right names, what they use, and the allowed files.

    `tree` holds every file of the work. With no required file there is nothing to hand in.
    """
    chosen = _sources_and_what_they_use(assignment, submission.files)
    if not chosen:
        return {}
    for name, origin in submission.origins.items():
        if name in chosen and is_notebook(origin) and name.endswith(".py") and origin in tree:
            del chosen[name]
            chosen[notebook_for(name)] = tree[origin]
    free = FreeFiles(assignment)
    accounted_for = {*submission.origins.values(), *assignment.template, *assignment.data}
    for name, data in tree.items():
        if name not in accounted_for and free.is_allowed(name) and not free.is_ours(name):
            chosen[name] = data
    return chosen


def _sources_and_what_they_use(
    assignment: Assignment, files: Mapping[str, bytes]
) -> dict[str, bytes]:
    conventions = language_named(assignment.table.language).files
    sources = {name: data for name, data in files.items() if conventions.is_source(name)}
    needed = {*assignment.table.submit, *sources, *conventions.needed(sources, files)}
    text = b"\n".join(sources.values()).decode(errors="replace")
    return {name: data for name, data in files.items() if name in needed or may_name(text, name)}
