"""Second tries, by which a mistake in one file does not cost the tests of another.

Passing beside the reference's files proves little: a bug may hide there, as one does that relies
on an order which only the reference happens to have. So a file is replaced for a test only when
it has shown a fault of its own, and that fault breaks this test.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Protocol

from grader.grading.borrowing import find_leak, reference_helpers, relies_on_reference
from grader.languages.interface import language_named
from grader.rubric.model import Assignment, Suite
from grader.running.messages import TestRecord, Verdict
from grader.submission import Submission

Tests = list[tuple[Suite, TestRecord]]


class RunTests(Protocol):
    """Runs tests on a program, and returns their verdicts by key. `options` are a `Job`'s."""

    def __call__(
        self, files: Mapping[str, bytes], tests: Tests, **options: bool
    ) -> dict[str, Verdict]: ...


def may_get_second_try(assignment: Assignment, tests: Tests) -> frozenset[str]:
    """Return the keys of the tests that may fail and still earn their points."""
    if not assignment.reference:
        return frozenset()
    submit = set(assignment.table.submit)
    return frozenset(test.key for suite, test in tests if suite.judges and submit - {*suite.judges})


def second_tries(
    assignment: Assignment,
    submission: Submission,
    tests: Tests,
    verdicts: dict[str, Verdict],
    run: RunTests,
) -> set[str]:
    """Run failed tests again, with the reference's copy of each other file that broke them.

    `tests` are all of the assignment's, and `verdicts` are of those that have run. Only the keys
    of the tests that now pass are returned, because a message could reveal the reference.

    A doubtful failure that still costs points is confirmed, and replaced in `verdicts`.
    """
    if not assignment.reference:
        return set()
    tries = _SecondTries(assignment, submission.files, tests, verdicts, run)
    passed = tries.passed()
    tries.confirm([(suite, test) for suite, test in tests if test.key not in passed])
    return passed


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
        verdicts: dict[str, Verdict],
        run: RunTests,
    ) -> None:
        self._assignment = assignment
        self._reference = assignment.reference or {}
        self._files = files
        self._tests = tests
        self._verdicts = verdicts
        """Of the submission as it was handed in."""
        self._mixed: dict[frozenset[tuple[str, bytes]], dict[str, Verdict]] = {}
        """The verdicts so far of each program that has some of the reference's files."""
        self._run = run

    def passed(self) -> set[str]:
        """Return the keys of the tests that pass at their second try."""
        failed = []
        for suite, test in _failed(self._tests, self._verdicts):
            if suite.judges and self._has_work_in(suite.judges):
                failed.append((suite, test))
        failed = self._without_own_loops(failed)
        culprits: defaultdict[str, set[str]] = defaultdict(set)
        for file in self._assignment.table.submit:
            of_other_files = [(suite, test) for suite, test in failed if file not in suite.judges]
            for _, test in self._broken_by(file, of_other_files):
                culprits[test.key].add(file)

        by_culprits: defaultdict[frozenset[str], Tests] = defaultdict(list)
        for suite, test in _failed(failed, self._verdicts):  # some may have passed when confirmed
            if test.key in culprits:
                by_culprits[frozenset(culprits[test.key])].append((suite, test))
        passed = set()
        for replaced, tests in by_culprits.items():
            verdicts = self._verdicts_with(replaced, tests)
            passed |= {test.key for _, test in tests if verdicts[test.key].outcome == "passed"}
        return passed

    def confirm(self, tests: Tests) -> None:
        """Give each of these tests whose first try is doubtful a fresh pair of processes."""
        doubtful = []
        for suite, test in _failed(tests, self._verdicts):
            if self._verdicts[test.key].doubtful:
                doubtful.append((suite, test))
        if doubtful:
            self._verdicts.update(self._run(self._files, doubtful, each_afresh=True))

    def _has_work_in(self, judged: Collection[str]) -> bool:
        """Whether all these files were handed in, and are more than the template's stubs."""
        if not all(file in self._files for file in judged):
            return False
        template = self._assignment.template
        return not all(
            self._files[file] == template[file] != self._reference[file] for file in judged
        )

    def _without_own_loops(self, failed: Tests) -> Tests:
        """Leave out the tests that time out even when every suspect file is replaced.

        That loop is the judged file's own. To try each suspect alone would only wait for more.
        """
        by_suspects: defaultdict[frozenset[str], Tests] = defaultdict(list)
        by_judges: defaultdict[tuple[str, ...], Tests] = defaultdict(list)
        for suite, test in failed:
            if self._verdicts[test.key].outcome == "timeout":
                by_judges[suite.judges].append((suite, test))
        for judges, tests in by_judges.items():
            suspects = set()
            for file in self._assignment.table.submit:
                is_suspect = file not in judges and self._is_suspect(file)
                if is_suspect and self._without_borrowing(file, tests):
                    suspects.add(file)
            if suspects:
                by_suspects[frozenset(suspects)] += tests
        looping = set()
        for replaced, tests in by_suspects.items():
            verdicts = self._verdicts_with(replaced, tests)
            looping |= {test.key for _, test in tests if verdicts[test.key].outcome == "timeout"}
        return [(suite, test) for suite, test in failed if test.key not in looping]

    def _own_tests(self, file: str) -> Tests:
        return [(suite, test) for suite, test in self._tests if is_about(suite, file)]

    def _is_suspect(self, file: str) -> bool:
        """Whether the file has failed one of its own tests, or has none that could clear it."""
        own_tests = self._own_tests(file)
        self._run_if_left_out(own_tests)
        return not own_tests or bool(_failed(own_tests, self._verdicts))

    def _broken_by(self, file: str, tests: Tests) -> Tests:
        """Return those of the failed tests that a fault of this file explains."""
        if not tests or not self._is_suspect(file):
            return []
        tests = self._without_borrowing(file, tests)
        if not tests:
            return []
        own_failures = _failed(self._own_tests(file), self._verdicts)
        if own_failures and not self._fails_alone(file, own_failures):
            return []  # its own tests failed because of yet another file

        # The judged file may call a broken method that the reference's copy has no use for.
        known_errors = set()
        for error in dict.fromkeys(self._error_in(file, test) for _, test in tests):
            alike = [each for each in own_failures if self._error_in(file, each[1]) == error]
            if error and self._fails_alone(file, alike):
                known_errors.add(error)
        broken = []
        in_question = []
        for suite, test in tests:
            if self._error_in(file, test) in known_errors:
                broken.append((suite, test))
            else:
                in_question.append((suite, test))
        return broken + _failed(in_question, self._verdicts_alone(file, in_question))

    def _run_if_left_out(self, tests: Tests) -> None:
        """A test's verdict must not depend on which other tests were selected."""
        left_out = [(suite, test) for suite, test in tests if test.key not in self._verdicts]
        if left_out:
            self._verdicts.update(self._run(self._files, left_out, explain=False))

    def _without_borrowing(self, file: str, tests: Tests) -> Tests:
        """Leave out the tests whose judged files could borrow from the reference's `file`."""
        safe = set()
        for judges in {suite.judges for suite, _ in tests}:
            if find_leak(self._assignment, judges) is not None:
                continue
            if not relies_on_reference(self._assignment, self._files, judges, file):
                safe.add(judges)
        return [(suite, test) for suite, test in tests if suite.judges in safe]

    def _fails_alone(self, file: str, tests: Tests) -> bool:
        """Whether the file, among the reference's others, fails any one of these tests."""
        # Each kind has its own processes. If a visible test fails, the others need not start.
        for visibility in ("visible", "hidden"):
            some = [(suite, test) for suite, test in tests if suite.visibility == visibility]
            if _failed(some, self._verdicts_alone(file, some, stop_at_failure=True)):
                return True
        return False

    def _verdicts_alone(
        self, file: str, tests: Tests, *, stop_at_failure: bool = False
    ) -> Mapping[str, Verdict]:
        """Run tests on the student's `file` and the reference's copies of the others."""
        others = set(self._assignment.table.submit) - {file}
        program = self._program(others)
        is_reference = file in program and program.items() <= self._reference.items()
        if is_reference and program != self._files:
            return {}  # it fails nothing
        return self._verdicts_with(others, tests, stop_at_failure=stop_at_failure)

    def _verdicts_with(
        self, replaced: Collection[str], tests: Tests, *, stop_at_failure: bool = False
    ) -> Mapping[str, Verdict]:
        """Run tests with the reference's copies of some files. None runs twice on the same code."""
        program = self._program(replaced)
        if program == self._files:
            self.confirm(tests)
            return self._verdicts
        known = self._mixed.setdefault(frozenset(program.items()), {})
        unknown = [(suite, test) for suite, test in tests if test.key not in known]
        if unknown and not (stop_at_failure and _failed(tests, known)):
            known |= self._run(program, unknown, explain=False, stop_at_failure=stop_at_failure)
        return known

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
