"""The rank of a card."""

from enum import Enum


class Rank(Enum):
    """Each member has a number to sort by, and a symbol."""

    TWO = (2, "2")
    THREE = (3, "3")
    FOUR = (4, "4")
    FIVE = (5, "5")
    SIX = (6, "6")
    SEVEN = (7, "7")
    EIGHT = (8, "8")
    NINE = (9, "9")
    TEN = (10, "10")
    JACK = (11, "J")
    QUEEN = (12, "Q")
    KING = (13, "K")
    ACE = (14, "A")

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
