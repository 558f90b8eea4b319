"""A hand in a game of Blackjack."""

from collections.abc import Mapping
from typing import ClassVar

from card import Card
from rank import Rank


class BlackjackHand:
    """Starts with two cards, and takes more while it is worth less than 21."""

    _CARD_VALUES: ClassVar[Mapping[Rank, int]]  # Give this its value.
    _MAX_VALUE: ClassVar[int] = 21

    _cards: list[Card]

    def __init__(self, c1: Card, c2: Card) -> None:
        """Start with `c1` and then `c2`."""
        raise NotImplementedError

    def add_card(self, card: Card) -> None:
        """Add `card` at the end, unless the hand is already worth 21 or more."""
        raise NotImplementedError

    @staticmethod
    def get_card_values() -> dict[Rank, int]:
        """Return a copy of the value of each rank."""
        raise NotImplementedError

    def get_cards(self) -> list[Card]:
        """Return a copy of the cards, in the order they came."""
        raise NotImplementedError

    def get_value(self) -> int:
        """Return the highest total that is at most 21, or else the lowest total."""
        raise NotImplementedError

    def size(self) -> int:
        """Return the number of cards."""
        raise NotImplementedError

    def __str__(self) -> str:
        """Return the cards in order, such as `[AS, 10D]`."""
        raise NotImplementedError
