"""What the grader changes in a test or refuses a submission still reads plainly in a report."""

import pytest
from courses import grading, tests_by_name, write_course

TESTS = """
    import stats
    def test_status(): assert stats.status() == (0, 0)
    def test_class(): assert type(stats.pairs()) is zip
"""
RIGHT = "def status(): return 0, 0\ndef pairs(): return zip()"
WRONG = """
    import os
    def status(): return os.system("clear"), os.system("true")
    def pairs(): return map(str, "")
"""


@pytest.fixture(scope="module")
def failed(tmp_path_factory):
    rubric = write_course(tmp_path_factory.mktemp("course"), {"stats.py": RIGHT}, TESTS)
    with grading(rubric) as grade:
        return tests_by_name(grade(WRONG))


def test_a_refused_command_says_why_and_clearing_the_screen_is_let_pass(failed):
    test = failed["test_status"]
    assert test.failure.actual == "(0, 32512)"
    assert test.output.startswith("os.system('true'): The grader does not let your code start")


def test_a_failed_identity_check_is_shown_as_the_test_wrote_it(failed):
    failure = failed["test_class"].failure
    assert "type(stats.pairs()) is zip" in failure.assertion
    assert "library_class" not in repr(failure)
