"""`grader mutate`: apply one fault at a time to the reference, and see which the tests catch."""

import contextlib
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from msgspec.structs import replace

from grader.authoring.mutate.tester import MutantResult, MutantTester
from grader.classroom.jobs.local import default_jobs
from grader.errors import InputError
from grader.grading.grader import Grader
from grader.languages.authoring import Mutant, choose_with_toolkit
from grader.rubric.load import load_rubric, open_assignment
from grader.rubric.model import Assignment
from grader.rubric.student_tests import without_student_tests

MOST_JOBS = 3
"""The most by default. Each job keeps two test processes, and all must fit in a small machine."""


@dataclass(frozen=True, kw_only=True)
class Mutation:
    """The results of all the mutants of an assignment."""

    assignment: str
    title: str
    folder: Path
    """The reference's folder."""
    max_score: float
    fates: tuple[MutantResult, ...]
    """The result of each mutant, by file and then by position."""
    stale: tuple[str, ...]
    """The IDs that the rubric lists as equivalent, but that no mutant has any more."""

    @property
    def caught(self) -> list[MutantResult]:
        return [result for result in self.fates if result.caught_by]

    @property
    def survivors(self) -> list[MutantResult]:
        """The mutants that pass every test, and are not listed as equivalent."""
        return [result for result in self.fates if not result.caught_by and not result.reason]

    @property
    def equivalent(self) -> list[MutantResult]:
        return [result for result in self.fates if not result.caught_by and result.reason]

    @property
    def hidden_only(self) -> list[MutantResult]:
        return [result for result in self.fates if result.caught_by == "hidden"]

    @property
    def costly(self) -> list[MutantResult]:
        """The mutants that lose more than half of the points, with the largest loss first."""
        costly = [result for result in self.fates if result.cost]
        return sorted(costly, key=lambda result: result.cost or 0, reverse=True)

    @property
    def percent_caught(self) -> Fraction:
        """The share that was caught, of the mutants that are not equivalent."""
        if not self.survivors:
            return Fraction(100)
        caught = len(self.caught)
        return Fraction(100 * caught, caught + len(self.survivors))


def mutate(
    *,
    rubric: Path | str | None = None,
    assignment: str | None = None,
    out: Path | str | None = None,
    jobs: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Mutation:
    """Grade every mutant of the reference, and write `mutants.html` into `out` if it is given.

    `progress` is called with how many mutants are done, and how many there are.
    """
    loaded = load_rubric(rubric)
    name, toolkit = choose_with_toolkit(loaded, assignment, "mutate")
    opened = without_student_tests(open_assignment(loaded, name))
    if not opened.table.suites:
        raise InputError(f"Students write all the tests of `{name}`, so there is none to measure.")
    table = opened.table
    reference = opened.reference or {}
    # The structure rules make a run sample live objects, which would only waste time here.
    without_structure = Assignment(**{**vars(opened), "table": replace(table, structure=None)})
    with contextlib.ExitStack() as stack:
        graders = [stack.enter_context(Grader(without_structure))]
        graders[0].warm()  # its processes start while the mutants are listed
        mutants = []
        for file in table.submit:
            mutants += toolkit.mutants(file, reference[file], opened.template[file])
        job_count = min(jobs or min(default_jobs(), MOST_JOBS), len(mutants))
        while len(graders) < job_count:
            graders.append(stack.enter_context(Grader(without_structure)))
        baseline = graders[0].baseline()
        for grader in graders:
            grader.warm()
        coverage = toolkit.run_plainly(opened, ["alone"], trace=True)
        tester = MutantTester(opened, baseline, coverage)
        results = _test_in_parallel(tester, graders, mutants, progress)
    mutation = Mutation(
        assignment=name,
        title=opened.title,
        folder=opened.root / (table.reference or ""),
        max_score=float(tester.max_score),
        fates=results,
        stale=tuple(sorted(table.equivalent.keys() - {mutant.id for mutant in mutants})),
    )
    if out is not None:
        from grader.authoring.mutate.report import write_page

        write_page(mutation, Path(out))
    return mutation


def _test_in_parallel(
    tester: MutantTester,
    graders: list[Grader],
    mutants: list[Mutant],
    progress: Callable[[int, int], None] | None,
) -> tuple[MutantResult, ...]:
    """Use a thread for each grader. That is enough, as each works in processes of its own."""
    unclaimed = list(graders)
    this_thread = threading.local()

    def test(mutant: Mutant) -> MutantResult:
        if not hasattr(this_thread, "grader"):
            this_thread.grader = unclaimed.pop()
        return tester.test(mutant, this_thread.grader)

    pool = ThreadPoolExecutor(len(graders))
    results = []
    try:
        for result in pool.map(test, mutants):
            results.append(result)
            if progress:
                progress(len(results), len(mutants))
    finally:
        pool.shutdown(cancel_futures=True)
    return tuple(results)
