"""Deals written as text. In `4H 2H KC 3C + 9D`, the starter follows the plus sign."""

from functools import cache

from card import Card
from counter import Counter


@cache
def _card(name):
    return Card(name[-1], name[:-1])


def cards_of(deal):
    """The five cards of a deal, with the starter last."""
    return [_card(name) for name in deal.split() if name != "+"]


def counter_for(deal):
    hand = cards_of(deal)
    return Counter(hand, hand[-1])


def score(deal):
    return counter_for(deal).count_points()


def rotations(deal):
    """The same deal four times, with each held card once in each place."""
    *held, _, starter = deal.split()
    return [" ".join([*held[i:], *held[:i], "+", starter]) for i in range(len(held))]
