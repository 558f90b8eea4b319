from deals import fair_total, score


def test_four_cards():
    """Four cards can make a fifteen."""
    assert score("AH 3S 4D 7C + 9S") == 2


def test_five_cards():
    """All five cards can make a fifteen."""
    total = fair_total("AH AS 2D 4C + 7S", 4, plain=("AH AS 2D 4C + 6S", 2))
    assert score("AH AS 2D 4C + 7S") == total


def test_a_fifteen_with_the_starter():
    """The starter makes fifteens too."""
    assert score("5H 2S 7D 9C + QS") == 2


def test_a_jack_counts_ten():
    """A jack counts 10, not 11."""
    total = fair_total("JH 5S 2D 7C + 9S", 2, plain=("JH AS 2D 7C + 9S", 0))
    assert score("JH 5S 2D 7C + 9S") == total


def test_thirty_is_not_fifteen():
    """Totals of 14, 16 and 30 score nothing."""
    assert score("10H 8S 2D 4C + 6S") == 0
    assert score("10H 8S AD 4C + 6S") == 4  # a similar hand that does score


def test_equal_fifteens():
    """Fifteens of the same values each score."""
    total = fair_total("2D 2H 5S 8D + 8C", 12, plain=("2D 2H QS 8D + 8C", 4))
    assert score("2D 2H 5S 8D + 8C") == total
