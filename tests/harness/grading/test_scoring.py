from fractions import Fraction

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader import results as model
from grader.rubric.model import AssignmentTable
from grader.scoring import score

pytestmark = pytest.mark.quick


def scored(tests, points=10, findings=(), adjustments=(), **tables):
    """`tests` are `(name, passed, weight)`."""
    suite = {"name": "S", "tests": ["t.py"], "points": points}
    keys = {"template": "t", "submit": ["a.py"], "suites": [suite], **tables}
    cases = [
        model.TestResult(
            id=f"t.py::{name}", outcome="passed" if passed else "not-run", weight=weight
        )
        for name, passed, weight in tests
    ]
    blank = model.Results(
        assignment="a",
        status="graded",
        suites=(model.SuiteResult(name="S", tests=tuple(cases)),),
        findings=tuple(model.Finding(rule=rule, file="a.py", message="m") for rule in findings),
        adjustments=tuple(model.Adjustment(kind=k, points=p, comment="") for k, p in adjustments),
    )
    return score(blank, msgspec.convert(keys, AssignmentTable))


def test_cases_share_their_functions_part_and_weights_scale_it():
    tests = [("a[1]", True, 1), ("a[x::y]", False, 1), ("b", True, 3), ("free", False, 0)]
    results = scored(tests, points=8)
    assert [test.max_score for test in results.suites[0].tests] == [1, 1, 6, 0]
    assert results.score == 7


def test_a_suite_may_be_worth_nothing():
    assert (scored([("a", True, 0)], points=0).score, scored([], points=0).max_score) == (0, 0)


def test_deductions_stop_at_each_cap_and_at_zero():
    prices = {"deduction": 2, "cap": 6, "rules": {"extra-field": {"cap": 3}}}
    findings = ["extra-field"] * 3 + ["missing-field"] * 3
    results = scored([("a", True, 1)], findings=findings, structure=prices)
    assert [finding.deduction for finding in results.findings] == [2, 1, 0, 2, 1, 0]
    assert results.score == 4
    assert scored([("a", False, 1)], findings=findings, structure=prices).score == 0


def test_a_rubric_without_the_table_deducts_nothing():
    assert scored([("a", True, 1)], findings=["extra-field"]).score == 10


def test_points_granted_by_hand_are_not_swallowed_by_a_penalty():
    assert scored([("a", True, 1)], adjustments=[("manual", 2), ("late", -50)]).score == 2


@given(
    st.lists(st.tuples(st.booleans(), st.sampled_from([1, 2, 0.1, 0.7])), min_size=1, max_size=30),
    st.sampled_from([1, 0.3, 7, 100]),
)
def test_the_score_is_the_nearest_number_to_the_exact_one(tests, points):
    weights = [(passed, Fraction(str(weight))) for passed, weight in tests]
    share = sum(weight for passed, weight in weights if passed) / sum(w for _, w in weights)
    results = scored([(f"t{n}", *test) for n, test in enumerate(tests)], points)
    assert results.score == float(share * Fraction(str(points)))


@pytest.mark.parametrize(
    "points, shown", [(100, "100"), (2.675, "2.68"), (1 / 3, "0.33"), (0, "0")]
)
def test_points_are_rounded_once_for_display(points, shown):
    assert model.show_points(points) == shown


def test_results_open_again_whole_and_a_newer_format_is_refused(tmp_path):
    results, file = scored([("a", True, 1)]), tmp_path / "results.json"
    file.write_bytes(model.dump_results(results))
    assert model.load_results(file) == results
    file.write_text('{"format": 99}')
    with pytest.raises(model.InputError, match="Upgrade"):
        model.load_results(file)
