"""Every sample of docs/existing-tests.md moves in, validates and grades with no edit by hand."""

import re
import shlex
from typing import NamedTuple

import pytest
from courses import ROOT, need_tool, run_grader, write_tree
from kits import shell_blocks

import grader

COMMANDS = "".join(shell_blocks(ROOT / "docs/existing-tests.md")).splitlines()


class Sample(NamedTuple):
    decided: str
    file: str
    slip: tuple[str, str]
    """A change to the solution's file."""
    scores: list[tuple[str, float, float]]
    """With that slip, each suite's visibility, score and maximum."""


SAMPLES = {
    "temperature": Sample(
        "3 tests, 10 points, as the tests declare. Hidden from students: 1.",
        "temperature.py",
        ("5 / 9", "5"),
        [("visible", 2.5, 10)],
    ),
    "greet": Sample(
        "Taken for helpers of the tests: `harness/__init__.py` and `harness/running.py`.",
        "src/greet.py",
        ("Hello", "Hi"),
        [("visible", 0, 1)],
    ),
    "add": Sample(
        "Suite `Samples` (io): 2 tests, 2 points.",
        "add.py",
        ("map(int,", "map(lambda word: abs(int(word)),"),
        [("visible", 2, 2), ("hidden", 0, 1)],
    ),
    "words": Sample(
        "Suite `Words examples` (doctest): 2 tests, 2 points.",
        "words.py",
        ("max(", "min("),
        [("visible", 1, 2)],
    ),
    "shop": Sample(
        "Students hand in `src/main/java/shop/Cart.java`.",
        "src/main/java/shop/Cart.java",
        ("< 3", "< 4"),
        [("visible", 1, 1), ("hidden", 0, 1)],
    ),
    "leap": Sample(
        "students start from your starter code in `starter`",
        "Leap.java",
        ("!= 0", ">= 0"),
        [("visible", 1, 2)],
    ),
    "lab": Sample(
        "`solution/lab.py` was made from `solution/lab.ipynb`",
        "lab.ipynb",
        (" / ", " // "),
        [("visible", 0, 1)],
    ),
}


def test_every_command_of_the_page_belongs_to_a_sample():
    assert {re.search(r" out/(\w+)", command)[1] for command in COMMANDS} == set(SAMPLES)


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_validates_and_a_slip_costs_its_tests(name, tmp_path):
    sample = SAMPLES[name]
    if sample.file.endswith(".java"):
        need_tool("javac")
    printed = ""
    for command in COMMANDS:
        if f" out/{name}" in command:
            words = [re.sub("^out/", f"{tmp_path}/", word) for word in shlex.split(command)]
            done = run_grader(*words[1:], cwd=ROOT)
            assert done.returncode == 0, done.stdout + done.stderr
            printed += done.stdout
    assert sample.decided in " ".join(printed.split())

    rubric = tmp_path / name
    if not any(command.endswith(f"validate --rubric out/{name}") for command in COMMANDS):
        [found] = grader.validate(rubric=rubric, repeat=1)
        assert found.problems == ()
    [table] = grader.load_rubric(rubric).table.assignments.values()
    wrong = (rubric / table.reference / sample.file).read_text().replace(*sample.slip)
    results = grader.grade(
        write_tree(tmp_path / "work", {sample.file: wrong}), rubric=rubric, experiments=False
    )
    assert [(s.visibility, s.score, s.max_score) for s in results.suites] == sample.scores
    assert "missing" not in {test.outcome for suite in results.suites for test in suite.tests}
