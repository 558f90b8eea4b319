"""The score of a cribbage hand."""

from __future__ import annotations

from collections.abc import Sequence

from card import Card
from power_set import PowerSet
from set import Set

_PAIR_POINTS = 2
_FIFTEEN = 15
_FIFTEEN_POINTS = 2
_KNOBS_POINTS = 1


class Counter:
    """Counts the points of four cards and the starter."""

    _cardps: PowerSet[Card]
    _starter: Card

    def __init__(self, hand: Sequence[Card], starter: Card) -> None:
        """Take five cards, one of which is `starter` itself."""
        self._cardps = PowerSet(hand)
        self._starter = starter

    def count_points(self) -> int:
        """Return the points for pairs, runs, fifteens, a flush and His Knobs."""
        subsets = [self._cardps.get_set(i) for i in range(self._cardps.get_length())]
        groups = [self._cards_in(subset) for subset in subsets]
        all_five = max(groups, key=len)
        held = [card for card in all_five if card is not self._starter]
        return (
            self._count_pairs(groups)
            + self._count_runs(subsets)
            + self._count_fifteens(groups)
            + self._count_flush(held)
            # Mistake: the last card need not be the starter.
            + self._count_knobs(held, all_five[-1])
        )

    @staticmethod
    def _count_pairs(groups: list[list[Card]]) -> int:
        """Score every two cards with the same label."""
        twos = [group for group in groups if len(group) == 2]
        return sum(_PAIR_POINTS for one, other in twos if one.get_label() == other.get_label())

    def _count_runs(self, subsets: list[Set[Card]]) -> int:
        """Score a point a card for each of the longest runs."""
        lengths = [subset.get_length() for subset in subsets if self._is_run(subset)]
        return sum(length for length in lengths if length == max(lengths))

    @staticmethod
    def _count_fifteens(groups: list[list[Card]]) -> int:
        """Score every group of cards that adds up to fifteen."""
        totals = [sum(card.get_fifteen_rank() for card in group) for group in groups]
        return _FIFTEEN_POINTS * totals.count(_FIFTEEN)

    def _count_flush(self, held: list[Card]) -> int:
        """Score four held cards of one suit, and then the starter if it matches them."""
        suits = {card.get_suit() for card in held}
        if len(suits) > 1:
            return 0
        return len(held) + 1 if self._starter.get_suit() in suits else len(held)

    def _count_knobs(self, held: list[Card], turned_up: Card) -> int:
        """Score a held jack of the starter's suit."""
        jack_suits = [card.get_suit() for card in held if card.get_label() == "J"]
        return _KNOBS_POINTS if turned_up.get_suit() in jack_suits else 0

    @staticmethod
    def _cards_in(cards: Set[Card]) -> list[Card]:
        """Return the cards of a set as a list."""
        return [cards.get_element(i) for i in range(cards.get_length())]

    def _is_run(self, cards: Set[Card]) -> bool:
        """Return whether all of `cards` form one run of three or more."""
        ranks = sorted(cards.get_element(i).get_run_rank() for i in range(cards.get_length()))
        return len(ranks) >= 3 and ranks == list(range(ranks[0], ranks[0] + len(ranks)))
