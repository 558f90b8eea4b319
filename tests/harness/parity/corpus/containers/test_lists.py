import copy
import json
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import KeysView

import pytest
from lists import *

NUMBERS = [3, 1, 2]


def test_sort_in_place():
    assert sort_in_place(NUMBERS) is None
    assert NUMBERS == [1, 2, 3]


def test_sorted_copy_leaves_its_argument():
    result = sorted_copy(NUMBERS)
    assert result == [1, 2, 3] and result is not NUMBERS
    assert NUMBERS == [3, 1, 2]


@pytest.mark.parametrize("grid", [[[1, 2], [3, 4]]])
@pytest.mark.parametrize("attempt", [1, 2])
def test_nested_change(grid, attempt):
    row = grid[0]
    transpose(grid)
    assert row == [1, 3] and grid[0] is row


def test_rows_are_not_shared():
    grid = make_grid(2)
    grid[0][0] = 1
    assert grid == [[1, 0], [0, 0]]


def test_the_same_dictionary_comes_back():
    stock = {"b": 0, "a": 1, "c": 0}
    assert restock(stock, "d") is stock
    drop_empty(stock)
    assert list(stock.items()) == [("a", 1), ("d", 1)]


def test_collections():
    assert isinstance(tally("aab"), Counter) and tally("aab").most_common(1) == [("a", 2)]
    found = index(["ant", "ape"])
    assert type(found) is defaultdict and found["z"] == [] and found["a"] == ["ant", "ape"]
    window = recent(range(5))
    window.append(9)
    assert window == deque([3, 4, 9])


def test_ordered_dict():
    cache = OrderedDict(a=1, b=2, c=3)
    touch(cache, "a")
    assert list(cache) == ["b", "c", "a"]


def test_views():
    stock = {"a": 1}
    keys = names(stock)
    stock["b"] = 2
    assert keys == {"a", "b"} and "a" in keys and len(keys) == 2 and isinstance(keys, KeysView)
    assert keys & {"b"} == {"b"}
    with pytest.raises(TypeError):
        frozen(stock)["c"] = 3


def test_records():
    chain, space, user = settings({"x": 1})
    assert chain["x"] == 1 and space.debug is False and user == [1]


def test_bytearray():
    buffer = bytearray(b"\x00\x01")
    invert(buffer)
    assert buffer == b"\xff\xfe"


def test_cycle():
    items = ring()
    assert items[1] is items


def test_default_argument_is_not_shared():
    collect(1)
    assert collect(2) == [2]


def test_a_shelf_keeps_no_argument():
    books = ["a"]
    shelf = Shelf(books)
    books.append("b")
    assert shelf.books() == ["a"]


def test_a_shelf_leaks_no_list():
    shelf = Shelf(["a"])
    before = shelf.books()
    shelf.add("b")
    assert before == ["a"]
    shelf.books().clear()
    assert shelf.books() == ["a", "b"]


def test_a_public_set_is_shared():
    shelf = Shelf([])
    shelf.tags.add("new")
    for _ in range(50):
        shelf.books()
    assert shelf.tags == {"new"} and vars(shelf)["tags"] is shelf.tags


def test_copies():
    shelf = Shelf(["a"])
    deep, shallow = copy.deepcopy([shelf])[0], copy.copy(shelf)
    shelf.add("b")
    assert (deep.books(), shallow.books()) == (["a"], ["a", "b"])


def test_subclass_of_list():
    history = History([1])
    history.append(2)
    history += [3]
    assert history == [1, 2, 3] and history.latest() == 3 and isinstance(history, list)
    assert json.dumps(history) == "[1, 2, 3]"


def test_subclass_of_dict():
    words = Lenient(a="x")
    assert words["b"] == "B" and words == {"a": "x"} and dict(words) == {"a": "x"}
