from go_fish_hand import GoFishHand
from notation import books, by_symbol, card, cards, loose_cards, names, rank


def test_get_cards_is_a_copy():
    """Changing the dict from get_cards does not change the hand."""
    hand = GoFishHand(cards("2C KD"))
    hand.get_cards().clear()
    assert loose_cards(hand) == {"2": ["2C"], "K": ["KD"]}


def test_get_cards_is_a_deep_copy():
    """Changing a set inside the dict from get_cards does not change the hand."""
    hand = GoFishHand(cards("2C KD"))
    hand.get_cards()[rank("2")].add(card("2H"))
    assert loose_cards(hand) == {"2": ["2C"], "K": ["KD"]}


def test_rank_counts_are_a_copy():
    """Changing the dict from get_rank_counts does not change the hand."""
    hand = GoFishHand(cards("2C KD"))
    hand.get_rank_counts().clear()
    assert by_symbol(hand.get_rank_counts()) == {"2": 1, "K": 1}


def test_removed_cards_leave_the_hand():
    """The set from remove_cards is no longer tied to the hand."""
    hand = GoFishHand(cards("2C KD"))
    removed = hand.remove_cards(rank("2"))
    hand.add_card(card("2H"))
    assert isinstance(removed, (set, frozenset))
    assert names(removed) == ["2C"]
    assert loose_cards(hand) == {"2": ["2H"], "K": ["KD"]}


def test_any_collection_of_cards():
    """A hand takes sets of cards as well as lists, and does not hold on to them."""
    first, more = set(cards("2C 2D")), set(cards("KD KS"))
    hand = GoFishHand(first)
    hand.add_cards(more)
    first.clear()
    more.clear()
    assert loose_cards(hand) == {"2": ["2C", "2D"], "K": ["KD", "KS"]}


def test_hands_are_independent():
    """Two hands share neither cards nor books."""
    first = GoFishHand(cards("7C 7D 7H 7S 2C"))
    second = GoFishHand(cards("KD"))
    assert (books(first), loose_cards(first)) == (["7"], {"2": ["2C"]})
    assert (books(second), loose_cards(second)) == ([], {"K": ["KD"]})
