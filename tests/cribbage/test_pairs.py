import pytest
from deals import score


@pytest.mark.hint("Score each subset of exactly two cards whose labels match, once.")
def test_one_pair():
    """Two cards with the same label score 2."""
    assert score("2H 2S 8D QC + 6S") == 2


@pytest.mark.hint("The starter is one of the five cards in the power set.")
def test_a_pair_with_the_starter():
    """The starter makes pairs too."""
    assert score("QH 4S 8D 2C + QS") == 2


@pytest.mark.hint("Three cards make three different pairs, and each one scores.")
def test_three_of_a_kind():
    """Three of a kind is three pairs, worth 6."""
    assert score("2H 2S 2C 8D + QH") == 6


@pytest.mark.hint("Compare the labels. `get_fifteen_rank()` is 10 for every face card.")
def test_a_queen_and_a_king():
    """A queen and a king are no pair."""
    assert score("QH KC 4D 6C + 8S") == 0
    assert score("QH QC 4D 6C + 8S") == 2  # a similar hand that does score
