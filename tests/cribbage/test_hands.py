import pytest
from deals import counter_for, score


@pytest.mark.weight(3)
@pytest.mark.hint("Add up all five rules. The handout works through each of these hands.")
@pytest.mark.parametrize(
    ("deal", "points"),
    [("4H 2H KC 3C + 9D", 7), ("10H JS QC QD + 5S", 17), ("AD JC KC 4H + 4C", 11)],
)
def test_the_handouts_hands(deal, points):
    """The worked examples of the handout score as it says."""
    assert score(deal) == points


@pytest.mark.hint("Keep the total in a local variable, and leave the power set as it is.")
def test_counting_twice():
    """count_points gives the same answer when it is called again."""
    # Each rule scores in one of these hands. Only the second has a run, and only the first a pair.
    for deal in ("AD JC KC 4H + 4C", "5H JH 10H 8H + 9H"):
        counter = counter_for(deal)
        first = counter.count_points()
        assert first > 0
        assert counter.count_points() == first, deal
