"""Which lines the failed tests ran, and the passed ones did not."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cache, lru_cache, partial
from math import sqrt
from typing import Any

import msgspec

from grader.diagnosis.cases import Case, function_at
from grader.diagnosis.laboratory import Laboratory
from grader.languages.diagnosis import Function, Probe, Reading

Line = tuple[str, int]
"""A file, and a line in it."""

_MOST_FAILED = 40
_MOST_STUCK = 4
_MOST_PASSED = 60
"""How many tests of each sort are traced."""
_MOST_USES_OF_A_WORD = 2


class _Report(msgspec.Struct):
    """What the probes saw in one test. The child sent it, so nothing in it is trusted."""

    ran: list[int]
    spun: list[int] = []
    gave: list[tuple[int, str]] = []


class Coverage:
    """The statements that each test ran, as far as that is known.

    It is made by one run of the student's code with probes in it. A test that was not traced, or
    whose runner cannot report, is unknown.
    """

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._function_at = cache(partial(function_at, reading.functions))
        self._ran: dict[Case, set[Line]] = {}
        self._statements: dict[str, list[int]] = {}
        self._passed: list[Case] = []
        self.stuck_at: dict[Case, Line] = {}
        """The loop in which a test spent its time."""
        self.wrong_results: dict[Case, list[tuple[Probe, str]]] = {}
        """Where a test met a result that contradicts an annotation, with the name of its type."""

    def measure(self, lab: Laboratory, failed: Sequence[Case], passed: Sequence[Case]) -> None:
        stuck = [case for case in failed if case.is_stuck]
        others = [case for case in failed if case not in stuck]
        failing_suites = {case.suite.name for case in failed}
        passed = sorted(passed, key=lambda case: case.suite.name not in failing_suites)
        cases = [*others[:_MOST_FAILED], *passed[:_MOST_PASSED], *stuck[:_MOST_STUCK]]
        tracing = self._reading.tracing()
        for file, line, wrong_result in tracing.probes:
            if not wrong_result:
                self._statements.setdefault(file, []).append(line)
        for lines in self._statements.values():
            lines.sort()
        traceable = [case for case in cases if case.is_stuck or _can_report(case)]
        for case, observed in lab.trace(tracing, traceable).items():
            self._add(case, observed, dict(enumerate(tracing.probes)))
        self._passed = [case for case in passed if case in self._ran]

    def _add(self, case: Case, observed: Any, probes: dict[int, Probe]) -> None:
        try:
            report = msgspec.convert(observed, _Report)
            ran = {probes[number][:2] for number in report.ran}
            spun = [probes[number][:2] for number in report.spun]
            gave = [(probes[number], name[:40]) for number, name in report.gave]
        except (msgspec.ValidationError, KeyError):
            return
        # A script that the test starts reports nothing, although its file may have been imported.
        if any(self._function_at(file, line) for file, line in ran):
            self._ran[case] = ran
        if spun and case.is_stuck:
            self.stuck_at[case] = spun[0]
        self.wrong_results[case] = [(probe, name) for probe, name in gave if probe.wrong_result]

    def knows(self, case: Case) -> bool:
        return case in self._ran

    def forget(self, case: Case) -> None:
        """Take a test to be unknown, because a repair lets it run further than it did."""
        self._ran.pop(case, None)

    def size(self, case: Case) -> int:
        """How many statements a test ran."""
        return len(self._ran.get(case, ()))

    def statements(self, function: Function) -> list[int]:
        lines = dict.fromkeys(self._statements.get(function.file, ()))
        return [line for line in lines if function.line <= line <= function.last_line]

    def ran(self, case: Case, file: str, line: int) -> bool:
        """Whether a test ran a line. Without a trace, whether it is known to reach its function."""
        function = self._function_at(file, line)
        if function is None or function.runs_on_loading:
            return True  # it runs when the file is loaded
        if case not in self._ran:
            return self._is_seen_to_call(case, function)
        lines = self._statements.get(file, [])
        index = bisect_right(lines, line) - 1
        if index < 0 or lines[index] < function.line:
            return self.entered(case, function)
        return (file, lines[index]) in self._ran[case]

    def entered(self, case: Case, function: Function) -> bool:
        if function.runs_on_loading:
            return True
        if case not in self._ran:
            return self._is_seen_to_call(case, function)
        return any((function.file, line) in self._ran[case] for line in self.statements(function))

    def _is_seen_to_call(self, case: Case, function: Function) -> bool:
        failure = case.failure
        places = [(frame.file, frame.line) for frame in failure.traceback]
        places.append((failure.file or "", failure.line or 0))
        if any(function_at([function], file, line) for file, line in places):
            return True
        return any(f"{function.own_name}(" in call for call in failure.calls)

    def passed_through(self, file: str, line: int) -> list[Case]:
        """Return the passed tests that ran a line."""
        return [case for case in self._passed if self.ran(case, file, line)]

    def suspicion(self, file: str, line: int, failed: Collection[Case]) -> float:
        """From 0 to 1: how well running a line goes with failing. This is Ochiai's measure."""
        known = [case for case in failed if case in self._ran]
        if not known:
            return 1
        failed_here = sum(self.ran(case, file, line) for case in known)
        if not failed_here:
            return 0
        return failed_here / sqrt(len(known) * (failed_here + len(self.passed_through(file, line))))

    def share_that_name(self, function: Function, cases: Collection[Case]) -> float:
        """Return the share of tests named with a word of the function's, as `Flush` of `_flush`."""
        beside = [each for each in self._reading.functions if each.file == function.file]
        uses = Counter(word for each in beside for word in _stems(each.name))
        own = {word for word in _stems(function.own_name) if uses[word] <= _MOST_USES_OF_A_WORD}
        named = [
            case for case in cases if own & _stems(f"{case.suite.name} {case.result.function}")
        ]
        return len(named) / max(1, len(cases))

    def most_suspect(self, function: Function, failed: Collection[Case]) -> list[int]:
        """Return the lines of the statements that give a function its suspicion."""
        highest = self.suspicion_of(function, failed)
        lines = self.statements(function)
        return [line for line in lines if self.suspicion(function.file, line, failed) == highest]

    def suspicion_of(self, function: Function, failed: Collection[Case]) -> float:
        """That of the function's most suspect statement."""
        lines = self.statements(function) or [function.line]
        return max(self.suspicion(function.file, line, failed) for line in lines)


def _can_report(case: Case) -> bool:
    return case.suite.kind == "pytest" and case.suite.isolation == "separate"


@lru_cache(maxsize=1024)
def _stems(text: str) -> frozenset[str]:
    words = re.findall(r"[A-Z]?[a-z]{3,}", text)
    return frozenset(word.lower().removesuffix("s")[:5] for word in words)
