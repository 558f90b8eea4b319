"""A deck of playing cards."""

from card import Card


class Deck:
    """The cards that have not been drawn yet, top card first."""

    _cards: list[Card]

    def __init__(self) -> None:
        """Make a deck of all 52 cards, in sorted order."""
        raise NotImplementedError

    def draw(self, count: int | None = None) -> Card | list[Card] | None:
        """Remove and return the top card (None if empty), or a list of up to `count` cards."""
        raise NotImplementedError

    def shuffle(self) -> None:
        """Put the remaining cards in a random order."""
        raise NotImplementedError

    def size(self) -> int:
        """Return the number of cards left."""
        raise NotImplementedError

    def __str__(self) -> str:
        """Return the cards from the top, such as `[2C, 3C]`."""
        raise NotImplementedError
