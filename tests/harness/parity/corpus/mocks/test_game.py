import datetime
import logging
import os
import random
import time
from unittest import mock
from unittest.mock import ANY, MagicMock, Mock, call, mock_open, patch

import game
import pytest
from game import Board


def test_seeded():
    random.seed(7)
    got = [game.roll(), random.random(), game.roll()]
    twin = random.Random(7)
    assert got == [twin.randint(1, 6), twin.random(), twin.randint(1, 6)]


def test_seeded_twice():
    random.seed(1)
    first = game.pick(range(10**6))
    random.seed(1)
    assert game.pick(range(10**6)) == first


def test_own_generator():
    expected = [1, 2, 3, 4, 5]
    random.Random(3).shuffle(expected)
    assert game.shuffled([1, 2, 3, 4, 5], random.Random(3)) == expected


@patch("random.randint", side_effect=[2, 5])
def test_patched_library(randint):
    assert game.turn() == 7
    assert randint.call_args_list == [call(1, 6), call(1, 6)]


def test_patch_ends():
    with patch("random.randint", return_value=99):
        assert game.roll() == 99
    assert game.roll() <= 6


def test_patched_through_the_module():
    with patch("game.random.randint", return_value=3), patch("game.choice") as choice:
        assert game.turn() == 6 and game.pick([1]) is choice.return_value
    choice.assert_called_once_with([1])


def test_patched_function():
    with patch.object(game, "roll", autospec=True, return_value=1) as roll:
        assert game.turn() == 2
    assert roll.call_count == 2


def test_monkeypatch(monkeypatch):
    monkeypatch.setattr(game, "SIDES", 1)
    assert game.turn() == 2
    monkeypatch.setattr("game.roll", lambda: 10)
    assert game.turn() == 20


def test_plain_assignment():
    random.randint = lambda low, high: 42
    assert game.roll() == 42


def test_an_assignment_does_not_last():
    assert game.roll() <= 6


def test_time(monkeypatch):
    slept = []
    monkeypatch.setattr(time, "sleep", slept.append)
    monkeypatch.setattr(time, "time", lambda: 12.0)
    assert game.pause(0.05) == 12.0 and slept == [0.05]


def test_fake_date(monkeypatch):
    class Fixed(datetime.date):
        @classmethod
        def today(cls):
            return cls(1999, 1, 1)

    monkeypatch.setattr(datetime, "date", Fixed)
    assert game.year() == 1999


def test_environment(monkeypatch):
    monkeypatch.setenv("PLAYER", "Ada")
    assert game.player() == "Ada"
    with patch.dict(os.environ, {"PLAYER": "Bo"}):
        assert game.player() == "Bo"
    monkeypatch.delenv("PLAYER")
    assert game.player() == "nobody"


def test_patched_paths():
    with patch("os.path.exists", return_value=True), patch("pathlib.Path.exists", return_value=True):
        assert game.has_save()
    assert not game.has_save()


def test_mock_open():
    with patch("builtins.open", mock_open(read_data="3\n9\n4\n")) as opened:
        assert game.high_score() == 9
    opened.assert_called_once_with("scores.txt")


def test_a_builtin_is_not_used():
    with patch("builtins.sorted", side_effect=AssertionError), mock.patch("builtins.sum", side_effect=AssertionError):
        assert game.turn() >= 2


def test_mock_service():
    service = Mock()
    service.send.return_value.status = 200
    assert game.announce(service, "Ada") == 200
    service.send.assert_called_once_with(ANY, urgent=True)


def test_logging(caplog):
    service = MagicMock(spec=["send"])
    service.send.side_effect = ConnectionError
    assert game.announce(service, "Ada") is None
    assert caplog.record_tuples == [("game", logging.WARNING, "could not announce Ada")]
    with caplog.at_level(logging.DEBUG):
        game.announce(service, "Bo")
    assert "giving up" in caplog.text


def test_warning():
    with pytest.warns(DeprecationWarning, match="use roll"):
        game.old_roll()


def test_patched_method():
    board = Board()
    assert board.size() == 8
    with patch.object(Board, "size", lambda self: 2):
        assert board.cells() == 4
    with patch.object(board, "size", return_value=3) as size:
        assert board.cells() == 9 and board.size.call_count == 1
    assert board.cells() == 64 and size.called


def test_spy():
    with patch.object(game, "roll", wraps=game.roll) as spy:
        assert 2 <= game.turn() <= 12
    assert spy.call_count == 2


def test_mock_of_a_class():
    board = mock.create_autospec(Board, instance=True)
    board.size.return_value = 5
    assert Board.cells(board) == 25
