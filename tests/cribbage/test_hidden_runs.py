import pytest
from deals import rotations, score


def test_face_cards_run():
    """Jack, queen and king are a run."""
    assert score("KH 2S JD 7C + QS") == 3


def test_an_ace_is_low():
    """Ace, 2 and 3 are a run."""
    assert score("3H 8S AD 8C + 2S") == 5  # pairs 2, runs 3


def test_runs_do_not_wrap():
    """An ace does not follow a king."""
    assert score("QH KS AD 2C + 7S") == 0
    assert score("QH KS AD 2C + JS") == 3  # a near neighbour that does score


def test_a_pair_does_not_fill_a_gap():
    """Cards that span three ranks with one missing are no run."""
    assert score("9H 9S JD 2C + KS") == 2  # pairs 2
    assert score("9H 9S JD 2C + 10S") == 8  # a near neighbour that does score


@pytest.mark.parametrize(
    ("deal", "points"),
    [
        ("10H JS QD 2C + 2H", 5),  # pairs 2, runs 3
        ("AH 2S 9D JC + 10S", 3),
    ],
)
def test_cards_beside_a_run(deal, points):
    """A pair or two neighbours beside a run do not extend it."""
    assert score(deal) == points


@pytest.mark.parametrize(
    ("deal", "points"),
    [("QH 2S 10D KC + JS", 4), ("10H JS QD KC + 2H", 4), ("KH 9S QD 10C + JS", 5)],
)
def test_the_longest_run_in_any_order(deal, points):
    """Only the longest run scores, whatever the order of the cards."""
    for order in rotations(deal):
        assert score(order) == points, order


@pytest.mark.parametrize(
    ("deal", "points"),
    [
        ("9H 9S 10D JC + 2S", 8),  # pairs 2, runs 6
        ("9H 10S 2D JC + 10H", 8),  # pairs 2, runs 6
    ],
)
def test_a_double_run_of_three(deal, points):
    """Two runs of three score 6, whichever rank is doubled."""
    assert score(deal) == points


def test_a_double_run_of_four():
    """Two runs of four score 8."""
    for order in rotations("9H 10S JD QC + 10H"):
        assert score(order) == 10, order  # pairs 2, runs 8


def test_a_triple_run():
    """Three runs of three score 9."""
    assert score("JH QS KD KC + KS") == 15  # pairs 6, runs 9


@pytest.mark.parametrize(
    ("deal", "points"),
    [
        ("9H 9S 10D JC + JS", 16),  # pairs 4, runs 12
        ("8H 9S 9D 10C + 10S", 16),  # pairs 4, runs 12
    ],
)
def test_four_runs(deal, points):
    """Two doubled ranks make four runs, worth 12."""
    assert score(deal) == points
