"""Cards written as text, such as `10D`, and hands read back as plain values."""

import re

from card import Card
from rank import Rank
from suit import Suit

RANKS = {
    "2": "TWO",
    "3": "THREE",
    "4": "FOUR",
    "5": "FIVE",
    "6": "SIX",
    "7": "SEVEN",
    "8": "EIGHT",
    "9": "NINE",
    "10": "TEN",
    "J": "JACK",
    "Q": "QUEEN",
    "K": "KING",
    "A": "ACE",
}
SUITS = {"C": "CLUBS", "D": "DIAMONDS", "H": "HEARTS", "S": "SPADES"}
SORTED_DECK = [symbol + suit for suit in SUITS for symbol in RANKS]


def rank(symbol):
    return getattr(Rank, RANKS[symbol])


def card(name):
    return Card(rank(name[:-1]), getattr(Suit, SUITS[name[-1]]))


def cards(text):
    return [card(name) for name in text.split()]


def names(items):
    """Cards or ranks as text, in their order."""
    return [str(item) for item in items]


def by_symbol(mapping):
    """A mapping from ranks, as a dict from their symbols."""
    return {str(key): value for key, value in mapping.items()}


def loose_cards(hand):
    """What `get_cards` of a Go Fish hand gives, such as `{"2": ["2C", "2D"]}`."""
    return {str(key): sorted(names(group)) for key, group in hand.get_cards().items()}


def books(hand):
    return sorted(names(hand.get_books()))


def sorted_text(hand):
    """`str` of a Go Fish hand, with the items in each bracket sorted: their order is free."""
    text = "\n".join(str(hand).splitlines())
    text = re.sub(r"(?<=\[)[^\[\]]*(?=\])", lambda found: _sorted(found[0].split(", ")), text)
    return re.sub(r"(?<=\{).*(?=\})", lambda found: _sorted(re.split(r"(?<=\]), ", found[0])), text)


def _sorted(items):
    return ", ".join(sorted(items))
