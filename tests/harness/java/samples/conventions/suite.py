import copy
import io
from datetime import date
from decimal import Decimal

import lab
import pytest
from lab import MAX_SIZE, Lab, kind, same
from word_bag import Point, Sack, WordBag

MADE_AT_COLLECTION = WordBag(["early"])


def test_names():
    assert (MAX_SIZE, Lab.MAX_SIZE, lab.to_html_text()) == (3, 3, "html")
    assert Lab._secret_word() == "secret"
    assert not hasattr(Lab, "secret_word")
    starred = {}
    exec("from lab import *", starred)
    assert starred["next_call"]() == 1
    assert WordBag([1])._held_items == [1]
    assert {"get_label", "_held_items"} <= set(dir(WordBag()))


@pytest.mark.parametrize("turn", [1, 2])
def test_fresh_state(turn):
    assert lab.next_call() == 1
    assert lab.setting("changed") is None
    assert MADE_AT_COLLECTION.label == "none"
    MADE_AT_COLLECTION.label = "used"
    assert MADE_AT_COLLECTION.get_label() == "used"
    lab.calls = 10
    assert lab.next_call() == 11


def test_plain_values():
    values = [None, True, -1, 2**40, -(2**70), 0.1, 1e300, float("inf"), "", 'é\n"\\\0🂡\ud800']
    assert [(type(each), each) for each in map(same, values)] == [(type(v), v) for v in values]
    assert lab.is_literal("".join(["H"]))
    assert lab.upper("a") == "A"
    assert lab.square(2**40) == 2**80
    assert lab.half(Decimal("0.5")) == Decimal("0.25")
    assert lab.tomorrow(date(2024, 2, 28)) == date(2024, 2, 29)


def test_overloads():
    given = [1, 2**40, 1.5, True, "a", [1], ["a"], WordBag()]
    wanted = "int long double boolean String int[] String[] Object"
    assert [kind(each) for each in given] == wanted.split()
    assert [lab.sum(), lab.sum(1, 2), lab.sum([3, 4]), lab.sum(range(4))] == [0, 3, 7, 6]
    assert lab.ratio(bottom_part=4, top=1) == 0.25
    with pytest.raises(TypeError, match=r"passes \(String\), which does not fit `upper\(char\)`"):
        lab.upper("ab")


def test_arrays_are_linked():
    numbers, grid = [3, 1, 2], [[1], [2]]
    lab.sort(numbers)
    assert numbers == [1, 2, 3]
    row = grid[1]
    assert lab.mark(grid) is grid
    assert row == [9]
    lab.keep_array(numbers)
    numbers[0] = 8
    assert lab.first_kept() == 8
    numbers.append(0)
    lab.sort(numbers)
    assert numbers == [0, 2, 3, 8]


def test_collections_are_linked():
    numbers = [5]
    lab.keep(numbers)
    numbers.insert(0, 4)
    lab.grow()
    assert lab.leak() is numbers
    assert (numbers, lab.shown()) == ([4, 5, 2], "[4, 5, 2]")
    tally, stack, marks = {"a": [1]}, [1, 2], {3, 1}
    lab.count(tally)
    lab.pop(stack)
    lab.trim(marks)
    assert (tally, stack, marks) == ({"a": [1, 2], "b": None}, [2], {3})
    assert lab.total([1, 2.5]) == lab.total((1, 2.5)) == 3.5
    assert (lab.pairs(), lab.entries()) == ({(1, 2)}, {("a", 1)})


def test_a_list_of_fixed_size_takes_only_replacements():
    numbers = lab.fixed()
    numbers[0] = 7
    assert lab.sum(numbers) == 9
    longer = lab.fixed()
    longer.append(3)
    with pytest.raises(TypeError, match="Return a modifiable copy"):
        lab.shown()
    assert lab.shown() == "[]"


def test_views():
    guarded, window = lab.guarded(), lab.window()
    lab.grow()
    assert guarded == [0]
    assert window == ["<ConcurrentModificationException: a view, not a copy>"]
    with pytest.raises(RuntimeError) as raised:
        lab.stale_window()
    assert raised.typename == "ConcurrentModificationException"


def test_operators():
    small, large = WordBag(["a"]), WordBag(["a", "b"])
    assert (str(large), f"{small}", len(large), large[1]) == ("Bag[a, b]", "Bag[a]", 2, "b")
    assert list(large) == ["a", "b"]
    assert "b" in large
    assert small and not WordBag()
    assert small < large and large >= small and not small < small
    assert small == copy.copy(small) != large
    assert len({small, WordBag(("a",)), large}) == 2


def test_classes():
    assert isinstance(Sack(), WordBag)
    assert type(Sack()).__name__ == "Sack"
    assert same(bag := WordBag[int]()) is bag
    assert (Point(1, 2).y, Point(1, 2) == Point(1, 2)) == (2, True)
    mood = WordBag.Mood
    assert list(mood) == [mood.CALM, mood["LOUD"]]
    assert (str(mood.LOUD), mood.LOUD.name, type(mood.LOUD)) == ("!", "LOUD", mood)
    assert mood.CALM < mood.LOUD


def test_callbacks():
    class Ear:
        def on_change(self, text):
            self.heard = text

    lab.tell(ear := Ear())
    assert ear.heard == "news"
    assert lab.twice(lambda value: lab.sum(value, value), 3) == 12
    assert lab.adder(2)(3) == 5
    with pytest.raises(ValueError, match="no"):
        lab.twice(lambda value: int("no"), 3)


def test_input_and_output(capsys, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("Ada\n"))
    lab.greet()
    lab.print_directly()
    lab.trace()
    out, err = capsys.readouterr()
    assert out == "Hello, Ada ♠\n" + "\0" * 9
    assert err == "java.lang.Exception: look\n\tat Lab.trace(Lab.java:62)\n"


def test_files(tmp_path):
    lab.write(tmp_path / "note.txt")
    assert lab.read(tmp_path / "note.txt") == (tmp_path / "note.txt").read_text() == "written"
    with pytest.raises(FileNotFoundError):
        lab.read(tmp_path / "absent.txt")


def test_exceptions():
    for expected, name, call in [
        (ValueError, "NumberFormatException", lambda: lab.parse("x")),
        (TypeError, "NullPointerException", lambda: lab.parse(None)),
        (ZeroDivisionError, "ArithmeticException", lambda: lab.divide(1, 0)),
        (IndexError, "IndexOutOfBoundsException", lambda: lab.at([], 0)),
        (KeyError, "NoSuchElementException", lambda: lab.pop([])),
        (NotImplementedError, "NotImplementedError", lab.later),
    ]:
        with pytest.raises(expected) as raised:
            call()
        assert raised.typename == name
    with pytest.raises(Lab.Overdrawn, match="short by 5") as raised:
        lab.overdraw()
    assert isinstance(raised.value, ValueError)
    assert raised.value.amount == 5
