"""A hand in a game of Blackjack."""

from collections.abc import Mapping
from typing import ClassVar

from card import Card
from rank import Rank

_ACE_DROP = 10  # an ace counted as 1 instead of 11


class BlackjackHand:
    """Starts with two cards, and takes more while it is worth less than 21."""

    _CARD_VALUES: ClassVar[Mapping[Rank, int]] = {
        Rank.TWO: 2,
        Rank.THREE: 3,
        Rank.FOUR: 4,
        Rank.FIVE: 5,
        Rank.SIX: 6,
        Rank.SEVEN: 7,
        Rank.EIGHT: 8,
        Rank.NINE: 9,
        Rank.TEN: 10,
        Rank.JACK: 10,
        Rank.QUEEN: 10,
        Rank.KING: 10,
        Rank.ACE: 11,
    }
    _MAX_VALUE: ClassVar[int] = 21

    _cards: list[Card]

    def __init__(self, c1: Card, c2: Card) -> None:
        """Start with `c1` and then `c2`."""
        self._cards = [c1, c2]
        self._aces = [c1.get_rank(), c2.get_rank()].count(Rank.ACE)

    def add_card(self, card: Card) -> None:
        """Add `card` at the end, unless the hand is already worth 21 or more."""
        if self.get_value() < self._MAX_VALUE:
            self._cards.append(card)
        # Mistake: an ace is counted even if the hand refused it.
        if card.get_rank() is Rank.ACE:
            self._aces += 1

    @staticmethod
    def get_card_values() -> dict[Rank, int]:
        """Return a copy of the value of each rank."""
        return dict(BlackjackHand._CARD_VALUES)

    def get_cards(self) -> list[Card]:
        """Return a copy of the cards, in the order they came."""
        return list(self._cards)

    def get_value(self) -> int:
        """Return the highest total that is at most 21, or else the lowest total."""
        ranks = [card.get_rank() for card in self._cards]
        value = sum(self._CARD_VALUES[rank] for rank in ranks)
        # Every ace starts at 11, and drops to 1 only while the hand is over the limit.
        for _ in range(self._aces):
            if value > self._MAX_VALUE:
                value -= _ACE_DROP
        return value

    def size(self) -> int:
        """Return the number of cards."""
        return len(self._cards)

    def __str__(self) -> str:
        """Return the cards in order, such as `[AS, 10D]`."""
        return "[" + ", ".join(str(card) for card in self._cards) + "]"
