"""Diagnosis of Java: probes, slips and experiments, through the real compiler."""

import pytest
from java_courses import handed_in, java_course

from grader import Grader
from grader.languages.java.diagnosis.reading import JavaReading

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
IDIOMS = """
    public class Words {
        private Node head;
        void clear() { head = new Node(); }
        void trim() {}
        int first(int[] all) { for (int each : all) return each; return 0; }
        int firstEven(int[] all) {
            for (int each : all) { if (each % 2 == 1) continue; return each; }
            return 0;
        }
        int digits(int number, java.util.concurrent.atomic.AtomicInteger calls) {
            calls.getAndIncrement();
            this.trim();
            int count = 0;
            for (; number > 0; number /= 10, count++);
            if (count > 9); { count = 9; }
            return count;
        }
    }
"""


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    return java_course(folder, {"Words.java": WORDS}, TESTS, keys="limits.seconds = 0.3")


@pytest.fixture(scope="module")
def diagnose(course):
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


def test_right_code_that_looks_like_a_slip_is_not_blamed_without_an_experiment(course, diagnose):
    slips = JavaReading(course, {"Words.java": IDIOMS.encode()}).slips()
    lines = [IDIOMS.split("\n")[slip.line - 1].strip() for slip in slips if slip.symptom == ""]
    assert lines == ["if (count > 9); { count = 9; }"]


def test_a_class_inside_another_is_one_diagnosis_in_javas_words(tmp_path):
    maker = "public class Maker { public static Shape make() { return new Shape(); } %s }"
    shape = "public class Shape { public int sides() { return 3; } }"
    tests = """
        from maker import Maker
        from shape import Shape

        def test_made():
            assert Maker.make().sides() == 3

        def test_new():
            assert Shape().sides() == 3
    """
    shapes = java_course(tmp_path, {"Maker.java": maker % "", "Shape.java": shape}, tests)
    with Grader(shapes) as grader:
        work = handed_in(shapes, {"Maker.java": maker % f"static {shape}"})
        (found,) = grader.grade(work).diagnoses
    assert found.message.startswith("`Shape` is declared inside `Maker.java`.")


def test_a_timeout_names_the_loop_in_which_it_spun(diagnose):
    found = diagnose("number /= 10;", "Thread.onSpinWait(); digits = digits % 2 * number;")
    assert (found.line, found.function) == (13, "Words.digits")
    assert "still going round" in found.message
