import pytest
from rank import Rank

NAMES = "TWO THREE FOUR FIVE SIX SEVEN EIGHT NINE TEN JACK QUEEN KING ACE"


@pytest.mark.weight(0)  # The template supplies the members.
@pytest.mark.hint("Keep the members of the template, in their order.")
def test_the_ranks_in_order():
    """Rank lists TWO to TEN, JACK, QUEEN, KING and ACE."""
    assert list(Rank) == [getattr(Rank, name) for name in NAMES.split()]


@pytest.mark.hint("Store each member's symbol in `_symbol`, and return it from `__str__`.")
def test_rank_symbols():
    """str of a rank is its symbol."""
    symbols = [str(getattr(Rank, name)) for name in NAMES.split()]
    assert symbols == ["2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "A"]
