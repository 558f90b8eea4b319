"""Ranks that sort by themselves."""

from enum import IntEnum


class Rank(IntEnum):
    """Numbered in the order of their definition."""

    def __new__(cls, symbol: str) -> "Rank":
        """Give the member the next number."""
        number = len(cls.__members__) + 2
        member = int.__new__(cls, number)
        member._value_ = number
        member._symbol = symbol
        return member

    TWO = "2"
    THREE = "3"
    FOUR = "4"
    FIVE = "5"
    SIX = "6"
    SEVEN = "7"
    EIGHT = "8"
    NINE = "9"
    TEN = "10"
    JACK = "J"
    QUEEN = "Q"
    KING = "K"
    ACE = "A"

    def __str__(self) -> str:
        """Show the symbol, not the number."""
        return self._symbol
