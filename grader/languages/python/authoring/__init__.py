"""Templates, mutants and plain pytest runs of a Python reference.

Each part is imported at its first use, because LibCST is slow to load and only templates need it.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from grader.languages.authoring import Mutant, Order, Trial
    from grader.rubric.model import Assignment


class _Python:
    def derive(
        self, reference: Mapping[str, bytes], submit: Sequence[str], tests: Mapping[str, bytes]
    ) -> dict[str, bytes]:
        from grader.languages.python.authoring.template import derive

        return derive(reference, submit, tests)

    def unmarked_answers(
        self, file: str, solution: bytes, stub: bytes
    ) -> Iterator[tuple[int, str]]:
        from grader.languages.python.authoring.template import unmarked_answers

        return unmarked_answers(file, solution, stub)

    def mutants(self, file: str, solution: bytes, stub: bytes) -> list[Mutant]:
        from grader.languages.python.authoring.mutants import mutants_of

        return mutants_of(file, solution, stub) if file.endswith(".py") else []

    def run_plainly(
        self,
        assignment: Assignment,
        orders: Sequence[Order],
        *,
        trace: bool = False,
        hash_seed: int = 0,
        without: Sequence[str] = (),
    ) -> Trial:
        from grader.languages.python.authoring.plain_pytest import run_plainly

        return run_plainly(assignment, orders, trace=trace, hash_seed=hash_seed, without=without)


TOOLKIT = _Python()
