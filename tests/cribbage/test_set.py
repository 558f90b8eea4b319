import pytest
from contents import elements_of, filled, words_of
from set import Set


@pytest.mark.hint("A new Set has no nodes: `_set_start` is None, and there is nothing to count.")
def test_a_new_set_is_empty():
    """A new set has length 0."""
    assert Set().get_length() == 0


@pytest.mark.hint("Link each new node to the rest of the list, and count the last node too.")
@pytest.mark.parametrize("count", [1, 2, 5])
def test_length_counts_the_elements(count):
    """get_length gives the number of elements added."""
    assert filled(Set(), range(1, count + 1)).get_length() == count


@pytest.mark.hint("Positions start at 0. Return the node's element, not the node.")
def test_get_element_reaches_every_element():
    """get_element gives each element at exactly one position."""
    assert elements_of(filled(Set(), ["red", "green", "blue"])) == ["blue", "green", "red"]


@pytest.mark.hint("Look at every node, the first and the last included.")
def test_contains_finds_every_element():
    """contains is true for each element added."""
    numbers = filled(Set(), [4, 8, 15])
    assert [number for number in (4, 8, 15) if numbers.contains(number)] == [4, 8, 15]


@pytest.mark.hint("Return False once the walk has passed the last node.")
def test_contains_denies_other_values():
    """contains is false for a value that was not added."""
    assert filled(Set(), [4, 8, 15]).contains(16) is False


@pytest.mark.hint("In an empty set `_set_start` is None, so there is no node to ask.")
def test_an_empty_set_contains_nothing():
    """contains works on an empty set."""
    assert Set().contains("red") is False


@pytest.mark.hint("Put one space between elements, with no commas or brackets. Any order is fine.")
def test_str_separates_elements_by_spaces():
    """str gives the elements, separated by spaces."""
    assert words_of(filled(Set(), ["red", "green", "blue"])) == ["blue", "green", "red"]
