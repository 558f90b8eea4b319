import pytest
from deals import rotations, score


def test_two_pairs():
    """Two different pairs score 4."""
    assert score("2H 8S 2D 8C + QS") == 4


def test_a_full_house():
    """Three of a kind and a pair score 8."""
    assert score("8H 2D 8D 2C + 8S") == 8


@pytest.mark.parametrize(("deal", "points"), [("9H 9S 9D 9C + 2S", 12), ("AH AS 7D AC + AD", 12)])
def test_four_of_a_kind(deal, points):
    """Four of a kind is six pairs, worth 12."""
    assert score(deal) == points


def test_equal_values_are_not_pairs():
    """A ten and face cards have one value, but are not pairs."""
    assert score("10H QC KD 4C + 6S") == 0
    assert score("10H QC KD 4C + 4S") == 2  # a similar hand that does score


def test_a_pair_in_any_place():
    """A pair scores wherever its cards lie."""
    for order in rotations("KH 4S KD 6C + 8S"):
        assert score(order) == 2, order
