import contextlib
import importlib
import io
import json
import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

import greet
import pytest

DATA = Path(__file__).parent / "data"


def test_patched_input(monkeypatch, capsys):
    answers = iter(["x", "7"])
    monkeypatch.setattr("builtins.input", lambda prompt="": next(answers))
    assert greet.ask_age() == 7
    assert capsys.readouterr() == ("", "Try again\n")


def test_replaced_stdin(monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO("Ada\n"))
    monkeypatch.setattr(sys, "argv", ["greet", "--times", "2"])
    greet.main()
    assert capsys.readouterr().out == "Name? Hello, Ada!\nHello, Ada!\n"


def test_exit():
    with patch("greet.input", return_value=""), patch("sys.argv", ["greet"]):
        with pytest.raises(SystemExit) as stop:
            greet.main()
    assert stop.value.code == 3


def test_interrupt():
    with patch("builtins.input", side_effect=KeyboardInterrupt), pytest.raises(KeyboardInterrupt):
        greet.ask_age()


def test_patched_print():
    with patch("builtins.print") as printed:
        greet.report({"a": 1})
    printed.assert_called_once_with("a", 1, sep=": ", file=None)


def test_redirected_output(capfd):
    with contextlib.redirect_stdout(io.StringIO()) as out:
        greet.report({"é": 1})
    greet.report({"b": 2})
    assert (out.getvalue(), capfd.readouterr().out) == ("é: 1\n", "b: 2\n")


def test_file_objects():
    out = io.StringIO()
    greet.report({"a": 1, "b": 2}, out)
    out.seek(0)
    assert greet.count_lines(out) == 2
    with open(DATA / "scores.csv") as file:
        assert greet.count_lines(file) == 3


@pytest.mark.parametrize("path", [DATA / "scores.csv", str(DATA / "scores.csv"), "data/scores.csv"], ids=["path", "text", "relative"])
def test_data_file(path):
    assert greet.read_scores(path) == {"Ada": 3, "Bo": 5}


def test_data_file_read_by_the_test():
    assert open("data/scores.csv").readline() == "name,score\n"
    assert greet.stop_words() == (["a", "the"], ["a", "the"])


def test_missing_file(tmp_path):
    with pytest.raises(FileNotFoundError) as caught:
        greet.read_scores(tmp_path / "none.csv")
    assert caught.value.errno == 2 and "none.csv" in str(caught.value)


def test_temporary_files(tmp_path, monkeypatch):
    assert json.loads(greet.save([1], tmp_path / "a.json").read_text()) == [1]
    monkeypatch.chdir(tmp_path)
    greet.save({}, "b.json")
    assert sorted(os.listdir(tmp_path)) == ["a.json", "b.json"]
    with tempfile.NamedTemporaryFile("w", suffix=".csv") as file:
        file.write("name,score\nCy,1\n")
        file.flush()
        assert greet.read_scores(file.name) == {"Cy": 1}


def test_run_as_main(capsys):
    with patch("builtins.input", return_value="Bo"), patch("sys.argv", ["greet"]):
        runpy.run_module("greet", run_name="__main__")
        runpy.run_path("greet.py", run_name="__main__")
    assert capsys.readouterr().out == "Hello, Bo!\n" * 2


def test_script_by_import(capsys):
    with patch("builtins.input", side_effect=["1", "2", "3"]):
        import banner

        importlib.reload(banner)
        del sys.modules["banner"]
        importlib.import_module("banner")
    assert capsys.readouterr().out.split() == ["=", "==", "==="]


def test_subprocess():
    done = subprocess.run([sys.executable, "greet.py", "--times", "1"], input="Cy\n", text=True, capture_output=True)
    assert (done.returncode, done.stdout) == (0, "Name? Hello, Cy!\n")
    with pytest.raises(subprocess.CalledProcessError) as caught:
        subprocess.check_output([sys.executable, greet.__file__], input=b"\n")
    assert caught.value.returncode == 3


def test_source_text():
    assert "eval(" not in Path(greet.__file__).read_text() + open("greet.py").read()
