import pytest
from contents import subsets_of
from power_set import PowerSet


@pytest.mark.hint("n elements have 2**n subsets, counting the empty one and the full one.")
@pytest.mark.parametrize(
    ("elements", "length"), [(["A"], 2), (list("ABC"), 8), (list("ABCDE"), 32)]
)
def test_length_is_two_to_the_n(elements, length):
    """get_length gives the number of subsets."""
    assert PowerSet(list(elements)).get_length() == length


@pytest.mark.hint("The number 0 has no 1 bits, so it stands for the empty set. Keep it.")
def test_the_empty_set_is_a_subset():
    """Exactly one subset is empty."""
    assert subsets_of(PowerSet([1, 2, 3])).count([]) == 1


@pytest.mark.hint(
    "The last number, 2**n - 1, has only 1 bits. Make sure that your loop gets there."
)
def test_the_full_set_is_a_subset():
    """Exactly one subset has all the elements."""
    assert subsets_of(PowerSet([1, 2, 3])).count([1, 2, 3]) == 1


@pytest.mark.weight(2)
@pytest.mark.hint("Pad each binary number to n digits, and make a new Set for each number.")
def test_the_subsets_of_three_letters():
    """A, B and C give each of their eight subsets once."""
    subsets = subsets_of(PowerSet(["A", "B", "C"]))
    assert ["".join(subset) for subset in subsets] == ["", "A", "AB", "ABC", "AC", "B", "BC", "C"]
