"""`Pollster`: puts scripts to the reference, and then to the class."""

import pickle
from collections.abc import Callable, Collection, Sequence
from time import monotonic

from grader.errors import GraderError
from grader.gap_search.messages import Answer, Question, Request
from grader.gap_search.outcomes import RESULT, RETURNED, Outcomes, agrees, is_plain
from grader.gap_search.players import PlayerProcess, share_out
from grader.gap_search.polls import Judge, Poll
from grader.gap_search.preparation import Preparation, Program
from grader.gap_search.scripts import subjects_of

SHORT_SECONDS = 0.05
"""The least CPU time for a script. Many variations loop, and the rubric's limit would be slow."""
_TIMES_THE_REFERENCE = 10


class Pollster:
    """Shares the running of scripts among the players, and gathers the answers into polls.

    Each method takes a `deadline` by `time.monotonic`. If time is short, every program gets an
    equal part of it and answers the first questions, and `ran_out` is set.
    """

    def __init__(self, players: Sequence[PlayerProcess], prepared: Preparation, judge: Judge):
        self._players = players
        self._prepared = prepared
        self._judge = judge
        self._gives_values: set[str] = set()
        """The functions that have returned more than None. What the others return is free."""
        self.ran_out = False
        self.faults: dict[str, str] = {}
        """By submission, why a player could not finish it."""

    def ask_reference(
        self, questions: Sequence[Question], deadline: float, *, runs: int = 2
    ) -> list[Question]:
        """Return the questions with the outcomes to expect, and a time limit for submissions.

        The reference runs each several times, with other random numbers. What varies is not kept.
        """
        pickled = pickle.dumps(list(questions))
        parts = len(self._players) if len(questions) > 200 else 1
        tasks = [(run, part) for run in range(runs) for part in range(parts)]
        seconds = (deadline - monotonic()) * min(1, len(self._players) / len(tasks))

        def play(player: PlayerProcess, task: tuple[int, int]) -> list[Answer]:
            run, part = task
            indices = list(range(part, len(questions), parts))
            program = self._prepared.reference
            request = _request(program, pickled, indices, seconds, fresh=run == 0, seed=run)
            answers = player.play(request)
            self.ran_out |= len(answers) < len(indices)
            return answers

        by_question: dict[int, list[Answer]] = {}
        for answers in share_out(self._players, tasks, play):
            for answer in answers:
                by_question.setdefault(answer.question, []).append(answer)
                script = questions[answer.question].script
                for (index, argument), outcome in (answer.outcomes or {}).items():
                    if argument == RESULT and outcome.kind == "value" and outcome.value is not None:
                        self._gives_values.add(script[index].function)
        found = []
        for number, answers in sorted(by_question.items()):
            question = questions[number]
            expected = self._steady(question, [answer.outcomes or {} for answer in answers])
            if expected and len(answers) == runs:
                needed = _TIMES_THE_REFERENCE * min(answer.seconds for answer in answers)
                found.append(Question(question.script, SHORT_SECONDS + needed, expected))
        return found

    def _steady(self, question: Question, runs: list[Outcomes]) -> Outcomes | None:
        """Return what all the runs have in common, or None if that cannot be said."""
        first = runs[0]
        if any(run.keys() != first.keys() for run in runs):
            return None
        expected = {}
        for point, outcome in first.items():
            index, argument = point
            if any(run[point].ending != outcome.ending for run in runs):
                return None
            is_steady = all(agrees(outcome, run[point]) for run in runs)
            is_free = question.script[index].function not in self._gives_values
            is_free = is_free and argument == RESULT
            if outcome.kind == "value" and (
                is_free or not is_steady or not is_plain(outcome.value)
            ):
                outcome = RETURNED
            expected[point] = outcome
        return expected

    def ask_class(
        self,
        questions: Sequence[Question],
        deadline: float,
        *,
        asked: Sequence[Collection[str]] | None = None,
        fresh: bool = False,
        progress: Callable[[int, int], None] | None = None,
    ) -> list[Poll]:
        """Put each question to all who pass the tests of what it calls, or to those `asked`."""
        programs = self._prepared.programs
        pickled = pickle.dumps(list(questions))
        polls = [Poll(question) for question in questions]
        subjects = [subjects_of(question.script) for question in questions]

        def indices_for(student: str) -> list[int]:
            passed = programs[student].subjects
            indices = [index for index, needed in enumerate(subjects) if needed <= passed]
            return [index for index in indices if asked is None or student in asked[index]]

        students = []
        for student in programs:
            indices = indices_for(student)
            if indices:
                students.append(student)
            for index in indices:
                polls[index].eligible += 1
        waiting = set(students)

        def play(player: PlayerProcess, student: str) -> list[Answer]:
            indices = indices_for(student)
            if asked is None:
                indices = [index for index in indices if not self._is_lost(polls[index])]
            seconds = (deadline - monotonic()) * min(1, len(self._players) / len(waiting))
            waiting.discard(student)
            began = monotonic()
            try:
                request = _request(programs[student], pickled, indices, seconds, fresh=fresh)
                answers = player.play(request) if seconds > 0 else []
            except GraderError as error:
                self.faults[student] = str(error)
                return []
            self.ran_out |= len(answers) < len(indices) and monotonic() - began > seconds
            return answers

        for done, answers in enumerate(share_out(self._players, students, play)):
            for answer in answers:
                polls[answer.question].add(students[done], answer.outcomes)
            if progress:
                progress(done + 1, len(students))
        return polls if asked else [poll for poll in polls if not self._is_lost(poll)]

    def _is_lost(self, poll: Poll) -> bool:
        """Whether so many loop or crash on a script that the rest of the class may be spared it."""
        return poll.halted > self._judge.most_dissenters(poll.eligible)


def _request(
    program: Program,
    questions: bytes,
    indices: list[int],
    seconds: float,
    *,
    fresh: bool,
    seed: int = 0,
) -> Request:
    return Request(
        program=program.built,
        working_files=program.working_files,
        questions=questions,
        indices=indices,
        seconds=seconds,
        fresh=fresh,
        seed=seed,
    )
