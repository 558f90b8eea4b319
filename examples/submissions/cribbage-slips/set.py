"""A set stored as a linked list."""

from linear_node import LinearNode


class Set:
    """Keeps its elements in the order they were added."""

    def __init__(self):
        """Start with no nodes."""
        self._set_start = None
        self._size = 0

    def add(self, element):
        """Attach a new node at the end."""
        new_node = LinearNode(element)
        self._size += 1
        if self._set_start is None:
            self._set_start = new_node
            return
        current = self._set_start
        while current.get_next() is not None:
            current = current.get_next()
        current.set_next(new_node)

    def get_length(self):
        """How many elements there are."""
        return self._size

    def get_element(self, i):
        """Step past i nodes and return the element there."""
        current = self._set_start
        for _ in range(i):
            current = current.get_next()
        return current.get_element()

    def contains(self, element):
        """Search the list for an equal element."""
        for i in range(self.get_length()):
            if self.get_element(i) == element:
                return True
        return False

    def __str__(self):
        """Each element, followed by a space."""
        text = ""
        for i in range(self.get_length()):
            text += str(self.get_element(i)) + " "
        return text
