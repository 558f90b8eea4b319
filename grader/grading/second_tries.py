"""Second tries, by which a mistake in one file does not cost the tests of another.

Passing beside the reference's files proves little: a bug may hide there, as one does that relies
on an order which only the reference happens to have. So a file is replaced for a test only when
it has shown a fault of its own, and that fault breaks this test.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping

from grader.grading.borrowing import find_leak, reference_helpers, relies_on_reference
from grader.languages.interface import language_named
from grader.rubric.model import Assignment, Suite
from grader.running.messages import TestRecord, Verdict
from grader.submission import Submission

Tests = list[tuple[Suite, TestRecord]]
RunTests = Callable[[Mapping[str, bytes], Tests], dict[str, Verdict]]
"""Runs tests on a program's files, and returns their verdicts by key."""


def second_tries(
    assignment: Assignment,
    submission: Submission,
    tests: Tests,
    verdicts: Mapping[str, Verdict],
    run: RunTests,
) -> set[str]:
    """Run failed tests again, with the reference's copy of each other file that broke them.

    `tests` are all of the assignment's, and `verdicts` are of those that have run. Only the keys
    of the tests that now pass are returned, because a message could reveal the reference.
    """
    if not assignment.reference:
        return set()
    return _SecondTries(assignment, submission.files, tests, verdicts, run).passed()


def is_about(suite: Suite, file: str) -> bool:
    """Whether a fault of this file costs points in the suite. Without `judges`, any file's does."""
    return not suite.judges or file in suite.judges


class _SecondTries:
    """Finds the files to blame for one submission's failed tests, and runs the tests without them.

    A file is tried alone, among the reference's other files. Whatever fails then is its fault.
    """

    def __init__(
        self,
        assignment: Assignment,
        files: Mapping[str, bytes],
        tests: Tests,
        verdicts: Mapping[str, Verdict],
        run: RunTests,
    ) -> None:
        self._assignment = assignment
        self._reference = assignment.reference or {}
        self._files = files
        self._tests = tests
        self._verdicts = dict(verdicts)
        """Of the submission as it was handed in."""
        self._run = run

    def passed(self) -> set[str]:
        """Return the keys of the tests that pass at their second try."""
        failed = []
        for suite, test in _failed(self._tests, self._verdicts):
            if suite.judges and self._has_work_in(suite.judges):
                failed.append((suite, test))
        culprits: defaultdict[str, set[str]] = defaultdict(set)
        for file in self._assignment.table.submit:
            of_other_files = [(suite, test) for suite, test in failed if file not in suite.judges]
            for _, test in self._broken_by(file, of_other_files):
                culprits[test.key].add(file)

        by_culprits: defaultdict[frozenset[str], Tests] = defaultdict(list)
        for suite, test in failed:
            if test.key in culprits:
                by_culprits[frozenset(culprits[test.key])].append((suite, test))
        passed = set()
        for replaced, tests in by_culprits.items():
            for key, verdict in self._run(self._program(replaced), tests).items():
                if verdict.outcome == "passed":
                    passed.add(key)
        return passed

    def _has_work_in(self, judged: Collection[str]) -> bool:
        """Whether all these files were handed in, and are more than the template's stubs."""
        if not all(file in self._files for file in judged):
            return False
        template = self._assignment.template
        return not all(
            self._files[file] == template[file] != self._reference[file] for file in judged
        )

    def _broken_by(self, file: str, tests: Tests) -> Tests:
        """Return those of the failed tests that a fault of this file explains."""
        if not tests:
            return []
        own_tests = [(suite, test) for suite, test in self._tests if is_about(suite, file)]
        self._run_if_left_out(own_tests)
        own_failures = _failed(own_tests, self._verdicts)
        if own_tests and not own_failures:
            return []
        tests = self._without_borrowing(file, tests)
        if not tests:
            return []

        alone = self._verdicts_alone(file, own_failures + tests)
        faults = _failed(own_failures, alone)
        if own_tests and not faults:
            return []  # its own tests failed because of yet another file
        # The judged file may call a broken method that the reference's copy has no use for.
        known_errors = {self._error_in(file, test) for _, test in faults} - {None}
        broken = []
        for suite, test in tests:
            if _has_failed(test, alone) or self._error_in(file, test) in known_errors:
                broken.append((suite, test))
        return broken

    def _run_if_left_out(self, tests: Tests) -> None:
        """A test's verdict must not depend on which other tests were selected."""
        left_out = [(suite, test) for suite, test in tests if test.key not in self._verdicts]
        if left_out:
            self._verdicts.update(self._run(self._files, left_out))

    def _without_borrowing(self, file: str, tests: Tests) -> Tests:
        """Leave out the tests whose judged files could borrow from the reference's `file`."""
        safe = set()
        for judges in {suite.judges for suite, _ in tests}:
            if find_leak(self._assignment, judges) is not None:
                continue
            if not relies_on_reference(self._assignment, self._files, judges, file):
                safe.add(judges)
        return [(suite, test) for suite, test in tests if suite.judges in safe]

    def _verdicts_alone(self, file: str, tests: Tests) -> Mapping[str, Verdict]:
        """Run tests on the student's `file` and the reference's copies of the others."""
        program = self._program(set(self._assignment.table.submit) - {file})
        if program == self._files:
            return self._verdicts
        if file in program and program.items() <= self._reference.items():
            return {}  # it is the reference, which fails nothing
        return self._run(program, tests)

    def _error_in(self, file: str, test: TestRecord) -> tuple[int, str] | None:
        """Return the line and message of the exception in `file` that ended a test's first try."""
        failure = self._verdicts[test.key].failure
        if failure is None or not failure.traceback or failure.traceback[-1].file != file:
            return None
        return failure.traceback[-1].line, failure.message

    def _program(self, replaced: Collection[str]) -> dict[str, bytes]:
        """Return the submission with the reference's copies of some files, and what those need."""
        assignment = self._assignment
        borrowed = {*replaced, *reference_helpers(assignment, replaced)}
        kept = {}
        helpers = {}
        for name, data in self._files.items():
            if name not in assignment.table.submit:
                helpers[name] = data
            elif name not in replaced:
                kept[name] = data
        # A helper of the student's may have the name of one of the reference's.
        if not borrowed.isdisjoint(helpers):
            borrowed -= language_named(assignment.table.language).files.needed(kept, helpers)
        return {**helpers, **kept, **{name: self._reference[name] for name in sorted(borrowed)}}


def _has_failed(test: TestRecord, verdicts: Mapping[str, Verdict]) -> bool:
    return test.key in verdicts and verdicts[test.key].outcome != "passed"


def _failed(tests: Tests, verdicts: Mapping[str, Verdict]) -> Tests:
    return [(suite, test) for suite, test in tests if _has_failed(test, verdicts)]
