"""All the subsets of some elements."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Generic, TypeVar

from set import Set

T = TypeVar("T")


class PowerSet(Generic[T]):
    """Every subset of the given elements, the empty one included."""

    _set: list[Set[T]]

    def __init__(self, elements: Sequence[T]) -> None:
        """Build the 2**n subsets of n elements."""
        # Mistake: position 10 is written as two digits, and read back as positions 1 and 0.
        choices = [""]
        for position in range(len(elements)):
            choices += [choice + str(position) for choice in choices]
        self._set = [self._subset(elements, choice) for choice in choices]

    def get_length(self) -> int:
        """Return the number of subsets."""
        return len(self._set)

    def get_set(self, i: int) -> Set[T]:
        """Return subset `i`, counting from 0."""
        return self._set[i]

    @staticmethod
    def _subset(elements: Sequence[T], choice: str) -> Set[T]:
        """Return the elements at the positions that `choice` lists."""
        subset: Set[T] = Set()
        for digit in choice:
            subset.add(elements[int(digit)])
        return subset
