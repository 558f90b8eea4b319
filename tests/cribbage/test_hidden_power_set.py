from itertools import combinations

import pytest
from contents import elements_of, subsets_of
from power_set import PowerSet


def test_no_elements():
    """No elements give one subset, the empty set."""
    assert subsets_of(PowerSet([])) == [[]]


@pytest.mark.weight(2)
@pytest.mark.parametrize("elements", [(7,), (0, 1), ("d", "bb", "a"), (40, 10, 30, 20)])
def test_every_subset_appears_once(elements):
    """Each subset of the elements appears exactly once."""
    expected = [
        sorted(subset)
        for size in range(len(elements) + 1)
        for subset in combinations(elements, size)
    ]
    assert subsets_of(PowerSet(list(elements))) == sorted(expected)


def test_more_elements_than_a_hand_has():
    """Eleven elements give 2048 different subsets."""
    # From here on, a position has two digits, and a binary number read as decimal fits no int.
    power_set = PowerSet(list(range(11)))
    assert power_set.get_length() == 2048
    # Reading them all would be slow.
    sample = [elements_of(power_set.get_set(i)) for i in (512, 1024, 2047)]
    assert [sorted(set(subset)) for subset in sample] == sample, "an element is there twice"
    assert len({tuple(subset) for subset in sample}) == 3, "a subset is there twice"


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
