"""A deck of playing cards."""

import random

from card import Card
from rank import Rank
from suit import Suit


class Deck:
    """The cards that have not been drawn yet, top card first."""

    _cards: list[Card]

    def __init__(self) -> None:
        """Make a deck of all 52 cards, in sorted order."""
        self._cards = [Card(rank, suit) for suit in Suit for rank in Rank]

    def draw(self, count: int | None = None) -> Card | list[Card] | None:
        """Remove and return the top card (None if empty), or a list of up to `count` cards."""
        if count is None:
            return self._cards.pop(0) if self._cards else None
        # A negative bound would make the slices count from the bottom.
        count = max(count, 0)
        drawn = self._cards[:count]
        self._cards = self._cards[count:]
        return drawn

    def shuffle(self) -> None:
        """Put the remaining cards in a random order."""
        random.shuffle(self._cards)

    def size(self) -> int:
        """Return the number of cards left."""
        return len(self._cards)

    def __str__(self) -> str:
        """Return the cards from the top, such as `[2C, 3C]`."""
        return "[" + ", ".join(str(card) for card in self._cards) + "]"
