"""The Blackjack hand, as a kind of pile."""

from types import MappingProxyType

from card import Card, Pile
from rank import Rank


class BlackjackHand(Pile):
    """Considers every total that its aces allow."""

    _CARD_VALUES = MappingProxyType(dict(zip(Rank, [*range(2, 11), 10, 10, 10, 11])))
    _MAX_VALUE = 21

    def __init__(self, c1: Card, c2: Card) -> None:
        """Hold the two cards."""
        super().__init__((c1, c2))

    def add_card(self, card: Card) -> None:
        """Hit, if that is allowed."""
        if self.get_value() < self._MAX_VALUE:
            self._cards += [card]

    @classmethod
    def get_card_values(cls) -> dict[Rank, int]:
        """Copy the table."""
        return {**cls._CARD_VALUES}

    def get_cards(self) -> list[Card]:
        """Copy the cards."""
        return [*self._cards]

    def get_value(self) -> int:
        """Pick the best total."""
        totals = {0}
        for card in self._cards:
            rank = card.get_rank()
            options = (1, 11) if rank is Rank.ACE else (self._CARD_VALUES[rank],)
            totals = {total + option for total in totals for option in options}
        return max((total for total in totals if total <= self._MAX_VALUE), default=min(totals))
