"""From scored results to their diagnoses."""

import logging
from collections.abc import Mapping, Sequence
from itertools import chain, islice

from grader.diagnosis.cases import Case, Explanation, function_at
from grader.diagnosis.facts import missing_functions
from grader.diagnosis.investigation import Investigation, Work
from grader.diagnosis.laboratory import BUDGET, Laboratory, RunTests
from grader.languages.interface import language_named
from grader.results import Diagnosis, Results
from grader.rubric.model import Assignment
from grader.running.messages import TestRecord
from grader.sandbox.launcher import can_fork
from grader.submission import Submission

_MOST_SOURCE_CHARACTERS = 100_000
"""Work that is larger is not searched. Its failures are only grouped."""
_MOST_SLIPS = 200
_KINDS_THAT_TEST_THE_PROGRAM = ("pytest", "doctest", "io", "junit")


class Diagnoser:
    """Diagnoses one submission: first its visible failures, and then the hidden ones.

    The visible ones are explained with the visible tests alone. So no word or place that a student
    is shown depends on a hidden test. A hidden failure then joins the diagnosis whose repair mends
    it. What the rest lead to is marked `hidden`.
    """

    def __init__(
        self,
        assignment: Assignment,
        submission: Submission,
        results: Results,
        records: Mapping[str, Mapping[str, TestRecord]],
        run: RunTests | None,
        helpers: Mapping[str, bytes],
    ) -> None:
        """`records` are the tests by suite and ID. Without `run`, there are no experiments."""
        self._assignment = assignment
        self._results = results
        self._run = run
        self._helpers = helpers
        self._language = language_named(assignment.table.language)
        suites = {suite.name: suite for suite in assignment.table.suites}
        self._cases = []
        for suite in results.suites:
            if suites[suite.name].kind not in _KINDS_THAT_TEST_THE_PROGRAM:
                continue
            for test in suite.tests:
                record = records[suite.name][test.id]
                self._cases.append(Case(suites[suite.name], record, test, suite.hides(test)))
        self._work = self._read(submission)
        self._found: list[tuple[Explanation, list[Case]]] = []
        self._is_full_of_loops = False
        """The visible tests' experiments ran out of time, and most of those tests still loop."""

    def _read(self, submission: Submission) -> Work:
        assignment, sources = self._assignment, self._results.sources
        is_too_large = sum(map(len, sources.values())) > _MOST_SOURCE_CHARACTERS
        files = {} if is_too_large else submission.files
        reading = self._language.reader(assignment, files)
        slips = chain(missing_functions(reading, files), reading.slips())
        reference = assignment.reference or {}
        return Work(
            files=submission.files,
            own_files=list(sources),
            helpers=[file for file in sources if file not in assignment.table.submit],
            template=assignment.template,
            reference={file: reference[file] for file in sources if file in reference},
            reading=reading,
            slips=list(islice(slips, _MOST_SLIPS)),
        )

    def diagnoses(self) -> tuple[Diagnosis, ...]:
        """Return them in the order in which they were found, which is the simplest first."""
        self._investigate(hidden=False)
        try:
            self._investigate(hidden=True)
        except Exception:  # what a student is shown must not depend on this either
            logging.getLogger(__name__).exception("Could not diagnose the hidden failures.")
        return tuple(self._diagnosis(*each) for each in self._found)

    def _investigate(self, *, hidden: bool) -> None:
        cases = [case for case in self._cases if case.is_hidden == hidden]
        failed = [case for case in cases if case.result.outcome != "passed"]
        if not failed:
            return
        # Each run of a JUnit suite compiles it and starts a JVM, which is the cost of a grade.
        is_affordable = all(case.suite.kind != "junit" for case in cases)
        is_affordable = is_affordable and not self._is_full_of_loops
        lab = Laboratory(
            self._run or (lambda *_, **__: {}),
            self._work.files,
            self._helpers,
            starts_slowly=self._language.is_compiled or not can_fork(),
            budget=BUDGET if self._run and is_affordable else 0,
        )
        known = self._cases if hidden else cases
        passed = [case for case in known if case.result.outcome == "passed"]
        passed = [case for case in passed if not case.result.second_try]
        failed = self._fold(lab, failed, [case for case in passed if case.is_hidden])
        cleared = self._cleared_files(known)
        investigation = Investigation(self._work, lab, passed, cleared)
        for explanation, explained in investigation.explain(failed):
            self._add(explanation, explained)
        mended = {case for explanation, _ in self._found for case in explanation.mended}
        looping = [case for case in failed if case.is_stuck and case not in mended]
        self._is_full_of_loops = lab.is_out_of_time and 2 * len(looping) > len(cases)

    def _fold(self, lab: Laboratory, failed: list[Case], passed: list[Case]) -> list[Case]:
        """Put failures under the mistakes that are already found. Return the others."""
        for explanation, explained in self._found:
            mended: frozenset[Case] = frozenset()
            written = [case for case in failed if case.result.outcome != "unwritten"]
            if explanation.repair and written:
                mended = lab.passing(explanation.repair, written)
                # A change may have suited the visible tests by chance. Nothing is built on that.
                guards = [case for case in passed if case.is_about(explanation.file or "")]
                is_done = len(mended) == len(written)
                if is_done or not guards or lab.mends(explanation.repair, guards[0], guards[1:]):
                    lab.repairs = lab.with_repairs(explanation.repair)
            for case in failed:
                if case in mended or (explanation.fits and explanation.fits(case)):
                    explained.append(case)
            failed = [case for case in failed if case not in explained]
        return failed

    def _add(self, new: Explanation, cases: list[Case]) -> None:
        """Keep an explanation, unless an earlier one is of the same mistake."""
        functions = self._work.reading.functions
        function = function_at(functions, new.file, new.line)
        for old, explained in self._found:
            same_function = function and function is function_at(functions, old.file, old.line)
            same_line = (old.file, old.line) == (new.file, new.line) and new.line is not None
            if same_line or (same_function and not new.is_precise):
                explained += [case for case in cases if case not in explained]
                return
        self._found.append((new, cases))

    def _cleared_files(self, cases: Sequence[Case]) -> set[str]:
        """Return the files that have tests of their own, all of which pass."""
        cleared = set()
        for file in self._work.own_files:
            if file in self._work.helpers:
                continue  # no test was written for a file that the student added
            own = [case for case in cases if case.is_about(file)]
            if own and all(case.result.outcome == "passed" for case in own):
                cleared.add(file)
        return cleared

    def _diagnosis(self, explanation: Explanation, cases: Sequence[Case]) -> Diagnosis:
        tests: dict[str, tuple[str, ...]] = {}
        for case in cases:
            tests[case.suite.name] = (*tests.get(case.suite.name, ()), case.result.id)
        function = function_at(self._work.reading.functions, explanation.file, explanation.line)
        return Diagnosis(
            function=function.name if function else None,
            file=explanation.file,
            line=explanation.line,
            message=explanation.message,
            evidence=explanation.evidence,
            tests=tests,
            hidden=cases[0].is_hidden,
            reproduce=None if cases[0].is_hidden else cases[0].failure.reproduce,
        )
