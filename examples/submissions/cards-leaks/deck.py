"""A deck of cards."""

from random import randint

from card import Card
from rank import Rank
from suit import Suit


class Deck:
    """52 cards to draw from."""

    def __init__(self):
        """Make every card, and then sort them."""
        self._cards = []
        for rank in Rank:
            for suit in Suit:
                self._cards.append(Card(rank, suit))
        self._cards.sort()

    def draw(self, count=None):
        """Draw one card, or a list of cards."""
        if count is None:
            if self.size() == 0:
                return None
            return self._cards.pop(0)
        drawn = []
        while len(drawn) < count and self.size() > 0:
            drawn.append(self.draw())
        return drawn

    def shuffle(self):
        """Swap each card with a random one at or before it."""
        for i in range(self.size()):
            j = randint(0, i)
            self._cards[i], self._cards[j] = self._cards[j], self._cards[i]

    def size(self):
        """How many cards are left."""
        return len(self._cards)

    def __str__(self):
        """The list as text."""
        return str(self._cards)
