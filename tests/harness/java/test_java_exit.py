"""`System.exit` ends the test's call, and not the JVM."""

from courses import outcomes
from java_courses import handed_in, java_course

from grader import Grader

PROGRAM = """
    public class Stats {
        static final long WIDE = System.nanoTime() + 12345678901L;
        public static void main(String[] arguments) {
            System.out.print("before");
            try {
                java.util.function.IntConsumer end = System::exit;
                end.accept(Integer.parseInt(arguments[0]));
            } catch (Throwable all) {
                System.out.print("caught");
            }
            System.out.print("after");
        }
        public static void quit() { System.exit(0); }
    }
"""
TESTS = """
    import pytest
    from stats import Stats

    def test_zero(capsys):
        for _ in range(2):
            assert Stats.main(["0"]) is None
            assert capsys.readouterr().out == "before"

    def test_two(capsys):
        with pytest.raises(SystemExit) as caught:
            Stats.main(["2"])
        assert (caught.value.code, capsys.readouterr().out) == (2, "before")

    def test_only_main_may_end_so():
        with pytest.raises(SystemExit) as caught:
            Stats.quit()
        assert caught.value.code == 0
"""


def test_main_may_exit_with_zero_and_any_other_exit_is_a_system_exit(tmp_path):
    assignment = java_course(tmp_path, {"Stats.java": PROGRAM}, TESTS)
    with Grader(assignment) as grader:
        results = grader.grade(handed_in(assignment, {"Stats.java": PROGRAM}))
    assert list(outcomes(results).values()) == ["passed"] * 3
