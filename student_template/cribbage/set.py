"""A collection kept in a singly linked list."""

from __future__ import annotations

from typing import Generic, TypeVar

from linear_node import LinearNode

T = TypeVar("T")


class Set(Generic[T]):
    """Elements of any type, in no particular order."""

    _set_start: LinearNode[T] | None

    def __init__(self) -> None:
        """Make an empty set."""
        raise NotImplementedError

    def add(self, element: T) -> None:
        """Put `element` in a new node of the list."""
        raise NotImplementedError

    def get_length(self) -> int:
        """Return the number of elements."""
        raise NotImplementedError

    def get_element(self, i: int) -> T:
        """Return the element in node `i`, counting from 0."""
        raise NotImplementedError

    def contains(self, element: T) -> bool:
        """Return whether some element equals `element`."""
        raise NotImplementedError

    def __str__(self) -> str:
        """Return the elements, separated by spaces."""
        raise NotImplementedError
