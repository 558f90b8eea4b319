import pytest
from deals import score


@pytest.mark.hint("Ask `_is_run` about each subset. A run scores its length.")
def test_a_run_of_three():
    """Three consecutive ranks score 3."""
    assert score("8H 9S 10D 3C + AS") == 3


@pytest.mark.hint("Find the longest length first, and then score only runs of that length.")
def test_a_run_of_four():
    """A run of four scores 4, and the runs inside it score nothing."""
    plain = score("8H JC 10D 2C + 6S")  # no run, and the same to the other rules
    assert score("8H JC 10D 2C + 9S") == plain + 4


@pytest.mark.hint("The subset of all five cards can be a run too.")
def test_a_run_of_five():
    """A run of five scores 5."""
    plain = score("6H 10C JD KC + 8S")
    assert score("9H 10C JD QC + 8S") == plain + 5


@pytest.mark.hint("Every run of the longest length scores. This hand also has a pair.")
def test_a_double_run():
    """Two runs of the same length both score."""
    plain = score("8H 6S 10D 10C + 2H")
    assert score("8H 9S 10D 10C + 2H") == plain + 6


@pytest.mark.hint("A run needs at least three cards with no gap. A king has rank 13 in a run.")
def test_two_cards_are_no_run():
    """Two consecutive ranks score nothing."""
    assert score("8H 9S KD 3C + AH") == 0
    assert score("8H 9S 10D 3C + AH") == 3  # a similar hand that does score
