import pytest
from go_fish_hand import GoFishHand
from notation import books, by_symbol, card, cards, loose_cards, names, rank, sorted_text


@pytest.mark.hint(
    "`_cards` maps each rank in the hand to the set of its cards, and has no other keys."
)
def test_a_new_hand():
    """A new hand groups its cards by rank."""
    assert loose_cards(GoFishHand(cards("2C KD 2H"))) == {"2": ["2C", "2H"], "K": ["KD"]}


@pytest.mark.hint("Raise ValueError in `__init__` when the collection is empty.")
def test_a_hand_needs_cards():
    """A hand cannot start with no cards."""
    with pytest.raises(ValueError):
        GoFishHand([])


@pytest.mark.hint("Start a set for a new rank, and add to the set of a rank that you hold.")
def test_add_card():
    """add_card files a card under its rank."""
    hand = GoFishHand(cards("2C"))
    hand.add_card(card("2H"))
    hand.add_card(card("KD"))
    assert loose_cards(hand) == {"2": ["2C", "2H"], "K": ["KD"]}


@pytest.mark.hint("`add_cards` can call `add_card` for each card.")
def test_add_cards():
    """add_cards files each card under its rank."""
    hand = GoFishHand(cards("2C"))
    hand.add_cards(cards("2H KD KS"))
    assert loose_cards(hand) == {"2": ["2C", "2H"], "K": ["KD", "KS"]}


@pytest.mark.hint("At the fourth card, delete the rank from `_cards` and add it to `_books`.")
def test_the_fourth_card_makes_a_book():
    """The fourth card of a rank turns the rank into a book."""
    hand = GoFishHand(cards("7C 7D 7H KD"))
    assert books(hand) == []
    hand.add_card(card("7S"))
    assert books(hand) == ["7"]
    assert loose_cards(hand) == {"K": ["KD"]}


@pytest.mark.hint("Go through `_books` as well as `_cards`: a book counts 4.")
def test_rank_counts():
    """get_rank_counts counts the loose cards and the books."""
    hand = GoFishHand(cards("7C 7D 7H 7S KD 2C 2H"))
    assert by_symbol(hand.get_rank_counts()) == {"7": 4, "K": 1, "2": 2}


@pytest.mark.hint("Take the rank out of `_cards`, key and all, and return its set.")
def test_remove_cards():
    """remove_cards hands over all the cards of a rank."""
    hand = GoFishHand(cards("2C KD 2H"))
    assert sorted(names(hand.remove_cards(rank("2")))) == ["2C", "2H"]
    assert loose_cards(hand) == {"K": ["KD"]}


@pytest.mark.hint("Return an empty set, not None, for a rank that the hand lacks.")
def test_remove_an_absent_rank():
    """remove_cards gives an empty set for a rank that is not held."""
    assert GoFishHand(cards("2C KD")).remove_cards(rank("9")) == set()


@pytest.mark.hint("Add up the sizes of the sets. The size of `_cards` counts ranks, not cards.")
def test_size():
    """size gives the number of loose cards."""
    assert GoFishHand(cards("2C KD 2H 2S")).size() == 4


@pytest.mark.hint("Return a new set, so that a caller cannot change the hand through it.")
def test_get_books_is_a_copy():
    """Changing the set from get_books does not change the hand."""
    hand = GoFishHand(cards("7C 7D 7H 7S"))
    hand.get_books().add(rank("K"))
    assert books(hand) == ["7"]


@pytest.mark.hint("Write `rank=[cards]` inside braces, then a newline, then the books in brackets.")
def test_str():
    """str gives a line of cards and a line of books."""
    assert sorted_text(GoFishHand(cards("10C"))) == "CARDS: {10=[10C]}\nBOOKS: []"
