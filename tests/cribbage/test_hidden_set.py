import pytest
from card import Card
from contents import elements_of, filled, words_of
from set import Set


def test_contains_uses_equality():
    """contains finds an element that is equal but is another object."""
    # Small integers are shared objects in both languages, so they would prove nothing.
    assert filled(Set(), [1000, 2000, 3000]).contains(int("2000")) is True


def test_contains_compares_whole_elements():
    """contains does not match a part of an element."""
    words = filled(Set(), ["sunflower", "12"])
    assert [part for part in ("sun", "1", " ", "") if words.contains(part)] == []


@pytest.mark.parametrize("element", [0, ""], ids=["zero", "empty string"])
def test_an_empty_value_is_an_element(element):
    """Zero and the empty string are elements like any other."""
    single = filled(Set(), [element])
    assert single.get_length() == 1
    assert single.contains(element) is True
    assert single.get_element(0) == element


def test_a_set_holds_objects():
    """A set holds the very objects that it was given."""
    five, jack = Card("H", "5"), Card("S", "J")
    cards = filled(Set(), [five, jack])
    assert sorted(str(cards.get_element(i)) for i in range(2)) == ["5 of H", "J of S"]
    assert cards.contains(five) is True
    assert cards.contains(Card("D", "9")) is False


def test_str_of_an_empty_set():
    """str of an empty set shows nothing."""
    assert str(Set()).strip(" ") == ""


@pytest.mark.parametrize(("numbers", "words"), [([7], ["7"]), ([10, 0, -3], ["-3", "0", "10"])])
def test_str_of_numbers(numbers, words):
    """str shows elements that are not strings."""
    assert words_of(filled(Set(), numbers)) == words


def test_sets_are_independent():
    """Two sets share no elements."""
    first = filled(Set(), [1, 2])
    second = filled(Set(), [3])
    assert (elements_of(first), elements_of(second)) == ([1, 2], [3])


def test_a_long_set():
    """Twenty elements added in a row are all kept."""
    assert elements_of(filled(Set(), range(20))) == list(range(20))


def test_looking_between_additions():
    """Every method is right after each addition, and looking changes nothing."""
    numbers, added = Set(), []
    for number in (5, 3, 9, 1, 7):
        assert numbers.contains(number) is False
        numbers.add(number)
        added.append(number)
        assert numbers.contains(number) is True
        assert numbers.contains(added[0]) is True
        assert words_of(numbers) == sorted(map(str, added))
        assert elements_of(numbers) == sorted(added)
