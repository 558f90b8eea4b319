import pytest
from blackjack import dealt
from blackjack_hand import BlackjackHand
from notation import by_symbol, card, cards, names, rank

# Each game is the cards offered, and the hand's value after the second card and each later one.
GAMES = {"AS 2D AC 9H 3S 5D 4C": [13, 14, 13, 16, 21, 21], "4S 5D AC 6H KS 2D": [9, 20, 16, 26, 26]}
VIEWS = {
    "get_value": lambda hand: hand.get_value(),
    "size": lambda hand: hand.size(),
    "get_cards": lambda hand: names(hand.get_cards()),
    "str": str,
}


def model(game, offered):
    """What each view shows after the first `offered` cards. A game's last card is refused."""
    held = game.split()[:-1][:offered]
    return {
        "get_value": GAMES[game][offered - 2],
        "size": len(held),
        "get_cards": held,
        "str": "[" + ", ".join(held) + "]",
    }


@pytest.mark.parametrize("text", ["KS QD 5C", "AS 9D 5C", "AS AD 5C"])
def test_a_card_below_21(text):
    """A hand below 21 takes a card, even one that makes it bust."""
    assert dealt(text).size() == 3


@pytest.mark.parametrize(("text", "size"), [("AS KD 2C", 2), ("AS 4D 6C 2H", 3)])
def test_no_card_at_a_soft_21(text, size):
    """A hand worth 21 with an ace as 11 takes no more cards."""
    assert dealt(text).size() == size


def test_no_card_after_a_bust():
    """A hand over 21 takes no more cards, and a refused card leaves its value as it was."""
    hand = dealt("KS QD 2C")
    before = hand.get_value()
    hand.add_card(card("AH"))
    assert hand.size() == 3
    assert hand.get_value() == before


def test_card_values_are_a_copy():
    """Changing the dict from get_card_values changes no value."""
    values = BlackjackHand.get_card_values()
    values[rank("2")] = 9
    try:
        assert by_symbol(BlackjackHand.get_card_values())["2"] == 2
        assert dealt("2S 3D").get_value() == 5
    finally:
        # Under plain pytest, a leaked table would otherwise spoil the tests that follow.
        values[rank("2")] = 2


def test_hands_are_independent():
    """A card goes only to its own hand, and not to an earlier copy."""
    first, second = dealt("2S 3D"), dealt("4S 5D")
    before = first.get_cards()
    first.add_card(card("6C"))
    assert names(first.get_cards()) == ["2S", "3D", "6C"]
    assert names(second.get_cards()) == ["4S", "5D"]
    assert names(before) == ["2S", "3D"]


def test_a_game_looking_after_each_card():
    """Each method keeps up as cards are offered."""
    for game in GAMES:
        first, second, *others = cards(game)
        # One view at a time: calling another method might refresh what has gone stale.
        for name, view in VIEWS.items():
            hand = BlackjackHand(first, second)
            assert view(hand) == model(game, 2)[name], f"{name} at the start of {game}"
            for offered, other in enumerate(others, start=3):
                hand.add_card(other)
                assert view(hand) == model(game, offered)[name], f"{name}, card {offered} of {game}"


def test_a_game_looking_only_at_the_end():
    """Each method is right when nothing was asked while the cards came."""
    for game in GAMES:
        first, second, *others = cards(game)
        for name, view in VIEWS.items():
            hand = BlackjackHand(first, second)
            for other in others:
                hand.add_card(other)
            assert view(hand) == model(game, len(others) + 2)[name], f"{name} after {game}"
