from lab import mean


def test_the_mean_of_two_lies_between_them():
    assert mean([1, 2]) == 1.5
