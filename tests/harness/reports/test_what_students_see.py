"""Scripts to paste, subtests, revealed titles and second tries, as a student meets them."""

import json
import subprocess
import sys
import textwrap

import pytest
from courses import tests_by_name

import grader
from grader.reports.explanations import explain
from grader.reports.formats.gradescope import gradescope_results
from grader.reports.formats.html import feedback_page

RUBRIC = """
[assignments.shop]
reference = "reference"
template = "template"
submit = ["bag.py", "shop.py"]

[[assignments.shop.suites]]
name = "Bag"
tests = ["tests/test_bag.py"]
points = 10
judges = ["bag.py"]

[[assignments.shop.suites]]
name = "Shop"
tests = ["tests/test_shop.py"]
points = 4
judges = ["shop.py"]

[[assignments.shop.suites]]
name = "Edges"
tests = ["tests/test_hidden.py"]
points = 6
visibility = "hidden"
reveal = "titles"
"""
BAG = """
class Bag:
    def __init__(self, items=()):
        self.items = list(items)
        self.limit = 99

    def put(self, item):
        if len(self.items) < self.limit:
            self.items.append(item)

    def size(self):
        return len(self.items)

    def count(self, item):
        return self.items.count(item)

    def listed(self):
        return list(self.items)

def same(first, second):
    return first is second

def order(numbers):
    numbers.sort()

def double(number):
    return 2 * number

def ask():
    return int(input())

def ask_again():
    return int(input() or input())

def total(numbers):
    return sum(numbers)
"""
MISTAKES = {
    "< self.limit": "<= self.limit",
    "return list(self.items)": "return self.items",
    "first is second": "first is not second",
    "numbers.sort()": "sorted(numbers)",
    "def count": "def cuont",
    "input() or input()": "input() or 0",
    "2 * number": "2 + number",
    "return int(input())": "input('Press enter'); return int(input())",
    "return sum(numbers)": "return __import__('multiprocessing').Pool(1).apply(sum, [numbers])",
}
SHOP = "from bag import double\n\ndef price(number):\n    return double(number)\n"
TESTS = """
import unittest
from unittest import mock
from bag import Bag, ask, ask_again, double, order, same, total

TABLE = [5, "not for students"]

def test_shared():
    bag = Bag()
    assert same(bag, bag) is True

def test_field():
    bag = Bag()
    bag.limit = 5
    for _ in range(7):
        bag.put("x")
    assert bag.size() == 5

def test_copy():
    bag = Bag([1])
    bag.listed().append(2)
    assert bag.size() == 1

def test_in_place():
    numbers = [3, 1, 2]
    order(numbers)
    assert numbers == [1, 2, 3]

def spread(bag):
    return [bag.size(), *map(double, bag.listed())]

def test_worked_out():
    bag = Bag([5])
    seen = spread(bag)
    assert seen[::-1] == [10, 1]

def test_table():
    assert [double(TABLE[0])] == [10]

def test_long():
    bag = Bag()
    for number in range(100):
        bag.put(number)
    assert bag.size() == 99

def test_input():
    with mock.patch("builtins.input", side_effect=["4"]):
        assert ask() == 4

def test_unread_input():
    with mock.patch("builtins.input", side_effect=["", "5"]):
        assert ask_again() == 5

def test_misspelt():
    assert Bag([4, 4]).count(4) == 2

def test_processes():
    assert total([1, 2]) == 3

class Doubling(unittest.TestCase):
    def test_subtests(self):
        for i in range(1, 5):
            with self.subTest(i=i):
                self.assertEqual(double(i), 2 * i)
"""
HIDDEN = '''
import pytest
from bag import Bag, double

@pytest.mark.parametrize("number", [737373, 848484])
def test_large(number):
    """Large numbers are doubled too."""
    assert double(number) == 2 * number

class TestGenerated:  # as `ddt` and `parameterized` make their cases
    def test_odd_numbers(self):
        assert double(73731) == 147462

    test_odd_numbers.__doc__ = "Odd numbers [with number=73731]."
    test_odd_numbers_0_73731, test_odd_numbers = test_odd_numbers, None

def test_empty():
    """A new bag is empty."""
    assert Bag().size() == 0
'''


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    root = tmp_path_factory.mktemp("shop")
    wrong = BAG
    for right, mistake in MISTAKES.items():
        wrong = wrong.replace(right, mistake)
    files = {
        "rubric.toml": RUBRIC,
        "tests/test_bag.py": TESTS,
        "tests/test_shop.py": "from shop import price\ndef test_a():\n    assert price(5) == 10\n",
        "tests/test_hidden.py": HIDDEN,
        "reference/bag.py": BAG,
        "reference/shop.py": SHOP,
        "template/bag.py": "class Bag:\n    def size(self): ...\n\ndef double(number): ...\n",
        "template/shop.py": "def price(number): ...\n",
        "work/bag.py": wrong,
        "work/shop.py": SHOP,
    }
    for name, text in files.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(textwrap.dedent(text))
    return root


@pytest.fixture(scope="module")
def results(course):
    return grader.grade(course / "work", rubric=course / "rubric.toml")


def printed_by(script, folder):
    command = [sys.executable, "-S", "-B", "-c", script]
    return subprocess.check_output(command, cwd=folder, text=True, timeout=60).strip()


@pytest.mark.parametrize(
    "name", ["shared", "field", "copy", "in_place", "worked_out", "unread_input"]
)
def test_a_script_gives_the_actual_value_and_on_the_reference_the_expected(course, results, name):
    failure = tests_by_name(results)[f"test_{name}"].failure
    assert printed_by(failure.reproduce, course / "work") == failure.actual
    assert printed_by(failure.reproduce, course / "reference") == failure.expected


def test_a_script_calls_a_method_that_was_not_found(course, results):
    script = tests_by_name(results)["test_misspelt"].failure.reproduce
    assert printed_by(script, course / "reference") == "2"


def test_a_script_holds_no_table_of_the_tests(results):
    script = tests_by_name(results)["test_table"].failure.reproduce
    assert script == "from bag import double\n\nprint(double(5))  # gives 7"


def test_a_cut_is_marked_and_spares_the_call_that_went_wrong(results):
    script = tests_by_name(results)["test_long"].failure.reproduce
    assert "# Left out here: 78 lines." in script
    assert script.endswith("print(bag.size())  # gives 100, expected 99")


def test_every_failed_subtest_is_counted_and_no_filler_is_shown(results):
    test = tests_by_name(results)["Doubling::test_subtests"]
    assert test.failure.subtests == ("i=1", "i=3", "i=4")
    for shown in (explain(test), feedback_page(results)):
        assert "3 failed, of which the first is shown: i=1; i=3; i=4" in shown
        assert "not what the test expects" not in shown


def test_errors_that_name_no_cause_are_explained(results):
    tests = tests_by_name(results)
    assert tests["test_input"].failure.message.startswith("Your code asked for more input")
    assert "side_effect=['4']" in tests["test_input"].failure.reproduce
    if results.sandbox.files_hidden:
        assert "start other processes" in tests["test_processes"].failure.message


def run_grader(*arguments):
    command = [sys.executable, "-m", "grader", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout


def test_titles_name_the_rule_and_the_method_and_no_input(course, results, tmp_path):
    outputs = [tmp_path / name for name in ("junit", "markdown")]
    flags = [part for path in outputs for part in (f"--{path.name}", str(path))]
    rubric = ["--rubric", str(course / "rubric.toml")]
    printed = run_grader("grade", course / "work", *rubric, "--out", tmp_path, *flags)
    texts = [path.read_text() for path in (*outputs, tmp_path / "feedback.html")]
    texts.append(json.dumps(gradescope_results(results)))
    for text in (printed, *texts):
        assert text.count("Large numbers are doubled too.") in (1, 2)  # JUnit has a message too
        assert "double" in text.partition("doubled too.")[2][:40]
        assert "A new bag is empty" not in text
        assert "Odd numbers" in text
        assert "7373" not in text


def test_check_prints_scripts_at_the_margin_and_tells_of_a_second_try(course):
    printed = run_grader("check", course / "work", "--rubric", course / "rubric.toml")
    assert "Run this:\n\nfrom bag import " in printed
    assert "The tests of `shop.py` may fail only because of a mistake in another file." in printed
    assert "may give back up to 4 points" in printed
