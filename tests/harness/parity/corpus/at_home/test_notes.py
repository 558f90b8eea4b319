import contextlib
import io
import pickle
import subprocess
import sys
import types
import unittest

import notes
import pytest


def test_greeting(capsys):
    notes.greet()
    assert capsys.readouterr().out == "hello\n"


def test_question(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("yes\n"))
    assert notes.ask() == "yes\n"


def test_a_kept_stream_stays_where_it_led():
    with contextlib.redirect_stdout(io.StringIO()) as first:
        printer = notes.Printer()
    with contextlib.redirect_stdout(io.StringIO()) as second:
        printer.show("kept")
        notes.greet()
    assert (first.getvalue(), second.getvalue()) == ("kept\n", "hello\n")


class Logs(unittest.TestCase):
    def test_own_logger(self):
        with self.assertLogs("notes") as logs:
            notes.complain()
        assert logs.output == ["WARNING:notes:empty"]

    def test_root_logger(self):
        with self.assertLogs():
            notes.complain()

    def test_class(self):
        self.assertIs(type(notes.pairs("a")), types.GeneratorType)


def test_caplog(caplog):
    notes.complain()
    assert caplog.messages == ["empty"]


def test_buffers():
    large = bytes(range(256)) * 400
    assert notes.load(io.BytesIO(pickle.dumps(large))) == large
    assert notes.fill(io.BytesIO(b"\x01\x02")) == [1, 2, 0]
    file = io.BytesIO()
    notes.save(file)
    assert file.getvalue() == b"bc"


def test_no_zip():
    assert type(notes.pairs("a")) is not zip


@pytest.mark.filterwarnings("error")
def test_no_warning():
    notes.quiet()


def test_script():
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    assert done.stdout == "True a%20b\n"
