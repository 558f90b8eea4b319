import pytest
from deals import score


@pytest.mark.hint("Add up `get_fifteen_rank()` over each subset.")
def test_two_cards():
    """Two cards that add up to 15 score 2."""
    assert score("6H 9S KD AC + 3S") == 2


@pytest.mark.hint("Use `get_fifteen_rank()` here, not `get_run_rank()`.")
def test_face_cards_and_aces():
    """A face card counts 10 and an ace counts 1."""
    assert score("QH AS 4D 7C + 9S") == 2


@pytest.mark.hint("Every subset that adds up to 15 scores, even if it shares cards with another.")
def test_a_card_in_several_fifteens():
    """One card can be part of several fifteens."""
    assert score("5H 10S 3D 7C + AS") == 4


@pytest.mark.hint("Only a total of exactly 15 scores.")
def test_no_fifteen():
    """Totals other than 15 score nothing."""
    assert score("2H 4S 6D 8C + QS") == 0
    assert score("2H 4S 7D 9C + QS") == 2  # a similar hand that does score
