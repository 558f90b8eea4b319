"""Only the Java assignment lists this file, so that a Python kit goes without it."""

import pytest
from notation import card
from rank import Rank
from suit import Suit


@pytest.mark.language("java")
@pytest.mark.hint("Return `Objects.hash(rank, suit)`, with the rank first.")
def test_the_hash_of_a_card():
    """hashCode is Objects.hash of the rank and the suit."""
    if not hasattr(Rank.KING, "hash_code"):
        pytest.skip("Plain pytest does not know the `language` marker.")
    combined = 31 * (31 + Rank.KING.hash_code()) + Suit.DIAMONDS.hash_code()
    is_objects_hash = (card("KD").hash_code() - combined) % 2**32 == 0
    assert is_objects_hash
