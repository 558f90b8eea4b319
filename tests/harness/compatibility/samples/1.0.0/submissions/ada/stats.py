"""Figures of a list of numbers."""


class Amount:
    """A number that compares with plain numbers."""

    def __init__(self, value):
        """Hold the value."""
        self._value = value

    def __eq__(self, other):
        """Compare with a plain number."""
        return self._value == other


def total(numbers):
    """The sum."""
    return sum(numbers)


def largest(numbers):
    """The maximum."""
    return max(numbers)
