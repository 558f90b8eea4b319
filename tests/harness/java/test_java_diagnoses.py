"""Diagnosis of Java: probes, slips and experiments, through the real compiler."""

import pytest
from java_courses import handed_in, java_course

from grader import Grader

WORDS = """
    package text;

    public class Words {
        public static int count(String[] words, String wanted) {
            int found = 0, é = 0;
            for (int i = 0; i < words.length; i++)
                if (words[i].equals(wanted)) found++;
            return found;
        }

        public static int digits(int number) {
            int digits = 1;
            for (long turn = 0; number >= 10 && turn < 20_000_000_000L; turn++) {
                number /= 10;
                digits++;
            }
            return digits;
        }
    }
"""
TESTS = """
    from words import Words

    def test_count():
        assert Words.count(["ab", "c", "ab"], "ab") == 2

    def test_count_nothing():
        assert Words.count([], "ab") == 0

    def test_one_digit():
        assert Words.digits(7) == 1

    def test_digits():
        assert Words.digits(1234) == 4
"""


@pytest.fixture(scope="module")
def diagnose(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    course = java_course(folder, {"Words.java": WORDS}, TESTS, keys="limits.seconds = 0.3")

    def diagnose(old, new):
        work = handed_in(course, {"Words.java": WORDS.replace(old, new)})
        (diagnosis,) = grader.grade(work).diagnoses
        return diagnosis

    with Grader(course) as grader:
        yield diagnose


def test_a_bound_that_is_off_by_one_is_found_by_experiment(diagnose):
    found = diagnose("int i = 0", "int i = 1")
    assert (found.file, found.line, found.function) == ("Words.java", 6, "Words.count")
    assert "off by one" in found.message


def test_strings_that_are_compared_by_identity_are_a_slip(diagnose):
    found = diagnose("words[i].equals(wanted)", "new String(words[i]) == wanted")
    assert (found.line, found.evidence) == (7, "slip")
    assert "Use `equals`" in found.message


def test_a_timeout_names_the_loop_in_which_it_spun(diagnose):
    found = diagnose("number /= 10;", "Thread.onSpinWait(); digits = digits % 2 * number;")
    assert (found.line, found.function) == (13, "Words.digits")
    assert "still going round" in found.message
