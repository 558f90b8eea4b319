from deals import rotations, score


def test_the_jack_in_any_place():
    """The jack scores wherever it lies."""
    for order in rotations("JC 2S 4H 8D + 6C"):
        assert score(order) == 1, order


def test_two_jacks():
    """Of two held jacks, the one that matches scores."""
    for order in rotations("JH JS 2D 8C + 6S"):
        assert score(order) == 3, order  # pairs 2, knobs 1


def test_a_held_jack_and_a_starter_jack():
    """A held jack and a starter jack are only a pair."""
    assert score("JH 2S 4D 8C + JS") == 2  # pairs 2
    assert score("JH 2S 4D 8C + QH") == 1  # a near neighbour that does score


def test_only_a_jack():
    """No other card of the suit of the starter scores."""
    assert score("10H QH KH 2C + 4H") == 0
    assert score("10H JH KH 2C + 4H") == 1  # a near neighbour that does score


def test_knobs_with_a_flush():
    """His Knobs adds to a flush of five."""
    assert score("2H 4H 8H JH + 6H") == 6  # flush 5, knobs 1
