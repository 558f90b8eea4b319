from deals import fair_total, rotations, score


def test_the_jack_in_any_place():
    """The jack scores wherever it lies."""
    for order in rotations("JC 2S AH 7D + 9C"):
        assert score(order) == 1, order


def test_two_jacks():
    """Of two held jacks, the one that matches scores."""
    total = fair_total("JH JS 3D 8C + 6S", 3, plain=("KH KS 3D 8C + 6D", 2))
    assert score("JH JS 3D 8C + 6S") == total
    assert score("JS JH 3D 8C + 6S") == total


def test_a_held_jack_and_a_starter_jack():
    """A held jack and a starter jack are only a pair."""
    total = fair_total("JH 3S 6D 8C + JS", 2, plain=("KH 3S 6D 8C + KS", 2))
    assert score("JH 3S 6D 8C + JS") == total
    assert score("JH 2S AD 7C + 9H") == 1  # a similar hand that does score


def test_only_a_jack():
    """No other card of the suit of the starter scores."""
    assert score("QH 2S 6D 8C + 4H") == 0
    assert score("KH AS 7D 9C + 3H") == 0
    assert score("JH 2S AD 7C + 9H") == 1  # a similar hand that does score
