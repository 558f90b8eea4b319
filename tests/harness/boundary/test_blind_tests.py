"""A test that watches or limits its own process is refused by name. An innocent one is not."""

import sys
from textwrap import dedent, indent

import pytest
from courses import grading, outcomes, write_course, write_tree

from grader import Grader, load_rubric, open_assignment
from grader.errors import AssignmentError
from grader.grading.grader import try_reference
from grader.running.reference_problems import sentence

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the samples use Linux's calls")

LINE = 'isolation = "shared"'
REFERENCE = """
    def total(numbers):
        return sum(numbers)

    def call(function):
        return function()
"""
IMPORTS = """
    import asyncio, bdb, cProfile, doctest, faulthandler, gc, inspect, logging, os, resource
    import signal, sys, threading, time, timeit, trace, tracemalloc, types
    from concurrent.futures import ThreadPoolExecutor
    from time import process_time
    from unittest import mock
    import pytest
    from stats import call, total

    def work():
        assert total([1, 2]) == 3
"""
# Each sample is a test's body, and a word of the reason for which it is refused.
BLIND = {
    "debugger": ("bdb.Bdb().runcall(work)", "sys.settrace"),
    "line_counter": ("trace.Trace(trace=0).runfunc(work)", "sys.settrace"),
    "profiler": ("cProfile.Profile().runcall(work)", "calls with"),
    "memory": ("tracemalloc.start(); work(); tracemalloc.stop()", "tracemalloc"),
    "audit_hook": ("sys.addaudithook(lambda *_: None); work()", "addaudithook"),
    "alarm": ("signal.alarm(20); work(); signal.alarm(0)", "signal.alarm"),
    "cpu_timer": ("signal.setitimer(signal.ITIMER_VIRTUAL, 20); work()", "setitimer"),
    "cpu_clock": ("start = process_time(); work(); process_time() - start", "process_time"),
    "library_clock": ("timeit.timeit(work, number=2, timer=time.thread_time)", "thread_time"),
    "clock_by_number": ("work(); time.clock_gettime(time.CLOCK_PROCESS_CPUTIME_ID)", "gettime"),
    "times": ("work(); os.times()", "os.times"),
    "usage": ("work(); resource.getrusage(resource.RUSAGE_SELF)", "getrusage"),
    "limit": ("resource.setrlimit(resource.RLIMIT_NOFILE, (20, 20)); work()", "setrlimit"),
    "proc": ("work(); open(f'/proc/{os.getpid()}/statm').close()", "/proc"),
    "open_files": ("work(); os.listdir('/proc/self/fd')", "/proc"),
    "objects": ("work(); gc.get_count()", "gc.get_count"),
    "cycles": ("work(); found = gc.collect(0)", "gc.collect"),
    "threads": ("work(); threading.active_count()", "active_count"),
    "stack": ("call(lambda: len(inspect.stack(0)))", "call stack"),
    "stub": ("with mock.patch.dict(sys.modules, requests=mock.Mock()): work()", "`requests`"),
    "ban": ("with mock.patch.dict(sys.modules, heapq=None): work()", "`heapq`"),
    "stub_in_package": (
        "with mock.patch.dict(sys.modules, {'logging.config': types.ModuleType('x')}): work()",
        "`logging.config`",
    ),
    "absent_module": ("assert 'tkinter' not in sys.modules", "what is loaded"),
    "new_modules": ("old = {*sys.modules}\nwork()\nnew = {*sys.modules} - old", "what is loaded"),
    "threads_of_import": ("threading.enumerate()", "threading.enumerate"),
    "failing_too": ("signal.alarm(20); work(); assert False", "signal.alarm"),
    "left_running": ("sys.setprofile(lambda *_: None); work()", "calls with"),
}
INNOCENT = {
    "after_a_refused_test": "work()",
    "wall_clock": "timeit.timeit(work, number=2); time.clock_gettime(time.CLOCK_MONOTONIC)",
    "clock_as_seed": "seed = process_time(); work()",
    "clock_passed": "assert call(time.process_time) > 0",
    "clock_patched": "with mock.patch('time.process_time', return_value=1): work()",
    "alarm_over": "signal.alarm(20); signal.alarm(0); work()",
    "collects": "work(); gc.collect(0); work()",
    "raises_a_limit": "resource.setrlimit(7, resource.getrlimit(7)); work()",
    "loads_libraries": "work(); import xml.parsers.expat, multiprocessing, uuid; work()",
    "own_module": "with mock.patch.dict(sys.modules, scratch=types.ModuleType('scratch')): work()",
    "alias": "import stats; sys.modules['student'] = stats; work()",
    "reimport": "work()\nif 'stats' in sys.modules:\n    del sys.modules['stats']\nimport stats",
    "finds_itself": "work(); assert sys.modules[__name__].work is work",
    "pool": "with ThreadPoolExecutor(2) as pool: pool.submit(work).result(timeout=20)",
    "loop": "work(); asyncio.run(asyncio.sleep(0)); work()",
    "logs_in_callback": "call(lambda: logging.getLogger('a').error('b'))",
    "doctest": "doctest.run_docstring_examples('>>> work()', globals())",
}


def problems_of(rubric):
    with Grader(open_assignment(load_rubric(rubric), "stats")) as grader:
        return try_reference(grader, 0)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """The names of the tests that count, and the problem of each of the others."""
    bodies = {name: body for name, (body, _) in BLIND.items()} | INNOCENT
    tests = dedent(IMPORTS)
    for name, body in bodies.items():
        tests += f"\n@pytest.mark.timeout(20)\ndef test_{name}():\n{indent(body, '    ')}\n"
    rubric = write_course(tmp_path_factory.mktemp("course"), {"stats.py": REFERENCE}, tests)
    baseline, problems = problems_of(rubric)
    counted = {test.key.partition("::test_")[2] for test in baseline.groups["visible"].tests}
    return counted, {problem.test.partition("::test_")[2]: problem for problem in problems}


@pytest.mark.parametrize("name", BLIND)
def test_a_blind_test_is_refused_with_the_line_to_add(run, name):
    _, problems = run
    words = sentence(problems[name])
    assert problems[name].kind == "needs-shared"
    assert f"test_{name} " in words and BLIND[name][1] in words and LINE in words


def test_no_innocent_test_is_refused(run):
    counted, problems = run
    assert {name: sentence(each) for name, each in problems.items() if name not in BLIND} == {}
    assert counted == set(INNOCENT)


def test_the_graders_own_measurements_do_not_count(tmp_path, monkeypatch):
    # Without Linux's sandbox, the grader watches the child through a library that reads /proc.
    monkeypatch.setenv("GRADER_SANDBOX_OFF", "linux")
    tests = "import stats\ndef test_nap(): stats.nap(); stats.nap()"
    reference = {"stats.py": "import time\ndef nap(): time.sleep(0.1)"}
    _, problems = problems_of(write_course(tmp_path, reference, tests))
    assert problems == []


def test_a_stub_made_before_the_import_refuses_the_file(tmp_path):
    tests = """
        import sys, types
        sys.modules["robot"] = types.ModuleType("robot")
        import stats
    """
    _, problems = problems_of(write_course(tmp_path, {"stats.py": "import robot"}, tests))
    [problem] = [each for each in problems if each.kind != "points"]
    assert (problem.kind, problem.test, problem.line) == (
        "needs-shared",
        "tests/test_visible.py",
        3,
    )


def test_a_hook_that_the_file_installs_is_refused(tmp_path):
    tests = """
        import sys, stats
        sys.addaudithook(lambda *_: None)

        def test_total():
            assert stats.total([1]) == 1
    """
    rubric = write_course(tmp_path, tests=tests)
    with (
        pytest.raises(AssignmentError, match=f"py:2: .*addaudithook.*{LINE}"),
        grading(rubric) as grade,
    ):
        grade(REFERENCE)


def test_data_beside_a_test_is_lent_although_the_template_has_a_copy(tmp_path):
    tests = """
        import os, stats

        def test_count():
            assert stats.count(os.path.join(os.path.dirname(__file__), "words.txt")) == 2
    """
    source = "def count(path): return len(open(path).readlines())"
    rubric = write_course(tmp_path, {"stats.py": source}, tests)
    rubric.write_text(rubric.read_text().replace("tests/test_visible", "test_flat"))
    write_tree(tmp_path, {"test_flat.py": tests, "words.txt": "a\nb", "template/words.txt": "a"})
    with grading(rubric) as grade:
        assert outcomes(grade(source)) == {"test_count": "passed"}


def test_a_patched_builtin_reaches_the_submission(tmp_path):
    shapes = """
        class Shape:
            def name(self):
                return "shape"

        class Square(Shape):
            def name(self):
                return "square " + super().name()

        def parse(text):
            return eval(text)
    """
    tests = """
        from unittest import mock
        import stats

        def test_super():
            with mock.patch("stats.super") as parent:
                parent.return_value.name.return_value = "fake"
                assert stats.Square().name() == "square fake"

        def test_spy():
            with mock.patch("stats.eval", wraps=eval):
                assert stats.parse("1 + 1") == 2
    """
    copied = shapes.replace("super().name()", "'shape'")
    prying = shapes.replace("eval(text)", "eval('__import__(\"sys\") and 2')")
    with grading(write_course(tmp_path, {"stats.py": shapes}, tests)) as grade:
        assert outcomes(grade(copied)) == {"test_super": "failed", "test_spy": "passed"}
        assert outcomes(grade(prying)) == {"test_super": "passed", "test_spy": "failed"}


def test_what_cannot_be_sent_at_collection_is_refused_with_the_line_to_add(tmp_path):
    tests = """
        from unittest import mock
        import stats

        with mock.patch("stats.super"):
            stats.Box()
    """
    box = "class Box:\n    def __init__(self): super().__init__()"
    _, problems = problems_of(write_course(tmp_path, {"stats.py": box}, tests))
    assert problems[0].kind == "collection" and LINE in sentence(problems[0])
