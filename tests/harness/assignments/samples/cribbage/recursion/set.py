"""A linked set whose methods recurse down the list."""

import linear_node


def _items(node):
    """The elements from `node` onwards."""
    return [] if node is None else [node.get_element(), *_items(node.get_next())]


class Set:
    """A new element goes just behind the first node."""

    __slots__ = ("_set_start",)

    def __init__(self):
        """No nodes yet."""
        self._set_start = None

    def add(self, item):
        """Link in a node, and fill it afterwards."""
        node = linear_node.LinearNode()
        if self._set_start:
            node.set_next(self._set_start.get_next())
            self._set_start.set_next(node)
        else:
            self._set_start = node
        node.set_element(item)

    def get_length(self):
        """The number of items."""
        return len(_items(self._set_start))

    def get_element(self, index):
        """The item at `index`."""
        return _items(self._set_start)[index]

    def contains(self, item):
        """Whether an equal item is here."""
        return _items(self._set_start).count(item) > 0

    def __str__(self):
        """The items, with spaces between them."""
        return " ".join(map(str, _items(self._set_start)))
