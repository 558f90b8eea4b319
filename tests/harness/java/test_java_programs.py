"""A `main` method prints and ends as it does under `java`."""

from courses import outcomes
from java_courses import handed_in, java_course

from grader import Grader

PROGRAM = """
    import java.io.*;
    public class Stats {
        static void later(boolean daemon, int milliseconds, Runnable work) {
            Thread thread = new Thread(() -> {
                try { Thread.sleep(milliseconds); } catch (InterruptedException stop) { return; }
                work.run();
            });
            thread.setDaemon(daemon);
            thread.start();
        }
        public static void main(String[] arguments) {
            PrintStream raw = new PrintStream(new FileOutputStream(FileDescriptor.out));
            switch (arguments[0]) {
                case "threads" -> {
                    later(true, 3000, () -> System.out.print("daemon"));
                    later(false, 50, () -> later(false, 50, () -> System.out.print("late")));
                }
                case "exit" -> {
                    later(false, 3000, () -> System.out.print("never"));
                    later(false, 50, () -> { raw.print("bye"); System.exit(3); });
                }
                default -> {
                    raw.print("a");
                    System.out.print("b");
                    raw.print("c");
                    new PrintStream(new FileOutputStream(FileDescriptor.err)).print("d");
                    if (arguments[0].equals("close")) raw.close();
                }
            }
        }
    }
"""
TESTS = """
    import os, pytest
    from stats import Stats

    @pytest.mark.parametrize("how", ["open", "close", "again"])
    def test_descriptors(capsys, how):
        Stats.main([how])
        assert tuple(capsys.readouterr()) == ("abc", "d")
        assert os.listdir() == []

    def test_threads(capsys):
        Stats.main(["threads"])
        assert capsys.readouterr().out == "late"

    def test_exit_in_a_thread(capsys):
        with pytest.raises(SystemExit) as caught:
            Stats.main(["exit"])
        assert (caught.value.code, capsys.readouterr().out) == (3, "bye")
"""


def test_main_waits_for_its_threads_and_may_print_through_descriptors(tmp_path):
    assignment = java_course(tmp_path, {"Stats.java": PROGRAM}, TESTS)
    with Grader(assignment) as grader:
        results = grader.grade(handed_in(assignment, {"Stats.java": PROGRAM}))
    assert list(outcomes(results).values()) == ["passed"] * 5
