from counter import Counter
from deals import cards_of


def scores_in_every_place(deal):
    """Five scores, with each card once in each place. A Set may keep their order, or reverse it."""
    cards = cards_of(deal)
    hands = [cards[place:] + cards[:place] for place in range(len(cards))]
    return [Counter(hand, cards[-1]).count_points() for hand in hands]


def test_the_starter_need_not_come_last():
    """The starter is the card given as such, wherever it lies in the hand."""
    # What the hands are worth is left to the suites of their rules.
    flush = scores_in_every_place("2H 4H 8H 10H + 6S")
    assert flush == [flush[0]] * 5, "a flush of the held cards"
    knobs = scores_in_every_place("2C JC 7C AH + 9C")
    assert knobs == [knobs[0]] * 5, "His Knobs, and three held cards of the starter's suit"
    assert flush != knobs
