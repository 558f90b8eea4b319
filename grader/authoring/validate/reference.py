"""Run the reference several times, and say why any test does not pass every time.

The tests also run under plain pytest, in several orders. Comparing the two tells a flaky test from
one that depends on order, one that cannot work across processes, and a wrong reference.
"""

import functools
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from grader.grading.grader import Grader, try_reference
from grader.languages.authoring import PlainRun, Toolkit
from grader.rubric.model import Assignment
from grader.rubric.problems import Problem, in_rubric
from grader.running.messages import ReferenceProblem, ReferenceRun, TestRecord
from grader.running.reference_problems import WAY_ROUND, sentence, what_is_wrong, why_it_failed
from grader.running.reference_run import suite_files
from grader.test_id import TestId

FEWEST_RUNS = 3
MOST_RUNS = 20
SLOW_SHARE = 0.25
"""A fair solution may well take four times as long as the reference."""
_BUDGET_SECONDS = 2.0
"""About this much time goes into repeats, judged by the first run's size."""
_SECONDS_PER_RUN = 0.1
_SECONDS_PER_TEST = 0.002
_HASH_SEEDS = (1, 2)
_QUOTED_NAME = re.compile(r"`([^`]+)`")

_KeyedProblems = Iterator[tuple[str, Problem]]
"""Problems, each with the key of the test that it is about."""


@dataclass(frozen=True)
class _Attempt:
    """One run of the reference, with its tests by key."""

    passed: dict[str, TestRecord]
    failed: dict[str, ReferenceProblem]
    others: list[ReferenceProblem]
    """Problems that are not one test's failure."""

    @property
    def timed_out(self) -> list[str]:
        return [key for key, problem in self.failed.items() if problem.outcome == "timeout"]

    def fails(self, key: str) -> bool:
        """Whether this run failed the test.

        A case that was drawn at random is in one run only. In the others, its function counts.
        """
        if key in self.failed:
            return True
        if key in self.passed:
            return False
        function = TestId.parse(key).function
        return any(TestId.parse(other).function == function for other in self.failed)


def _attempt(baseline: ReferenceRun, problems: list[ReferenceProblem]) -> _Attempt:
    attempt = _Attempt(passed={}, failed={}, others=[])
    for group in baseline.groups.values():
        for test in group.tests:
            attempt.passed[test.key] = test
    for problem in problems:
        if problem.kind == "failure":
            attempt.failed[problem.test] = problem
        elif problem.kind != "advice":  # `validate` can be more exact
            attempt.others.append(problem)
    return attempt


def check_reference(
    grader: Grader,
    first: tuple[ReferenceRun, list[ReferenceProblem]],
    toolkit: Toolkit | None,
    repeat: int | None,
) -> Iterator[Problem]:
    """Repeat the reference run, and diagnose it. `first` is the run with grading's own seed."""
    assignment = grader.assignment
    attempts = [_attempt(*first)]
    with ThreadPoolExecutor(1) as background:
        plain_runs = background.submit(_run_plainly, assignment, toolkit, attempts[0].timed_out)
        for seed in range(1, repeat or _runs_for(attempts[0])):
            attempts.append(_attempt(*try_reference(grader, seed)))
        plain, *rehashed = plain_runs.result()
    for other in attempts[0].others:
        problem = as_problem(assignment, other)
        if _is_collected_only_plainly(assignment, other, plain):
            problem = replace(
                problem, rule="cannot-cross", message=_with_way_round(problem.message)
            )
        yield problem
    # One problem for a function is enough, however many of its cases share it.
    reported: set[str] = set()
    for key, problem in (
        *_failures(assignment, attempts, plain),
        *_unstable_under_plain_pytest(assignment, attempts[0], plain, rehashed),
        *_slow_tests(assignment, attempts),
    ):
        function = TestId.parse(key).function
        if function not in reported:
            reported.add(function)
            yield problem


def _is_collected_only_plainly(
    assignment: Assignment, problem: ReferenceProblem, plain: PlainRun
) -> bool:
    """Whether the problem is a separate test file that loads under plain pytest, but not here."""
    if problem.kind not in ("collection", "stopped"):
        return False
    separate = _separate_files(assignment)
    collected = {TestId.parse(key).file for key in plain.passed}
    if problem.file in separate:
        return problem.file in collected
    # The problem lies in a helper, or nowhere, so any suite may be the one that has it.
    all_separate = all(suite.isolation == "separate" for suite in assignment.table.suites)
    return all_separate and bool(separate) and separate <= collected


def _separate_files(assignment: Assignment) -> set[str]:
    """Return the pytest files that run in another process than the submission."""
    files: set[str] = set()
    for suite in assignment.table.suites:
        if suite.kind == "pytest" and suite.isolation == "separate":
            files.update(suite_files(assignment, suite))
    return files


def _with_way_round(message: str) -> str:
    return message if WAY_ROUND in message else f"{message} {WAY_ROUND}"


def as_problem(assignment: Assignment, problem: ReferenceProblem) -> Problem:
    """Point at the line to fix for a problem over which `grade` would refuse the assignment."""
    words = what_is_wrong(problem)
    if problem.kind == "points":
        return in_rubric(assignment, "cannot-run", problem.suite, _capitalized(words))
    if problem.kind == "marker":
        test = TestId.parse(problem.test)
        line = _line_of_definition(assignment, test)
        return Problem("cannot-run", assignment.root / test.file, line, f"{test.name}: {words}")
    if problem.kind == "needs-shared":
        path = assignment.root / problem.file if problem.file else assignment.rubric
        return Problem("cannot-cross", path, problem.line or 1, _capitalized(words))
    if not (assignment.root / problem.file).is_file():
        return cannot_run(assignment, sentence(problem))
    path = assignment.root / problem.file
    return Problem("cannot-run", path, problem.line or 1, _capitalized(words))


def cannot_run(assignment: Assignment, message: str) -> Problem:
    """Put a message that has no place in the rubric, at the first name that it quotes."""
    quoted = _QUOTED_NAME.search(message)
    name = quoted[1] if quoted else ""
    return in_rubric(assignment, "cannot-run", name, message)


def _line_of_definition(assignment: Assignment, test: TestId) -> int:
    function = test.function_name.rpartition("::")[2]  # without its class
    source = (assignment.root / test.file).read_text(encoding="utf-8", errors="replace")
    before, found, _ = source.partition(f"def {function}(")
    if not found:
        return 1
    return before.count("\n") + 1


def _capitalized(words: str) -> str:
    """Capitalize a leading "the". Any other first word may be a test's name."""
    if words.startswith("the "):
        return "T" + words[1:]
    return words


def _runs_for(first: _Attempt) -> int:
    """Choose how often to run the reference."""
    if first.timed_out:
        return 1
    seconds = _SECONDS_PER_RUN
    for test in first.passed.values():
        seconds += _SECONDS_PER_TEST + test.seconds + test.waited + test.own_seconds
    return max(FEWEST_RUNS, min(MOST_RUNS, int(_BUDGET_SECONDS / seconds)))


def _run_plainly(
    assignment: Assignment, toolkit: Toolkit | None, timed_out: list[str]
) -> list[PlainRun]:
    """Run plain pytest in every order, and then with other hash seeds, which reorder sets."""
    if toolkit is None:
        return [PlainRun()]
    run = functools.partial(toolkit.run_plainly, assignment, without=timed_out)
    runs = [run(["alone", "forwards", "backwards"])]
    for seed in _HASH_SEEDS:
        runs.append(run(["forwards"], hash_seed=seed))
    return runs


def _failures(assignment: Assignment, attempts: list[_Attempt], plain: PlainRun) -> _KeyedProblems:
    """Diagnose each test that the reference failed in any run."""
    failures: dict[str, ReferenceProblem] = {}
    for attempt in reversed(attempts):  # so that each test's earliest failure is kept
        failures.update(attempt.failed)
    separate = _separate_files(assignment)
    for key, failure in failures.items():
        is_separate = TestId.parse(key).file in separate
        rule, words = _diagnose(failure, attempts, plain, is_separate=is_separate)
        yield key, Problem(rule, assignment.root / failure.file, failure.line or 1, words)


def _diagnose(
    failure: ReferenceProblem, attempts: list[_Attempt], plain: PlainRun, *, is_separate: bool
) -> tuple[str, str]:
    """Return the rule that a failed test breaks, and the message."""
    key = failure.test
    name = TestId.parse(key).name
    why = why_it_failed(failure)
    fails = sum(attempt.fails(key) for attempt in attempts)
    if fails < len(attempts):
        return "flaky", (
            f"{name} is flaky: the reference failed it in {fails} of {len(attempts)} runs. "
            f"{why} Make it hold for every seed, time and machine."
        )
    passed_plainly = plain.passed.get(key, {})
    if passed_plainly.get("alone") and not is_separate:
        return "reference-fails", f"{name} passes under plain pytest, but not in the sandbox. {why}"
    if passed_plainly.get("alone"):
        return "cannot-cross", _with_way_round(
            f"{name} passes under plain pytest, but something in it cannot cross the boundary "
            f"to the submission's process. {why} It may be enough to compare plain values, list "
            "the files that it needs under `data`, or move that part to a `support` module."
        )
    ran_alone = "alone" in passed_plainly
    if ran_alone and (passed_plainly.get("forwards") or passed_plainly.get("backwards")):
        return "order", (
            f"{name} depends on order: it passes only after another test, and the grader runs "
            f"each test as if alone. {why} Let it set up what it needs."
        )
    words = f"The reference fails {name}. {why}"
    if is_separate and not ran_alone and key not in attempts[0].timed_out:
        words += (
            " If the reference is right, the test may depend on order (each runs as if "
            "alone), or do something that cannot cross to the submission's process."
        )
    return "reference-fails", words


def _unstable_under_plain_pytest(
    assignment: Assignment, attempt: _Attempt, plain: PlainRun, rehashed: list[PlainRun]
) -> _KeyedProblems:
    """Find tests that the grader passes, but that students would see fail under plain pytest."""
    for key, test in attempt.passed.items():
        name = TestId.parse(key).name
        by_order = plain.passed.get(key, {})
        if _depends_on_hash_seed(key, plain, rehashed):
            words = (
                f"{name} is flaky: under plain pytest it passes in some runs only. It may "
                "rely on the order of a set, which a right solution need not share."
            )
            yield key, Problem("flaky", assignment.root / test.file, test.line, words)
        elif by_order.get("alone", True) and any(by_order.values()) and not all(by_order.values()):
            words = (
                f"{name} depends on order: it passes alone, but under plain pytest it fails "
                "after other tests. Reset what they leave behind, in a fixture."
            )
            yield key, Problem("order", assignment.root / test.file, test.line, words)


def _depends_on_hash_seed(key: str, plain: PlainRun, rehashed: list[PlainRun]) -> bool:
    passed = plain.passed.get(key, {}).get("forwards")
    if passed is None:
        return False
    return any(key in run.passed and run.passed[key]["forwards"] != passed for run in rehashed)


def _slow_tests(assignment: Assignment, attempts: list[_Attempt]) -> _KeyedProblems:
    """Find tests on which even the reference's fastest run uses much of the time limit."""
    for key, test in attempts[0].passed.items():
        runs = [attempt.passed[key] for attempt in attempts if key in attempt.passed]
        seconds = min(run.seconds + run.waited for run in runs)
        limit = test.limit or assignment.table.limits.seconds
        if seconds > SLOW_SHARE * limit:
            words = (
                f"{TestId.parse(key).name} is slow: the reference takes {seconds:.2f} s of the "
                f"time limit of {limit:g} s, so a slower right solution would fail. Shrink the "
                "test, or raise `limits.seconds` or its `timeout` marker."
            )
            yield key, Problem("slow", assignment.root / test.file, test.line, words)
