"""A node of a singly linked list. This file is provided: do not change it."""

from __future__ import annotations

from typing import Generic, TypeVar

T = TypeVar("T")


class LinearNode(Generic[T]):
    """Holds one element, and a link to the next node."""

    def __init__(self, element: T | None = None) -> None:
        """Make a node that links to nothing."""
        self._next: LinearNode[T] | None = None
        self._element = element

    def get_next(self) -> LinearNode[T] | None:
        """Return the next node, or None at the end of the list."""
        return self._next

    def set_next(self, node: LinearNode[T] | None) -> None:
        """Link this node to `node`."""
        self._next = node

    def get_element(self) -> T | None:
        """Return the element that this node holds."""
        return self._element

    def set_element(self, element: T) -> None:
        """Replace the element that this node holds."""
        self._element = element
