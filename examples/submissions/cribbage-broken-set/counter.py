"""Scores a cribbage hand."""

from card import Card
from power_set import PowerSet


class Counter:
    """Goes through the power set once for each rule."""

    def __init__(self, hand, starter):
        """Remember the starter and all the combinations of cards."""
        self._starter = starter
        self._cardps = PowerSet(hand)

    def count_points(self):
        """Add up the five rules."""
        points = self._runs()
        for i in range(self._cardps.get_length()):
            cards = self._cardps.get_set(i)
            points += self._pair(cards) + self._fifteen(cards)
            points += self._flush(cards) + self._knobs(cards)
        return points

    def _pair(self, cards):
        """2 if the set is a pair."""
        if cards.get_length() != 2:
            return 0
        if cards.get_element(0).get_label() == cards.get_element(1).get_label():
            return 2
        return 0

    def _fifteen(self, cards):
        """2 if the set adds up to 15."""
        total = 0
        for i in range(cards.get_length()):
            total += cards.get_element(i).get_fifteen_rank()
        return 2 if total == 15 else 0

    def _flush(self, cards):
        """4 or 5 if the set is the four held cards, all of one suit."""
        if cards.get_length() != 4 or cards.contains(self._starter):
            return 0
        suit = cards.get_element(0).get_suit()
        for i in range(1, 4):
            if cards.get_element(i).get_suit() != suit:
                return 0
        return 5 if self._starter.get_suit() == suit else 4

    def _knobs(self, cards):
        """1 if the set is just the jack of the starter's suit."""
        if cards.get_length() != 1 or cards.contains(self._starter):
            return 0
        card = cards.get_element(0)
        if card.get_label() == "J" and card.get_suit() == self._starter.get_suit():
            return 1
        return 0

    def _runs(self):
        """The points for the longest runs."""
        longest = 0
        points = 0
        for i in range(self._cardps.get_length()):
            cards = self._cardps.get_set(i)
            if self._is_run(cards):
                if cards.get_length() > longest:
                    longest = cards.get_length()
                    points = 0
                if cards.get_length() == longest:
                    points += longest
        return points

    def _is_run(self, cards):
        """Return whether all of `cards` form one run of three or more."""
        ranks = sorted(cards.get_element(i).get_run_rank() for i in range(cards.get_length()))
        return len(ranks) >= 3 and ranks == list(range(ranks[0], ranks[0] + len(ranks)))


def main():
    """Try the first hand of the handout."""
    hand = [Card("H", "4"), Card("H", "2"), Card("C", "K"), Card("C", "3"), Card("D", "9")]
    print(Counter(hand, hand[4]).count_points())


if __name__ == "__main__":
    main()
