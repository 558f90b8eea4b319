"""Find the line of a mistake by trying small changes to the student's own code.

If the failed tests pass with one change, and the passed ones still do, then that change names the
line and the kind of the mistake. This needs no reference, so it works in a kit too.
"""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice

from grader.diagnosis.cases import Case, Explanation, function_at
from grader.diagnosis.coverage import Coverage
from grader.diagnosis.laboratory import Laboratory
from grader.languages.diagnosis import Change, Edit, Function, Reading
from grader.languages.mistakes import as_a_guess
from grader.results import Evidence

_RUNS_FOR_ONE_MISTAKE = 70
_RUNS_KEPT_BACK = 8
"""For folding the other failures under what was found."""
_MOST_CHANGES_OF_A_FILE = 5000
_NAMED_IN_TESTS = 3
_NEAR_THE_ERROR = 1.5
_OUTSIDE_FUNCTIONS = 0.5
"""These weigh a change, and so decide only the order of the trials."""


class Repairing:
    """The search for a change that mends one failed test, the `lead`, and the others like it."""

    def __init__(
        self,
        lab: Laboratory,
        reading: Reading,
        coverage: Coverage,
        lead: Case,
        failed: Sequence[Case],
        passed: Sequence[Case],
    ) -> None:
        self._lab = lab
        self._reading = reading
        self._coverage = coverage
        self._lead = lead
        self._failed = failed
        self._passed = passed

    def attempt(
        self, file: str, line: int, message: str, edits: tuple[Edit, ...], evidence: Evidence
    ) -> Explanation | None:
        """Return the explanation if the edits mend the lead, and break no test that passed."""
        lab, lead = self._lab, self._lead
        if not edits or not lab.is_untouched(edits):
            return None
        guards = [case for case in self._passed if case.is_hidden == lead.is_hidden]
        if self._coverage.knows(lead):
            guards = self._coverage.passed_through(file, line)
        guards.sort(key=lambda case: case.suite is not lead.suite)
        if not lab.mends(edits, lead, guards):
            return None
        # Visible tests run in another process, so only an edit that has come this far meets them.
        visible = [case for case in self._passed if lead.is_hidden and not case.is_hidden]
        visible = [case for case in visible if case.is_about(file)]
        if visible and not lab.mends(edits, visible[0], visible[1:]):
            return None
        mended = lab.passing(edits, [case for case in self._failed if case is not lead]) | {lead}
        return Explanation(file, line, message, evidence, edits, mended)

    def search(
        self,
        files: Iterable[str],
        prior: Callable[[str, int], float],
        wanted: Collection[Case] | None,
    ) -> Explanation | None:
        """Try the likeliest changes, until one mends all the `wanted` tests.

        Without those, it must mend all the failed tests that ran its line. Failing that, the change
        that mends the most will do if that is more than half: the rest have another mistake.
        `prior` weighs a file's line, and is 0 for one that cannot hold the mistake.
        """
        lab = self._lab
        if not lab.is_open:
            return None  # ranking the changes is slow
        stop_at = max(lab.runs_left - _RUNS_FOR_ONE_MISTAKE, _RUNS_KEPT_BACK)
        best = None
        for change in self._ranked(files, prior, wanted or self._failed):
            if not lab.is_open or lab.runs_left <= stop_at:
                break
            message = f"{change.message}\nWith a small change there, the tests below pass."
            found = self.attempt(change.file, _reached(change), message, change.edits, "experiment")
            if found is None:
                continue
            if len(found.mended) == 1:  # many a change suits one test by chance
                message = as_a_guess(message)
            found = replace(found, line=change.line, message=message)
            needed = set(wanted or self._failed_through(change))
            if needed <= found.mended:
                return found
            is_enough = 2 * len(needed & found.mended) > len(needed)
            if is_enough and (best is None or len(found.mended) > len(best.mended)):
                best = found
        return best

    def _failed_through(self, change: Change) -> list[Case]:
        line = _reached(change)
        return [case for case in self._failed if self._coverage.ran(case, change.file, line)]

    def _ranked(
        self,
        files: Iterable[str],
        prior: Callable[[str, int], float],
        failed: Collection[Case],
    ) -> list[Change]:
        coverage, lead = self._coverage, self._lead
        functions = self._reading.functions
        frames = {(frame.file, frame.line) for frame in lead.failure.traceback}
        frames.add(coverage.stuck_at.get(lead, ("", 0)))

        @cache
        def suspicion_of(function: Function) -> float:
            return coverage.suspicion_of(function, failed) ** 2

        @cache
        def weight(file: str, line: int) -> float:
            if coverage.knows(lead) and not coverage.ran(lead, file, line):
                return 0
            function = function_at(functions, file, line)
            if function is None:
                near = [suspicion_of(each) for each in functions if each.file == file]
                near = [each for each in near if each] or [1]
                found = _OUTSIDE_FUNCTIONS * sum(near) / len(near)
            else:
                # Every test may run a wrong condition, which sends only some down the wrong branch.
                found = (coverage.suspicion(file, line, failed) ** 2 + suspicion_of(function)) / 2
                found *= 1 + _NAMED_IN_TESTS * coverage.share_that_name(function, failed)
            if (file, line) in frames:
                found *= _NEAR_THE_ERROR
            return found * prior(file, line)

        def promise(change: Change) -> float:
            if not re.search(change.symptom, lead.symptoms):
                return 0
            return change.likelihood * weight(change.file, _reached(change))

        changes: dict[tuple[Edit, ...], Change] = {}
        for file in files:
            for change in islice(self._reading.changes(file), _MOST_CHANGES_OF_A_FILE):
                if promise(change):
                    changes.setdefault(change.edits, change)
        return sorted(changes.values(), key=promise, reverse=True)


def _reached(change: Change) -> int:
    return change.reached_at or change.line
