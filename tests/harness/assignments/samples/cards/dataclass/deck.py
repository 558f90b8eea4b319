"""The deck, as a kind of pile."""

import itertools
import random

from card import Card, Pile
from rank import Rank
from suit import Suit


class Deck(Pile):
    """A pile that starts with every card."""

    def __init__(self) -> None:
        """Pair each suit with each rank."""
        super().__init__(Card(rank, suit) for suit, rank in itertools.product(Suit, Rank))

    def draw(self, count=None):
        """Take a list of cards, or the single card from a list of one."""
        if count is None:
            return next(iter(self.draw(1)), None)
        return [self._cards.pop(0) for _ in range(min(count, self.size()))]

    def shuffle(self) -> None:
        """Sample all the cards."""
        self._cards = random.SystemRandom().sample(self._cards, self.size())
