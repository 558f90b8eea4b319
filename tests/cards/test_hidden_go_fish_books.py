from go_fish_hand import GoFishHand
from notation import books, by_symbol, card, cards, loose_cards, rank, sorted_text


def test_books_in_a_new_hand():
    """A hand that is dealt whole books starts with them."""
    hand = GoFishHand(cards("7C AC 7D AD 2C 7H AH AS 7S"))
    assert books(hand) == ["7", "A"]
    assert loose_cards(hand) == {"2": ["2C"]}


def test_add_cards_makes_books():
    """add_cards completes several books at once, and goes on after them."""
    hand = GoFishHand(cards("7C 7D"))
    hand.add_cards(cards("7H 7S QC QD QH QS 3D"))
    assert books(hand) == ["7", "Q"]
    assert loose_cards(hand) == {"3": ["3D"]}


def test_three_cards_are_no_book():
    """Three of a rank, or four cards of one suit or value, are no book."""
    assert books(GoFishHand(cards("10C 10D 10H JC QC KC"))) == []


def test_a_card_counts_once():
    """A card that the hand already holds changes nothing."""
    hand = GoFishHand(cards("7C 7D 7H"))
    hand.add_card(card("7C"))
    assert books(hand) == []
    assert hand.size() == 3
    assert by_symbol(hand.get_rank_counts()) == {"7": 3}


def test_size_leaves_out_books():
    """size does not count the cards of a book."""
    assert GoFishHand(cards("7C 7D 7H 7S KD")).size() == 1
    assert GoFishHand(cards("7C 7D 7H 7S")).size() == 0


def test_a_book_cannot_be_removed():
    """remove_cards of a booked rank gives an empty set, and keeps the book."""
    hand = GoFishHand(cards("7C 7D 7H 7S KD"))
    assert hand.remove_cards(rank("7")) == set()
    assert books(hand) == ["7"]


def test_rank_counts_of_books_alone():
    """Each book counts 4, also when no card is loose."""
    hand = GoFishHand(cards("7C 7D 7H 7S AC AD AH AS"))
    assert by_symbol(hand.get_rank_counts()) == {"7": 4, "A": 4}


def test_str_with_books():
    """str shows several ranks, several books, and a hand with no loose cards."""
    hand = GoFishHand(cards("7C 7D 7H 7S AC AD AH AS KD 2C 2H"))
    assert sorted_text(hand) == "CARDS: {2=[2C, 2H], K=[KD]}\nBOOKS: [7, A]"
    assert sorted_text(GoFishHand(cards("QC QD QH QS"))) == "CARDS: {}\nBOOKS: [Q]"
