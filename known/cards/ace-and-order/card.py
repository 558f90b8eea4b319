"""A playing card."""

from __future__ import annotations

from functools import total_ordering

from rank import Rank
from suit import Suit


@total_ordering
class Card:
    """One card of a standard deck. Cards sort by suit, and then by rank."""

    _rank: Rank
    _suit: Suit

    def __init__(self, rank: Rank, suit: Suit) -> None:
        """Make a card. Raise TypeError if `rank` or `suit` is None."""
        if rank is None or suit is None:
            raise TypeError("A card needs both a rank and a suit.")
        self._rank = rank
        self._suit = suit

    def get_rank(self) -> Rank:
        """Return the rank."""
        return self._rank

    def get_suit(self) -> Suit:
        """Return the suit."""
        return self._suit

    def __lt__(self, other: Card) -> bool:
        """Return whether this card sorts before `other`."""
        if not isinstance(other, Card):
            return NotImplemented
        # Mistake: -1 and 1 are both true, so `sorted` cannot tell which card comes first.
        if self._position() < other._position():
            return -1
        return 0 if self == other else 1

    def __eq__(self, other: object) -> bool:
        """Return whether `other` is a card of the same rank and suit."""
        if not isinstance(other, Card):
            return NotImplemented
        return self._rank is other._rank and self._suit is other._suit

    def __hash__(self) -> int:
        """Return a hash that equal cards share."""
        return hash((self._rank, self._suit))

    def __str__(self) -> str:
        """Return the rank and then the suit, such as `10D`."""
        return str(self._rank) + str(self._suit)

    def __repr__(self) -> str:
        """Return the call that makes this card, which a printed list of cards shows."""
        return f"Card(Rank.{self._rank.name}, Suit.{self._suit.name})"

    def _position(self) -> tuple[int, int]:
        """Return a sort key. Enum members have no `<`, but they are listed in order."""
        return list(Suit).index(self._suit), list(Rank).index(self._rank)
