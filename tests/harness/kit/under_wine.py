"""Kits that were packaged here, checked by Windows' Python under wine. `.ci/windows` runs this."""

import json
import os
import shutil
import subprocess
import zipfile

import msgspec
import pytest
from courses import ROOT, outcomes, tests_by_name, write_course, write_tree
from kits import solve, unpacked_kit
from portable_course import FILES, PROGRAMS, TESTS

import grader

pytestmark = pytest.mark.timeout(1800)

STATS = """
    import ctypes
    import os
    import time

    def total(numbers):
        result = 0
        for i in range(len(numbers)):
            result += numbers[i]
        return result

    def loop():
        return 1

    def crash():
        return 1

    def leave():
        return 1

    def recurse(depth=0):
        return 1

    def fill():
        return 1
"""
STATS_TESTS = """
    import stats

    def test_loop():
        assert stats.loop() == 1

    def test_crash():
        assert stats.crash() == 1

    def test_leave():
        assert stats.leave() == 1

    def test_recurse():
        assert stats.recurse() == 1

    def test_fill():
        assert stats.fill() == 1

    def test_total():
        assert stats.total([1, 2, 3]) == 6
"""
# Each ends by itself if the grader does not end it.
ACCIDENTS = {
    "loop()": "end = time.time() + 60\n        while time.time() < end:\n            pass",
    "crash()": "ctypes.CFUNCTYPE(None)(('abort', ctypes.cdll.ucrtbase))()",
    "leave()": "os._exit(3)",
    "recurse(depth=0)": "return recurse(depth + 1) if depth < 10**6 else 0",
    "fill()": "held = b'x' * 400_000_000\n        time.sleep(3)",
}
ADD = "first = int(input('Zahl № 1? '))\nprint(first + int(input()))\n"
DOUBLE = '''
    def double(number):
        """
        >>> double(2)
        4
        """
        return 2 * number
'''
KINDS = """
    [assignments.add]
    reference = "reference"
    template = "template"
    submit = ["add.py", "lab.py"]
    limits.seconds = 2
    [[assignments.add.suites]]
    name = "Console"
    kind = "io"
    run = "add.py"
    tests = ["cases"]
    compare = "exact"
    points = 2
    [[assignments.add.suites]]
    name = "Examples"
    kind = "doctest"
    tests = ["reference/lab.py"]
    points = 1
"""


def wine(*command, cwd=None):
    return subprocess.run(
        ["wine", *map(str, command)],
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """A virtual environment, as a kit's README has it, that holds a kit's own wheel."""
    folder = tmp_path_factory.mktemp("windows")
    base = os.environ["WINDOWS_PYTHON"]
    made = wine(base, "-m", "venv", "--without-pip", "--system-site-packages", "venv", cwd=folder)
    assert made.returncode == 0, made.stderr
    kit = unpacked_kit(write_course(folder / "course"), folder / "kit")
    with zipfile.ZipFile(next(kit.glob(".grader/*.whl"))) as wheel:
        wheel.extractall(folder / "venv/Lib/site-packages")
    wine(base, "-m", "compileall", "-q", "venv", cwd=folder)
    libraries = os.path.join(os.path.dirname(base), "Lib/site-packages")
    shutil.copy(f"{libraries}/bin/ruff.exe", folder / "venv/Scripts")
    return folder / "venv/Scripts/python.exe"


@pytest.fixture
def check(python):
    def run(kit, *options):
        done = wine(python, "-m", "grader", "check", "--json", *options, cwd=kit)
        assert done.returncode in (0, 1) and not done.stderr, done.stderr
        return msgspec.json.decode(done.stdout, type=grader.Results)

    return run


@pytest.fixture
def folder(tmp_path):
    """Where a student unpacks the kit."""
    return tmp_path / "Zoë's lab 1"


def failures(results):
    tests = tests_by_name(results)
    return {name: test.failure.message for name, test in tests.items() if test.failure}


def save_as_notepad_does(kit, files):
    for name in files:
        text = (kit / name).read_text()
        (kit / name).write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))


def test_the_shipped_reference_passes(check, folder):
    kit = unpacked_kit(ROOT / "rubric.toml", folder, assignment="cribbage")
    solve(kit, "cribbage")
    save_as_notepad_does(kit, ["set.py", "counter.py", "power_set.py"])
    results = check(kit)
    assert (failures(results), results.findings, results.problems) == ({}, (), ())
    assert results.score == results.max_score > 0


def test_paths_and_scripts_work_as_under_plain_pytest(check, python, folder, tmp_path):
    write_tree(tmp_path / "course", FILES)
    kit = unpacked_kit(write_course(tmp_path / "course", PROGRAMS, TESTS), folder)
    plain = wine(python, "-m", "pytest", cwd=kit)
    assert plain.returncode == 0, plain.stdout
    results = check(kit)
    assert (failures(results), results.score) == ({}, 10)


def test_a_suite_with_shared_isolation_passes(check, folder, tmp_path):
    rubric = write_course(tmp_path / "course", tables='isolation = "shared"')
    results = check(unpacked_kit(rubric, folder))
    assert (failures(results), results.score) == ({}, 10)


def test_a_mistake_is_diagnosed_in_the_terminal_and_on_the_page(python, folder, tmp_path):
    rubric = write_course(tmp_path / "course", {"stats.py": STATS}, STATS_TESTS)
    work = STATS.replace("len(numbers)", "len(numbers) - 1")
    kit = write_tree(unpacked_kit(rubric, folder), {"stats.py": work})
    done = wine(python, "-m", "grader", "check", "--html", "--zip", cwd=kit)
    assert (done.returncode, done.stderr) == (1, "")
    assert "stats.py:7" in done.stdout and "is off by one" in done.stdout
    assert "is off by one" in (kit / "feedback.html").read_text()
    with zipfile.ZipFile(kit / "submission.zip") as archive:
        assert archive.namelist() == ["stats.py"]


@pytest.fixture
def kit_of_kinds(folder, tmp_path):
    files = {"rubric.toml": KINDS, "cases/small.in": "1\n2\n", "cases/large.in": "100\n200\n"}
    for copy in ("reference", "template"):
        files |= {f"{copy}/add.py": ADD, f"{copy}/lab.py": DOUBLE}
    return unpacked_kit(write_tree(tmp_path / "course", files) / "rubric.toml", folder)


def test_input_cases_and_doctests_pass_also_from_a_notebook(check, kit_of_kinds):
    (kit_of_kinds / "lab.py").unlink()
    cell = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": 1}
    cell["source"] = "def double(number):\n    return number * 2  # × 2"  # noqa: RUF001
    notebook = {"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": [cell]}
    (kit_of_kinds / "lab.ipynb").write_text(json.dumps(notebook, ensure_ascii=False))
    results = check(kit_of_kinds)
    assert (failures(results), results.score) == ({}, 3)


@pytest.mark.parametrize(
    ("ending", "outcome"),
    [
        ("print(first // 0)", "error"),
        ("import ctypes; ctypes.windll.kernel32.ExitProcess(0xC0000005)", "crashed"),
        ("import time\n    end = time.time() + 60\n    while time.time() < end: pass", "timeout"),
    ],
)
def test_an_input_case_that_goes_wrong_costs_only_itself(check, kit_of_kinds, ending, outcome):
    write_tree(kit_of_kinds, {"add.py": f"{ADD}if first == 1:\n    {ending}\n"})
    console = check(kit_of_kinds).suites[0]
    assert sorted(test.outcome for test in console.tests) == sorted([outcome, "passed"])


def test_a_loop_a_crash_and_other_accidents_cost_only_their_tests(check, folder, tmp_path):
    limits = "limits = { seconds = 1, memory_mb = 200 }"
    rubric = write_course(tmp_path / "course", {"stats.py": STATS}, STATS_TESTS, keys=limits)
    work = STATS
    for function, body in ACCIDENTS.items():
        work = work.replace(f"{function}:\n        return 1", f"{function}:\n        {body}")
    results = check(write_tree(unpacked_kit(rubric, folder), {"stats.py": work}))
    assert outcomes(results) == {
        "test_loop": "timeout",
        "test_crash": "crashed",
        "test_leave": "crashed",
        "test_recurse": "error",
        "test_fill": "crashed",
        "test_total": "passed",
    }
