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
        self._set = [self._subset(elements, number) for number in range(2 ** len(elements))]

    def get_length(self) -> int:
        """Return the number of subsets."""
        return len(self._set)

    def get_set(self, i: int) -> Set[T]:
        """Return subset `i`, counting from 0."""
        return self._set[i]

    @staticmethod
    def _subset(elements: Sequence[T], number: int) -> Set[T]:
        """Return the elements whose binary digits are 1 in `number`, read from the left."""
        digits = format(number, "b").zfill(len(elements))
        subset: Set[T] = Set()
        for position, element in enumerate(elements):
            if digits[position] == "1":
                subset.add(element)
        return subset
