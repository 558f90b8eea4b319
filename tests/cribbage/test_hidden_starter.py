from counter import Counter
from deals import cards_of


def test_the_starter_need_not_come_last():
    """The starter is the card given as such, wherever it lies in the hand."""
    deals = {"2H 4H 8H QH + 6S": 4, "2C 4C 8C QH + 6C": 0, "2S AH 7C JD + 9D": 1}
    for deal, points in deals.items():
        *held, starter = cards_of(deal)
        for place in (0, 2):
            hand = [*held[:place], starter, *held[place:]]
            assert Counter(hand, starter).count_points() == points, f"{deal}, starter at {place}"
