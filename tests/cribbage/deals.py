"""Deals written as text. In `4H 2H KC 3C + 9D`, the starter follows the plus sign.

A rule's tests should fail only for a mistake in that rule. So their hands avoid whatever another
rule scores, rightly or by a usual slip: a jack, two cards worth 10, three cards of one suit.

The game does not always allow that: a double run has a pair in it. Such a test asks `fair_total`
what to expect.
"""

from card import Card
from counter import Counter

_LABELS = ["A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K"]
_DECK = {label + suit: Card(suit, label) for suit in "CDHS" for label in _LABELS}


def cards_of(deal):
    """The five cards of a deal, with the starter last."""
    return [_DECK[name] for name in deal.split() if name != "+"]


def counter_for(deal):
    hand = cards_of(deal)
    return Counter(hand, hand[-1])


def score(deal):
    return counter_for(deal).count_points()


def fair_total(deal, total, plain):
    """The score to expect of `deal`: its right `total`, unless another rule's mistake shifts that.

    `plain` is a deal and its right total. It lacks the points that the test is about, and is the
    same to every other rule. So if both are off by the same amount, another rule is to blame.
    """
    plain_deal, plain_total = plain
    points = score(plain_deal)
    if points == plain_total or not isinstance(points, int):
        return total
    shifted = total + points - plain_total
    return shifted if score(deal) == shifted else total


def rotations(deal):
    """The same deal four times, with each held card once in each place."""
    *held, _, starter = deal.split()
    return [" ".join([*held[i:], *held[:i], "+", starter]) for i in range(len(held))]
