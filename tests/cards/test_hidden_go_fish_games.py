import pytest
from go_fish_hand import GoFishHand
from notation import books, by_symbol, card, loose_cards, rank, sorted_text

START = "7C 7D 2C"
# Every kind of change, each once with and once without an effect on the books.
GAME = [
    ("add_card", "7H"),
    ("remove_cards", "2"),
    ("add_cards", "KD 2H KS"),
    ("remove_cards", "9"),
    ("add_card", "7S"),
    ("add_cards", ""),
    ("remove_cards", "7"),
    ("add_cards", "KC 2C KH"),
    ("remove_cards", "2"),
]
CARDS = f"{START} 7H 7S 2H KC KD KH KS"
VIEWS = {
    "size": lambda hand: hand.size(),
    "get_cards": loose_cards,
    "get_books": books,
    "get_rank_counts": lambda hand: by_symbol(hand.get_rank_counts()),
    "str": sorted_text,
}


def model(steps):
    """What each view shows after `steps`."""
    held = {}
    for method, text in [("add_cards", START), *steps]:
        if method != "remove_cards":
            for name in text.split():
                held.setdefault(name[:-1], []).append(name)
        elif len(held.get(text, [])) < 4:
            held.pop(text, None)
    loose = {symbol: sorted(group) for symbol, group in sorted(held.items()) if len(group) < 4}
    booked = sorted(held.keys() - loose.keys())
    groups = ", ".join(f"{symbol}=[{', '.join(group)}]" for symbol, group in loose.items())
    return {
        "size": sum(map(len, loose.values())),
        "get_cards": loose,
        "get_books": booked,
        "get_rank_counts": {symbol: len(group) for symbol, group in held.items()},
        "str": f"CARDS: {{{groups}}}\nBOOKS: [{', '.join(booked)}]",
    }


@pytest.fixture
def pack():
    return {name: card(name) for name in CARDS.split()}


def play(hand, step, pack):
    method, text = step
    if method == "add_card":
        hand.add_card(pack[text])
    elif method == "add_cards":
        hand.add_cards([pack[name] for name in text.split()])
    else:
        hand.remove_cards(rank(text))


@pytest.mark.parametrize("view", VIEWS)
def test_a_game_looking_after_each_step(view, pack):
    """A method keeps up as cards come and go."""
    hand = GoFishHand([pack[name] for name in START.split()])
    assert VIEWS[view](hand) == model([])[view]
    for done, step in enumerate(GAME, start=1):
        play(hand, step, pack)
        assert VIEWS[view](hand) == model(GAME[:done])[view], f"after {GAME[:done]}"


@pytest.mark.parametrize("view", VIEWS)
def test_a_game_looking_only_at_the_end(view, pack):
    """A method is right when nothing was asked while the cards came and went."""
    for steps in (GAME[:2], GAME[:5], GAME[:8]):
        hand = GoFishHand([pack[name] for name in START.split()])
        for step in steps:
            play(hand, step, pack)
        assert VIEWS[view](hand) == model(steps)[view], f"after {steps}"
