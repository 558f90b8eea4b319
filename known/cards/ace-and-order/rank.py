"""The ranks of playing cards."""

from enum import Enum


class Rank(Enum):
    """The thirteen ranks, lowest first. Each member's value is its symbol."""

    _symbol: str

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

    def __init__(self, symbol: str) -> None:
        """Keep the symbol. Python calls this once for each member, with its value."""
        self._symbol = symbol

    def __str__(self) -> str:
        """Return the symbol, such as `10` or `J`."""
        return self._symbol
