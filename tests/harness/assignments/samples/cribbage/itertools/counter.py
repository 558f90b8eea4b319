"""Cribbage scoring from a tally of the ranks."""

import collections
import itertools
import math

from card import Card
from power_set import PowerSet


class Counter:
    """Finds fifteens in the power set, and pairs and runs by arithmetic."""

    def __init__(self, hand: list[Card], starter: Card) -> None:
        """Build the power set of the five cards."""
        self._cardps = PowerSet(tuple(hand))
        self._starter = starter

    def count_points(self) -> int:
        """Score the hand."""
        subsets = map(self._cardps.get_set, range(self._cardps.get_length()))
        groups = [list(map(subset.get_element, range(subset.get_length()))) for subset in subsets]
        cards = [group[0] for group in groups if len(group) == 1]
        tally = collections.Counter(card.get_run_rank() for card in cards)

        points = sum(2 for group in groups if sum(map(Card.get_fifteen_rank, group)) == 15)
        points += sum(count * (count - 1) for count in tally.values())
        # A stretch of ranks holds one run for each way to pick a card of every rank.
        for present, stretch in itertools.groupby(range(1, 14), key=lambda rank: rank in tally):
            counts = [tally[rank] for rank in stretch]
            if present and len(counts) >= 3:
                points += len(counts) * math.prod(counts)

        cards.remove(self._starter)
        suit = self._starter.get_suit()
        match list({card.get_suit() for card in cards}):
            case [only]:
                points += 5 if only == suit else 4
        return points + (("J", suit) in [(card.get_label(), card.get_suit()) for card in cards])

    @staticmethod
    def main() -> None:
        """Print the best hand's score."""
        hand = [Card("S", "J"), *(Card(suit, "5") for suit in "HDCS")]
        print(Counter(hand, hand[-1]).count_points())
