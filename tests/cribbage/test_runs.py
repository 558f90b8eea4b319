import pytest
from deals import fair_total, score


@pytest.mark.hint("Ask `_is_run` about each subset. A run scores its length.")
def test_a_run_of_three():
    """Three consecutive ranks score 3."""
    assert score("8H 9S 10D 3C + AS") == 3


@pytest.mark.hint("Find the longest length first, and then score only runs of that length.")
def test_a_run_of_four():
    """A run of four scores 4, and the runs inside it score nothing."""
    total = fair_total("8H JC 10D 2C + 9S", 4, plain=("8H JC 10D 2C + 6S", 0))
    assert score("8H JC 10D 2C + 9S") == total


@pytest.mark.hint("The subset of all five cards can be a run too.")
def test_a_run_of_five():
    """A run of five scores 5."""
    total = fair_total("9H 10C JD QC + 8S", 5, plain=("6H 10C JD KC + 8S", 0))
    assert score("9H 10C JD QC + 8S") == total


@pytest.mark.hint("Every run of the longest length scores. This hand also has a pair.")
def test_a_double_run():
    """Two runs of the same length both score."""
    total = fair_total("8H 9S 10D 10C + 2H", 8, plain=("8H 6S 10D 10C + 2H", 2))
    assert score("8H 9S 10D 10C + 2H") == total


@pytest.mark.hint("A run needs at least three cards with no gap. A king has rank 13 in a run.")
def test_two_cards_are_no_run():
    """Two consecutive ranks score nothing."""
    assert score("8H 9S KD 3C + AH") == 0
    assert score("8H 9S 10D 3C + AH") == 3  # a similar hand that does score
