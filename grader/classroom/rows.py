"""Boil each student's results down to a row, as they arrive."""

from collections.abc import Sequence
from fractions import Fraction

from grader.classroom.class_results import ClassResults, Move, StudentRow, TestHeading
from grader.classroom.enrolment import Student
from grader.results import Results, Sandbox, show_points
from grader.scoring import exact, stored
from grader.text import clip, counted

_LONGEST_REASON = 500
_STOPPED = {
    "timeout": "ran out of time",
    "crashed": "crashed",
    "missing": "could not load the work",
}


class Tally:
    def __init__(self) -> None:
        self.standings: dict[str, StudentRow] = {}
        self.tests: dict[TestHeading, int] = {}
        self.sandboxes: set[Sandbox] = set()

    def add(self, student: Student, results: Results | None) -> None:
        """`results` is None for a student who handed in nothing."""
        entry = student.entry
        graded = results if results and results.status == "graded" else None
        reason = "" if graded else (results.reason or "" if results else "Nothing was handed in.")
        attention = [reason] if reason else _concerns(graded) if graded else []
        attention += [*(entry.doubts if entry else ()), *student.doubts]
        if not graded and any(each.kind == "manual" for each in student.adjustments):
            attention.append("An adjustment was not applied, because there is no score to adjust.")
        findings = graded.findings if graded else ()
        self.standings[student.id] = StudentRow(
            student=student.id,
            person=student.person,
            status=results.status if results else "missing",
            reason=reason,
            score=graded.score if graded else None,
            suites=tuple(suite.score for suite in graded.suites) if graded else (),
            deductions=stored(sum((exact(each.deduction) for each in findings), Fraction())),
            adjustments=tuple(student.adjustments),
            submitted=student.submitted.isoformat(" ", "seconds") if student.submitted else "",
            marked_late=bool(entry and entry.marked_late),
            failed=self._failed(graded) if graded else (),
            rules=tuple(sorted({finding.rule for finding in findings})),
            attention=tuple(clip(each, _LONGEST_REASON) for each in attention),
            folder=student.folder if entry else "",
            entry=entry.id if entry else "",
            return_as=student.return_as,
        )
        if graded:
            self.sandboxes.add(graded.sandbox)

    @property
    def weakest_sandbox(self) -> Sandbox | None:
        return min(
            self.sandboxes,
            key=lambda each: (each.files_hidden, each.network_blocked, each.layers),
            default=None,
        )

    def _failed(self, results: Results) -> tuple[int, ...]:
        failed = set()
        for suite in results.suites:
            for test in suite.tests:
                heading = TestHeading(suite.name, test.function, test.title)
                place = self.tests.setdefault(heading, len(self.tests))
                if test.outcome != "passed":
                    failed.add(place)
        return tuple(sorted(failed))


def _concerns(results: Results) -> list[str]:
    """Signs that the score says more about the hand-in than about what the student knows."""
    if results.problems:
        return list(results.problems)
    # As on the dashboard, a test's cases count as one.
    tests = {(s.name, test.function, test.outcome) for s in results.suites for test in s.tests}
    outcomes = [outcome for *_, outcome in tests]
    concerns = [
        f"{counted(outcomes.count(outcome), 'test')} {words}."
        for outcome, words in _STOPPED.items()
        if outcome in outcomes
    ]
    if any(finding.category == "forbidden" for finding in results.findings):
        concerns.append("Uses something that the rubric forbids.")
    if not concerns and results.max_score and not any(suite.score for suite in results.suites):
        concerns.append("No test earned a point.")
    return concerns


def moves(before: ClassResults | None, after: Sequence[StudentRow]) -> tuple[Move, ...]:
    """The grades that changed as they are shown, came or went."""
    if before is None:
        return ()
    old = {each.student: each.score for each in before.students}
    new = {each.student: each.score for each in after}
    every = (Move(student, old.get(student), new.get(student)) for student in new | old)
    return tuple(move for move in every if _shown(move.before) != _shown(move.after))


def _shown(score: float | None) -> str | None:
    return None if score is None else show_points(score)
