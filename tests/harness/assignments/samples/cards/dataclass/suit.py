"""Suits that sort by themselves."""

from enum import IntEnum


class Suit(IntEnum):
    """Numbered in the order of their definition."""

    def __new__(cls, symbol: str) -> "Suit":
        """Give the member the next number."""
        number = len(cls.__members__) + 1
        member = int.__new__(cls, number)
        member._value_ = number
        member._symbol = symbol
        return member

    CLUBS = "C"
    DIAMONDS = "D"
    HEARTS = "H"
    SPADES = "S"

    def __str__(self) -> str:
        """Show the symbol, not the number."""
        return self._symbol
