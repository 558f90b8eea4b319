import pytest
from deals import score


@pytest.mark.parametrize(
    ("deal", "points"),
    [
        ("AH 2S 4D 8C + 8S", 6),  # pairs 2, fifteens 4
        ("AH 3S 4D 7C + 9S", 2),
    ],
)
def test_four_cards(deal, points):
    """Four cards can make a fifteen."""
    assert score(deal) == points


def test_five_cards():
    """All five cards can make a fifteen."""
    assert score("AH AS 2D 4C + 7S") == 4  # pairs 2, fifteens 2


def test_a_fifteen_with_the_starter():
    """The starter makes fifteens too."""
    assert score("7H 2S 4D QC + 8S") == 2


def test_a_jack_counts_ten():
    """A jack counts 10, not 11."""
    assert score("JH 5S 2D 7C + 9S") == 2


def test_thirty_is_not_fifteen():
    """Totals of 14, 16 and 30 score nothing."""
    assert score("10H 8S 2D 4C + 6S") == 0
    assert score("10H 8S 2D 4C + AS") == 4  # a similar hand that does score


def test_equal_fifteens():
    """Fifteens of the same values each score."""
    assert score("2D 2H 5D 8D + 8C") == 12  # pairs 4, fifteens 8
