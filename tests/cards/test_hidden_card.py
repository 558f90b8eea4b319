from itertools import pairwise

import pytest
from card import Card
from notation import RANKS, SUITS, card
from rank import Rank
from suit import Suit


def test_a_card_needs_a_suit():
    """A suit of None is refused, with or without a rank."""
    Card(Rank.TWO, Suit.CLUBS)  # A constructor that always raises TypeError must not pass.
    for rank in (Rank.TWO, None):
        with pytest.raises(TypeError):
            Card(rank, None)


def test_a_card_equals_only_cards():
    """A card is unequal to None, to its own text and to its own rank."""
    seven = card("7H")
    others = {"None": None, "its text": "7H", "its rank": Rank.SEVEN}
    answers = {label: seven == other for label, other in others.items()}
    assert answers == dict.fromkeys(others, False)


def test_cards_of_one_value_differ():
    """A ten and the face cards are all different cards."""
    ten = card("10S")
    assert [name for name in ("10S", "JS", "QS", "KS") if ten != card(name)] == ["JS", "QS", "KS"]


def test_cards_in_a_set():
    """A set keeps one of each card."""
    assert len({card(name) for name in ("2C", "2D", "3C", "2C", "3C")}) == 3


@pytest.mark.parametrize(
    "ascending",
    [[symbol + "D" for symbol in RANKS], ["5" + suit for suit in SUITS], ["AC", "KD", "3H", "2S"]],
    ids=["ranks", "suits", "suits against ranks"],
)
def test_the_whole_order(ascending):
    """Each card comes before the next one, and not after it."""
    made = {name: card(name) for name in ascending}
    for low, high in pairwise(ascending):
        assert made[low] < made[high], f"{low} < {high}"
        assert not made[high] < made[low], f"{high} < {low}"


def test_equal_cards_are_not_ordered():
    """A card does not come before an equal card."""
    assert not card("JH") < card("JH")


def test_sorting():
    """A list of cards sorts by suit and then by rank."""
    mixed = ["AS", "2S", "10C", "KH", "9C", "AC", "QH", "JD"]
    assert sorted(mixed, key=card) == ["9C", "10C", "AC", "JD", "QH", "KH", "2S", "AS"]
