"""A hand in a game of Go Fish."""

from collections.abc import Collection, Iterable
from typing import ClassVar

from card import Card
from rank import Rank


class GoFishHand:
    """Loose cards grouped by rank, and the ranks of the completed books."""

    _BOOK_SIZE: ClassVar[int] = 4

    _cards: dict[Rank, set[Card]]
    _books: set[Rank]

    def __init__(self, cards: Collection[Card]) -> None:
        """Start with `cards`. Raise ValueError if there are none."""
        if not cards:
            raise ValueError("A hand starts with at least one card.")
        self._cards = {}
        self._books = set()
        self.add_cards(cards)

    def add_card(self, card: Card) -> None:
        """Add `card`. The fourth card of a rank turns that rank into a book."""
        rank = card.get_rank()
        self._cards.setdefault(rank, set()).add(card)
        if len(self._cards[rank]) == self._BOOK_SIZE:
            del self._cards[rank]
            self._books.add(rank)

    def add_cards(self, cards: Collection[Card]) -> None:
        """Add each of `cards`."""
        for card in cards:
            self.add_card(card)

    def get_books(self) -> set[Rank]:
        """Return a copy of the ranks of the books."""
        return set(self._books)

    def get_cards(self) -> dict[Rank, set[Card]]:
        """Return a deep copy of the loose cards, by rank."""
        return {rank: set(cards) for rank, cards in self._cards.items()}

    def get_rank_counts(self) -> dict[Rank, int]:
        """Return how many cards the hand has of each rank that it holds, books included."""
        loose = {rank: len(cards) for rank, cards in self._cards.items()}
        return loose | dict.fromkeys(self._books, self._BOOK_SIZE)

    def remove_cards(self, rank: Rank) -> set[Card]:
        """Remove and return the loose cards of `rank`, which may be none."""
        return self._cards.pop(rank, set())

    def size(self) -> int:
        """Return the number of loose cards."""
        return sum(len(cards) for cards in self._cards.values())

    def __str__(self) -> str:
        """Return two lines, such as `CARDS: {10=[10C]}` and `BOOKS: []`."""
        groups = ", ".join(f"{rank!s}={self._listed(cards)}" for rank, cards in self._cards.items())
        return f"CARDS: {{{groups}}}\nBOOKS: {self._listed(self._books)}"

    @staticmethod
    def _listed(items: Iterable[object]) -> str:
        """Return text such as `[2C, 2D]`."""
        return "[" + ", ".join(str(item) for item in items) + "]"
