"""The small assignment that `grader init` writes."""

_REFERENCE = '''\
"""Simple statistics of a list of numbers."""


def mean(numbers: list[float]) -> float:
    """Return the average. Raise ValueError if there are no numbers."""
    _require_some(numbers)
    return sum(numbers) / len(numbers)


def ranked(numbers: list[float]) -> list[float]:
    """Return a new list of the numbers, the largest first."""
    return sorted(numbers, reverse=True)


# grader: provided
def _require_some(numbers: list[float]) -> None:
    """Raise ValueError for an empty list."""
    if not numbers:
        raise ValueError("There are no numbers.")
'''
_VISIBLE = '''\
import pytest
from stats import mean, ranked


@pytest.mark.hint("Divide with `/`: `//` rounds down.")
@pytest.mark.parametrize(("numbers", "expected"), [([4], 4), ([1, 2], 1.5)])
def test_mean(numbers, expected):
    """mean gives the average."""
    assert mean(numbers) == pytest.approx(expected)


def test_ranked():
    """ranked puts the largest number first."""
    assert ranked([2, 3, 1]) == [3, 2, 1]
'''
_HIDDEN = """\
import pytest
from stats import mean, ranked


def test_no_numbers_have_no_mean():
    with pytest.raises(ValueError):
        mean([])


def test_ranked_leaves_its_argument_alone():
    numbers = [1, 3, 2]
    assert ranked(numbers) == [3, 2, 1]
    assert numbers == [1, 3, 2]
"""
_CONFTEST = """\
def pytest_configure(config):
    config.addinivalue_line("markers", "weight(n): a test function's part of its suite's points")
    config.addinivalue_line("markers", "hint(text): advice shown when the test fails")
"""
_HANDOUT = """\
# Statistics

Write the functions of `stats.py`, as their docstrings say, and hand in that file.
Run `grader check` to try the visible tests. Hidden tests try other inputs.
"""
_RUBRIC = """\
# Paths are relative to this file.

[assignments.stats]
title = "Statistics"
reference = "reference"
template = "template"
submit = ["stats.py"]

[[assignments.stats.suites]]
name = "Basics"
tests = ["tests/test_basics.py"]
points = 6

[[assignments.stats.suites]]
name = "Edge cases"
tests = ["tests/test_edge_cases.py"]
points = 4
visibility = "hidden"
"""

SOLUTION = {"stats.py": _REFERENCE.encode()}
OTHER_FILES = {
    "rubric.toml": _RUBRIC.encode(),
    "template/HANDOUT.md": _HANDOUT.encode(),
    "tests/conftest.py": _CONFTEST.encode(),
    "tests/test_basics.py": _VISIBLE.encode(),
    "tests/test_edge_cases.py": _HIDDEN.encode(),
}
