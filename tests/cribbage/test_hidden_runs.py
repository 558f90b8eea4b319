import pytest
from deals import rotations, score


def without_nines(deal):
    """The score with a 6 for each 9. That breaks these runs, and matters to no other rule."""
    return score(deal.replace("9", "6"))


def test_face_cards_run():
    """Jack, queen and king are a run."""
    plain = score("KH 6C JD 8C + 10S")
    assert score("KH 6C JD 8C + QS") == plain + 3


def test_an_ace_is_low():
    """Ace, 2 and 3 are a run."""
    plain = score("3H 8S AD 8C + 10S")
    assert score("3H 8S AD 8C + 2S") == plain + 3


def test_runs_do_not_wrap():
    """An ace does not follow a king."""
    plain = score("QH 10C AD 6C + 7S")
    assert score("QH KC AD 6C + 7S") == plain
    plain = score("QH AC 2D 7C + 9S")
    assert score("KH AC 2D 7C + 9S") == plain
    assert score("8H AC 2D 10C + 9S") == 3  # a similar hand that does score


def test_a_pair_does_not_fill_a_gap():
    """Cards that span three ranks with one missing are no run."""
    plain = score("8H 8S QD 2C + 4S")
    assert score("8H 8S 10D 2C + 4S") == plain
    assert score("8H 8S 10D 2C + 9S") == plain + 6  # a similar hand that does score


def test_cards_beside_a_run():
    """A pair or two neighbours beside a run do not extend it."""
    plain = without_nines("8H 9S 10D 2C + 2H")
    assert score("8H 9S 10D 2C + 2H") == plain + 3
    assert score("AH 2S 9D 8C + 10S") == 3


@pytest.mark.parametrize(
    ("deal", "plain_deal", "points"),
    [("JH 2C 10D 8C + 9S", "JH 2C 10D 8C + 6S", 4), ("JH 9C QD 10C + 8S", "JH 6C KD 10C + 8S", 5)],
)
def test_the_longest_run_in_any_order(deal, plain_deal, points):
    """Only the longest run scores, whatever the order of the cards."""
    plain = score(plain_deal)
    for order in rotations(deal):
        assert score(order) == plain + points, order


def test_a_double_run_of_three():
    """Two runs of three score 6."""
    plain = without_nines("8H 9S 2D 10C + 9H")
    assert score("8H 9S 2D 10C + 9H") == plain + 6


def test_a_double_run_of_four():
    """Two runs of four score 8."""
    plain = without_nines("8H 9S JD 10C + 9H")
    for order in rotations("8H 9S JD 10C + 9H"):
        assert score(order) == plain + 8, order


@pytest.mark.parametrize("deal", ["8H 8S 9D 10C + 8D", "9H 8S 9D 10C + 9S", "10H 8S 9D 10C + 10S"])
def test_a_triple_run(deal):
    """Three runs of three score 9, whichever rank is tripled."""
    plain = without_nines(deal)
    assert score(deal) == plain + 9


@pytest.mark.parametrize("deal", ["8H 8S 9D 9C + 10S", "8H 8S 9D 10C + 10S", "8H 9S 9D 10C + 10S"])
def test_four_runs(deal):
    """Two doubled ranks make four runs, worth 12."""
    plain = without_nines(deal)
    assert score(deal) == plain + 12
