from itertools import combinations

import pytest
from contents import subsets_of
from power_set import PowerSet


def test_no_elements():
    """No elements give one subset, the empty set."""
    assert subsets_of(PowerSet([])) == [[]]


@pytest.mark.weight(2)
@pytest.mark.parametrize("elements", [(7,), (0, 1), ("d", "bb", "a", "cc"), (50, 10, 40, 20, 30)])
def test_every_subset_appears_once(elements):
    """Each subset of the elements appears exactly once."""
    expected = [
        sorted(subset)
        for size in range(len(elements) + 1)
        for subset in combinations(elements, size)
    ]
    assert subsets_of(PowerSet(list(elements))) == sorted(expected)


def test_more_elements_than_a_hand_has():
    """Nine elements give 512 subsets."""
    assert PowerSet(list(range(9))).get_length() == 512


def test_a_subset_is_a_set():
    """get_set gives a Set that answers contains, each time it is asked."""
    power_set = PowerSet(["x", "y"])
    for letter in ("x", "y"):
        assert sum(power_set.get_set(i).contains(letter) for i in range(4)) == 2


def test_power_sets_are_independent():
    """Making a second power set leaves the first as it was."""
    first = PowerSet([1, 2])
    second = PowerSet([3])
    assert subsets_of(first) == [[], [1], [1, 2], [2]]
    assert subsets_of(second) == [[], [3]]
