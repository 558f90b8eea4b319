import datetime
import io
import sys
from unittest import mock

import pytest
from keeper import Shelf, checked, read_all, shown, squares, twice


class Owner:
    pass


def test_notes_last_as_long_as_their_owners():
    shelf, owners = Shelf(), [Owner() for _ in range(30)]
    for number, owner in enumerate(owners):
        shelf.put(owner, number)
    assert [shelf.get(owner) for owner in owners] == list(range(30))


def test_an_object_goes_when_the_test_drops_it():
    one, other = Shelf(), Shelf()
    del one
    assert len(Shelf.made) == 1 and other


@pytest.mark.parametrize("value", [1.5, 10**6, datetime.date(2020, 1, 1)], ids=str)
def test_the_very_value_comes_back(value):
    shelf = Shelf()
    shelf.put("a", value)
    assert shelf.get("a") is value


def test_a_generator_is_small():
    assert sys.getsizeof(squares(1000)) < 1000


def test_an_iterator_is_read_once():
    assert twice(n for n in (1, 2)) == [1, 2, 1, 2]


def test_a_property_is_mocked():
    with mock.patch.object(Shelf, "_notes", mock.PropertyMock(return_value={1: 2}), create=True):
        assert Shelf().get(1) == 2


def test_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"a")))
    assert read_all() == "a"


def test_a_decorator_reads_the_parameters():
    @checked
    def add(one: int, other: int = 2):
        return one + other

    assert (add(1), add(1, 1)) == (3, 2)
    with pytest.raises(TypeError):
        add(1.0)


def test_a_decorator_changes_a_class():
    @shown
    class Box:
        def __init__(self):
            super().__init__()
            self.size = 2

    assert repr(Box()) == "Box(2)"
