"""A grade depends on that submission alone, and an error of ours is never the student's."""

import random
import shutil
from textwrap import dedent

import pytest
from courses import grading, outcomes, tests_by_name, write_course, write_tree

import grader
from grader.errors import GraderError
from grader.running.messages import Job, ReferenceProfile, TestRecord, Verdict
from grader.running.schedule import Schedule
from grader.running.time_budget import TotalTime

RIGHT = """
    import calendar
    def limit(options): return options.limit
    def quiet(): return True
    def days(leap): return calendar.mdays[2] + leap
    def order(numbers): return sorted(numbers)
    def start(): return 0
    START = 0
"""
HEAD = """
    import argparse, itertools, logging, os, threading
    import stats
    from stats import START
"""
STATEFUL = {
    "options": """
        OPTIONS = argparse.Namespace(limit=3)
        def test_limit(): assert stats.limit(OPTIONS) == 3
        def test_limit_again(): assert stats.limit(OPTIONS) == 3
    """,
    "counter": """
        NEXT = itertools.count().__next__
        def test_counter(): assert NEXT() == stats.start()
        def test_counter_again(): assert NEXT() == START
    """,
    "lock": """
        LOCK = threading.Lock()
        def test_quiet_lock():
            assert LOCK.acquire(timeout=0.1)
            assert stats.quiet()
            LOCK.release()
        def test_lock(): assert LOCK.acquire(timeout=0.1) and stats.start() == 0
    """,
    "offset": """
        FILE = open(__file__)
        def test_offset(): assert FILE.read() and stats.start() == 0
        def test_offset_again(): assert FILE.read() and stats.start() == 0
    """,
    "process": """
        def test_quiet():
            logging.disable(logging.CRITICAL)
            assert stats.quiet()
            logging.disable(logging.NOTSET)
        def test_logging(): assert logging.root.manager.disable == stats.start()
        def test_umask(): assert os.umask(0o027) != 0o027 and stats.start() == 0
        def test_umask_again(): assert os.umask(0o027) != 0o027 and stats.start() == 0
    """,
    "library": """
        def test_leap(): assert stats.days(True) == 29
        def test_common(): assert stats.days(False) == 28
    """,
    "list": """
        NUMBERS = [2, 1]
        def test_sorts_them_itself(): assert NUMBERS.sort() is None and stats.start() == 0
        def test_order(): assert stats.order(NUMBERS) == [1, 2]
    """,
}
# What each synthetic student changes, and the tests that plain pytest would fail if run alone.
CLASS = {
    "right": ("", set()),
    "spends": ("def limit(o): n = o.limit; o.limit = 0; return n", set()),
    "loud": ("def quiet(): return False", {"test_quiet", "test_quiet_lock"}),
    "crashes": ("def quiet(): __import__('os')._exit(1)", {"test_quiet", "test_quiet_lock"}),
    "edits": ("def days(leap): calendar.mdays[2] += leap; return calendar.mdays[2]", set()),
    "unsorted": ("def order(numbers): return numbers", {"test_order"}),
    "other-value": ("START = 1", {"test_counter_again"}),
}


def work_of(student):
    return dedent(RIGHT) + CLASS[student][0] + "\n"


def lost(results):
    return {name for name, outcome in outcomes(results).items() if outcome != "passed"}


def write_stateful_course(folder, parts):
    tests = "".join(map(dedent, [HEAD, *(STATEFUL[part] for part in parts)]))
    return write_course(folder, {"stats.py": RIGHT}, tests)


@pytest.mark.parametrize("seed", range(2))
def test_order_jobs_cache_and_folder_name_change_no_grade(tmp_path, monkeypatch, seed):
    parts = sorted(STATEFUL.keys() - {"offset"})
    random.Random(0).shuffle(parts)
    chance = random.Random(seed)
    students = chance.sample(sorted(CLASS), len(CLASS))
    monkeypatch.setenv("GRADER_CACHE", str(tmp_path / "cache"))
    rubric = write_stateful_course(tmp_path / "course", parts[seed::2])
    with grading(rubric) as grade:  # The cache is cold, so the reference runs first.
        first = {student: grade(work_of(student)) for student in students}
    for student, results in first.items():
        assert lost(results) == CLASS[student][1] & outcomes(results).keys(), student

    moved = shutil.copytree(rubric.parent, tmp_path / chance.choice(["hw [1]", "[a] é"]))
    chance.shuffle(students)
    files = {f"{n}-{name}/stats.py": work_of(name) for n, name in enumerate(students)}
    out = tmp_path / "out"
    grader.batch(write_tree(tmp_path / "class", files), out=out, rubric=moved, jobs=seed + 1)
    for number, student in enumerate(students):
        again = grader.load_results(out / "students" / f"{number}-{student}" / "results.json")
        assert outcomes(again) == outcomes(first[student]), student


def test_tests_do_not_share_the_offset_of_a_file_opened_at_collection(tmp_path):
    with grading(write_stateful_course(tmp_path, ["offset"])) as grade:
        assert [grade(work_of(student)).score for student in ("right", "loud")] == [10, 10]


def test_a_failure_is_confirmed_in_a_new_process_where_there_is_no_fork(tmp_path, monkeypatch):
    rubric = write_stateful_course(tmp_path, ["library"])
    with grading(rubric) as grade:
        assert grade(work_of("right")).score == 10
    monkeypatch.setenv("GRADER_SANDBOX_OFF", "fork")
    with grading(rubric) as grade:
        assert grade(work_of("edits")).score == 10


def test_a_file_that_a_classmates_import_wrote_reaches_nobody_else(tmp_path):
    tests = "import os, stats\ndef test_tidy(): assert stats.start() == len(os.listdir())"
    with grading(write_course(tmp_path, {"stats.py": RIGHT}, tests)) as grade:
        messy = work_of("right") + "open('notes', 'w').close()"
        assert [grade(work).score for work in (messy, work_of("right"), messy)] == [0, 10, 0]


def test_a_library_that_has_gone_is_not_the_students_fault(tmp_path, monkeypatch):
    library = write_tree(tmp_path / "site-packages", {"course_tools.py": ""})
    monkeypatch.setenv("PYTHONPATH", str(library))
    tests = "import stats, course_tools\ndef test_start(): assert stats.start() == 0"
    with grading(write_course(tmp_path / "course", {"stats.py": RIGHT}, tests)) as grade:
        assert grade(RIGHT).score == 10
        (library / "course_tools.py").unlink()
        with pytest.raises(GraderError, match=r"not the submission's.*course_tools"):
            grade(work_of("right") + "del START; extra = open('extra', 'w')")


def test_source_that_the_tests_cannot_parse_is_the_students_fault(tmp_path):
    tests = """
        import ast
        with open("stats.py") as file:
            TREE = ast.parse(file.read())
        def test_has_code(): assert TREE.body
    """
    with grading(write_course(tmp_path, {"stats.py": RIGHT}, tests)) as grade:
        assert [grade(work).score for work in (RIGHT, "def (", RIGHT)] == [10, 0, 10]


def test_the_limit_shrinks_only_for_the_call_that_looped(tmp_path):
    tests = """
        import pytest, stats
        from stats import quiet
        @pytest.mark.parametrize("n", range(3))
        def test_loops(n): assert stats.start() == 0
        def test_slow(): assert quiet()
        def test_loops_too(): assert stats.start() == 0
    """
    work = """
        import time
        def spin(seconds):
            end = time.process_time() + seconds
            while time.process_time() < end: pass
            return True
        def start(): return spin(2)
        def quiet(): return spin(0.55)
    """
    with grading(
        write_course(tmp_path, {"stats.py": RIGHT}, tests, keys="limits.seconds=0.7")
    ) as g:
        results = tests_by_name(g(work))
    assert results["test_slow"].outcome == "passed"
    assert "0.5 s (shortened" in results["test_loops_too"].failure.message


def schedule_after(outcome, runs, total=None):
    """A job of 200 tests with a limit of 1 s, of which some have each taken 3 s."""
    tests = [TestRecord(key=f"test_a.py::test_{n}") for n in range(200)]
    total = total or TotalTime.for_tests(1, [0] * 200)
    schedule = Schedule(
        Job(program={}, working_files={}, tests=tests, profile=ReferenceProfile(), total=total), 1
    )
    for test in tests[:runs]:
        schedule.add(Verdict(test.key, outcome, seconds=3))
    return schedule


def test_failed_tests_have_a_total_time_limit_that_the_rest_are_told_of():
    assert schedule_after("failed", 16).next_round()
    schedule = schedule_after("failed", 17)
    assert schedule.next_round() is None
    rest = schedule.verdicts()[17:]
    assert len(rest) == 183
    assert all("total time limit of 50 s" in verdict.failure.message for verdict in rest)


def test_slow_work_that_passes_loses_no_points_to_the_total_limit():
    assert schedule_after("passed", 46).next_round()
    with pytest.raises(GraderError, match="total time limit of 140 s"):
        schedule_after("passed", 47).next_round()


def test_failures_in_one_job_cut_off_no_test_of_another():
    total = TotalTime.for_tests(1, [0] * 200)
    assert schedule_after("failed", 17, total).next_round() is None
    assert schedule_after("failed", 16, total).next_round()
