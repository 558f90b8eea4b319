"""The reference run reports its problems as data, which is worded only at the edge."""

import pytest
from courses import write_course

from grader import Grader, load_rubric, open_assignment
from grader.grading.grader import try_reference

pytestmark = pytest.mark.quick

TESTS = """
    import pytest, stats
    @pytest.mark.parametrize("text", ["a.py:1: time limit"])
    def test_total(text):
        assert stats.total([1]) == 2
"""
NAME = "test_total[a.py:1: time limit]"


@pytest.fixture(scope="module")
def grader(tmp_path_factory):
    rubric = write_course(tmp_path_factory.mktemp("course"), tests=TESTS)
    with Grader(open_assignment(load_rubric(rubric), "stats")) as grader:
        yield grader


def test_a_failure_carries_its_place_test_and_outcome(grader):
    _, (failure, advice) = try_reference(grader)
    assert (failure.kind, failure.outcome, advice.kind) == ("failure", "failed", "advice")
    assert (failure.file, failure.line) == ("tests/test_visible.py", 4)
    assert failure.test == f"tests/test_visible.py::{NAME}"


def test_the_public_method_returns_sentences(grader):
    _, (failure, advice) = grader.run_reference()
    assert failure == (
        f"tests/test_visible.py:4: the reference does not pass {NAME}. The result is not what the "
        "test expects. Expected 2, got 1. See the reference's stats.py:1."
    )
    assert advice.startswith("Each test runs alone")
