from itertools import pairwise

import pytest
from deck import Deck
from notation import SORTED_DECK, names


def last_cards(count):
    deck = Deck()
    deck.draw(52 - count)
    return deck


def shuffled():
    deck = Deck()
    deck.shuffle()
    return deck.draw(52)


@pytest.mark.parametrize("count", [0, -1, -60])
def test_draw_no_cards(count):
    """A count of zero or less gives an empty list, and takes nothing."""
    deck = Deck()
    assert deck.draw(count) == []
    assert deck.size() == 52


def test_draw_a_list_of_one():
    """draw(1) gives a list of one card."""
    drawn = Deck().draw(1)
    assert isinstance(drawn, list)
    assert names(drawn) == ["2C"]


@pytest.mark.parametrize("count", [2, 3])
def test_draw_the_last_cards(count):
    """Drawing all that is left, or one more, empties the deck."""
    deck = last_cards(2)
    drawn = deck.draw(count)
    assert deck.draw(count) == []
    assert names(drawn) == ["KS", "AS"]


def test_the_drawn_list_is_the_callers():
    """Changing a drawn list does not change the deck."""
    deck = Deck()
    some = deck.draw(2)
    top = some.pop()
    assert deck.size() == 50
    deck.draw(50).append(top)
    assert deck.size() == 0


def test_decks_are_independent():
    """Drawing from one deck leaves the others whole."""
    first, second = Deck(), Deck()
    first.draw(5)
    first.draw()
    assert [first.size(), second.size(), Deck().size()] == [46, 52, 52]


def test_str_follows_the_draws():
    """str shows only the cards that are left, down to none."""
    deck = last_cards(2)
    assert str(deck) == "[KS, AS]"
    deck.draw()
    assert str(deck) == "[AS]"
    deck.draw(1)
    assert str(deck) == "[]"


def test_shuffle_keeps_drawn_cards_out():
    """shuffle mixes only the cards that are left, even if there are none."""
    deck = last_cards(5)
    deck.shuffle()
    assert sorted(names(deck.draw(52))) == sorted(SORTED_DECK[-5:])
    deck.shuffle()
    assert deck.size() == 0


def test_shuffle_is_random():
    """shuffle mixes the whole deck, and differently each time."""
    # A fair shuffle fails one of these checks less than once in 10**15 runs.
    decks = [shuffled() for _ in range(10)]
    assert len({str(deck[0]) for deck in decks}) > 1, "the top card is always the same"
    assert len({str(deck[-1]) for deck in decks}) > 1, "the bottom card is always the same"
    still_neighbours = set(pairwise(names(decks[0]))) & set(pairwise(SORTED_DECK))
    assert len(still_neighbours) < 26


@pytest.mark.parametrize("looking", [True, False], ids=["looking", "not looking"])
def test_a_sequence_of_draws(looking):
    """Single and multiple draws in a row take the cards in order."""
    deck, model = last_cards(14), SORTED_DECK[-14:]
    for count in (None, 3, 0, None, -2, 4, None, 2, 5, None):
        if looking:
            assert deck.size() == len(model)
        if count is None:
            assert str(deck.draw()) == str(model.pop(0) if model else None)
        else:
            expected = model[: max(count, 0)]
            assert names(deck.draw(count)) == expected
            del model[: len(expected)]
    assert deck.size() == 0
