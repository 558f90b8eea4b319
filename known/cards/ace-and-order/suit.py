"""The suits of playing cards."""

from enum import Enum


class Suit(Enum):
    """The four suits, lowest first. Each member's value is its symbol."""

    _symbol: str

    CLUBS = "C"
    DIAMONDS = "D"
    HEARTS = "H"
    SPADES = "S"

    def __init__(self, symbol: str) -> None:
        """Keep the symbol. Python calls this once for each member, with its value."""
        self._symbol = symbol

    def __str__(self) -> str:
        """Return the symbol, such as `C`."""
        return self._symbol
