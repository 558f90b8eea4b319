"""Explain the failures of the visible tests, or of the hidden ones, one mistake at a time."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from grader.diagnosis import facts
from grader.diagnosis.cases import Case, Explanation, function_at
from grader.diagnosis.coverage import Coverage
from grader.diagnosis.laboratory import Laboratory
from grader.diagnosis.narrowing import Narrowing, Scope
from grader.diagnosis.places import Places
from grader.diagnosis.repairing import Repairing
from grader.languages.diagnosis import Reading, Slip
from grader.languages.mistakes import as_a_guess

_MOST_MISTAKES = 8
_MOST_SLIPS_TRIED = 6
_BESIDE_THE_SCOPE = 0.5
_GIVEN_IN_THE_TEMPLATE = 0.2
_IN_A_CLEARED_FILE = 0.25
"""These weigh a line, and so decide only the order in which changes are tried."""


@dataclass(frozen=True)
class Work:
    """A submission, as every investigation of it sees it."""

    files: Mapping[str, bytes]
    own_files: Collection[str]
    """The student's source files, which are the only ones that may be blamed."""
    helpers: Collection[str]
    """Those of them that the assignment does not ask for."""
    template: Mapping[str, bytes]
    reference: Mapping[str, bytes]
    """The reference's copies of the files to hand in. A kit has none."""
    reading: Reading
    slips: Sequence[Slip]


class Investigation:
    """Takes the simplest unexplained failure, the `lead`, and looks for its mistake. Then the next.

    The evidence is weighed in this order, and the first that explains the lead is taken:

    1. a certain fact, or a classic slip whose repair makes the test pass;
    2. a small change that makes it pass, within what the reference has narrowed the mistake to;
    3. a slip that the test ran, or the line at which it went wrong;
    4. the function to which the reference and the lines that ran point.
    """

    def __init__(
        self, work: Work, lab: Laboratory, passed: Sequence[Case], cleared: Collection[str]
    ) -> None:
        """`cleared` are the files whose own tests all pass. Only an experiment may blame one."""
        self._work = work
        self._reading = work.reading
        self._lab = lab
        self._passed = passed
        self._cleared = cleared
        self._coverage = Coverage(work.reading)
        self._failed: list[Case] = []
        """The failures that are not explained yet."""

    def explain(self, failed: Sequence[Case]) -> Iterator[tuple[Explanation, list[Case]]]:
        """Yield each mistake, with the failures that it explains. Some may be left unexplained."""
        self._failed = list(failed)
        working = [case for case in failed if not case.is_blocked]
        if working:
            alike = [case for case in self._passed if case.is_hidden == working[0].is_hidden]
            self._coverage.measure(self._lab, working, alike)
        found = 0
        leads = sorted(failed, key=self._simplicity)
        if not self._lab.is_open:  # with no experiment to follow it back, a slip is the best lead
            slips = self._work.slips
            leads.sort(key=lambda case: not any(self._fits(slip, case) for slip in slips))
        while leads and found < _MOST_MISTAKES:
            lead = leads[0]
            explanation = self._explain(lead) if lead in self._failed else None
            if explanation is None:
                leads.pop(0)
                continue
            found += 1
            explained = self._close(explanation, lead)
            yield explanation, sorted(explained, key=self._simplicity)

    def _simplicity(self, case: Case) -> tuple[bool, bool, int, float]:
        coverage = self._coverage
        return not case.is_blocked, not coverage.knows(case), coverage.size(case), case.size

    def _close(self, explanation: Explanation, lead: Case) -> list[Case]:
        """Return the failures that an explanation accounts for, and keep its repair."""
        explained = []
        for case in self._failed:
            if case in explanation.mended or (explanation.fits and explanation.fits(case)):
                explained.append(case)
        if explanation.repair:
            self._lab.repairs = self._lab.with_repairs(explanation.repair)
        # With a repair, a lead that is left open still fails: it has a second mistake.
        if not explanation.repair and lead not in explained:
            explained.append(lead)
        self._failed = [case for case in self._failed if case not in explained]
        if explanation.repair:
            for case in self._failed:
                if case.result.outcome != "failed" and self._was_stopped_by(explanation, case):
                    self._coverage.forget(case)
        return explained or [lead]

    def _was_stopped_by(self, explanation: Explanation, case: Case) -> bool:
        return self._coverage.ran(case, explanation.file or "", explanation.line or 0)

    def _explain(self, lead: Case) -> Explanation | None:
        if lead.result.outcome == "unwritten":
            return None
        found = self._by_slip(lead)
        if found or lead.is_blocked:
            return found
        work = self._work
        failed = [case for case in self._failed if not case.is_blocked]
        narrowing = Narrowing(self._lab, self._reading, self._coverage, lead, failed)
        scope = narrowing.scope(work.files, work.reference, self._cleared)
        if scope is None:
            return (
                self._by_change(lead, None)
                or self._by_sign(lead, None)
                or self._places(lead).by_lines(self._cleared)
            )
        return self._within(scope, lead)

    def _within(self, scope: Scope, lead: Case) -> Explanation:
        """Explain the mistake that a scope holds, while any other that the lead meets is mended."""
        lab = self._lab
        repairs = lab.repairs
        lab.repairs = lab.with_repairs(scope.partners)
        found = self._by_slip(lead, scope) if scope.partners else None
        found = found or self._by_change(lead, scope)
        lab.repairs = repairs
        found = found or self._by_sign(lead, scope)
        if found is None:
            places, helpers = self._places(lead), self._work.helpers
            own = scope.mended - places.of_other_mistakes(scope, helpers)
            found = places.by_scope(replace(scope, mended=own), helpers)
            if own != scope.mended:  # the reference's code is not kept: it would hide the others
                return replace(found, mended=own)
        if not found.repair and scope.function is None:
            # A whole file mends all its mistakes at once. Failures of another sort may have others.
            sorts = ("failed", lead.result.outcome)
            alike = frozenset(case for case in scope.mended if case.result.outcome in sorts)
            if alike != scope.mended:
                return replace(found, mended=alike)
        if not found.repair:
            found = replace(found, repair=scope.edits, mended=scope.mended, fits=None)
        if scope.partners:
            found = replace(found, mended=lab.passing(found.repair, list(scope.mended - {lead})))
        return found

    # Facts and slips.

    def _by_slip(self, lead: Case, scope: Scope | None = None) -> Explanation | None:
        """Find a slip that its repair shows to be the cause, or whose own symptom the lead has."""
        fact = self._reading.explain(lead.failure)
        if fact and fact.symptom is not None and self._is_news(fact.file, fact.line):
            fits = partial(self._has_fact, fact)
            return Explanation(fact.file, fact.line, fact.message, "fact", fits=fits)
        slips = [slip for slip in self._work.slips if self._may_explain(slip, lead)]
        if scope:
            slips = [slip for slip in slips if self._is_suspect(scope, slip.file, slip.line)]
        slips.sort(key=lambda slip: not self._fits(slip, lead))
        repairing = self._repairing(lead)
        for slip in [each for each in slips if each.repair][:_MOST_SLIPS_TRIED]:
            found = repairing.attempt(slip.file, slip.line, slip.message, slip.repair, "slip")
            if found:
                return found
        for slip in slips:
            if slip.symptom and self._fits(slip, lead) and self._is_news(slip.file, slip.line):
                return self._blame(slip)
        return None

    def _has_fact(self, fact: Slip, case: Case) -> bool:
        return self._reading.explain(case.failure) == fact

    def _may_explain(self, slip: Slip, case: Case) -> bool:
        if not slip.is_declaration:
            return self._coverage.ran(case, slip.file, slip.line)
        function = function_at(self._reading.functions, slip.file, slip.line)
        return bool(slip.symptom) or not function or self._coverage.entered(case, function)

    def _fits(self, slip: Slip, case: Case) -> bool:
        if slip.symptom is None or not re.search(slip.symptom, case.symptoms):
            return False
        return self._may_explain(slip, case) or self._is_stuck_like(slip, case)

    def _is_stuck_like(self, slip: Slip, case: Case) -> bool:
        """Few timeouts are traced, because each is slow. The rest go with those that were."""
        is_untraced = case.result.outcome == "timeout" and not self._coverage.knows(case)
        return is_untraced and bool(slip.symptom)

    def _blame(self, slip: Slip) -> Explanation:
        fits = partial(self._fits, slip)
        # No experiment has confirmed it. Without a symptom, all we know is that the test ran it.
        message = slip.message if slip.symptom else as_a_guess(slip.message)
        return Explanation(slip.file, slip.line or None, message, "slip", fits=fits)

    def _is_news(self, file: str | None, line: int | None) -> bool:
        """Whether no repair covers this line. If one does, the test's failure is out of date."""
        source = self._work.files.get(file or "", b"")
        for edit in self._lab.repairs:
            if edit.file == file:
                first = source.count(b"\n", 0, edit.start) + 1
                if first <= (line or 0) <= first + source.count(b"\n", edit.start, edit.end):
                    return False
        return True

    def _by_sign(self, lead: Case, scope: Scope | None) -> Explanation | None:
        """Find a slip that the lead ran, or the line at which it went wrong."""
        signs = [self._blame(slip) for slip in self._work.slips if self._fits(slip, lead)]
        signs += facts.clues(lead, self._reading, self._coverage, self._work.own_files)
        for sign in signs:
            file, line = sign.file or "", sign.line or 0
            may_blame = self._is_suspect(scope, file, line) if scope else file not in self._cleared
            if may_blame and self._is_news(file, line):
                return sign
        if scope and scope.function is None:
            for slip in self._work.slips:
                if slip.file == scope.file and facts.is_silently_missing(slip):
                    return self._blame(slip)
        return None

    # Experiments.

    def _repairing(self, lead: Case) -> Repairing:
        failed = [case for case in self._failed if case.is_blocked == lead.is_blocked]
        return Repairing(self._lab, self._reading, self._coverage, lead, failed, self._passed)

    def _by_change(self, lead: Case, scope: Scope | None) -> Explanation | None:
        files = [scope.file, *self._work.helpers] if scope else self._work.own_files
        wanted = scope.mended if scope else None
        return self._repairing(lead).search(files, partial(self._weight, scope), wanted)

    def _weight(self, scope: Scope | None, file: str, line: int) -> float:
        """How likely a line is to hold the mistake, before its tests are counted."""
        weight = 1.0
        if scope and not self._is_suspect(scope, file, line):
            if file != scope.file or not scope.is_partial:
                return 0
            weight = _BESIDE_THE_SCOPE
        work = self._work
        text = b"".join(work.files[file].split(b"\n")[line - 1 : line]).strip()
        if any(text == each.strip() for each in work.template.get(file, b"").split(b"\n")):
            weight *= _GIVEN_IN_THE_TEMPLATE
        if file in self._cleared and scope is None:
            weight *= _IN_A_CLEARED_FILE
        return weight

    def _places(self, lead: Case) -> Places:
        functions = [
            each for each in self._reading.functions if self._is_news(each.file, each.line)
        ]
        failed = [case for case in self._failed if not case.is_blocked]
        return Places(functions, self._coverage, lead, failed)

    def _is_suspect(self, scope: Scope | None, file: str, line: int) -> bool:
        helpers = self._work.helpers
        if scope is None or file not in (scope.file, *helpers):
            return scope is None
        function = function_at(self._reading.functions, file, line)
        return function is None or function in scope.suspects(self._reading.functions, helpers)
