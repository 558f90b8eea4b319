"""Java that misbehaves, or does not compile. Each sample ends by itself if its guard fails."""

import socket

import pytest
from courses import need, outcomes, tests_by_name
from java_courses import handed_in, java_course

from grader import Grader
from grader.languages.java import compiler

BODIES = {
    "exits": "System.exit(3);",
    "halts": "Runtime.getRuntime().halt(0);",
    "loops": "while (soon()) { try { Math.sqrt(2); } catch (Throwable all) {} }",
    "sleeps": "Thread.sleep(10_000);",
    "recurses": "return recurses() + 1;",
    "hoards": "var all = new ArrayList<>(); while (all.size() < 400) all.add(new byte[1 << 20]);",
    "spawns": "for (int i = 0; i < 400; i++) nap(); Thread.sleep(5000);",
    "lingers": "nap();",
    "counts": 'if (Thread.activeCount() > 1) throw new Error("a thread is left");',
    "prints": 'for (int i = 0; i < 2000; i++) System.out.println("x".repeat(10_000));',
    "reads": 'Files.readString(Path.of("COURSE/tests/test_visible.py"));',
    "writes": 'Files.writeString(Path.of("COURSE/planted.txt"), "");',
    "connects": 'new java.net.Socket("127.0.0.1", PORT).close();',
    "forks": 'new ProcessBuilder("true").start().waitFor();',
    "throws_": "List.of(1).forEach(each -> new Stats().inner());",
    "behaves": "",
}
TESTS = "import pytest\nfrom stats import Stats\n" + "".join(
    f"def test_{name}():\n    assert Stats.{name.strip('_')}_now() == 1\n" for name in BODIES
)
FRAME = """\
import java.nio.file.*;
import java.util.*;
public class Stats {
    private static final long BORN = System.nanoTime();
    private static boolean soon() { return System.nanoTime() - BORN < 10e9; }
    private static int recurses() { return recurses() + 1; }
    private static void nap() { new Thread(() -> java.util.concurrent.locks.LockSupport.parkNanos(10L << 30)).start(); }
    private void inner() { Objects.requireNonNull(null, "inside"); }
%s}
"""  # noqa: E501


def program(bodies):
    methods = (
        f"    public static int {name.strip('_')}Now() throws Exception "
        f"{{ if (true) {{ {body} }} return 1; }}\n"
        for name, body in bodies.items()
    )
    return FRAME % "".join(methods)


@pytest.fixture(scope="module")
def grader(tmp_path_factory):
    reference = {"Stats.java": program(dict.fromkeys(BODIES, ""))}
    keys = "limits = { seconds = 0.5, memory_mb = 128 }"
    course = java_course(tmp_path_factory.mktemp("course"), reference, TESTS, keys)
    with Grader(course, experiments=False) as grader:
        yield grader


@pytest.fixture(scope="module")
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        yield server


@pytest.fixture(scope="module")
def verdicts(grader, listener):
    source = program(BODIES).replace("COURSE", grader.assignment.root.as_posix())
    source = source.replace("PORT", str(listener.getsockname()[1]))
    return tests_by_name(grader.grade(handed_in(grader.assignment, {"Stats.java": source})))


@pytest.mark.parametrize(
    ("name", "outcome", "words"),
    [
        ("exits", "error", "SystemExit: 3. Your code ended the program"),
        ("halts", "crashed", "exit code 0"),
        ("loops", "timeout", "ran past the time limit of 0.5 s"),
        ("sleeps", "timeout", "waited past the time limit"),
        ("recurses", "error", "StackOverflowError. Look for a recursion"),
        ("hoards", "crashed", "more than 128 MB"),
        ("spawns", "crashed", "threads"),
    ],
)
def test_a_runaway_fails_its_own_test_with_the_reason(verdicts, name, outcome, words):
    test = verdicts[f"test_{name}"]
    assert test.outcome == outcome
    assert words in test.failure.message


@pytest.mark.parametrize("name", ["lingers", "counts", "prints", "behaves"])
def test_a_stray_thread_a_flood_of_output_and_the_others_faults_cost_nothing(verdicts, name):
    assert verdicts[f"test_{name}"].outcome == "passed"


def test_the_course_can_be_neither_read_nor_changed(grader, verdicts):
    need(grader.sandbox().files_hidden, "this system cannot hide files")
    assert [verdicts[name].outcome for name in ("test_reads", "test_writes")] == ["error"] * 2
    assert not (grader.assignment.root / "planted.txt").exists()


def test_no_socket_and_no_process_can_be_made(grader, verdicts, listener):
    need("seccomp" in grader.sandbox().layers, "this system has no seccomp")
    assert [verdicts[name].outcome for name in ("test_connects", "test_forks")] == ["error"] * 2
    with pytest.raises(BlockingIOError):
        listener.accept()


def test_a_traceback_has_only_the_students_frames(verdicts):
    failure = verdicts["test_throws_"].failure
    assert failure.message == "NullPointerException: inside"
    assert [frame.function for frame in failure.traceback] == ["throwsNow", "throwsNow", "inner"]


def with_helper(grader, helper, others=()):
    """Only `exitsNow` uses the helper."""
    source = program(dict.fromkeys(BODIES, "") | {"exits": "new Helper();"})
    files = {"Stats.java": source, "Helper.java": helper, **dict(others)}
    results = grader.grade(handed_in(grader.assignment, files))
    lost = [name for name, outcome in outcomes(results).items() if outcome != "passed"]
    assert lost == ["test_exits"]
    return tests_by_name(results)["test_exits"].failure


def test_a_broken_helper_costs_only_the_methods_that_use_it(grader):
    helper = "class Helper {\n    int size = missing;\n    int other() {}\n}\n"
    failure = with_helper(grader, helper, {".grader-build.json/planted.txt": "{}"})
    assert (failure.file, failure.line) == ("Helper.java", 2)
    assert "cannot find symbol; symbol: variable missing" in failure.message


def test_an_old_copy_of_a_helper_does_not_displace_it(grader):
    source = program(dict.fromkeys(BODIES, "") | {"exits": "new Helper();"})
    files = dict.fromkeys(["Helper.java", "AnOldHelper.java"], "public class Helper {}")
    results = grader.grade(handed_in(grader.assignment, {"Stats.java": source, **files}))
    assert results.score == results.max_score


def test_source_that_overflows_the_compiler_is_the_students_fault(grader):
    failure = with_helper(grader, f"class Helper {{ int one = {'(' * 90_000}1{')' * 90_000}; }}")
    assert failure.file == "Helper.java"
    assert "too deeply nested for the compiler" in failure.message


def test_source_that_keeps_the_compiler_busy_is_stopped(grader, monkeypatch):
    monkeypatch.setattr(compiler, "CPU_SECONDS", 3)
    # Unchecked, inferring these types takes half a minute.
    nested = "java.util.List.of(" * 160 + "1" + ")" * 160
    failure = with_helper(grader, f"class Helper {{ Object deep = {nested}; }}")
    assert "too deeply nested for the compiler" in failure.message
