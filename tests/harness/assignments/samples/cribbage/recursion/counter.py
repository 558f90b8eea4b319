"""Cribbage scoring that tries long runs before short ones."""

from power_set import PowerSet


class Counter:
    """Asks the power set for the subsets of one size at a time."""

    def __init__(self, cards, cut):
        """`cut` is the starter."""
        self._cardps, self._starter = PowerSet(cards), cut

    def count_points(self):
        """The hand's score."""
        print("counting with", self._starter)  # a debug print that was left in
        pairs = sum(2 for left, right in self._sized(2) if left.get_label() == right.get_label())
        return pairs + self._runs(5) + self._fifteens(5) + self._suit_points()

    def _sized(self, size):
        """The subsets with `size` cards, as lists."""
        for i in range(self._cardps.get_length()):
            subset = self._cardps.get_set(i)
            if subset.get_length() == size:
                yield [subset.get_element(j) for j in range(size)]

    def _runs(self, size):
        """The runs of `size` cards or, failing that, the shorter ones."""
        if size < 3:
            return 0
        points = 0
        for cards in self._sized(size):
            ranks = {card.get_run_rank() for card in cards}
            if len(ranks) == size == max(ranks) - min(ranks) + 1:
                points += size
        return points or self._runs(size - 1)

    def _fifteens(self, size):
        """The fifteens of up to `size` cards."""
        if size < 2:
            return 0
        sums = [sum(card.get_fifteen_rank() for card in cards) for cards in self._sized(size)]
        return 2 * sums.count(15) + self._fifteens(size - 1)

    def _suit_points(self):
        """A flush and His Knobs."""
        held = next(cards for cards in self._sized(4) if self._starter not in cards)
        suit = self._starter.get_suit()
        points = sum(str(card) == f"J of {suit}" for card in held)
        if all(card.get_suit() == held[0].get_suit() for card in held):
            points += 4 + (held[0].get_suit() == suit)
        return points
