import pytest
from deals import rotations, score


def test_face_cards_run():
    """Jack, queen and king are a run."""
    assert score("KH 6S JD 8C + QS") == 3


def test_an_ace_is_low():
    """Ace, 2 and 3 are a run."""
    assert score("3H 8S AD 8C + 2S") == 5  # pairs 2, runs 3


@pytest.mark.parametrize(("deal", "points"), [("QH KS AD 6C + 7S", 0), ("KH AS 2D 8C + 9S", 0)])
def test_runs_do_not_wrap(deal, points):
    """An ace does not follow a king."""
    assert score(deal) == points
    assert score("QH KS AD JC + 7S") == 3  # a similar hand that does score


def test_a_pair_does_not_fill_a_gap():
    """Cards that span three ranks with one missing are no run."""
    assert score("8H 8S 10D 2C + 4S") == 2  # pairs 2
    assert score("8H 8S 10D 2C + 9S") == 8  # a similar hand that does score


@pytest.mark.parametrize(
    ("deal", "points"),
    [
        ("8H 9S 10D 2C + 2H", 5),  # pairs 2, runs 3
        ("AH 2S 9D 8C + 10S", 3),
    ],
)
def test_cards_beside_a_run(deal, points):
    """A pair or two neighbours beside a run do not extend it."""
    assert score(deal) == points


@pytest.mark.parametrize(
    ("deal", "points"),
    [("JH 2S 10D 8C + 9S", 4), ("10H JS QD KC + 6H", 4), ("JH 9S QD 10C + 8S", 5)],
)
def test_the_longest_run_in_any_order(deal, points):
    """Only the longest run scores, whatever the order of the cards."""
    for order in rotations(deal):
        assert score(order) == points, order


@pytest.mark.parametrize(
    ("deal", "points"),
    [
        ("8H 8S 9D 10C + 2S", 8),  # pairs 2, runs 6
        ("8H 9S 2D 10C + 9H", 8),  # pairs 2, runs 6
    ],
)
def test_a_double_run_of_three(deal, points):
    """Two runs of three score 6."""
    assert score(deal) == points


def test_a_double_run_of_four():
    """Two runs of four score 8."""
    for order in rotations("8H 9S JD 10C + 9H"):
        assert score(order) == 10, order  # pairs 2, runs 8


@pytest.mark.parametrize(
    ("deal", "points"),
    [
        ("8H 8S 9D 10C + 8D", 15),  # pairs 6, runs 9
        ("9H 8S 9D 10C + 9S", 15),  # pairs 6, runs 9
        ("10H 8S 9D 10C + 10S", 15),  # pairs 6, runs 9
    ],
)
def test_a_triple_run(deal, points):
    """Three runs of three score 9, whichever rank is tripled."""
    assert score(deal) == points


@pytest.mark.parametrize(
    ("deal", "points"),
    [
        ("8H 8S 9D 9C + 10S", 16),  # pairs 4, runs 12
        ("8H 8S 9D 10C + 10S", 16),  # pairs 4, runs 12
        ("8H 9S 9D 10C + 10S", 16),  # pairs 4, runs 12
    ],
)
def test_four_runs(deal, points):
    """Two doubled ranks make four runs, worth 12."""
    assert score(deal) == points
