"""A second try saves the tests that another file's fault broke, and no others."""

import pytest
from courses import write_tree

import grader
from grader.authoring.validate.suite_settings import check_second_tries
from grader.grading.borrowing import Leak, find_leak
from grader.intake.reader import take_submission
from grader.running.schedule import Schedule

RUBRIC = """
    [assignments.shop]
    reference = "reference"
    template = "template"
    submit = ["bag.py", "shop.py"]
    suites = [
        { name = "Bag", tests = ["tests/test_bag.py"], points = 2 },
        { name = "Shop", tests = ["tests/test_shop.py"], points = 8, judges = ["shop.py"] },
    ]
"""
# `distinct` may give its items in any order.
BAG = """
def distinct(items):
    return sorted(set(items))
def count(items):
    return len(items)
"""
SHOP = """
import bag
def cheapest(prices):
    return min(bag.distinct(prices))
"""
COURSE = {
    "rubric.toml": RUBRIC,
    "reference/bag.py": BAG + "_least = min\ndef lowest(items): return min(items)\n",
    "reference/shop.py": SHOP,
    "reference/old_shop.py": SHOP,
    "template/bag.py": "def distinct(items): ...\ndef count(items): ...\n",
    "template/shop.py": "def cheapest(prices): ...\n",
    "tests/test_bag.py": """
        import bag
        def test_distinct():
            assert sorted(bag.distinct([1, 1, 2])) == [1, 2]
        def test_count():
            assert bag.count([1, 1]) == 2
    """,
    "tests/test_shop.py": """
        import shop
        def test_cheapest():
            assert shop.cheapest([7, 3, 5]) == 3
    """,
}
OTHER_ORDER = BAG.replace("sorted(set(items))", "sorted(set(items), reverse=True)")
LOSES_ITEMS = BAG.replace("sorted(set(items))", "items[:1]")
TRUSTS_ORDER = SHOP.replace("min(bag.distinct(prices))", "bag.distinct(prices)[0]")
USES_COUNT = SHOP.replace("return", "bag.count(prices)\n    return")


def opened(folder, changes=()):
    write_tree(folder, COURSE | dict(changes))
    return grader.open_assignment(grader.load_rubric(folder), "shop")


def handed_in(assignment, bag, shop):
    files = {"bag.py": f"# Mine.\n{bag}".encode(), "shop.py": f"# Mine.\n{shop}".encode()}
    return take_submission("student", files, assignment)


@pytest.fixture(scope="module")
def warm(tmp_path_factory):
    with grader.Grader(opened(tmp_path_factory.mktemp("shop")), experiments=False) as warm:
        yield warm


@pytest.mark.parametrize(
    ("bag", "shop", "score"),
    [
        pytest.param(LOSES_ITEMS, SHOP, 9, id="the other file's fault"),
        pytest.param("def distinct(:", SHOP, 8, id="the other file does not load"),
        pytest.param(
            BAG.replace("len(items)", "items.size"), USES_COUNT, 9, id="a call of its own choice"
        ),
        pytest.param(OTHER_ORDER, TRUSTS_ORDER, 2, id="its own bug"),
        pytest.param(
            OTHER_ORDER.replace("len(items)", "0"), TRUSTS_ORDER, 1, id="and an unrelated fault"
        ),
        pytest.param(
            BAG.replace("set(items)", "set(items) - {3}"), SHOP, 2, id="a fault that is not charged"
        ),
        pytest.param(LOSES_ITEMS, "from old_shop import *", 1, id="a stray copy of the answer"),
        pytest.param(
            LOSES_ITEMS, "from bag import _least as cheapest", 1, id="a private name of the model"
        ),
        pytest.param(LOSES_ITEMS, SHOP.replace("min(", "bag.lowest("), 1, id="an unasked function"),
        pytest.param(LOSES_ITEMS, "from bag import lowest as cheapest", 1, id="or its import"),
        pytest.param(
            LOSES_ITEMS + "_least = min", SHOP.replace("min(", "bag._least("), 9, id="its own too"
        ),
    ],
)
def test_who_gets_a_second_try(warm, bag, shop, score):
    assert warm.grade(handed_in(warm.assignment, bag, shop)).score == score


@pytest.fixture
def rounds(monkeypatch):
    """The program and the names of the tests of each round."""
    seen = []
    next_round = Schedule.next_round

    def note(schedule):
        round_ = next_round(schedule)
        if round_ and not round_.recording:
            names = [test.key.partition("::")[2] for test in round_.job.tests]
            seen.append((round_.job.program, names))
        return round_

    monkeypatch.setattr(Schedule, "next_round", note)
    return seen


def test_a_first_try_is_confirmed_only_if_it_costs_points(warm, rounds):
    saved = handed_in(warm.assignment, LOSES_ITEMS, SHOP)
    (test,) = warm.run(saved).suites["Shop"]
    assert (test.second_try, test.failure.expected, test.failure.actual) == (True, "3", "7")
    assert (saved.files, ["test_cheapest"]) not in rounds

    charged = handed_in(warm.assignment, OTHER_ORDER, TRUSTS_ORDER)
    assert warm.run(charged).suites["Shop"][0].outcome == "failed"
    assert rounds[-1] == (charged.files, ["test_cheapest"])


def test_what_an_earlier_test_left_neither_costs_points_nor_earns_a_second_try(tmp_path):
    tests = """
        import logging, shop
        def test_leaves_something():
            logging.left_behind = True
            assert shop.cheapest([1]) == 1
        def test_cheapest():
            assert not hasattr(logging, "left_behind")
            assert shop.cheapest([7, 3, 5]) == 3
    """
    assignment = opened(tmp_path, {"tests/test_shop.py": tests})
    miscounts = OTHER_ORDER.replace("len(items)", "0")
    with grader.Grader(assignment, experiments=False) as warm:
        right = warm.run(handed_in(assignment, miscounts, SHOP)).suites["Shop"][1]
        wrong = warm.run(handed_in(assignment, miscounts, TRUSTS_ORDER)).suites["Shop"][1]
    assert (right.outcome, right.second_try) == ("passed", False)
    assert (wrong.outcome, wrong.failure.actual) == ("failed", "7")


def test_a_loop_of_the_judged_file_is_waited_for_only_once_more(tmp_path, rounds):
    rubric = RUBRIC.replace("suites =", "limits.seconds = 0.2\n    suites =")
    assignment = opened(tmp_path, {"rubric.toml": rubric})
    loops = SHOP.replace("return", "for _ in range(10**9): pass\n    return")
    with grader.Grader(assignment, experiments=False) as warm:
        run = warm.run(handed_in(assignment, LOSES_ITEMS, loops))
    assert run.suites["Shop"][0].outcome == "timeout"
    assert rounds[-1][0]["bag.py"] == assignment.reference["bag.py"]
    assert all(program["shop.py"].startswith(b"# Mine") for program, _ in rounds)


@pytest.mark.parametrize(
    ("changes", "leak"),
    [
        ({}, None),
        (
            {"reference/shop.py": "from old_shop import cheapest"},
            Leak("shop.py", "old_shop.py"),
        ),
        (
            {"reference/shop.py": SHOP + "open('prices.txt')", "reference/prices.txt": "3"},
            Leak("shop.py", "prices.txt"),
        ),
        (
            {
                "reference/bag.py": BAG + "def cheapest(items): return min(items)",
                "reference/shop.py": "import bag\ndef cheapest(ns): return bag.cheapest(ns)",
            },
            Leak("shop.py", "bag.py", "cheapest"),
        ),
        (
            {
                "reference/bag.py": BAG + "from old_shop import *",
                "reference/shop.py": "from bag import cheapest",
            },
            Leak("shop.py", "old_shop.py", "cheapest"),
        ),
        (
            {
                "reference/bag.py": BAG + "def _check(): pass\n_check()",
                "reference/shop.py": SHOP + "def _check(): pass\n_check()",
            },
            None,
        ),
    ],
)
def test_an_answer_outside_the_judged_file_is_found(tmp_path, changes, leak):
    assert find_leak(opened(tmp_path, changes), ["shop.py"]) == leak


def test_an_answer_that_could_be_borrowed_gets_no_second_try_and_validate_says_why(tmp_path):
    borrower = "import bag\ndef cheapest(prices): return bag._least(prices)"
    changes = {"reference/bag.py": BAG + "_least = min", "reference/shop.py": borrower}
    assignment = opened(tmp_path, changes)
    with grader.Grader(assignment, experiments=False) as warm:
        assert warm.grade(handed_in(assignment, LOSES_ITEMS, borrower)).score == 1
    (problem,) = check_second_tries(assignment)
    assert problem.rule == "no-second-try"
    assert "`shop.py` uses `_least` of `bag.py`" in problem.message


def test_mutate_counts_the_tests_that_get_no_second_try(tmp_path):
    weak_tests = "import bag\ndef test_count():\n    assert bag.count([1, 1]) == 2\n"
    bag = BAG.replace("sorted(set(items))", "list(set(items))[0:]")
    opened(tmp_path, {"tests/test_bag.py": weak_tests, "reference/bag.py": bag})
    fates = grader.mutate(rubric=tmp_path, jobs=1).fates
    catchers = {fate.test for fate in fates if fate.mutant.id.startswith("bag.py:distinct")}
    assert "test_shop.py::test_cheapest" in catchers
