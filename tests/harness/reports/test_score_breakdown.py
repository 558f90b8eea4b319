from math import fsum

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reports.handmade import TYPICAL, failing, finding, graded, passing, suite

from grader.reports.formats.gradescope import gradescope_results
from grader.reports.score_breakdown import add_up
from grader.results import Adjustment, Withheld

pytestmark = pytest.mark.quick


def test_each_step_of_the_score_has_a_row():
    assert [(row.label, row.detail, row.amount) for row in add_up(TYPICAL).rows] == [
        ("Bag", "2 of 4 tests passed", "5 / 10"),
        ("Shelf", "1 of 1 test passed, 1 on a second try", "10 / 10"),
        ("Edges", "hidden, 1 of 2 tests passed", "5 / 10"),
        ("Structure", "2 findings, capped", "-3"),
        ("Late", "3 hours late", "-1.5"),
    ]


def test_the_floor_at_zero_is_a_row_before_points_granted_by_hand():
    bonus = Adjustment(kind="manual", points=1, comment="Effort")
    results = graded(suite("Bag", failing("t")), findings=(finding(),), adjustments=(bonus,))
    assert [row.amount for row in add_up(results).rows] == ["0 / 10", "-2", "+2", "+1"]


@settings(max_examples=60)
@given(
    passes=st.lists(st.booleans(), min_size=1, max_size=7),
    findings=st.integers(0, 3),
    late=st.sampled_from([0, -0.1, -30]),
    manual=st.sampled_from([0, 2.5, -0.3, -30]),
)
def test_the_rows_and_the_gradescope_entries_always_sum_to_the_score(
    passes, findings, late, manual
):
    tests = [(passing if good else failing)(f"t{n % 3}[{n}]") for n, good in enumerate(passes)]
    results = graded(
        suite("Shown", *tests),
        suite("Hidden", *tests[:2], visibility="hidden"),
        findings=(finding(),) * findings,
        adjustments=(
            Adjustment(kind="manual", points=manual, comment=""),
            Adjustment(kind="late", points=late, comment=""),
        ),
    )
    total = pytest.approx(results.score, abs=1e-8)
    assert fsum(row.points for row in add_up(results).rows) == total
    assert fsum(test["score"] for test in gradescope_results(results)["tests"]) == total


def test_the_breakdown_knows_when_rounded_rows_seem_not_to_add_up():
    thirds = [suite(name, passing("a"), failing("b"), failing("c")) for name in "ABC"]
    assert add_up(graded(*thirds)).rounding_shows
    assert not add_up(TYPICAL).rounding_shows


def test_a_self_check_is_out_of_the_points_that_it_could_try_for():
    breakdown = add_up(graded(suite("Bag", passing("a")), withheld=(Withheld("Edges", 40),)))
    assert breakdown.total == "10 / 10"
    assert "40 points" in breakdown.withheld
