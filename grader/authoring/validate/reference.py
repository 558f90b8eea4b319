"""Run the reference again and again, and say why any test does not pass every time."""

import functools
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from grader.grading import Grader
from grader.languages.authoring import PlainRun, Toolkit
from grader.rubric.model import Assignment
from grader.rubric.problems import Problem, in_rubric
from grader.running.messages import ReferenceRun, TestRecord

FEWEST_RUNS, MOST_RUNS = 3, 20
SLOW_SHARE = 0.25
"""A fair solution may well take four times as long as the reference."""
_BUDGET = 2.0
"""About this many seconds go into repeats, judged by the first run's size."""
_HASH_SEEDS = (1, 2)
_FAULT = re.compile(
    r"(?P<file>[^\n:]+\.py):(?:(?P<line>\d+): |:(?P<name>.+?): | )(?P<words>.*)", re.S
)
_FAILS = "the reference does not pass "


@dataclass(frozen=True)
class _Failure:
    file: str
    line: int
    account: str


@dataclass(frozen=True)
class _Attempt:
    passed: dict[str, TestRecord]
    failed: dict[str, _Failure]
    others: list[str]
    """Faults that are not one test's failure."""

    @property
    def stuck(self) -> list[str]:
        return [key for key, failure in self.failed.items() if "time limit" in failure.account]


def _attempt(baseline: ReferenceRun, faults: list[str]) -> _Attempt:
    passed = {test.key: test for group in baseline.groups.values() for test in group.tests}
    left = [
        key
        for group in baseline.groups.values()
        for key in group.profile.collected
        if key not in passed
    ]
    attempt = _Attempt(passed, {}, [])
    for fault in faults:
        if not (found := _FAULT.fullmatch(fault)):
            # Beside a failure, this is general advice, and `validate` can be more exact.
            attempt.others.extend([fault] * (_FAILS not in "".join(faults)))
            continue
        openings = {key: f"{_FAILS}{key.partition('::')[2]}. " for key in left}
        named = [key for key in left if found["words"].startswith(openings[key])]
        if key := min(named, key=lambda k: not k.startswith(f"{found['file']}::"), default=None):
            account = found["words"].removeprefix(openings[key])
            attempt.failed[key] = _Failure(found["file"], int(found["line"] or 1), account)
            left.remove(key)
        else:
            attempt.others.append(fault)
    return attempt


def as_problem(assignment: Assignment, fault: str) -> Problem:
    """One of the sentences with which `grade` would refuse the assignment."""
    found = _FAULT.fullmatch(fault)
    if not found:
        words = fault.removeprefix(f"{assignment.rubric.name}: ")
        named = re.search(r"`([^`]+)`", words)
        return in_rubric(assignment, "cannot-run", named[1] if named else "", _sentence(words))
    path, line, words = assignment.root / found["file"], int(found["line"] or 1), found["words"]
    if found["name"]:
        function = found["name"].partition("[")[0].rpartition("::")[2]
        before = path.read_text(encoding="utf-8", errors="replace").partition(f"def {function}(")
        line, words = before[0].count("\n") + 1 if before[1] else 1, f"{found['name']}: {words}"
    return Problem("cannot-run", path, line, _sentence(words))


def _sentence(words: str) -> str:
    return words.capitalize()[0] + words[1:] if words.startswith("the ") else words


def _name(key: str) -> str:
    return key.partition("::")[2]


def _function(key: str) -> str:
    return f"{key.partition('::')[0]}::{_name(key).partition('[')[0]}"


def _runs_for(first: _Attempt) -> int:
    tests = first.passed.values()
    cost = 0.1 + sum(0.002 + test.seconds + test.waited + test.own_seconds for test in tests)
    return 1 if first.stuck else max(FEWEST_RUNS, min(MOST_RUNS, int(_BUDGET / cost)))


def check_reference(
    grader: Grader,
    first: tuple[ReferenceRun, list[str]],
    toolkit: Toolkit | None,
    repeat: int | None,
) -> Iterator[Problem]:
    """`first` is the run with the seed that grading uses."""
    assignment = grader.assignment
    attempts = [_attempt(*first)]
    with ThreadPoolExecutor(1) as beside:
        trials = beside.submit(_plain_trials, assignment, toolkit, attempts[0].stuck)
        for seed in range(1, repeat or _runs_for(attempts[0])):
            attempts.append(_attempt(*grader.run_reference(seed=seed)))
        plain, *rehashed = trials.result()
    yield from (as_problem(assignment, fault) for fault in attempts[0].others)
    # One word on a function is enough, however many of its cases share the fault.
    said: set[str] = set()
    for key, problem in (
        *_failures(assignment, attempts, plain),
        *_disorders(assignment, attempts[0], plain, rehashed),
        *_slow_tests(assignment, attempts),
    ):
        if _function(key) not in said:
            said.add(_function(key))
            yield problem


def _plain_trials(
    assignment: Assignment, toolkit: Toolkit | None, stuck: list[str]
) -> list[PlainRun]:
    """In every order, and then with other orders of sets."""
    if toolkit is None:
        return [PlainRun()]
    run = functools.partial(toolkit.run_plainly, assignment, without=stuck)
    rehashed = (run(["forwards"], hash_seed=seed) for seed in _HASH_SEEDS)
    return [run(["alone", "forwards", "backwards"]), *rehashed]


def _failures(
    assignment: Assignment, attempts: list[_Attempt], plain: PlainRun
) -> Iterator[tuple[str, Problem]]:
    failures = {key: each for attempt in attempts[::-1] for key, each in attempt.failed.items()}
    for key, failure in failures.items():
        # A case that was drawn at random is in one run only, so its function's runs count.
        fails = sum(
            key in each.failed or (key not in each.passed and _has_failed(each, key))
            for each in attempts
        )
        name, verdicts = _name(key), plain.passed.get(key, {})
        together = verdicts.get("forwards") or verdicts.get("backwards")
        if fails < len(attempts):
            rule = "flaky"
            words = (
                f"{name} is flaky: the reference failed it in {fails} of {len(attempts)} runs. "
                f"{failure.account} Make it hold for every seed, time and machine."
            )
        elif verdicts.get("alone"):
            rule = "cannot-cross"
            words = (
                f"{name} passes under plain pytest, but something in it cannot cross the boundary "
                f"to the submission's process. {failure.account} Compare plain values, list the "
                "files that it needs under `data`, or move that part to a `support` module."
            )
        elif together and "alone" in verdicts:
            rule = "order"
            words = (
                f"{name} depends on order: it passes only after another test, and the grader runs "
                f"each test as if alone. {failure.account} Let it set up what it needs."
            )
        else:
            rule = "reference-fails"
            words = f"The reference fails {name}. {failure.account}"
            if "alone" not in verdicts and key not in attempts[0].stuck:
                words += (
                    " If the reference is right, the test may depend on order (each runs as if "
                    "alone), or do something that cannot cross to the submission's process."
                )
        yield key, Problem(rule, assignment.root / failure.file, failure.line, words)


def _has_failed(attempt: _Attempt, key: str) -> bool:
    return any(_function(other) == _function(key) for other in attempt.failed)


def _disorders(
    assignment: Assignment, attempt: _Attempt, plain: PlainRun, rehashed: list[PlainRun]
) -> Iterator[tuple[str, Problem]]:
    """Tests that the grader passes, but students would see fail under plain pytest."""
    for key, test in attempt.passed.items():
        verdicts = plain.passed.get(key, {})
        again = [trial.passed[key]["forwards"] for trial in rehashed if key in trial.passed]
        if any(each != verdicts.get("forwards", each) for each in again):
            words = (
                f"{_name(key)} is flaky: under plain pytest it passes in some runs only. It may "
                "rely on the order of a set, which a right solution need not share."
            )
            yield key, Problem("flaky", assignment.root / test.file, test.line, words)
        elif verdicts.get("alone", True) and any(verdicts.values()) and not all(verdicts.values()):
            words = (
                f"{_name(key)} depends on order: it passes alone, but under plain pytest it fails "
                "after other tests. Reset what they leave behind, in a fixture."
            )
            yield key, Problem("order", assignment.root / test.file, test.line, words)


def _slow_tests(assignment: Assignment, attempts: list[_Attempt]) -> Iterator[tuple[str, Problem]]:
    for key, test in attempts[0].passed.items():
        runs = [attempt.passed[key] for attempt in attempts if key in attempt.passed]
        seconds = min(each.seconds + each.waited for each in runs)
        limit = test.limit or assignment.table.limits.seconds
        if seconds > SLOW_SHARE * limit:
            words = (
                f"{_name(key)} is slow: the reference takes {seconds:.2f} s of the time limit of "
                f"{limit:g} s, so a slower right solution would fail. Shrink the test, or raise "
                "`limits.seconds` or its `timeout` marker."
            )
            yield key, Problem("slow", assignment.root / test.file, test.line, words)
