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
        raise NotImplementedError

    def get_rank(self) -> Rank:
        """Return the rank."""
        raise NotImplementedError

    def get_suit(self) -> Suit:
        """Return the suit."""
        raise NotImplementedError

    def __lt__(self, other: Card) -> bool:
        """Return whether this card sorts before `other`."""
        raise NotImplementedError

    def __eq__(self, other: object) -> bool:
        """Return whether `other` is a card of the same rank and suit."""
        raise NotImplementedError

    def __hash__(self) -> int:
        """Return a hash that equal cards share."""
        raise NotImplementedError

    def __str__(self) -> str:
        """Return the rank and then the suit, such as `10D`."""
        raise NotImplementedError
