"""A collection kept in a singly linked list."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Generic, TypeVar

from linear_node import LinearNode

T = TypeVar("T")


class Set(Generic[T]):
    """Elements of any type, in no particular order."""

    _set_start: LinearNode[T] | None

    def __init__(self) -> None:
        """Make an empty set."""
        self._set_start = None

    def add(self, element: T) -> None:
        """Put `element` in a new node of the list."""
        if self._set_start is None:
            self._set_start = LinearNode(element)
            return
        last = self._set_start
        while last.get_next() is not None:
            last = last.get_next()
        last.set_next(LinearNode(element))

    def get_length(self) -> int:
        """Return the number of elements."""
        return sum(1 for _ in self._elements())

    def get_element(self, i: int) -> T:
        """Return the element in node `i`, counting from 0."""
        node = self._set_start
        for _ in range(i):
            node = node.get_next()
        return node.get_element()

    def contains(self, element: T) -> bool:
        """Return whether some element equals `element`."""
        return element in self._elements()

    def __str__(self) -> str:
        """Return the elements, separated by spaces."""
        return " ".join(str(element) for element in self._elements())

    def _elements(self) -> Iterator[T]:
        """Walk the list from its front."""
        node = self._set_start
        while node is not None:
            yield node.get_element()
            node = node.get_next()
