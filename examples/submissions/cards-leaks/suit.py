"""The suit of a card."""

from enum import Enum


class Suit(Enum):
    """Each member has a number to sort by, and a symbol."""

    CLUBS = (1, "C")
    DIAMONDS = (2, "D")
    HEARTS = (3, "H")
    SPADES = (4, "S")

    def __init__(self, order, symbol):
        """Unpack the member's value."""
        self.order = order
        self._symbol = symbol

    def __str__(self):
        """The symbol."""
        return self._symbol

    def __repr__(self):
        """The symbol again, for lists and dicts."""
        return self._symbol
