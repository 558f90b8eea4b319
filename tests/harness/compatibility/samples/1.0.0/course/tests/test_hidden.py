from stats import largest


def test_negative_numbers():
    assert largest([-4, -2]) == -2
