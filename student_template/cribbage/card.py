"""A playing card. This file is provided: do not change it."""

_LABELS = ("A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K")
_FACE_VALUE = 10


class Card:
    """One card. It defines no `__eq__`, so a card equals only itself."""

    def __init__(self, suit: str, label: str) -> None:
        """Make a card from a suit (S, H, D or C) and a label (A, 2 to 10, J, Q or K)."""
        self._suit = suit
        self._label = label

    def get_suit(self) -> str:
        """Return S, H, D or C."""
        return self._suit

    def get_label(self) -> str:
        """Return A, 2 to 10, J, Q or K."""
        return self._label

    def get_run_rank(self) -> int:
        """Return the card's place in a run, from 1 for an ace to 13 for a king."""
        return _LABELS.index(self._label) + 1

    def get_fifteen_rank(self) -> int:
        """Return what the card adds to a fifteen: 1 for an ace, 10 for a face card."""
        return min(self.get_run_rank(), _FACE_VALUE)

    def __str__(self) -> str:
        """Return text such as `10 of H`."""
        return f"{self._label} of {self._suit}"

    def __repr__(self) -> str:
        """Return text such as `Card('H', '10')`, which a printed list of cards shows."""
        return f"Card({self._suit!r}, {self._label!r})"
