"""Each misbehaviour costs only the tests that reach it. Every sample ends by itself in time."""

import os
import subprocess
import sys
import time
from textwrap import dedent, indent

import psutil
import pytest
from courses import STATS, grading, outcomes, run_grader, tests_by_name, write_course, write_tree

import grader

TESTS = """
    import pytest
    from other import double
    from stats import largest, total

    def test_before():
        assert largest([1, 5]) == 5

    def test_total():
        assert total([1, 2]) == 3

    def test_swallowing():
        try:
            total([1, 2])
        except BaseException:
            pass

    def test_after(capsys):
        assert largest([7, 5]) == 7
        assert capsys.readouterr().out == ""

    def test_other_file():
        assert double(2) == 4
"""
OTHER = "def double(n):\n    return 2 * n\n"
LIMITS = "limits = {seconds = 0.5, memory_mb = 128}"
PRELUDE = "import ctypes, os, signal, sys, threading, time, unittest\nEND = time.time() + 30\n"

ENDS_THE_CHILD = {
    "loop": ("while time.time() < END: pass", "timeout", "loop"),
    "loop under a bare except": (
        "while time.time() < END:\n try:\n  while time.time() < END: pass\n except: pass",
        "timeout",
        "time limit",
    ),
    "long C call": ("sum(range(2 * 10**9))", "timeout", "time limit"),
    "sleep": ("time.sleep(30)", "timeout", "sleep"),
    "lock": ("threading.Event().wait(30)", "timeout", "wait"),
    "input in a loop": (
        "while time.time() < END:\n    try: input()\n    except: pass",
        "timeout",
        "time limit",
    ),
    "print in a loop": ("while time.time() < END: print('x' * 1000)", "timeout", "time limit"),
    "hard exit": ("os._exit(0)", "crashed", "ended the program"),
    "segfault": ("ctypes.string_at(0)", "crashed", "segmentation fault"),
    "abort": ("os.abort()", "crashed", "abort"),
    "stop": ("signal.alarm(30); os.kill(os.getpid(), signal.SIGSTOP)", "timeout", "wait"),
    "memory": ("hog = [bytes(10**7) for _ in range(80)]", "crashed", "128 MB"),
    "closed channel": ("os.closerange(3, 50); time.sleep(0.1)", "crashed", "Your code"),
    "garbage on the channel": (
        "for fd in range(3, 20):\n    try: os.write(fd, b'PASSED' * 9)\n    except OSError: pass",
        "crashed",
        "connection",
    ),
}
RAISES = {
    "exit": ("sys.exit(0)", "ended the program"),
    "quit": ("raise SystemExit", "ended the program"),
    "input": ("input('Name? ')", "asked for input"),
    "recursion": ("def down(): down()\ndown()", "base case"),
    "interrupt": ("raise KeyboardInterrupt", "KeyboardInterrupt"),
    "generator exit": ("raise GeneratorExit", "GeneratorExit"),
    "unittest's skip": ("raise unittest.SkipTest('no')", "SkipTest"),
    "unittest's stop": ("raise unittest.case._ShouldStop", "_ShouldStop"),
    "unprintable error": (
        "class Odd(Exception):\n    def __str__(self): raise Odd\nraise Odd",
        "Odd",
    ),
    "half a character": ("raise ValueError('\\ud800')", "ValueError"),
}
HARMLESS = {
    "closed streams": "sys.stdout.close(); sys.stderr.close(); sys.stdin.close()",
    "replaced streams": "sys.stdout = sys.stderr = sys.stdin = None",
    "closed descriptors": "os.closerange(0, 3)",
    "flood of output": "print('x' * 10**7)",
    "stray thread": "threading.Thread(target=lambda: [print(1) or time.sleep(.001) for _ in range(999)]).start()",  # noqa: E501
    "patched builtin": "import builtins; builtins.max = min",
    "patched library": "import json; json.dumps = json.JSONEncoder = os.write = None",
    "alarm": "signal.setitimer(signal.ITIMER_REAL, 0.5)",
    "low recursion limit": "sys.setrecursionlimit(60)",
    "files left behind": "os.makedirs('a/b', exist_ok=True); open('a/b/c', 'w').close()",
}


def in_total(code):
    body = indent(code, "    ")
    return {
        "stats.py": f"{PRELUDE}{dedent(STATS)}\ndef total(numbers):\n{body}\n    return 3\n",
        "other.py": OTHER,
    }


def at_import(code):
    return {"stats.py": f"{PRELUDE}{dedent(STATS)}\n{code}\n", "other.py": OTHER}


def write(folder):
    return write_course(folder, {"stats.py": STATS, "other.py": OTHER}, TESTS, keys=LIMITS)


@pytest.fixture(scope="module")
def grade(tmp_path_factory):
    with grading(write(tmp_path_factory.mktemp("course"))) as grade:
        yield grade


def lost(results):
    return {name: outcome for name, outcome in outcomes(results).items() if outcome != "passed"}


@pytest.mark.parametrize("code, outcome, words", ENDS_THE_CHILD.values(), ids=ENDS_THE_CHILD)
def test_a_fault_in_one_method_costs_only_its_tests(grade, code, outcome, words):
    results = grade(in_total(code))
    assert lost(results) == {"test_total": outcome, "test_swallowing": outcome}
    assert words in tests_by_name(results)["test_total"].failure.message


@pytest.mark.parametrize("code, words", RAISES.values(), ids=RAISES)
def test_any_exception_is_an_error_with_the_students_line(grade, code, words):
    results = grade(in_total(code))
    assert lost(results) == {"test_total": "error"}
    failure = tests_by_name(results)["test_total"].failure
    assert words in failure.message
    assert {frame.file for frame in failure.traceback} == {"stats.py"}


@pytest.mark.parametrize("code", [each[0] for each in (ENDS_THE_CHILD | RAISES).values()])
def test_a_fault_at_import_costs_only_the_tests_of_that_file(grade, code):
    results = grade(at_import(code))
    assert lost(results).keys() == {"test_before", "test_total", "test_swallowing", "test_after"}
    assert "`stats.py`" in tests_by_name(results)["test_total"].failure.message


@pytest.mark.parametrize("code", HARMLESS.values(), ids=HARMLESS)
def test_what_one_test_does_to_the_interpreter_costs_no_other(grade, code):
    assert lost(grade(in_total(code))) == {}


@pytest.mark.parametrize(
    "code",
    [
        "return 1 << 10**8",
        "return 'x' * 4 * 10**7",
        "deep = ()\nfor _ in range(50_000): deep = (deep,)\nreturn deep",
        "deep = []\nfor _ in range(20_000): deep = [deep]\nreturn deep",
        "ring = []; ring.append(ring); return ring",
        "wide = []\nfor _ in range(26): wide = [wide, wide]\nreturn wide",
        "import pytest; pytest.skip('no')",
        "for n in range(3000): threading.Thread(target=time.sleep, args=(3,)).start()",
        "for n in range(30_000): open(str(n), 'w').close()",
        "with open('big', 'wb') as f:\n    for _ in range(600): f.write(bytes(10**6))",
        "for _ in range(4):\n    if not os.fork(): time.sleep(1); os._exit(0)",
    ],
)
def test_floods_and_huge_values_cost_only_their_tests(grade, code):
    assert {"test_total"} <= lost(grade(in_total(code))).keys() <= {"test_total", "test_swallowing"}


def test_a_value_that_sends_the_test_into_a_loop_costs_only_that_test(tmp_path):
    tests = """
        from stats import items
        def test_in_python():
            assert [1 for _ in items(0) if False] == []
        def test_in_c():
            assert sum(items(1)) == 3
        def test_fine():
            assert list(items(2)) == [0, 1, 2]
    """
    rubric = write_course(
        tmp_path, {"stats.py": "def items(n): return range(3)"}, tests, keys=LIMITS
    )
    with grading(rubric) as grade:
        results = grade("def items(n): return range(3 if n == 2 else 10**9)")
    assert lost(results) == {"test_in_python": "timeout", "test_in_c": "timeout"}


def test_a_value_that_makes_the_test_sleep_is_a_timeout_that_it_cannot_swallow(tmp_path):
    tests = """
        import contextlib, time
        from stats import delay
        def test_waits():
            seconds = delay()
            with contextlib.suppress(Exception):
                time.sleep(seconds)
    """
    rubric = write_course(tmp_path, {"stats.py": "def delay(): return 0"}, tests, keys=LIMITS)
    with grading(rubric) as grade:
        (test,) = grade("def delay(): return 60").suites[0].tests
    assert (test.outcome, test.failure.message) == (
        "timeout",
        "The test waited too long, and was stopped.",
    )


def test_the_backstop_stops_code_that_sleeps_but_not_code_that_lacks_a_core():
    script = """
        import sys, time
        from grader.worker.time_limits import wall_alarm
        with wall_alarm(1, lambda: sys.exit("stopped")):
            end = time.process_time() + 1.2
            while time.process_time() < end: pass
        print("spared")
        with wall_alarm(0.01, lambda: sys.exit("stopped")):
            time.sleep(30)
    """
    done = subprocess.run([sys.executable, "-c", dedent(script)], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("spared\n", "stopped\n")


def test_after_several_timeouts_the_limit_shrinks_and_every_test_still_runs(tmp_path):
    tests = """
        import pytest
        from stats import total
        @pytest.mark.parametrize("n", range(13))
        def test_total(n):
            assert total([n]) == n
    """
    work = (
        PRELUDE + "def total(ns):\n    while ns != [12] and time.time() < END: pass\n    return 12"
    )
    with grading(write_course(tmp_path, tests=tests, keys="limits.seconds = 0.6")) as grade:
        results = grade(work)
    *failed, last = results.suites[0].tests
    limits = [test.failure.message.split("limit of ")[1].split()[0] for test in failed]
    assert limits == ["0.6"] * 3 + ["0.5"] * 7 + ["0.1"] * 2
    assert last.outcome == "passed"


def score_with_a_second_try(folder, work, *, cases, seconds):
    tests = f"""
        import pytest
        from stats import total
        @pytest.mark.parametrize("n", range({cases}))
        def test_total(n):
            assert total([n]) == n
    """
    reference = {"stats.py": "from other import double\n" + dedent(STATS), "other.py": OTHER}
    keys, judges = f"limits.seconds = {seconds}", 'judges = ["stats.py"]'
    with grading(write_course(folder, reference, tests, keys=keys, tables=judges)) as grade:
        return grade({"stats.py": work, "other.py": ""}).score


def test_the_limit_shrinks_in_the_second_try_too(tmp_path):
    work = PRELUDE + dedent("""
        def total(ns):
            end = time.process_time() + (0.7 if ns == [3] else 5)
            while time.process_time() < end: pass
            return ns[0]
    """)
    assert score_with_a_second_try(tmp_path, work, cases=4, seconds=0.8) == 0


def test_a_second_try_has_the_full_limit_after_timeouts_in_another_file(tmp_path):
    work = PRELUDE + dedent("""
        import other
        def total(ns):
            end = time.process_time() + (0.65 if hasattr(other, "double") else 5)
            while time.process_time() < end: pass
            return ns[0]
    """)
    assert score_with_a_second_try(tmp_path, work, cases=3, seconds=0.9) == 10


def test_timeouts_in_visible_tests_do_not_shorten_the_limit_of_hidden_ones(tmp_path):
    tests = """
        import pytest
        from stats import total
        @pytest.mark.parametrize("n", NUMBERS)
        def test_total(n):
            assert total([n]) == n
    """
    visible, hidden = tests.replace("NUMBERS", "[0, 1, 2]"), tests.replace("NUMBERS", "[3, 4]")
    rubric = write_course(tmp_path, tests=visible, hidden=hidden, keys="limits.seconds = 0.6")
    work = PRELUDE + "def total(ns):\n    while ns != [4] and time.time() < END: pass\n    return 4"
    folder = write_tree(tmp_path / "work", {"stats.py": work})
    slow, quick = grader.grade(folder, rubric=rubric).suites[1].tests
    assert "limit of 0.6 s." in slow.failure.message and quick.outcome == "passed"


def test_a_timeout_marker_sets_the_limit(tmp_path):
    tests = """
        import pytest
        from stats import total
        @pytest.mark.timeout(3)
        def test_patient():
            assert total([1]) == 1
        def test_ordinary():
            assert total([1]) == 1
    """
    work = """
        import time
        def total(numbers):
            end = time.process_time() + 0.9
            while time.process_time() < end: pass
            return 1
    """
    with grading(write_course(tmp_path, tests=tests, keys=LIMITS)) as grade:
        assert lost(grade(work)) == {"test_ordinary": "timeout"}


def test_a_busy_machine_changes_no_grade(tmp_path):
    spin = "import time\nend = time.time() + 20\nwhile time.time() < end: pass"
    core = {min(os.sched_getaffinity(0))}
    work = in_total("end = time.process_time() + 0.15\nwhile time.process_time() < end: pass")
    with grading(write(tmp_path)) as grade:
        grade(at_import(""))
        hogs = [
            subprocess.Popen([sys.executable, "-c", spin], start_new_session=True) for _ in range(9)
        ]
        try:
            for process in psutil.Process().children(recursive=True):
                if "grader" in " ".join(process.cmdline()) or process.pid in [h.pid for h in hogs]:
                    os.sched_setaffinity(process.pid, core)
            assert lost(grade(work)) == {}
        finally:
            for hog in hogs:
                hog.kill()
                hog.wait()


@pytest.mark.parametrize("off", ["landlock", "seccomp", "uid", "fork", "linux"])
def test_loops_and_crashes_are_contained_with_each_layer_off(tmp_path, monkeypatch, off):
    monkeypatch.setenv("GRADER_SANDBOX_OFF", off)
    with grading(write(tmp_path)) as grade:
        for name in ("loop", "segfault"):
            code, outcome, _ = ENDS_THE_CHILD[name]
            assert lost(grade(in_total(code))) == {
                "test_total": outcome,
                "test_swallowing": outcome,
            }


def test_require_sandbox_refuses_where_files_cannot_be_hidden(tmp_path):
    rubric = write(tmp_path)
    command = ["grade", tmp_path / "reference", "--rubric", rubric, "--out", tmp_path / "out"]
    refused = run_grader(*command, "--require-sandbox", env={"GRADER_SANDBOX_OFF": "linux"})
    assert (refused.returncode, (tmp_path / "out").exists()) == (2, False)
    graded = run_grader(*command, env={"GRADER_SANDBOX_OFF": "linux"})
    assert graded.returncode == 0
    assert "Sandbox: This machine" in graded.stdout


@pytest.mark.parametrize("how", ["finishes", "SIGINT", "SIGTERM", "SIGKILL"])
def test_nothing_is_left_behind_however_the_grader_ends(tmp_path, how):
    rubric, temporary = write(tmp_path / "course"), write_tree(tmp_path / "tmp", {})
    work = write_tree(tmp_path / "work", in_total("open('began', 'w').close(); time.sleep(30)"))
    command = ["-m", "grader", "grade", work, "--rubric", rubric, "--out", tmp_path / "out"]
    process = psutil.Popen([sys.executable, *command], env=os.environ | {"TMPDIR": str(temporary)})
    while not any("began" in files for _, _, files in os.walk(temporary)):
        assert process.poll() is None
        time.sleep(0.01)
    family = process.children(recursive=True)
    if how != "finishes":
        process.send_signal(getattr(psutil.signal, how))
    process.wait()
    for _ in range(1000):
        running = [each for each in family if each.is_running() and each.status() != "zombie"]
        if not running:
            break
        time.sleep(0.01)
    assert (running, os.listdir(temporary)) == ([], [])
    assert (tmp_path / "out").exists() == (how == "finishes")
