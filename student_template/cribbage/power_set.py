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
        raise NotImplementedError

    def get_length(self) -> int:
        """Return the number of subsets."""
        raise NotImplementedError

    def get_set(self, i: int) -> Set[T]:
        """Return subset `i`, counting from 0."""
        raise NotImplementedError
