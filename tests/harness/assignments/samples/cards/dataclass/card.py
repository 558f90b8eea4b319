"""Cards as frozen records."""

from dataclasses import dataclass

from rank import Rank
from suit import Suit


@dataclass(frozen=True)
class Card:
    """The dataclass supplies the constructor, equality and the hash."""

    _rank: Rank
    _suit: Suit

    def __post_init__(self) -> None:
        """Refuse anything but a rank and a suit."""
        if not (isinstance(self._rank, Rank) and isinstance(self._suit, Suit)):
            raise TypeError("expected a Rank and a Suit")

    def get_rank(self) -> Rank:
        """Give the rank."""
        return self._rank

    def get_suit(self) -> Suit:
        """Give the suit."""
        return self._suit

    def __lt__(self, other: "Card") -> bool:
        """Compare by suit, then rank."""
        return (self._suit, self._rank) < (other._suit, other._rank)

    def __str__(self) -> str:
        """Join the two symbols."""
        return f"{self._rank!s}{self._suit!s}"


def bracketed(items) -> str:
    """Show cards or ranks as a list."""
    return f"[{', '.join(map(str, items))}]"


class Pile:
    """What a deck and a Blackjack hand have in common."""

    def __init__(self, cards) -> None:
        """Hold `cards` in order."""
        self._cards = list(cards)

    def size(self) -> int:
        """Count the cards."""
        return len(self._cards)

    def __str__(self) -> str:
        """List the cards."""
        return bracketed(self._cards)
