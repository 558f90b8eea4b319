"""The suits of playing cards."""

from enum import Enum


class Suit(Enum):
    """The four suits, lowest first. Each member's value is its symbol."""

    _symbol: str

    CLUBS = "C"
    DIAMONDS = "D"
    HEARTS = "H"
    SPADES = "S"

    # Add `__init__`. Python calls it with each member's value.

    def __str__(self) -> str:
        """Return the symbol, such as `C`."""
        raise NotImplementedError
