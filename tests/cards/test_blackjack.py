import pytest
from blackjack import dealt
from blackjack_hand import BlackjackHand
from notation import by_symbol, card, names


@pytest.mark.hint(
    "`get_card_values` is static. Face cards are worth 10, and the ace is stored as 11."
)
def test_card_values():
    """get_card_values gives the value of each of the thirteen ranks."""
    numbers = {str(number): number for number in range(2, 11)}
    expected = {**numbers, "J": 10, "Q": 10, "K": 10, "A": 11}
    assert by_symbol(BlackjackHand.get_card_values()) == expected


@pytest.mark.hint("Keep the two cards in a list, in the order given.")
def test_a_new_hand():
    """A new hand holds its two cards in order."""
    assert names(dealt("9S 4D").get_cards()) == ["9S", "4D"]


@pytest.mark.hint("`size` is the number of cards in the list, not their value.")
def test_size():
    """size gives the number of cards."""
    assert [dealt("9S 4D").size(), dealt("9S 4D 2C").size()] == [2, 3]


@pytest.mark.hint("Append the card while the hand is worth less than `_MAX_VALUE`.")
def test_add_card():
    """add_card puts the card at the end."""
    assert names(dealt("9S 4D 2C").get_cards()) == ["9S", "4D", "2C"]


@pytest.mark.hint("A hand worth exactly 21 takes no card. Ignore the card: raise no error.")
def test_no_card_at_21():
    """A hand worth 21 takes no more cards."""
    assert dealt("KS 5D 6C 2H").size() == 3


@pytest.mark.hint("Look up each card's rank in `_CARD_VALUES`, and add up the values.")
@pytest.mark.parametrize(("text", "value"), [("9S 4D", 13), ("KS QD 5C", 25)])
def test_value_without_aces(text, value):
    """Without aces, the value is the sum of the cards."""
    assert dealt(text).get_value() == value


@pytest.mark.hint("Count an ace as 11, unless that takes the hand over 21.")
@pytest.mark.parametrize(("text", "value"), [("AS 6D", 17), ("AS 6D 9C", 16), ("AS AD", 12)])
def test_value_with_aces(text, value):
    """An ace is worth 11 if that fits, and otherwise 1."""
    assert dealt(text).get_value() == value


@pytest.mark.hint("Return a new list, so that a caller cannot change the hand through it.")
def test_get_cards_is_a_copy():
    """Changing the list from get_cards does not change the hand."""
    hand = dealt("9S 4D")
    hand.get_cards().append(card("2C"))
    assert names(hand.get_cards()) == ["9S", "4D"]


@pytest.mark.hint("Show the cards as a deck does: `[9S, 4D]`.")
def test_str():
    """str lists the cards in square brackets, separated by commas."""
    assert str(dealt("AS 10D")) == "[AS, 10D]"
