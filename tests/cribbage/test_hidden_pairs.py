import pytest
from deals import rotations, score


def test_two_pairs():
    """Two different pairs score 4."""
    assert score("6H 8S 6D 8C + 2S") == 4


def test_a_full_house():
    """Three of a kind and a pair score 8."""
    assert score("8H QS 8D QC + 8S") == 8


@pytest.mark.parametrize(("deal", "points"), [("9H 9S 9D 9C + 2S", 12), ("AH AS 7D AC + AD", 12)])
def test_four_of_a_kind(deal, points):
    """Four of a kind is six pairs, worth 12."""
    assert score(deal) == points


@pytest.mark.parametrize(("deal", "points"), [("10H QS KD 4C + 6S", 0), ("JH KS 10D 6C + 8S", 0)])
def test_equal_values_are_not_pairs(deal, points):
    """A ten and face cards have one value, but are not pairs."""
    assert score(deal) == points
    assert score("10H QS KD 4C + 4S") == 2  # a similar hand that does score


def test_a_pair_in_any_place():
    """A pair scores wherever its cards lie."""
    for order in rotations("KH 4S KD 6C + 8S"):
        assert score(order) == 2, order
