"""A hand in a game of Go Fish."""

from collections.abc import Collection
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
        raise NotImplementedError

    def add_card(self, card: Card) -> None:
        """Add `card`. The fourth card of a rank turns that rank into a book."""
        raise NotImplementedError

    def add_cards(self, cards: Collection[Card]) -> None:
        """Add each of `cards`."""
        raise NotImplementedError

    def get_books(self) -> set[Rank]:
        """Return a copy of the ranks of the books."""
        raise NotImplementedError

    def get_cards(self) -> dict[Rank, set[Card]]:
        """Return a deep copy of the loose cards, by rank."""
        raise NotImplementedError

    def get_rank_counts(self) -> dict[Rank, int]:
        """Return how many cards the hand has of each rank that it holds, books included."""
        raise NotImplementedError

    def remove_cards(self, rank: Rank) -> set[Card]:
        """Remove and return the loose cards of `rank`, which may be none."""
        raise NotImplementedError

    def size(self) -> int:
        """Return the number of loose cards."""
        raise NotImplementedError

    def __str__(self) -> str:
        """Return two lines, such as `CARDS: {10=[10C]}` and `BOOKS: []`."""
        raise NotImplementedError
