import pytest
from card import Card
from notation import card
from rank import Rank
from suit import Suit


@pytest.mark.hint("Keep both arguments in their fields, and return the enum members themselves.")
def test_rank_and_suit():
    """get_rank and get_suit give what the card was made from."""
    queen = Card(Rank.QUEEN, Suit.HEARTS)
    assert queen.get_rank() is Rank.QUEEN
    assert queen.get_suit() is Suit.HEARTS


@pytest.mark.hint("Check the arguments in `__init__`. One None is enough to raise TypeError.")
def test_a_card_needs_a_rank():
    """A rank of None is refused."""
    Card(Rank.TWO, Suit.CLUBS)  # A constructor that always raises TypeError must not pass.
    with pytest.raises(TypeError):
        Card(None, Suit.CLUBS)


@pytest.mark.hint("The rank's symbol comes first and the suit's follows, with nothing between.")
def test_str():
    """str gives the rank and then the suit."""
    assert [str(card("10D")), str(card("AS"))] == ["10D", "AS"]


@pytest.mark.hint("Two cards are equal when both their ranks and their suits are.")
def test_equality():
    """Cards are equal only with the same rank and the same suit."""
    seven = card("7H")
    assert [name for name in ("7H", "7S", "8H", "2C") if seven == card(name)] == ["7H"]


@pytest.mark.hint("Compute `__hash__` from the rank and the suit, as `__eq__` compares those.")
def test_equal_cards_hash_alike():
    """Equal cards have the same hash."""
    first, second = card("KD"), card("KD")
    assert hash(first) == hash(second)


@pytest.mark.hint("Compare the places of the ranks in Rank, not their symbols or names.")
def test_rank_orders_a_suit():
    """Within a suit, the lower rank comes first."""
    assert card("9H") < card("10H")
    assert not card("10H") < card("9H")


@pytest.mark.hint("Compare the suits first. Ranks matter only when the suits are the same.")
def test_suit_comes_before_rank():
    """Every club comes before every diamond."""
    assert card("KC") < card("2D")
    assert not card("2D") < card("KC")
