"""`Search`: from the seeds to the few small scripts that show every difference."""

import random
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from time import monotonic

from grader.gap_search.messages import Question
from grader.gap_search.outcomes import RESULT, Outcomes
from grader.gap_search.polling import SHORT_SECONDS, Pollster
from grader.gap_search.polls import FEWEST_VOTERS, Difference, Judge, Poll
from grader.gap_search.preparation import Preparation
from grader.gap_search.scripts import Script, size_of, subjects_of
from grader.gap_search.shrinking import smaller_scripts
from grader.gap_search.variations import Variations

_VARIATIONS_IN_ALL = 900
_FEWEST_EACH = 200
_MOST_EACH = 700
_MOST_ROUNDS = 10
_PANEL_SIZE = 5
_MOST_WITNESSES = 3
_CONFIRMING_RUNS = 6
_CONFIRMING_ROUNDS = 3
_SUSPECTS_FOR_A_FUNCTION = 2


class Search:
    """Runs the search's steps in order. It is used once.

    1. The seeds and their variations run on the reference and the class, and the judge finds the
       differences. A few are chosen that between them show every student who differs.
    2. Those shrink. A smaller script may leave the task, but asking the whole class about each
       would be slow. So a *panel* stands in: the submissions that disagreed most in step 1.
    3. The whole class votes on the scripts that the panel passed, and the choice is made again.
    4. Each chosen one is confirmed as a test would run: afresh, with the rubric's time limit.
    """

    def __init__(
        self,
        prepared: Preparation,
        pollster: Pollster,
        judge: Judge,
        *,
        seed: int,
        seconds: float,
        test_seconds: float,
        progress: Callable[[str, int, int], None],
    ) -> None:
        self._prepared = prepared
        self._pollster = pollster
        self._judge = judge
        self._seed = seed
        self._began = monotonic()
        self._seconds = seconds
        self._test_seconds = test_seconds
        self._progress = progress
        self.tried = 0
        """How many scripts enough of the class has answered."""
        self.unrepeatable: set[str] = set()
        """The functions and classes whose seeds all fail on the reference, outside their tests."""
        self.gaps: list[Difference] = []
        self.suspects: list[Difference] = []
        """Where the class agrees, and the reference differs."""

    def run(self, variations: int | None) -> None:
        polls = self._explore(variations)
        found, suspects = self._judged(polls)
        smaller = self._shrunk(fewest(found), polls)
        if smaller:
            voted = partial(self._progress, "Checking the smallest scripts")
            found += self._judged(self._pollster.ask_class(smaller, self._by(1), progress=voted))[0]
        self.gaps = self._confirmed(found)
        self.suspects = self._confirmed_suspects(suspects)

    def _by(self, share: float) -> float:
        """The time at which this share of the budget is spent."""
        return self._began + share * self._seconds

    def _explore(self, variations: int | None) -> list[Poll]:
        seeds = self._prepared.recording.seeds
        slowest: dict[str, float] = {}
        for script, seconds in seeds.items():
            slowest[script[0].subject] = max(seconds, slowest.get(script[0].subject, 0))
        if variations is None:
            variations = min(max(_VARIATIONS_IN_ALL // len(slowest), _FEWEST_EACH), _MOST_EACH)
        scripts = [*seeds, *Variations(list(seeds), self._seed).scripts(variations)]
        questions = [
            Question(script, SHORT_SECONDS + 3 * slowest.get(script[0].subject, 0))
            for script in scripts
        ]
        self._progress("Running the reference", 0, 1)
        questions = self._pollster.ask_reference(questions, self._by(0.2))
        tried = partial(self._progress, "Trying variations")
        polls = self._pollster.ask_class(questions, self._by(0.75), progress=tried)
        for poll in polls:
            if poll.question.script in seeds:
                self._judge.learn(poll)
        self.unrepeatable = self._unrepeatable(questions)
        self.tried = sum(map(_has_quorum, polls))
        return polls

    def _unrepeatable(self, questions: list[Question]) -> set[str]:
        seeds = self._prepared.recording.seeds
        asked = set()
        repeated = set()
        for script, _, expected in questions:
            if expected and script in seeds:
                asked.add(script[0].subject)
                first = expected[0, RESULT]
                if first.ending == "returned" or first.on_purpose:
                    repeated.add(script[0].subject)
        return asked - repeated

    def _judged(self, polls: Iterable[Poll]) -> tuple[list[Difference], list[Difference]]:
        """Return where a few differ from the reference, and where the whole class does."""
        found: list[Difference] = []
        suspects: list[Difference] = []
        for poll in polls:
            if poll.others and _has_quorum(poll):
                for difference, is_of_the_class in self._judge.differences(poll):
                    (suspects if is_of_the_class else found).append(difference)
        return found, suspects

    def _shrunk(self, chosen: list[Difference], polls: list[Poll]) -> list[Question]:
        """Shrink the differences side by side, and return each script that was a step forward."""
        generator = random.Random(self._seed)
        flagged = {student for difference in chosen for student in difference.actual}
        cases = []
        for difference in chosen:
            witnesses = set(list(difference.actual)[:_MOST_WITNESSES])
            panel = self._panel(difference.script, polls, flagged)
            cases.append((difference, witnesses, panel))
        steps = []
        for number in range(_MOST_ROUNDS):
            if not cases or monotonic() > self._by(0.9):
                break
            self._progress("Shrinking", number, _MOST_ROUNDS)
            case_of: dict[Script, list[int]] = {}
            candidates = {}
            for index, (difference, _, _) in enumerate(cases):
                for script in smaller_scripts(difference.script, generator):
                    case_of.setdefault(script, []).append(index)
                    candidates[script] = Question(script, difference.seconds)
            questions = self._pollster.ask_reference(list(candidates.values()), self._by(0.9))
            pairs = [(each, index) for each in questions for index in case_of[each.script]]
            asked = [cases[index][1] | cases[index][2] for _, index in pairs]
            answers = self._pollster.ask_class(
                [question for question, _ in pairs], self._by(0.9), asked=asked
            )
            best: dict[int, tuple[Difference, Question]] = {}
            for poll, (question, index) in zip(answers, pairs, strict=True):
                smaller = self._same_difference(poll, cases[index][1])
                if smaller and (index not in best or _cost(smaller) < _cost(best[index][0])):
                    best[index] = smaller, question
            steps += [question for _, question in best.values()]
            cases = [(smaller, *cases[index][1:]) for index, (smaller, _) in sorted(best.items())]
        return steps

    def _same_difference(self, poll: Poll, witnesses: set[str]) -> Difference | None:
        """Return the difference in which just these submissions are against all who were asked."""
        if poll.voters == poll.eligible:
            for difference, is_of_the_class in self._judge.differences(poll, len(witnesses)):
                if difference.actual.keys() == witnesses and not is_of_the_class:
                    return difference
        return None

    def _panel(self, script: Script, polls: list[Poll], flagged: set[str]) -> set[str]:
        """Choose the few submissions that between them objected to the most scripts like this."""
        subjects = subjects_of(script)
        programs = self._prepared.programs
        able = [who for who in programs if subjects <= programs[who].subjects]
        able = [who for who in able if who not in flagged]
        objections = [
            poll.dissenters() for poll in polls if poll.question.script[0].subject in subjects
        ]
        panel: set[str] = set()
        while able and len(panel) < _PANEL_SIZE:
            counts = Counter(student for students in objections for student in students)
            member = max(able, key=lambda student: counts[student])
            if panel and not counts[member]:
                break
            panel.add(member)
            able.remove(member)
            objections = [students for students in objections if member not in students]
        return panel

    def _confirmed(self, found: list[Difference]) -> list[Difference]:
        """Choose among the differences, until all that are chosen have shown themselves again."""
        confirmed: list[Difference] = []
        for _ in range(_CONFIRMING_ROUNDS):
            chosen = fewest(found, confirmed)
            if not chosen:
                break
            self._progress("Confirming", 0, 1)
            confirmed += self._again(chosen)
            tried = {difference.script for difference in chosen}
            found = [difference for difference in found if difference.script not in tried]
        return fewest(confirmed)

    def _confirmed_suspects(self, suspects: list[Difference]) -> list[Difference]:
        chosen = []
        counts: Counter[str] = Counter()
        for suspect in sorted({each.script: each for each in suspects}.values(), key=_cost):
            counts[suspect.script[-1].function] += 1
            if counts[suspect.script[-1].function] <= _SUSPECTS_FOR_A_FUNCTION:
                chosen.append(suspect)
        steady = {question.script: question.expected for question in self._afresh(chosen)}
        return [each for each in chosen if _holds(each, steady.get(each.script))]

    def _afresh(self, differences: Sequence[Difference]) -> list[Question]:
        """Ask the reference again. The budget does not cut this short, or all would be lost."""
        scripts = dict.fromkeys(difference.script for difference in differences)
        questions = [Question(script, self._test_seconds) for script in scripts]
        if not questions:
            return []
        asked = self._pollster.ask_reference(questions, float("inf"), runs=_CONFIRMING_RUNS)
        return [question._replace(seconds=self._test_seconds) for question in asked]

    def _again(self, chosen: list[Difference]) -> Iterable[Difference]:
        questions = {question.script: question for question in self._afresh(chosen)}
        chosen = [difference for difference in chosen if difference.script in questions]
        polls = self._pollster.ask_class(
            [questions[difference.script] for difference in chosen],
            float("inf"),
            asked=[difference.actual for difference in chosen],
            fresh=True,
        )
        for before, poll in zip(chosen, polls, strict=True):
            for now, _ in self._judge.differences(poll, len(before.actual)):
                if (now.script, now.argument) == (before.script, before.argument):
                    cleared = len(before.actual) - len(now.actual)
                    yield replace(now, agreeing=before.agreeing + cleared, voters=before.voters)


def fewest(differences: Sequence[Difference], known: Sequence[Difference] = ()) -> list[Difference]:
    """Choose few differences that show each student in each function or class where one differs.

    Those that the `known` ones show need no other.
    """

    def shown_by(difference: Difference) -> set[tuple[str, str]]:
        return {(student, difference.subject) for student in difference.actual}

    waiting = {pair for difference in differences for pair in shown_by(difference)}
    waiting -= {pair for difference in known for pair in shown_by(difference)}
    by_cost = [(each, shown_by(each)) for each in sorted(differences, key=_cost)]
    chosen = []
    while waiting:
        best, shown = max(by_cost, key=lambda pair: len(pair[1] & waiting))
        chosen.append(best)
        waiting -= shown
    return chosen


def _cost(difference: Difference) -> tuple[object, ...]:
    """A wrong answer is better evidence than a timeout, which may be of work that is only slow."""
    halts = any(outcome.kind == "halted" for outcome in difference.actual.values())
    return halts, size_of(difference.script)


def _has_quorum(poll: Poll) -> bool:
    return poll.voters >= max(FEWEST_VOTERS, poll.eligible / 2)


def _holds(suspect: Difference, again: Outcomes | None) -> bool:
    """Whether the reference has done the same again, up to the script's end."""
    before = {
        point: each for point, each in suspect.reference.items() if point[0] < len(suspect.script)
    }
    return repr(again) == repr(before)
