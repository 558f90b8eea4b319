"""The Go Fish hand, on the containers of `collections`."""

from collections import Counter, defaultdict

from card import Card, bracketed
from rank import Rank


class GoFishHand:
    """Shows its ranks from the highest down."""

    _BOOK_SIZE = 4

    def __init__(self, cards) -> None:
        """Deal the first cards."""
        self._cards, self._books = defaultdict(set), set()
        self.add_cards(cards)
        if not self.get_rank_counts():
            raise ValueError("a hand needs a card")

    def add_card(self, card: Card) -> None:
        """Pick up a rank's cards, and put them back unless they are now a book."""
        rank = card.get_rank()
        group = self.remove_cards(rank) | {card}
        if len(group) < self._BOOK_SIZE:
            self._cards[rank] |= group
        else:
            self._books |= {rank}

    def add_cards(self, cards) -> None:
        """Add the cards one by one."""
        for card in cards:
            self.add_card(card)

    def get_books(self) -> set[Rank]:
        """Copy the books."""
        return {*self._books}

    def get_cards(self) -> dict[Rank, set[Card]]:
        """Copy the groups."""
        return defaultdict(set, {rank: group.copy() for rank, group in self._cards.items()})

    def get_rank_counts(self) -> dict[Rank, int]:
        """Tally the loose cards and the books."""
        loose = [card.get_rank() for group in self._cards.values() for card in group]
        return Counter(loose + list(self._books) * self._BOOK_SIZE)

    def remove_cards(self, rank: Rank) -> set[Card]:
        """Hand over a group."""
        return self._cards.pop(rank, None) or set()

    def size(self) -> int:
        """Count all the cards, less the books."""
        return self.get_rank_counts().total() - len(self._books) * self._BOOK_SIZE

    def __str__(self) -> str:
        """Show the groups and the books."""
        ranks = sorted(self._cards, reverse=True)
        groups = ", ".join(f"{rank!s}={bracketed(self._cards[rank])}" for rank in ranks)
        return f"CARDS: {{{groups}}}\nBOOKS: {bracketed(sorted(self._books, reverse=True))}"
