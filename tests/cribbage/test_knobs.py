import pytest
from deals import score


@pytest.mark.hint("Look among the four held cards for the label J and the suit of the starter.")
def test_a_jack_of_the_starters_suit():
    """A held jack of the starter's suit scores 1."""
    assert score("JD 2S AH 7C + 9D") == 1


@pytest.mark.hint("Compare the jack's suit with the starter's.")
def test_a_jack_of_another_suit():
    """A held jack of another suit scores nothing."""
    assert score("JD 2S AH 7C + 9S") == 0
    assert score("JD 2S AH 7C + 9D") == 1  # a similar hand that does score


@pytest.mark.hint("The starter is in `hand` too, and matches its own suit. Leave it out.")
def test_a_jack_as_the_starter():
    """A jack that is the starter scores nothing."""
    assert score("2D AS 7H 9C + JD") == 0
    assert score("JD AS 7H 9C + 2D") == 1  # a similar hand that does score
