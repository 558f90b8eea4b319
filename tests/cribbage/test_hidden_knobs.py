import pytest
from deals import rotations, score


def test_the_jack_in_any_place():
    """The jack scores wherever it lies."""
    for order in rotations("JC 2S AH 7D + 9C"):
        assert score(order) == 1, order


def test_two_jacks():
    """Of two held jacks, the one that matches scores."""
    for order in rotations("JH JS 2D 8C + 6S"):
        assert score(order) == 3, order  # pairs 2, knobs 1


def test_a_held_jack_and_a_starter_jack():
    """A held jack and a starter jack are only a pair."""
    assert score("JH 2S 6D 8C + JS") == 2  # pairs 2
    assert score("JH 2S AD 7C + 9H") == 1  # a similar hand that does score


@pytest.mark.parametrize(("deal", "points"), [("QH 2S 6D 8C + 4H", 0), ("KH AS 7D 9C + 3H", 0)])
def test_only_a_jack(deal, points):
    """No other card of the suit of the starter scores."""
    assert score(deal) == points
    assert score("JH 2S AD 7C + 9H") == 1  # a similar hand that does score
