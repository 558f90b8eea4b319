"""Loops shorten the limit only for the code that looped, and a submission has one total time."""

from textwrap import dedent

import pytest
from courses import grading, outcomes, tests_by_name, write_course

from grader import Grader, load_rubric, open_assignment
from grader.diagnosis import laboratory
from grader.errors import GraderError
from grader.intake.reader import take_submission
from grader.running import time_budget
from grader.running.messages import Job, ReferenceProfile, TestRecord, Verdict
from grader.running.schedule import Schedule
from grader.running.time_budget import TimeBudget, Timeout, TotalTime

ISOLATIONS = ["separate", "shared"]
RIGHT = "def answer(): return 1"
TEST = "import stats\ndef test_answer(): assert stats.answer() == 1"
SLOW = """
    import time
    def answer():
        end = time.process_time() + 0.4
        while time.process_time() < end: pass
        return {}
"""


@pytest.mark.parametrize("isolation", ISOLATIONS)
def test_a_slow_test_keeps_its_limit_however_much_else_has_looped(tmp_path, monkeypatch, isolation):
    def after_many_loops(longest_limit, reference_seconds, total):
        budget = TimeBudget(150, total)
        for number in range(20):
            budget.charge(5, Timeout(f"stats.step_{number}", 5, 1), passed=False)
        return budget

    monkeypatch.setattr(TimeBudget, "for_tests", after_many_loops)
    rubric = write_course(tmp_path, {"stats.py": RIGHT}, TEST, tables=f'isolation = "{isolation}"')
    with grading(rubric) as grade:
        assert outcomes(grade(SLOW.format(1))) == {"test_answer": "passed"}


@pytest.mark.parametrize("isolation", ISOLATIONS)
def test_visible_and_hidden_tests_share_one_total(tmp_path, monkeypatch, isolation):
    monkeypatch.setattr(TotalTime, "for_tests", lambda *_: TotalTime(0.7))
    tables = f'isolation = "{isolation}"'
    with grading(
        write_course(tmp_path, {"stats.py": RIGHT}, TEST, hidden=TEST, tables=tables)
    ) as g:
        with pytest.raises(GraderError, match="passed the total time limit"):
            g(SLOW.format(1))
        assert g(RIGHT).score == 20


def test_second_tries_count_toward_the_total(tmp_path, monkeypatch):
    monkeypatch.setattr(TotalTime, "for_tests", lambda *_: TotalTime(0.7))
    reference = {"stats.py": "from base import answer", "base.py": RIGHT}
    rubric = write_course(tmp_path, reference, TEST, tables='judges = ["stats.py"]')
    with grading(rubric) as grade, pytest.raises(GraderError, match="passed the total time limit"):
        grade({"stats.py": "from base import answer  # mine", "base.py": SLOW.format(2)})


def test_a_second_try_counts_its_own_tests_earlier_timeouts_but_blames_no_code_yet():
    total = TotalTime()

    def schedule(file):
        tests = [TestRecord(key=f"{file}::test_{number}") for number in range(10)]
        job = Job(
            program={}, working_files={}, tests=tests, profile=ReferenceProfile(), total=total
        )
        return Schedule(job, 1)

    first = schedule("a.py")
    for number in range(10):
        first.add(Verdict(f"a.py::test_{number}", "timeout", timeout=Timeout("stats.f", 1, 1)))
    again = schedule("a.py").next_round().budget
    assert (again.limit_for_loops(1, 0), again.looped) == (0.1, set())
    assert schedule("b.py").next_round().budget.limit_for_loops(1, 0) is None


def test_a_shared_suite_is_cut_off_when_its_failures_have_taken_too_long(tmp_path, monkeypatch):
    monkeypatch.setattr(time_budget, "_FAILED_FACTOR", 0)
    tests = TEST + "\ndef test_later(): pass"
    rubric = write_course(tmp_path, {"stats.py": RIGHT}, tests, tables='isolation = "shared"')
    with grading(rubric) as grade:
        first, later = tests_by_name(grade(SLOW.format(2))).values()
    assert (first.outcome, later.outcome) == ("failed", "timeout")
    assert later.failure.message.startswith("This test was not run. The tests that your code")


def test_work_that_is_full_of_loops_gets_no_experiments_with_hidden_tests(tmp_path, monkeypatch):
    monkeypatch.setattr(laboratory, "SECONDS", 1e-9)
    experiments = []
    start = Schedule.__init__

    def note(schedule, job, seconds):
        if not job.confirm:
            experiments.extend(test.file for test in job.tests)
        start(schedule, job, seconds)

    monkeypatch.setattr(Schedule, "__init__", note)
    keys = "limits.seconds = 0.2"
    rubric = write_course(tmp_path, {"stats.py": RIGHT}, TEST, hidden=TEST, keys=keys)
    assignment = open_assignment(load_rubric(rubric), "stats")
    with Grader(assignment) as grader:
        for source, files_tried in ((dedent(SLOW.format(3)), 1), ("def answer(): return 2", 2)):
            grader.grade(take_submission("student", {"stats.py": source.encode()}, assignment))
            assert len(set(experiments)) == files_tried
