"""`grader gaps` on small synthetic classes, through real confined children."""

import json
import runpy
import subprocess
import sys

import pytest
from courses import ROOT, need_tool, run_grader, write_course, write_tree

import grader

REFERENCE = {
    "largest": "def largest(numbers):\n    return max(numbers)",
    "ranked": "def ranked(numbers):\n    return sorted(numbers, reverse=True)",
    "mean": "def mean(numbers):\n    return sum(numbers) / len(numbers)",
    "evens": "def evens(numbers):\n    return [n for n in numbers if n % 2 == 0]",
    "digits": "def digits(n):\n    return len(str(abs(n)))",
    "sign": "def sign(n):\n    return 1 if n >= 0 else -1",  # the class gives 0 for 0
    "roll": "def roll(sides):\n    import random\n    return random.randint(1, sides * 50)",
    "Account": """
class Account:
    def __init__(self, money):
        self._money = money
    def take(self, amount):
        if amount > self._money:
            raise ValueError("too much")
        self._money -= amount
    def left(self):
        return self._money
""",
}
TESTS = """
    import pytest
    from stats import *

    def test_largest():
        assert largest([1, 5, 3]) == 5

    def test_ranked():
        assert ranked([2, 3, 1]) == [3, 2, 1]

    def test_mean():
        assert mean([0.1, 0.2, 0.6]) == pytest.approx(0.3)

    def test_evens():
        assert sorted(evens([2, 3, 4])) == [2, 4]

    def test_digits():
        assert [digits(7), digits(12)] == [1, 2]

    def test_sign():
        assert [sign(1), sign(-1)] == [1, -1]

    def test_roll():
        assert roll(6) >= 1

    def test_take():
        account = Account(10)
        account.take(4)
        assert account.left() == 6

    def test_too_much():
        with pytest.raises(ValueError):
            Account(3).take(5)
"""
CLASS = {
    "right": {},
    "right-in-other-ways": {
        "mean": "def mean(numbers):\n    return sum(n / len(numbers) for n in numbers)",
        "evens": "def evens(numbers):\n    return [n for n in numbers[::-1] if n % 2 == 0]",
        "largest": "def largest(numbers):\n    return max(numbers, default=None)",
        "roll": "def roll(sides):\n    import random\n    return int(random.random() * sides) + 1",
    },
    "starts-at-zero": {"largest": "def largest(numbers):\n    return max([0, *numbers])"},
    "sorts-in-place": {"ranked": "def ranked(n):\n    n.sort(reverse=True)\n    return n"},
    "loops": {
        # It ends after some seconds, even if nothing stops it.
        "digits": """
def digits(n):
    for count in range(1, 50_000_000):
        n //= 10
        if n == 0:
            return count
""",
        "mean": "def mean(n):\n    return '<b>' if len(n) == 1 else sum(n) / len(n)",
    },
    "pays-anyway": {
        "Account": REFERENCE["Account"].replace(
            "            raise", "            self._money = 0\n            raise"
        ),
        "evens": """
def evens(numbers):
    import os
    return [n for n in numbers if n % 2 == 0] if numbers else os._exit(1)
""",
    },
    "fails-a-test": {"largest": "def largest(numbers):\n    return min(numbers)"},
}
SHARED_SUITE = """
    [[assignments.stats.suites]]
    name = "Shared"
    tests = ["tests/test_shared.py"]
    points = 1
    isolation = "shared"
"""


def program(changes):
    return {"stats.py": "\n\n".join((REFERENCE | changes).values()).encode()}


@pytest.fixture(scope="module")
def searched(tmp_path_factory):
    """The folder of a course and its class, and what the search found."""
    folder = tmp_path_factory.mktemp("gaps")
    keys = "limits.seconds = 0.3"
    rubric = write_course(folder / "course", program({}), TESTS, keys=keys, tables=SHARED_SUITE)
    shared = "import stats\n\ndef test_shared():\n    assert stats.sign(2) == 1\n"
    write_tree(folder / "course", {"tests/test_shared.py": shared})
    for student, changes in CLASS.items():
        sign = {"sign": "def sign(n):\n    return (n > 0) - (n < 0)"}
        write_tree(folder / "class" / student, program(sign | changes))
    write_tree(folder / "class" / "unreadable", {"stats.py": "def ("})
    grader.batch(folder / "class", folder / "out", rubric=rubric, jobs=1, experiments=False)
    gradebook = (folder / "out" / "gradebook.csv").read_bytes()
    found = grader.gaps(folder / "class", folder / "out", rubric=rubric, jobs=1, variations=30)
    assert (folder / "out" / "gradebook.csv").read_bytes() == gradebook
    return folder, found


def test_each_mistake_is_found_with_a_smallest_script_and_no_right_work_is(searched):
    _, found = searched
    shown = {
        gap.function: (*gap.students, gap.reproduce.splitlines()[-1], gap.expected, gap.actual)
        for gap in found.gaps
    }
    assert shown.pop("Account.left")[:2] == ("pays-anyway", "print(account.left())")
    assert shown.pop("mean")[::3] == ("loops", "'<b>'")
    assert shown == {
        "largest": ("starts-at-zero", "print(largest([-1]))", "-1", "0"),
        "ranked": ("sorts-in-place", "print(argument)", "[0, 1]", "[1, 0]"),
        "digits": ("loops", "print(digits(-1))", "1", "runs too long"),
        "evens": ("pays-anyway", "print(sorted(evens([]), key=repr))", "[]", "crashes"),
    }


def test_a_script_prints_the_two_results(searched):
    folder, found = searched
    for gap in found.gaps:
        if gap.actual not in ("runs too long", "crashes"):
            places = {"course/reference": gap.expected, f"class/{gap.students[0]}": gap.actual}
            for place, result in places.items():
                command = [sys.executable, "-SBc", gap.reproduce]
                printed = subprocess.check_output(command, cwd=folder / place, text=True)
                assert printed == f"{result}\n"


def test_the_class_can_outvote_the_reference(searched):
    _, found = searched
    suspect = found.reference_differs[0]
    assert {gap.function for gap in found.reference_differs} == {"sign"}
    assert (suspect.reproduce.splitlines()[-1], suspect.actual) == ("print(sign(0))", "0")


def test_it_says_what_it_could_not_use_and_that_the_class_is_small(searched):
    folder, found = searched
    assert (list(found.unused_suites), list(found.left_out)) == (["Shared"], ["unreadable"])
    assert found.notes[0].startswith("The evidence is thin: at most 7 submissions")
    stored = json.loads((folder / "out" / "gaps.json").read_bytes())
    assert stored["format"] == 1
    assert {"students", "reproduce", "expected", "actual"} <= stored["gaps"][0].keys()


def test_the_new_tests_pass_on_the_reference_and_catch_just_those_found(searched):
    folder, found = searched
    tests = (folder / "out" / "test_gaps.py").read_bytes()
    rubric = write_course(folder / "mended", program({}), tests, keys="limits.seconds = 0.3")
    assignment = grader.open_assignment(grader.load_rubric(rubric), "stats")
    failed = set()
    with grader.Grader(assignment) as warm:
        for student in CLASS.keys() - {"fails-a-test"}:
            run = warm.run(grader.read_submission(folder / "class" / student, assignment))
            failed |= {(student, test.id) for test in run.suites["Visible"] if test.failure}
    assert failed == {(gap.students[0], f"test_visible.py::{gap.test}") for gap in found.gaps}


def test_the_dashboard_leads_to_the_page_which_shows_text_as_text(searched, browser):
    folder, _ = searched
    page = browser.new_page()
    page.goto((folder / "out" / "index.html").as_uri())
    page.get_by_role("link", name="Gaps in the tests").click()
    card = page.locator("#gaps article", has_text="(mean([")
    assert "The reference, and 6 of 7 submissions" in card.inner_text()
    card.get_by_text("loops:").click()
    assert "return '<b>' if len(n) == 1" in card.inner_text()
    assert card.locator("b").count() == 0


def test_a_spent_budget_is_reported_and_is_no_all_clear(searched):
    folder, _ = searched
    arguments = ["class", "--out", "quick", "--rubric", "course", "--seconds", "0.001"]
    write_tree(folder / "quick" / ".grader" / "runs", stored_runs(folder))
    done = run_grader("gaps", *arguments, "--variations", "5", "--jobs", "1", cwd=folder)
    assert done.returncode == 0, done.stderr
    assert "The budget of 0.001 s ran out" in done.stdout
    assert "nothing could be searched" in done.stdout
    assert "Nothing could be searched." in (folder / "quick" / "gaps.html").read_text("utf-8")


def stored_runs(folder):
    return {path.name: path.read_bytes() for path in (folder / "out/.grader/runs").iterdir()}


@pytest.mark.quick
@pytest.mark.parametrize("option", ["agreement", "variations", "seconds", "jobs"])
def test_an_option_that_makes_no_sense_is_named(tmp_path, option):
    with pytest.raises(grader.InputError, match=f"--{option} "):
        grader.gaps(tmp_path, tmp_path / "out", **{option: 0})


@pytest.mark.quick
def test_it_does_not_write_over_a_suite_of_the_rubric(tmp_path):
    rubric = write_course(tmp_path)
    rubric.write_text(rubric.read_text().replace("test_visible", "test_gaps"))
    (tmp_path / "tests/test_visible.py").rename(tmp_path / "tests/test_gaps.py")
    write_tree(tmp_path / "class", {"ada/stats.py": "", "ben/stats.py": ""})
    with pytest.raises(grader.InputError, match="would be written over"):
        grader.gaps(tmp_path / "class", tmp_path / "tests", rubric=rubric)


@pytest.mark.parametrize(
    ("assignment", "suite", "shown"),
    [
        ("cards", "BlackjackHand: taking cards, and copies", "print(blackjack_hand.get_value())"),
        ("cribbage-java", "PowerSet: edge cases", "new PowerSet<>(new Integer[] {"),
    ],
)
def test_a_real_mistake_is_found_in_a_weakened_shipped_suite(
    tmp_path, monkeypatch, assignment, suite, shown
):
    """This is `benchmarks/gaps_found.py`, with one suite and three right solutions."""
    if assignment.endswith("java"):
        need_tool("javac")
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    script = runpy.run_path(str(ROOT / "benchmarks" / "gaps_found.py"))
    rubric = script["weakened_course"](tmp_path / "course")
    tables = rubric.read_text("utf-8").split("\n\n")
    wanted = (
        f"[assignments.{assignment}]",
        f'[[assignments.{assignment}.suites]]\nname = "{suite}"',
    )
    rubric.write_text("\n\n".join(each for each in tables if each.startswith(wanted)), "utf-8")
    mistake = {"cards": "refused-ace-counts", "cribbage-java": "power-set-stops-at-ten"}[assignment]
    done = script["trial"](tmp_path, rubric, assignment, 3, [mistake], jobs=1, variations=40)
    assert (done.found, done.wrongly_flagged, done.caught) == ({mistake}, set(), {mistake})
    assert shown in done.gaps.gaps[0].reproduce
