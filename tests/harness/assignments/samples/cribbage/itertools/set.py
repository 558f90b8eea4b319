"""A typed linked set."""

from typing import Generic, Optional, TypeVar

from linear_node import LinearNode

Item = TypeVar("Item")


class Set(Generic[Item]):
    """Ignores an element that it already has."""

    def __init__(self) -> None:
        """Create the empty set."""
        self._set_start: Optional[LinearNode[Item]] = None

    def add(self, element: Item) -> None:
        """Push a new element on the front."""
        if not self.contains(element):
            rest, self._set_start = self._set_start, LinearNode[Item](element)
            self._set_start.set_next(rest)

    def get_length(self) -> int:
        """Count the nodes."""
        return len(self.__nodes())

    def get_element(self, i: int) -> Item:
        """Look in node `i`, which must exist."""
        if not 0 <= i < self.get_length():
            raise IndexError(i)
        return self.__nodes()[i].get_element()

    def contains(self, element: Item) -> bool:
        """Compare `element` with each node's."""
        return any(node.get_element() == element for node in self.__nodes())

    def __str__(self) -> str:
        """Show the oldest element first."""
        return " ".join(f"{node.get_element()}" for node in reversed(self.__nodes()))

    def __nodes(self) -> list:
        """Collect the nodes."""
        nodes = [self._set_start]
        while nodes[-1] is not None:
            nodes.append(nodes[-1].get_next())
        return nodes[:-1]
