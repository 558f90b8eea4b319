import pytest
from deck import Deck
from notation import SORTED_DECK, names


@pytest.mark.hint("Make one card for every suit and rank, and have `size` count the list.")
def test_a_new_deck_has_52_cards():
    """A new deck has size 52."""
    assert Deck().size() == 52


@pytest.mark.hint("Loop over the suits on the outside, and over the ranks inside.")
def test_a_new_deck_is_sorted():
    """A new deck holds every card once, in sorted order."""
    deck = Deck()
    assert names(deck.draw() for _ in range(52)) == SORTED_DECK


@pytest.mark.hint("`draw()` removes the first card of the list and returns that card, not a list.")
def test_draw_removes_the_top_card():
    """draw() takes one card off the top."""
    deck = Deck()
    assert str(deck.draw()) == "2C"
    assert deck.size() == 51


@pytest.mark.hint("Check for an empty list before you take a card from it.")
def test_draw_from_an_empty_deck():
    """draw() gives None when no card is left."""
    deck = Deck()
    deck.draw(52)
    assert deck.draw() is None


@pytest.mark.hint("Return the first `count` cards in their order, and remove them from the deck.")
def test_draw_several():
    """draw(count) takes that many cards off the top."""
    deck = Deck()
    assert names(deck.draw(3)) == ["2C", "3C", "4C"]
    assert deck.size() == 49


@pytest.mark.hint("Asking for too many cards is no error: return those that are left.")
def test_draw_more_than_there_are():
    """draw(count) takes all the cards when there are too few."""
    deck = Deck()
    assert len(deck.draw(60)) == 52
    assert deck.size() == 0


@pytest.mark.hint("The library's `shuffle` changes a list in place, and returns nothing.")
def test_shuffle():
    """shuffle changes the order and keeps the cards."""
    deck = Deck()
    deck.shuffle()
    order = names(deck.draw(52))
    assert sorted(order) == sorted(SORTED_DECK)
    assert order != SORTED_DECK


@pytest.mark.hint("Show each card by its `str`, with a comma and a space between two cards.")
def test_str():
    """str lists the cards in square brackets, separated by commas."""
    assert str(Deck()) == "[" + ", ".join(SORTED_DECK) + "]"
