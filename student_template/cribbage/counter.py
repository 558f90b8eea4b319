"""The score of a cribbage hand."""

from __future__ import annotations

from collections.abc import Sequence

from card import Card
from power_set import PowerSet
from set import Set


class Counter:
    """Counts the points of four cards and the starter."""

    _cardps: PowerSet[Card]
    _starter: Card

    def __init__(self, hand: Sequence[Card], starter: Card) -> None:
        """Take five cards, one of which is `starter` itself."""
        raise NotImplementedError

    def count_points(self) -> int:
        """Return the points for pairs, runs, fifteens, a flush and His Knobs."""
        raise NotImplementedError

    def _is_run(self, cards: Set[Card]) -> bool:
        """Return whether all of `cards` form one run of three or more."""
        ranks = sorted(cards.get_element(i).get_run_rank() for i in range(cards.get_length()))
        return len(ranks) >= 3 and ranks == list(range(ranks[0], ranks[0] + len(ranks)))
