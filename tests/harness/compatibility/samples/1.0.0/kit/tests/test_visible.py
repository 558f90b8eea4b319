from pathlib import Path

import pytest
from stats import Amount, largest, total


def test_total():
    """The numbers of a file add up."""
    words = (Path(__file__).parent / "numbers.txt").read_text().split()
    assert total([int(word) for word in words]) == 6


@pytest.mark.weight(2)
@pytest.mark.hint("Look at every number.")
@pytest.mark.parametrize("numbers", [[1, 5, 3], [5]])
def test_largest(numbers):
    assert largest(numbers) == 5


def test_an_amount_equals_a_plain_number():
    assert Amount(total([3])) == 3
    assert Amount(3)._value == 3
