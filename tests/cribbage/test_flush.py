import pytest
from deals import score


@pytest.mark.hint("Compare the suits of the four cards that are not the starter.")
def test_four_held_cards():
    """Four held cards of one suit score 4."""
    assert score("2H 4H 8H 10H + 6S") == 4


@pytest.mark.hint("The starter makes the flush worth 5 instead of 4, not 5 more.")
def test_five_cards():
    """A flush that the starter matches scores 5."""
    assert score("2D 4D 8D 10D + 6D") == 5


@pytest.mark.hint("All four held cards must match. The starter cannot stand in for one.")
def test_three_and_the_starter():
    """Three held cards and the starter are no flush."""
    assert score("2C 4C 8C 10H + 6C") == 0
    assert score("2C 4C 8C 10C + 6C") == 5  # a similar hand that does score
