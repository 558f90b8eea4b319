"""How JVMs are started, and what they may spend on loading."""

from contextlib import ExitStack

import pytest
from courses import need
from java_courses import java_course

from grader.languages.java import execution, runtime
from grader.sandbox.launcher import Launcher

SOURCE = "import java.util.*; class Stats {{ Object of(List<Integer> all) {{ {} }} }}".format


def built(folder, body):
    assignment = java_course(folder, {"Stats.java": SOURCE(body)})
    return execution.build(assignment, assignment.reference)


@pytest.mark.parametrize(
    ("body", "grace"),
    [
        ('System.out.println("all " + all); return new TreeSet<>(all);', runtime.SHORT_GRACE),
        ("return (Runnable) () -> {};", runtime.LONG_GRACE),
        ("return all.stream().count();", runtime.LONG_GRACE),
        ("record Pair(int left) {} return new Pair(1);", runtime.LONG_GRACE),
        ('return String.format("%5s", all);', runtime.LONG_GRACE),
        ("return new Scanner(System.in);", runtime.LONG_GRACE),
    ],
)
def test_a_program_has_more_time_for_what_is_slow_in_a_new_jvm(tmp_path, body, grace):
    assert runtime.grace_for(built(tmp_path, body)[runtime.BUILD]) == grace


def test_a_spare_jvm_serves_only_the_program_that_it_was_started_for(tmp_path, monkeypatch):
    with ExitStack() as stack:
        launcher = stack.enter_context(Launcher([]))
        need("seccomp" in launcher.probe().layers, "this system has no seccomp")
        workdir = stack.enter_context(launcher.workdir(128))
        jvms = runtime.Jvms(launcher)
        started = []
        start_program = launcher.start_program

        def start_and_record(*arguments):
            started.append(start_program(*arguments))
            return started[-1]

        monkeypatch.setattr(launcher, "start_program", start_and_record)

        def load(body):
            for name, data in built(tmp_path, body).items():
                (workdir.code / name).write_bytes(data)

        load("return 1;")
        first = [jvms.start(workdir) for _ in range(4)]
        assert (first, len(started)) == (started[:4], 5)
        started[4].write(b"\xff" * 4, 60)  # no frame has this length, so the spare ends
        while started[4].read(60):
            pass
        assert (jvms.start(workdir), len(started)) == (started[5], 7)
        load("return 2;")
        assert (jvms.start(workdir), len(started), started[6].killed) == (started[7], 8, True)
