"""All the subsets of some elements."""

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
        """Return the elements whose bits are 1 in `number`."""
        subset: Set[T] = Set()
        for position, element in enumerate(elements):
            if number & (1 << position):
                subset.add(element)
        return subset
