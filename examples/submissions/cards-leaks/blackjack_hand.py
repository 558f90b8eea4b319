"""A Blackjack hand."""

from rank import Rank


def make_values():
    """Build the table of card values."""
    values = {}
    for rank in Rank:
        values[rank] = min(rank.order, 10)
    values[Rank.ACE] = 11
    return values


class BlackjackHand:
    """Keeps its value up to date as cards come."""

    _CARD_VALUES = make_values()
    _MAX_VALUE = 21

    def __init__(self, first, second):
        """Take the first two cards."""
        self._cards = []
        self._value = 0
        self._high_aces = 0
        self.add_card(first)
        self.add_card(second)

    def add_card(self, card):
        """Take the card if the hand is below 21."""
        if self._value >= BlackjackHand._MAX_VALUE:
            return
        self._cards.append(card)
        self._value += BlackjackHand._CARD_VALUES[card.get_rank()]
        if card.get_rank() == Rank.ACE:
            self._high_aces += 1
        while self._value > BlackjackHand._MAX_VALUE and self._high_aces > 0:
            self._value -= 10
            self._high_aces -= 1

    @staticmethod
    def get_card_values():
        """A copy of the table."""
        return BlackjackHand._CARD_VALUES.copy()

    def get_cards(self):
        """A copy of the cards."""
        return self._cards

    def get_value(self):
        """The running value."""
        return self._value

    def size(self):
        """How many cards there are."""
        return len(self._cards)

    def __str__(self):
        """The list as text."""
        return str(self._cards)
