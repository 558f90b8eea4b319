"""The reference run of a JUnit suite, which fixes its tests and finds the instructor's mistakes."""

import re

from grader.boundary.supervisor import CpuAllowance
from grader.kinds.junit.declarations import secrecy, with_declarations
from grader.kinds.junit.explain import Explainer
from grader.kinds.junit.jvm_child import Event, JUnitChild
from grader.kinds.junit.runs import Attempt, Run, RunLog
from grader.languages.java.packages import code_only
from grader.running.messages import ReferenceProblem, TestRecord
from grader.test_id import TestId

_WORD_BOUNDARY = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|_+")
_LISTS_CLASSES = re.compile(r"@(\w+\.)*(SuiteClasses|SelectClasses|SelectPackages)\b")
_COMPILE_ADVICE = (
    "A test can use the reference, the jars under `libraries`, and helpers among the tests. A "
    "visible test cannot use a hidden test's file."
)


class Recorder:
    """Runs the reference on one suite.

    Each file runs whole, as JUnit's console would run it, and then each of its tests runs alone.
    A test counts if it passes either way. One that is disabled, or gives up on an assumption, is
    left out.
    """

    def __init__(
        self, child: JUnitChild, explainer: Explainer, seconds: float, *, is_visible: bool
    ) -> None:
        """`seconds` is the rubric's limit on one test."""
        self._is_visible = is_visible
        self._child = child
        self._explainer = explainer
        self._seconds = seconds
        self.tests: list[TestRecord] = []
        self.collected: list[str] = []
        self.problems: list[ReferenceProblem] = []

    def record(self, files: list[str]) -> None:
        build = self._child.build
        for file, line, message in dict.fromkeys(cut.cause for cut in build.cuts):
            if file in build.sources:
                words = f"{message.removesuffix('.')}. {_COMPILE_ADVICE}"
                self.problems.append(ReferenceProblem("compile", file, line, message=words))
            else:
                self.problems.append(ReferenceProblem("collection", files[0], message=message))
        if build.cuts:
            return
        for file in files:
            # A class that only lists the others would make each test count twice.
            if len(files) == 1 or not _LISTS_CLASSES.search(self._code(file)):
                self._record_file(file)

    def _code(self, file: str) -> str:
        return code_only(self._child.build.sources[file].decode())

    def _record_file(self, file: str) -> None:
        whole = self._run(file, None)
        for blocker in whole.blockers:
            if blocker.outcome != "not-run":
                self._note_failure(file, blocker.start.name or "the set-up of this file", blocker)
        if not whole.found_tests and not self._is_base_of_others(file):
            words = "It has no JUnit test. If it is a helper, leave it out of `tests`."
            self.problems.append(ReferenceProblem("collection", file, message=words))
        for name, attempt in whole.tests.items():
            self.collected.append(str(TestId(file, name)))
            self._refuse_if_secret(file, name, attempt.start)
            if not whole.is_complete and attempt.failure:
                self._note_failure(file, name, attempt)
            elif attempt.outcome != "not-run":
                self._record_test(file, name, attempt, whole)

    def _is_base_of_others(self, file: str) -> bool:
        """Whether other tests use this file's classes, as they do an abstract class of tests."""
        build = self._child.build
        names = {name.rpartition(".")[2] for name in build.classes_in(file)}
        others = " ".join(self._code(other) for other in build.sources if other != file)
        return (
            bool(names.intersection(re.findall(r"\w+", others)))
            or "abstract" in self._code(file).split()
        )

    def _record_test(self, file: str, name: str, in_turn: Attempt, whole: RunLog) -> None:
        alone = self._run(file, [name]).tests.get(name)
        passed = [each for each in (in_turn, alone) if each and each.failure is None]
        if not passed:
            self._note_failure(file, name, alone or in_turn)
            return
        own_limit = in_turn.start.timeout_ms / 1000
        record = TestRecord(
            key=str(TestId(file, name)),
            title=_title(name, in_turn.start.title),
            line=self._line_of(file, name),
            limit=own_limit if own_limit > self._seconds else None,
            seconds=round(max(each.seconds for each in passed), 4),
            waited=round(max(each.waited for each in passed), 2),
            own_seconds=round(whole.other_seconds, 4),
            needs_earlier=alone is None or alone.failure is not None,
        )
        function = TestId(file, name).function
        cases = sum(TestId(file, other).function == function for other in whole.tests)
        try:
            self.tests.append(with_declarations(record, in_turn.start, cases))
        except ValueError as error:
            self.problems.append(ReferenceProblem("marker", test=function, message=str(error)))

    def _refuse_if_secret(self, file: str, name: str, start: Event) -> None:
        """A class's tests share one file and one JVM, so none of them can be kept secret there."""
        if self._is_visible and (reason := secrecy(start)):
            words = (
                f"{reason} hides this test, but its suite is visible, so students could read it. "
                'Move it to a file of a suite with `visibility = "hidden"`, or hide this suite.'
            )
            test = TestId(file, name).function
            problem = ReferenceProblem("secret", file, self._line_of(file, name), test, None, words)
            if problem not in self.problems:
                self.problems.append(problem)

    def _run(self, file: str, only: list[str] | None) -> RunLog:
        run = Run(
            self._child, self._explainer, self._allowance, CpuAllowance(2 * self._seconds + 10)
        )
        return run.follow(file, only, lambda _: True)

    def _allowance(self, start: Event) -> CpuAllowance:
        return CpuAllowance(max(self._seconds, start.timeout_ms / 1000))

    def _line_of(self, file: str, name: str) -> int:
        method = re.compile(rf"[\w>\]] +{re.escape(_method(name))} *\(")
        lines = self._child.build.sources[file].decode().split("\n")
        return next((number for number, line in enumerate(lines, 1) if method.search(line)), 1)

    def _note_failure(self, file: str, name: str, attempt: Attempt) -> None:
        failure = attempt.failure
        assert failure is not None
        place, line = attempt.place or (file, self._line_of(file, name))
        problem = ReferenceProblem(
            "failure",
            place,
            line,
            str(TestId(file, name)),
            attempt.outcome,
            failure.message,
            expected=failure.expected,
            actual=failure.actual,
            reference_place=f"{failure.file}:{failure.line}" if failure.file else "",
        )
        self.problems.append(problem)


def _method(name: str) -> str:
    """`WhenEmpty::adds[2]` is a case of `adds`."""
    return re.split(r"[\[#]", name)[0].rpartition("::")[2]


def _title(name: str, display_name: str) -> str:
    """Return the test's `@DisplayName`, or else its method's name as a sentence."""
    method = _method(name)
    if display_name and not re.fullmatch(
        rf"{re.escape(method)}([(\[].*)?", display_name, re.DOTALL
    ):
        return display_name
    words = _WORD_BOUNDARY.sub(" ", re.sub(r"^test(?![a-z])", "", method))
    return words.strip().capitalize() or method
