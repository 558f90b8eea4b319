"""A Go Fish hand."""

import copy


class GoFishHand:
    """Cards by rank, and finished books."""

    _BOOK_SIZE = 4

    def __init__(self, cards):
        """Take the starting cards."""
        if len(cards) == 0:
            raise ValueError("no cards")
        self._cards = {}
        self._books = set()
        self.add_cards(cards)

    def add_card(self, card):
        """Add one card."""
        self.add_cards([card])

    def add_cards(self, cards):
        """Add all the cards, and then look for books."""
        for card in cards:
            if card.get_rank() not in self._cards:
                self._cards[card.get_rank()] = set()
            self._cards[card.get_rank()].add(card)
        for rank in list(self._cards):
            if len(self._cards[rank]) == GoFishHand._BOOK_SIZE:
                self._cards.pop(rank)
                self._books.add(rank)

    def get_books(self):
        """A copy of the books."""
        return self._books.copy()

    def get_cards(self):
        """A copy of the cards."""
        return copy.copy(self._cards)

    def get_rank_counts(self):
        """How many cards of each rank."""
        counts = {}
        for rank in self._books:
            counts[rank] = GoFishHand._BOOK_SIZE
        for rank in self._cards:
            counts[rank] = len(self._cards[rank])
        return counts

    def remove_cards(self, rank):
        """Give up the cards of one rank."""
        if rank not in self._cards:
            return set()
        return self._cards.pop(rank)

    def size(self):
        """How many cards are not in books."""
        total = 0
        for rank in self._cards:
            total += len(self._cards[rank])
        return total

    def __str__(self):
        """The cards and the books, on two lines."""
        parts = []
        for rank in self._cards:
            parts.append(f"{rank}={sorted(self._cards[rank], reverse=True)}")
        return "CARDS: {" + ", ".join(parts) + "}\nBOOKS: " + str(list(self._books))
