"""One playing card."""


class Card:
    """A rank and a suit."""

    def __init__(self, rank, suit):
        """Check and store both."""
        if rank is None:
            raise TypeError("rank is None")
        if suit is None:
            raise TypeError("suit is None")
        self._rank = rank
        self._suit = suit

    def get_rank(self):
        """The rank."""
        return self._rank

    def get_suit(self):
        """The suit."""
        return self._suit

    def __lt__(self, other):
        """Suit first, then rank."""
        if self._suit != other.get_suit():
            return self._suit.order < other.get_suit().order
        return self._rank.order < other.get_rank().order

    def __eq__(self, other):
        """Same rank and same suit."""
        if not isinstance(other, Card):
            return False
        return self._rank == other.get_rank() and self._suit == other.get_suit()

    def __hash__(self):
        """Equal cards have equal text."""
        return hash(str(self))

    def __str__(self):
        """For example 10D."""
        return f"{self._rank}{self._suit}"

    def __repr__(self):
        """The same, so that a list of cards prints properly."""
        return str(self)
