"""Which of a student's files belong in the zip to hand in."""

from collections.abc import Mapping

from grader.intake.allowed_files import FreeFiles
from grader.languages.interface import language_named
from grader.languages.source_files import may_name
from grader.rubric.model import Assignment
from grader.submission import Submission


def files_to_hand_in(
    assignment: Assignment, submission: Submission, tree: Mapping[str, bytes]
) -> dict[str, bytes]:
    """The required files under their right names, what they use, and what the rubric allows."""
    conventions, files = language_named(assignment.table.language).files, submission.files
    source = {name: data for name, data in files.items() if conventions.is_source(name)}
    wanted = {*assignment.table.submit, *source, *conventions.needed(source, files)}
    text = b"\n".join(source.values()).decode(errors="replace")
    chosen = {name: data for name, data in files.items() if name in wanted or may_name(text, name)}
    if not chosen:
        return {}
    free = FreeFiles(assignment)
    given = {*submission.origins.values(), *assignment.template, *assignment.data}
    return chosen | {
        name: data
        for name, data in tree.items()
        if name not in given and free.is_allowed(name) and not free.is_ours(name)
    }
