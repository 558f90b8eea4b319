"""The cribbage reference against the published number of deals for each score."""

import collections
import importlib
import sys
from itertools import combinations

import pytest
from courses import ROOT

# Steven Lumetta, "Amusing Cribbage Facts": all 12,994,800 deals, by score from 0 to 29.
PUBLISHED = [
    *(1009008, 99792, 2813796, 505008, 2855676, 697508, 1800268, 751324, 1137236, 361224),
    *(388740, 51680, 317340, 19656, 90100, 9168, 58248, 11196, 2708, 0),
    *(8068, 2496, 444, 356, 3680, 0, 0, 0, 76, 4),
]
LABELS = ["A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K"]
SUITS = "SHDC"


@pytest.fixture
def counter(monkeypatch):
    """The reference's `counter` module. Its flat names are forgotten afterwards."""
    folder = ROOT / "reference" / "cribbage"
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield importlib.import_module("counter")
    for path in folder.glob("*.py"):
        sys.modules.pop(path.stem, None)


def kinds_of_deal():
    """Yield one deal of each kind, starter last, with the number of deals of that kind.

    Suits are interchangeable, so the starter is always a spade. Beyond that, the rules see only
    the five labels, whether the held cards share a suit, and where the jack of spades is.
    """
    deck = [(suit, label) for label in LABELS for suit in SUITS]
    counts, examples = collections.Counter(), {}
    for held in combinations(deck, 4):
        suits, labels = zip(*held, strict=True)
        flush = suits[0] if len(set(suits)) == 1 else None
        kind = (labels, flush, frozenset(label for suit, label in held if suit == "S"))
        counts[kind] += 1
        examples.setdefault(kind, held)

    deal_counts, deals = collections.Counter(), {}
    for (labels, flush, spades), held in examples.items():
        for starter in LABELS:
            if starter not in spades:
                jack = "held" if "J" in spades else starter == "J"
                kind = (tuple(sorted((*labels, starter))), flush is None, flush == "S", jack)
                deal_counts[kind] += counts[labels, flush, spades] * len(SUITS)
                deals.setdefault(kind, (*held, ("S", starter)))
    for kind, deal in deals.items():
        yield deal, deal_counts[kind]


def test_the_reference_gives_the_published_count_for_every_score(counter):
    counts = [0] * len(PUBLISHED)
    for deal, count in kinds_of_deal():
        hand = [counter.Card(suit, label) for suit, label in deal]
        counts[counter.Counter(hand, hand[-1]).count_points()] += count
    assert counts == PUBLISHED
