"""Tell the instructor what follows from a suite's `judges` and `isolation`."""

from collections.abc import Iterator

from grader.grading.borrowing import find_leak
from grader.rubric.model import Assignment
from grader.rubric.problems import Problem, in_rubric
from grader.suggestions import listing


def check_second_tries(assignment: Assignment) -> Iterator[Problem]:
    """Say why suites that have `judges` get no second tries."""
    suites_by_judges: dict[tuple[str, ...], list[str]] = {}
    for suite in assignment.table.suites:
        suites_by_judges.setdefault(suite.judges, []).append(suite.name)
    for judges, suites in suites_by_judges.items():
        leak = find_leak(assignment, judges)
        if leak is None:
            continue
        if leak.name:
            used = f"`{leak.name}` of `{leak.holder}`, which the template does not ask for"
        else:
            used = f"`{leak.holder}`, which students neither get nor hand in"
        message = (
            f"The tests of {listing(suites)} get no second try. The reference's `{leak.judged}` "
            f"uses {used}, so a student could borrow that part of the answer. Move it into "
            f"`{leak.judged}`, put it in the template, or remove `judges`."
        )
        yield in_rubric(assignment, "no-second-try", suites[0], message, key="name")


def isolation_notes(assignment: Assignment) -> Iterator[str]:
    """State the weaker promise of each shared suite."""
    for suite in assignment.table.suites:
        if suite.can_be_forged:
            yield (
                f'The suite `{suite.name}` has `isolation = "shared"`, so it runs in one process '
                "with the submission. Work that is written to cheat could read its tests and "
                "forge their results. Other suites, the reference and classmates' work stay "
                "protected."
            )
