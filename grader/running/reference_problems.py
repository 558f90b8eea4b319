"""Words for the instructor's mistakes that the reference run shows, and the checks on points.

A `ReferenceProblem` travels as data. It becomes a sentence only here, when it is to be shown.
"""

import posixpath
from collections.abc import Iterator, Sequence

from grader.errors import AssignmentError
from grader.rubric.model import Assignment, Suite
from grader.running.messages import ReferenceProblem, ReferenceRun, TestRecord
from grader.running.old_kernel import old_kernel_notes
from grader.running.reference_run import suite_files, tests_of
from grader.suggestions import listing
from grader.test_id import TestId

_MOST_SHOWN = 12
WAY_ROUND = (
    'Add `isolation = "shared"` to its suite in the rubric, which runs the tests in one process '
    "with the submission."
)
"""How to keep a test that cannot work across two processes."""
_IF_ONLY_HERE = (
    "If plain pytest can collect them, something cannot cross to the submission's process. "
    f"{WAY_ROUND}"
)
_ADVICE = (
    "Each test runs alone, so it must not rest on an earlier one. If it passes alone under plain "
    f"pytest, something in it cannot cross to the submission's process. {WAY_ROUND} Or compare "
    "plain values, list the files it needs under `data`, or move that part into a module listed "
    "under `support`."
)


def point_problems(assignment: Assignment, baseline: ReferenceRun) -> Iterator[ReferenceProblem]:
    """Find suites whose points nobody could earn, or that neither rubric nor tests give."""
    for suite in assignment.table.suites:
        tests = tests_of(assignment, suite, baseline)
        reason = _why_points_are_lost(suite, tests)
        if not tests and suite.points != 0:
            files = listing(suite_files(assignment, suite))
            words = f"has no test that runs with the reference, in {files}."
        elif reason:
            words = f"is worth {suite.points} points, but {reason}."
        elif suite.points is None and not _carry_points(tests):
            words = "needs the key `points`, because its tests do not each declare their own."
        else:
            continue
        message = f"the suite `{suite.name}` {words}"
        yield ReferenceProblem("points", assignment.rubric.name, message=message, suite=suite.name)


def _carry_points(tests: list[TestRecord]) -> bool:
    kinds = {test.weight_kind for test in tests}
    return "points" in kinds or kinds == {"share"}


def _why_points_are_lost(suite: Suite, tests: list[TestRecord]) -> str | None:
    if not suite.points:
        return None
    unscored = tuple(f"/{name}" for name in suite.unscored)
    for test in tests:
        if (
            test.weight
            and test.case_weight
            and not f"/{TestId.parse(test.key).function}".endswith(unscored)
        ):
            return None
    if unscored:
        return "every test has weight 0 or is unscored"
    return "every test has weight 0"


def with_compile_errors(
    assignment: Assignment,
    problems: list[ReferenceProblem],
    errors: Sequence[tuple[str, int, str]],
) -> list[ReferenceProblem]:
    """Put the compiler's errors first. One in a file that students write explains all the rest."""
    table = assignment.table
    support = {posixpath.basename(entry): entry for entry in table.support}
    causes = []
    for file, line, message in errors:
        folder = table.template if file in assignment.provided else table.reference
        path = support.get(file) or posixpath.normpath(f"{folder}/{file}")
        causes.append(ReferenceProblem("compile", path, line, message=message))
    if any(file in table.submit for file, _, _ in errors):
        return causes
    return causes + problems


def refuse_if_any(assignment: Assignment, problems: Sequence[ReferenceProblem]) -> None:
    """Raise an `AssignmentError` that lists the problems, if there are any."""
    lines = sentences(problems)
    if not lines:
        return
    if len(lines) > _MOST_SHOWN:
        # The last line is kept, because it may be the advice.
        more = f"... and {len(lines) - _MOST_SHOWN} more."
        lines = [*lines[: _MOST_SHOWN - 1], more, lines[-1]]
    lines += old_kernel_notes(assignment, assignment.reference or {})
    head = f"The assignment `{assignment.name}` is faulty, so nobody was graded."
    raise AssignmentError("\n".join([head, *lines]))


def sentences(problems: Sequence[ReferenceProblem]) -> list[str]:
    """Word the problems. What both workers report, such as the advice, comes once and last."""
    backwards = dict.fromkeys(map(sentence, reversed(problems)))
    return list(reversed(backwards))


def sentence(problem: ReferenceProblem) -> str:
    """Say where the problem is, and what it is."""
    words = what_is_wrong(problem)
    if problem.kind == "marker":
        return f"{problem.test}: {words}"
    if problem.file and problem.line is not None:
        return f"{problem.file}:{problem.line}: {words}"
    if problem.file:
        return f"{problem.file}: {words}"
    if problem.kind == "collection":
        return f"pytest: {words}"
    return words


def what_is_wrong(problem: ReferenceProblem) -> str:
    """Say what the problem is, without its place."""
    name = TestId.parse(problem.test).name
    match problem.kind:
        case "collection":
            words = f"the tests cannot be collected. {problem.message}"
            if problem.reference_place:
                words += f" (in the reference's {problem.reference_place})"
            if problem.outcome:  # the file began to run
                words = f"{words.removesuffix('.')}. {_IF_ONLY_HERE}"
            return words
        case "compile":
            return f"this does not compile: {problem.message}"
        case "failure":
            return f"the reference does not pass {name}. {why_it_failed(problem)}"
        case "reads-reference":
            return (
                f"{name} {problem.message}, so everyone would pass it. Import the module by its "
                "plain name, and use `inspect.getsource` on it to read its text."
            )
        case "needs-shared":
            return (
                f"{name or 'the file'} {problem.message}. That stays in the test's own process, "
                f"and so misses the submission. {WAY_ROUND}"
            )
        case "stopped":
            return f"{problem.message} {_IF_ONLY_HERE}"
        case "advice":
            return _ADVICE
        case _:
            return problem.message


def why_it_failed(problem: ReferenceProblem) -> str:
    """Tell the instructor how the reference failed a test."""
    # Every failure message is written for a student, and the instructor must read the same one.
    words = problem.message.replace("Your code", "It").replace("your code", "the reference")
    parts = [words.removesuffix(".") + "."]
    if problem.expected is not None:
        parts.append(f"Expected {problem.expected:.200}, got {problem.actual or '':.200}.")
    if problem.reference_place:
        parts.append(f"See the reference's {problem.reference_place}.")
    for denial in problem.denied:
        if denial not in words:
            parts.append(denial)
    return " ".join(parts)
