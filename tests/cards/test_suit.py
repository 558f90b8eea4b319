import pytest
from suit import Suit


@pytest.mark.weight(0)  # The template supplies the members.
@pytest.mark.hint("Keep the members of the template, in their order.")
def test_the_suits_in_order():
    """Suit lists CLUBS, DIAMONDS, HEARTS and SPADES."""
    assert list(Suit) == [Suit.CLUBS, Suit.DIAMONDS, Suit.HEARTS, Suit.SPADES]


@pytest.mark.hint("Store each member's symbol in `_symbol`, and return it from `__str__`.")
def test_suit_symbols():
    """str of a suit is its symbol."""
    suits = [Suit.CLUBS, Suit.DIAMONDS, Suit.HEARTS, Suit.SPADES]
    assert [str(suit) for suit in suits] == ["C", "D", "H", "S"]
