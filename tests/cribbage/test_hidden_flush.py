import pytest
from deals import fair_total, rotations, score


@pytest.mark.parametrize(("deal", "points"), [("2C 6C 10C 4C + 8D", 4), ("2S 6S 10S 4S + 8S", 5)])
def test_the_other_suits(deal, points):
    """Clubs and spades make flushes too."""
    assert score(deal) == points


def test_one_odd_card():
    """One held card of another suit spoils a flush, wherever it lies."""
    for order in rotations("2S 4H 8H 10H + 6D"):
        assert score(order) == 0, order
    assert score("2H 4H 8H 10H + 6D") == 4  # a similar hand that does score


def test_one_odd_card_and_a_matching_starter():
    """The starter does not replace an odd card, wherever it lies."""
    for order in rotations("2S 4H 8H 10H + 6H"):
        assert score(order) == 0, order
    assert score("2H 4H 8H 10H + 6H") == 5  # a similar hand that does score


def test_colour_is_not_suit():
    """Two hearts and two diamonds are no flush."""
    assert score("2H 4H 8D 10D + 6H") == 0
    assert score("2H 8D 10D 4H + 6H") == 0
    assert score("2H 4H 8H 10H + 6D") == 4  # a similar hand that does score


def test_a_starter_that_pairs_a_held_card():
    """A held card with the label of the starter still counts in a flush."""
    total = fair_total("2H 4H 8H 10H + 10S", 6, plain=("2C 4D 8H 10H + 10S", 2))
    assert score("2H 4H 8H 10H + 10S") == total
    assert score("10H 2H 4H 8H + 10S") == total
