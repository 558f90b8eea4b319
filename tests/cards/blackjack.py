"""Blackjack hands written as text."""

from blackjack_hand import BlackjackHand
from notation import cards


def dealt(text):
    """A hand made from the first two cards, and then offered the others."""
    first, second, *others = cards(text)
    hand = BlackjackHand(first, second)
    for other in others:
        hand.add_card(other)
    return hand
