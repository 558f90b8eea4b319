import pytest
from deals import fair_total, rotations, score


def test_face_cards_run():
    """Jack, queen and king are a run."""
    total = fair_total("KH 6C JD 8C + QS", 3, plain=("KH 6C JD 8C + 10S", 0))
    assert score("KH 6C JD 8C + QS") == total


def test_an_ace_is_low():
    """Ace, 2 and 3 are a run."""
    total = fair_total("3H 8S AD 8C + 2S", 5, plain=("3H 8S AD 8C + 10S", 2))
    assert score("3H 8S AD 8C + 2S") == total


def test_runs_do_not_wrap():
    """An ace does not follow a king."""
    total = fair_total("QH KC AD 6C + 7S", 0, plain=("QH 10C AD 6C + 7S", 0))
    assert score("QH KC AD 6C + 7S") == total
    total = fair_total("KH AC 2D 7C + 9S", 0, plain=("QH AC 2D 7C + 9S", 0))
    assert score("KH AC 2D 7C + 9S") == total
    assert score("8H AC 2D 10C + 9S") == 3  # a similar hand that does score


def test_a_pair_does_not_fill_a_gap():
    """Cards that span three ranks with one missing are no run."""
    total = fair_total("8H 8S 10D 2C + 4S", 2, plain=("8H 8S QD 2C + 4S", 2))
    assert score("8H 8S 10D 2C + 4S") == total
    total = fair_total("8H 8S 10D 2C + 9S", 8, plain=("8H 8S QD 2C + 4S", 2))
    assert score("8H 8S 10D 2C + 9S") == total  # a similar hand that does score


def test_cards_beside_a_run():
    """A pair or two neighbours beside a run do not extend it."""
    total = fair_total("8H 9S 10D 2C + 2H", 5, plain=("8H 6S 10D 2C + 2H", 2))
    assert score("8H 9S 10D 2C + 2H") == total
    assert score("AH 2S 9D 8C + 10S") == 3


@pytest.mark.parametrize(
    ("deal", "plain_deal", "points"),
    [("JH 2C 10D 8C + 9S", "JH 2C 10D 8C + 6S", 4), ("JH 9C QD 10C + 8S", "JH 6C KD 10C + 8S", 5)],
)
def test_the_longest_run_in_any_order(deal, plain_deal, points):
    """Only the longest run scores, whatever the order of the cards."""
    total = fair_total(deal, points, plain=(plain_deal, 0))
    for order in rotations(deal):
        assert score(order) == total, order


def test_a_double_run_of_three():
    """Two runs of three score 6."""
    total = fair_total("8H 9S 2D 10C + 9H", 8, plain=("8H 6S 2D 10C + 6H", 2))
    assert score("8H 9S 2D 10C + 9H") == total


def test_a_double_run_of_four():
    """Two runs of four score 8."""
    deal = "8H 9S JD 10C + 9H"
    total = fair_total(deal, 10, plain=("8H 6S JD 10C + 6H", 2))
    for order in rotations(deal):
        assert score(order) == total, order


@pytest.mark.parametrize("deal", ["8H 8S 9D 10C + 8D", "9H 8S 9D 10C + 9S", "10H 8S 9D 10C + 10S"])
def test_a_triple_run(deal):
    """Three runs of three score 9, whichever rank is tripled."""
    total = fair_total(deal, 15, plain=(deal.replace("9", "6"), 6))
    assert score(deal) == total


@pytest.mark.parametrize("deal", ["8H 8S 9D 9C + 10S", "8H 8S 9D 10C + 10S", "8H 9S 9D 10C + 10S"])
def test_four_runs(deal):
    """Two doubled ranks make four runs, worth 12."""
    total = fair_total(deal, 16, plain=(deal.replace("9", "6"), 4))
    assert score(deal) == total
