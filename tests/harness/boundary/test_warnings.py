"""A test that forbids or records warnings gets plain pytest's verdict."""

from courses import grading, outcomes, write_course

RIGHT = """
    import warnings

    def total(numbers):
        return sum(numbers)

    def save(path):
        with open(path, "w") as file:
            file.write("x")

    def old():
        warnings.warn("use total", DeprecationWarning)
"""
WRONG = RIGHT.replace("return sum(numbers)", "warnings.warn('slow'); return sum(numbers)").replace(
    'with open(path, "w") as file:\n            file.write', 'open(path, "w").write'
)
TESTS = """
    import warnings
    import pytest
    import stats

    def test_filter():
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            assert stats.total([1]) == 1

    @pytest.mark.filterwarnings("error")
    def test_marker():
        assert stats.total([1]) == 1

    def test_closes_its_file(tmp_path, recwarn):
        stats.save(tmp_path / "it")
        assert not recwarn.list

    def test_a_warning_can_be_expected_as_an_error():
        with warnings.catch_warnings(), pytest.raises(DeprecationWarning):
            warnings.simplefilter("error")
            stats.old()

    def test_a_warning_costs_nothing_otherwise(tmp_path, capsys):
        stats.save(tmp_path / "it")
        assert stats.total([1]) == 1
        assert capsys.readouterr() == ("", "")
"""


def test_a_warning_fails_only_the_tests_that_forbid_it(tmp_path):
    with grading(write_course(tmp_path, {"stats.py": RIGHT}, TESTS)) as grade:
        assert grade(RIGHT).score == 10
        assert outcomes(grade(WRONG)) == {
            "test_filter": "error",
            "test_marker": "error",
            "test_closes_its_file": "failed",
            "test_a_warning_can_be_expected_as_an_error": "passed",
            "test_a_warning_costs_nothing_otherwise": "passed",
        }
