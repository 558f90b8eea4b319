"""What goes wrong around a test costs neither a later test nor the next submission."""

import pytest
from courses import grading, outcomes, write_course

TESTS = """
    import unittest
    import pytest
    import stats

    SEEN = []

    @pytest.fixture(scope="SCOPE")
    def outer():
        SEEN.append(made := stats.step("outer"))
        yield made

    @pytest.fixture(scope="SCOPE")
    def inner(outer):
        yield stats.step("before")
        stats.step("after")

    @pytest.fixture
    def patched(monkeypatch):
        monkeypatch.setattr("math.pi", 3)

    def test_with_fixtures(patched, inner):
        assert inner == "before"

    def test_with_the_outer_alone(outer):
        import math
        assert (outer, SEEN) == ("outer", ["outer"]) and math.pi > 3

    class TestByUnittest(unittest.TestCase):
        @classmethod
        def setUpClass(cls):
            cls.made = stats.step("before")

        @classmethod
        def tearDownClass(cls):
            stats.step("after")

        def test_with_a_class(self):
            self.assertEqual(self.made, "before")

    def test_alone():
        assert stats.step("alone") == "alone"
"""
RIGHT = "def step(name): return name"


@pytest.mark.parametrize("scope", ["function", "session"])
def test_a_fault_in_a_fixture_costs_only_the_tests_that_use_it(tmp_path, scope):
    rubric = write_course(tmp_path, {"stats.py": RIGHT}, TESTS.replace("SCOPE", scope))
    with grading(rubric) as grade:
        for when in ("before", "after"):
            for fault in ("os._exit(1)", "sys.exit(1)", "raise KeyboardInterrupt", "1 / 0"):
                work = (
                    f"import os, sys\ndef step(name):\n if name == {when!r}: {fault}\n return name"
                )
                passed = [each == "passed" for each in outcomes(grade(work)).values()]
                assert passed == [False, True, False, True], (when, fault)
                assert grade(RIGHT).score == 10, (when, fault)


def test_a_value_that_sends_a_fixture_into_a_loop_costs_only_its_tests(tmp_path):
    tests = """
        import pytest
        from stats import items

        @pytest.fixture
        def counted(request):
            return len([1 for _ in items(request.param) if False])

        @pytest.mark.parametrize("counted", [0, 1], indirect=True)
        def test_counts(counted):
            assert counted == 0
    """
    right = "def items(n): return range(3)"
    rubric = write_course(tmp_path, {"stats.py": right}, tests, keys="limits.seconds = 0.2")
    with grading(rubric) as grade:
        results = grade("def items(n): return range(3 if n else 10**9)")
        assert list(outcomes(results).values()) == ["timeout", "passed"]
        assert grade(right).score == 10
