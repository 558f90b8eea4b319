"""`Poll`: what the class does on one script. `Judge` decides from it who is wrong, if anybody."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction

from grader.gap_search.messages import Question
from grader.gap_search.outcomes import (
    RESULT,
    UNCHANGED,
    Outcome,
    Outcomes,
    Point,
    agrees,
    is_plain,
)
from grader.gap_search.scripts import Script

FEWEST_VOTERS = 3
_ANY_ORDER = "sorted({}, key=repr)"
_TRUTH = "bool({})"

_Group = tuple[Outcomes, list[str]]
"""Some outcomes, and the submissions that all gave them."""


@dataclass
class Poll:
    """The answers to one question, whose `expected` outcomes are the reference's."""

    question: Question
    eligible: int = 0
    """How many submissions pass the tests of what it calls."""
    voters: int = 0
    """How many of them have answered."""
    halted: int = 0
    others: dict[str, _Group] = field(default_factory=dict)
    """The answers that are not just the reference's, by their `repr`."""

    def add(self, student: str, outcomes: Outcomes | None) -> None:
        self.voters += 1
        if outcomes is not None:
            self.others.setdefault(repr(outcomes), (outcomes, []))[1].append(student)
            self.halted += any(outcome.kind == "halted" for outcome in outcomes.values())

    def dissenters(self) -> set[str]:
        return {student for _, students in self.others.values() for student in students}


@dataclass(frozen=True)
class Difference:
    """A point of a script at which some submissions differ from the reference."""

    script: Script
    """It ends with the call that the point is about."""
    argument: int
    """The argument that differs, or `RESULT`."""
    reference: Outcomes
    expected: Outcome
    actual: dict[str, Outcome]
    """Of each submission that differs."""
    agreeing: int
    """How many submissions do as the reference does."""
    voters: int
    seconds: float

    @property
    def subject(self) -> str:
        return self.script[-1].subject


class Judge:
    """Finds the differences on which the class is nearly of one mind.

    Before it judges, `learn` shows it the class's answers to the tests' own calls. Where a
    submission passes a test with another result than the reference's, the test may have allowed
    that on purpose, and then so does the judge.
    """

    def __init__(self, agreement: Fraction) -> None:
        self._agreement = agreement
        self._raised_in_tests: set[tuple[str, str]] = set()
        self._loose: dict[str, str] = {}
        """For a function whose results are compared loosely, the code that makes them alike."""
        self.open: set[str] = set()
        """The functions whose results are not compared at all."""
        self._any_exception: set[str] = set()

    def most_dissenters(self, voters: int) -> int:
        """One may always differ, or nothing could be found in a small class."""
        return max(1, math.floor(voters * (1 - self._agreement)))

    def learn(self, poll: Poll) -> None:
        script, _, expected = poll.question
        assert expected
        for (index, argument), wanted in expected.items():
            function = script[index].function
            if wanted.kind == "raised":
                self._raised_in_tests.add((function, wanted.exception))
            for outcomes, _ in poll.others.values():
                given = outcomes.get((index, argument), wanted)
                if argument != RESULT or given.kind != wanted.kind or agrees(wanted, given):
                    continue
                if wanted.kind == "raised":
                    self._any_exception.add(function)
                elif type(wanted.value) is bool and bool(given.value) is wanted.value:
                    self._loose[function] = _TRUTH
                elif agrees(_loosened(wanted, _ANY_ORDER), _loosened(given, _ANY_ORDER)):
                    self._loose[function] = _ANY_ORDER
                elif not is_plain(given.value) or _is_rearranged(script, expected, outcomes, index):
                    self.open.add(_source_of(script, index))

    def differences(self, poll: Poll, most: int | None = None) -> Iterator[tuple[Difference, bool]]:
        """Yield each difference, and whether it is the class that differs and not a few of it.

        It stops where the class falls apart, because the task does not say what follows from there.
        `most` is how many may differ, if not the usual share.
        """
        script, seconds, expected = poll.question
        assert expected
        most = most or self.most_dissenters(poll.voters)
        groups = list(poll.others.values())
        gone = 0  # whose earlier call ended otherwise than the reference's
        for point in sorted({*expected, *(point for outcomes, _ in groups for point in outcomes)}):
            index, argument = point
            function = script[index].function
            if (index, RESULT) not in expected:
                return
            wanted = self._as_compared(expected.get(point, UNCHANGED), script, point)
            actual = {}
            for outcomes, students in groups:
                given = self._as_compared(outcomes.get(point, UNCHANGED), script, point)
                if not agrees(wanted, given):
                    actual.update(dict.fromkeys(students, given))
            agreeing = poll.voters - gone - len(actual)
            difference = Difference(
                script[: index + 1],
                argument,
                expected,
                wanted,
                actual,
                agreeing,
                poll.voters,
                seconds,
            )
            if gone + len(actual) > most or not self._is_specified(wanted, function):
                majority = _majority(actual.values(), poll.voters - most)
                is_open = _source_of(script, index) in self.open
                if majority and self._is_specified(majority, function) and not is_open:
                    alike = {who: each for who, each in actual.items() if agrees(majority, each)}
                    yield Difference(**{**vars(difference), "actual": alike}), True
                return
            if actual:
                yield difference, False
            if argument == RESULT:
                ended = {who for who, each in actual.items() if each.ending != wanted.ending}
                groups = [group for group in groups if group[1][0] not in ended]
                gone += len(ended)

    def _as_compared(self, outcome: Outcome, script: Script, point: Point) -> Outcome:
        function = script[point[0]].function
        if outcome.kind == "raised" and function in self._any_exception:
            return outcome._replace(caught_as="Exception")
        if outcome.kind != "value" or point[1] != RESULT:
            return outcome
        if _source_of(script, point[0]) in self.open:
            return Outcome("returned")
        if function in self._loose:
            return _loosened(outcome, self._loose[function])
        return outcome

    def _is_specified(self, outcome: Outcome, function: str) -> bool:
        """Whether a task could ask for this. It asks for no loop, and for no accident."""
        if outcome.kind == "raised":
            return outcome.on_purpose or (function, outcome.exception) in self._raised_in_tests
        return outcome.kind != "halted" and is_plain(outcome.value)


def _source_of(script: Script, index: int) -> str:
    """Name the function that a call's result depends on: its own, or what gave it its object.

    If subsets may come in any order, then what one of them contains is as open as which it is.
    """
    call = script[index]
    for earlier in script[:index]:
        if earlier.result == call.target and not earlier.is_constructor:
            return earlier.function
    return call.function


def _loosened(outcome: Outcome, code: str) -> Outcome:
    if code == _TRUTH:
        return Outcome("value", bool(outcome.value), code.format(outcome.view))
    if type(outcome.value) in (list, tuple, set):
        return Outcome("value", sorted(outcome.value, key=repr), code.format(outcome.view))
    return outcome


def _is_rearranged(script: Script, expected: Outcomes, given: Outcomes, index: int) -> bool:
    """Whether the results of this function in a script are the reference's, in another layout."""

    def letters(outcomes: Outcomes) -> list[str]:
        values = [
            outcome.value
            for (other, argument), outcome in outcomes.items()
            if argument == RESULT and script[other].function == script[index].function
        ]
        return sorted(filter(str.isalnum, repr(values).replace("\\n", " ")))

    return letters(expected) == letters(given)


def _majority(outcomes: Iterable[Outcome], fewest: int) -> Outcome | None:
    """Return the outcome that at least `fewest` of these agree on, if there is one."""
    outcomes = list(outcomes)
    if len(outcomes) < max(fewest, FEWEST_VOTERS - 1):
        return None
    candidate = sorted(outcomes, key=repr)[len(outcomes) // 2]
    alike = sum(agrees(candidate, each) for each in outcomes)
    return candidate if alike >= max(fewest, FEWEST_VOTERS - 1) else None
