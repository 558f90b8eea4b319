"""`grader mutate`: plant one fault at a time in the reference, and see which the tests catch."""

import contextlib
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from grader.authoring.diffs import unified
from grader.authoring.scored_tests import Stake, stakes_of, with_only
from grader.classroom.jobs.local import default_jobs
from grader.grading import Grader
from grader.languages.authoring import Mutant, PlainRun, choose_with_toolkit
from grader.rubric.load import load_rubric, open_assignment
from grader.rubric.model import Assignment
from grader.running.messages import ReferenceRun
from grader.scoring import exact
from grader.submission import Submission

MOST_JOBS = 3
"""By default. Each job keeps two test processes, and all must fit in a small machine."""
_FAVOURITES = 3
_SHORTEST_LIMIT = 0.1
_REFERENCE_FACTOR = 20


@dataclass(frozen=True, kw_only=True)
class Fate:
    """What became of one mutant."""

    mutant: Mutant
    diff: tuple[str, ...]
    caught_by: Literal["visible", "hidden"] | None
    """`hidden` means that no visible test fails."""
    test: str | None = None
    """One test that fails."""
    reached: bool = True
    """False if no test even runs its statement."""
    cost: float | None = None
    """The points that it loses, if they are more than half of all."""
    reason: str | None = None
    """Why the rubric calls it equivalent."""


@dataclass(frozen=True, kw_only=True)
class Mutation:
    """The fates of all the mutants of an assignment."""

    assignment: str
    title: str
    folder: Path
    """Of the reference."""
    max_score: float
    fates: tuple[Fate, ...]
    stale: tuple[str, ...]
    """The rubric's equivalent mutants that no longer exist."""

    @property
    def caught(self) -> list[Fate]:
        return [fate for fate in self.fates if fate.caught_by]

    @property
    def survivors(self) -> list[Fate]:
        return [fate for fate in self.fates if not fate.caught_by and not fate.reason]

    @property
    def equivalent(self) -> list[Fate]:
        return [fate for fate in self.fates if not fate.caught_by and fate.reason]

    @property
    def hidden_only(self) -> list[Fate]:
        return [fate for fate in self.fates if fate.caught_by == "hidden"]

    @property
    def costly(self) -> list[Fate]:
        """The dearest first."""
        return sorted((fate for fate in self.fates if fate.cost), key=lambda f: -(f.cost or 0))

    @property
    def percent_caught(self) -> Fraction:
        """Of the mutants that are not equivalent."""
        caught, survived = len(self.caught), len(self.survivors)
        return Fraction(100 * caught, caught + survived) if survived else Fraction(100)


def mutate(
    *,
    rubric: Path | str | None = None,
    assignment: str | None = None,
    out: Path | str | None = None,
    jobs: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Mutation:
    """Grade every mutant of the reference, and write `mutants.html` into `out` if it is given.

    `progress` hears how many mutants are done, and how many there are.
    """
    loaded = load_rubric(rubric)
    name, toolkit = choose_with_toolkit(loaded, assignment, "mutate")
    opened = open_assignment(loaded, name)
    table, reference = opened.table, opened.reference or {}
    # Live objects are sampled for the structure rules, which have no part in this.
    lean = Assignment(**{**vars(opened), "table": replace(table, structure=None)})
    with contextlib.ExitStack() as stack:
        graders = [stack.enter_context(Grader(lean))]
        graders[0].warm()
        mutants = [
            mutant
            for file in table.submit
            for mutant in toolkit.mutants(file, reference[file], opened.template[file])
        ]
        count = min(jobs or min(default_jobs(), MOST_JOBS), len(mutants))
        graders += (stack.enter_context(Grader(lean)) for _ in range(count - 1))
        baseline = graders[0].baseline()
        for grader in graders:
            grader.warm()
        judge = _Judge(opened, baseline, toolkit.run_plainly(opened, ["alone"], trace=True))
        fates = _in_parallel(judge, graders, mutants, progress)
    found = Mutation(
        assignment=name,
        title=opened.title,
        folder=opened.root / (table.reference or ""),
        max_score=float(judge.maximum),
        fates=fates,
        stale=tuple(sorted(table.equivalent.keys() - {mutant.id for mutant in mutants})),
    )
    if out is not None:
        from grader.authoring.mutate.report import write_page

        write_page(found, Path(out))
    return found


class _Judge:
    """Runs no more tests than it takes to learn a mutant's fate."""

    def __init__(self, assignment: Assignment, baseline: ReferenceRun, trial: PlainRun) -> None:
        self.maximum = sum((exact(suite.points) for suite in assignment.table.suites), Fraction())
        self._assignment = assignment
        self._reference = assignment.reference or {}
        self._baseline = _impatient(baseline, assignment.table.limits.seconds)
        self._stakes = stakes_of(assignment, self._baseline)
        self._lines = trial.lines
        self._catches: defaultdict[str, set[Stake]] = defaultdict(set)

    def fate(self, mutant: Mutant, grader: Grader) -> Fate:
        source = self._reference[mutant.file]
        changed = mutant.planted_in(source)
        submission = Submission(mutant.id, {**self._reference, mutant.file: changed}, {})
        scope = mutant.id.rpartition(":")[0]
        reason = self._assignment.table.equivalent.get(mutant.id)

        def failing(stakes: Sequence[Stake], *, first_only: bool) -> list[Stake]:
            if not stakes:
                return []
            grader.adopt(with_only(self._baseline, stakes))
            run = grader.run(submission, second_try=False, stop_at_failure=first_only)
            failed = {
                (suite, test.id)
                for suite, tests in run.suites.items()
                for test in tests
                if test.outcome != "passed"
            }
            return [stake for stake in stakes if (stake.suite.name, stake.id) in failed]

        # A suite that judges other files would pass at its second try, beside the reference's.
        stakes = [s for s in self._stakes if mutant.file in (s.suite.judges or [mutant.file])]
        lines = {(mutant.file, line) for line in mutant.lines}
        near = [s for s in stakes if not lines.isdisjoint(self._lines.get(s.test.key, lines))]
        if 2 * _points(near) > self.maximum:
            failed = failing(near, first_only=False)
        else:
            # The test that caught a neighbour is the likeliest to catch this one too.
            visible = [s for s in near if not s.is_hidden]
            proven = [s for s in visible if s in self._catches[scope]][-_FAVOURITES:]
            failed = (
                failing(proven, first_only=True)
                or failing([s for s in visible if s not in proven], first_only=True)
                or failing([s for s in near if s.is_hidden], first_only=True)
            )
            self._catches[scope].update(failed)
        if not failed and reason is None:  # a survivor is never taken on trust
            failed = failing([s for s in stakes if s not in near], first_only=True)
        first = min(failed, key=lambda stake: stake.is_hidden, default=None)
        return Fate(
            mutant=mutant,
            diff=tuple(unified(source, changed)),
            caught_by=first.suite.visibility if first else None,
            test=first.id if first else None,
            reached=bool(near or failed),
            cost=float(_points(failed)) if 2 * _points(failed) > self.maximum else None,
            reason=reason,
        )


def _points(stakes: Iterable[Stake]) -> Fraction:
    return sum((stake.points for stake in stakes), Fraction())


def _impatient(baseline: ReferenceRun, seconds: float) -> ReferenceRun:
    """Many mutants loop for ever, and each would use the whole limit."""
    groups = {}
    for visibility, group in baseline.groups.items():
        tests = []
        for test in group.tests:
            enough = max(_SHORTEST_LIMIT, _REFERENCE_FACTOR * test.seconds)
            tests.append(replace(test, limit=min(test.limit or seconds, enough)))
        groups[visibility] = replace(group, tests=tests)
    return replace(baseline, groups=groups)


def _in_parallel(
    judge: _Judge,
    graders: list[Grader],
    mutants: list[Mutant],
    progress: Callable[[int, int], None] | None,
) -> tuple[Fate, ...]:
    """Threads will do, because each grader's work is done in processes of its own."""
    idle, own = list(graders), threading.local()

    def fate_of(mutant: Mutant) -> Fate:
        if not hasattr(own, "grader"):
            own.grader = idle.pop()
        return judge.fate(mutant, own.grader)

    pool = ThreadPoolExecutor(len(graders))
    fates = []
    try:
        for fate in pool.map(fate_of, mutants):
            fates.append(fate)
            if progress:
                progress(len(fates), len(mutants))
    finally:
        pool.shutdown(cancel_futures=True)
    return tuple(fates)
