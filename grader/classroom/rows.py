"""Sum up each student's results as a row of the gradebook, and find the grades that moved."""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction

from msgspec.structs import replace

from grader.classroom.class_results import ClassResults, MovedGrade, StudentRow, TestHeading
from grader.classroom.enrolment import Student
from grader.classroom.marked_rows import marked_row
from grader.marks.marked_results import without_marks
from grader.results import Results, Sandbox, show_points
from grader.scoring import exact, stored
from grader.text import clip, counted

_LONGEST_REASON = 500
# The outcomes that staff should look at, and how each is worded.
_STOPPED = {
    "timeout": "ran out of time",
    "crashed": "crashed",
    "missing": "could not load the work",
}


class RowBuilder:
    """Collects a class's rows while its results arrive, so that only the rows stay in memory.

    `add` each student once, in any order, and then read `rows`, `tests` and `weakest_sandbox`.
    """

    def __init__(self) -> None:
        self.rows: dict[str, StudentRow] = {}
        """By the student's ID."""
        self.tests: dict[TestHeading, int] = {}
        """Every test seen so far, with the position by which `StudentRow.failed` refers to it."""
        self._case_numbers: dict[tuple[str, str], int] = {}
        self._sandboxes: set[Sandbox] = set()

    def add(self, student: Student, marked: Results | None) -> None:
        """`marked` is None for a student who handed in nothing."""
        results = without_marks(marked) if marked else None
        row = _row_without_score(student, results)
        if results and results.status == "graded":
            deductions = sum((exact(finding.deduction) for finding in results.findings), Fraction())
            row = replace(
                row,
                score=results.score,
                suites=tuple(suite.score for suite in results.suites),
                deductions=stored(deductions),
                failed=self._failed_tests(results),
                failed_cases=self._failed_cases(results),
                rules=tuple(sorted({finding.rule for finding in results.findings})),
            )
            self._sandboxes.add(results.sandbox)
        if marked and marked.marking:
            row = marked_row(row, marked, student.marks.stamp)
        self.rows[student.id] = row

    @property
    def weakest_sandbox(self) -> Sandbox | None:
        """None if nobody was graded."""
        return min(self._sandboxes, key=_strength, default=None)

    def _failed_tests(self, results: Results) -> tuple[int, ...]:
        failed = set()
        for suite in results.suites:
            keys = [(test.function, test.title) for test in suite.tests]
            cases = Counter(keys)
            for test, key in zip(suite.tests, keys, strict=True):
                heading = TestHeading(suite.name, *key, cases=cases[key])
                position = self.tests.setdefault(heading, len(self.tests))
                if test.outcome != "passed":
                    failed.add(position)
        return tuple(sorted(failed))

    def _failed_cases(self, results: Results) -> tuple[int, ...]:
        numbers = self._case_numbers
        failed = []
        for suite in results.suites:
            for test in suite.tests:
                number = numbers.setdefault((suite.name, test.id), len(numbers))
                if test.outcome != "passed":
                    failed.append(number)
        return tuple(sorted(failed))


def _strength(sandbox: Sandbox) -> tuple[bool, bool, Sequence[str]]:
    return (sandbox.files_hidden, sandbox.network_blocked, sandbox.layers)


def _row_without_score(student: Student, results: Results | None) -> StudentRow:
    if results is None:
        reason = "Nothing was handed in."
    elif results.status == "graded":
        reason = ""
    else:
        reason = results.reason or ""
    row = StudentRow(
        student=student.id,
        person=student.person,
        status=results.status if results else "missing",
        reason=reason,
        adjustments=tuple(student.adjustments),
        attention=_needs_attention(student, results, reason),
        return_as=student.return_as,
        returned_name=student.entry.returned_name if student.entry else "",
    )
    if student.submitted:
        row = replace(row, submitted=student.submitted.isoformat(" ", "seconds"))
    entry = student.entry
    if entry:
        row = replace(row, marked_late=entry.marked_late, folder=student.folder, entry=entry.id)
    return row


def _needs_attention(student: Student, results: Results | None, reason: str) -> tuple[str, ...]:
    """Why a person should look at this student. `reason` says why there is no score."""
    is_graded = results is not None and results.status == "graded"
    messages = []
    if reason:
        messages.append(reason)
    elif results and is_graded:
        messages += _concerns(results)
    if student.entry:
        messages += student.entry.doubts
    messages += student.doubts
    if not is_graded and any(adjustment.kind == "manual" for adjustment in student.adjustments):
        messages.append("An adjustment was not applied, because there is no score to adjust.")
    return tuple(clip(message, _LONGEST_REASON) for message in messages)


def _concerns(results: Results) -> list[str]:
    """Signs that the score says more about the hand-in than about what the student knows."""
    if results.problems:
        return list(results.problems)
    counts = _tests_by_outcome(results)
    concerns = []
    for outcome, words in _STOPPED.items():
        if counts[outcome]:
            concerns.append(f"{counted(counts[outcome], 'test')} {words}.")
    if any(finding.category == "forbidden" for finding in results.findings):
        concerns.append("Uses something that the rubric forbids.")
    if not concerns and results.max_score and not any(suite.score for suite in results.suites):
        concerns.append("No test earned a point.")
    return concerns


def _tests_by_outcome(results: Results) -> Counter[str]:
    """How many tests had each outcome."""
    counts: Counter[str] = Counter()
    for suite in results.suites:
        if not suite.extra_credit:  # leaving that undone is no sign of trouble
            counts.update(test.outcome for test in suite.tests)
    return counts


def moved_grades(
    before: ClassResults | None, after: Sequence[StudentRow]
) -> tuple[MovedGrade, ...]:
    """The grades that appeared, disappeared, or changed by enough to show."""
    if before is None:
        return ()
    old = {row.student: row.score for row in before.students}
    new = {row.student: row.score for row in after}
    moved = []
    for student in new | old:
        if _shown(old.get(student)) != _shown(new.get(student)):
            moved.append(MovedGrade(student, old.get(student), new.get(student)))
    return tuple(moved)


def _shown(score: float | None) -> str | None:
    return None if score is None else show_points(score)
