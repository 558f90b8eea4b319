import pytest
from blackjack import dealt


@pytest.mark.parametrize(
    ("text", "value"), [("AS KD", 21), ("AS AD 9C", 21), ("KS QD AC", 21), ("5S 6D AC", 12)]
)
def test_aces_at_the_limit(text, value):
    """An ace stays 11 at exactly 21, and drops to 1 at 22."""
    assert dealt(text).get_value() == value


@pytest.mark.parametrize(
    ("text", "value"), [("AS AD KC", 12), ("AS AD AC AH", 14), ("AS AD AC AH 8S", 12)]
)
def test_several_aces(text, value):
    """As many aces drop to 1 as the hand needs, and no more."""
    assert dealt(text).get_value() == value


@pytest.mark.parametrize(("text", "value"), [("AS 5D KC QH", 26), ("AS AD KC QH", 22)])
def test_a_bust_with_aces(text, value):
    """A hand that must go over 21 has its lowest total."""
    assert dealt(text).get_value() == value


def test_every_rank_has_its_value():
    """Each rank adds its own value to a hand."""
    values = {"2C 3D 4H 5S 6C": 20, "7C 8D": 15, "9C 10D": 19, "JC QD KH": 30}
    assert {text: dealt(text).get_value() for text in values} == values
