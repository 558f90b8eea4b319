"""Say when tests may have failed because of this machine, and not because of the work."""

from collections.abc import Iterator

from grader.languages.interface import language_named
from grader.languages.versions import numbers
from grader.rubric.model import Assignment
from grader.running.messages import Run
from grader.running.old_kernel import old_kernel_notes
from grader.submission import Submission


def machine_notes(assignment: Assignment, submission: Submission, run: Run) -> Iterator[str]:
    """Yield a note on too old a version of the language, and one on too old a kernel."""
    outcomes = {test.outcome for tests in run.suites.values() for test in tests}
    meant = assignment.table.language_version
    if meant and outcomes & {"missing", "error"}:
        versions = language_named(assignment.table.language).versions
        if numbers(versions.installed()) < numbers(meant):
            yield (
                f"This ran with {versions.named(versions.installed())}, and the assignment is "
                f"meant for {versions.named(meant)}. Code that needs the newer one fails here."
            )
    if outcomes - {"passed"}:
        yield from old_kernel_notes(assignment, submission.files)
