"""Whole classes, graded for real. All names are invented."""

import contextlib
import csv
import json
import os
import subprocess
import sys
import time
from types import SimpleNamespace

import psutil
import pytest
from courses import STATS, STATS_TESTS, run_grader, write_course, write_tree

from grader.classroom.batch import batch
from grader.errors import AssignmentError, InputError
from grader.results import load_results

WRONG = STATS.replace("max(", "min(")
LATE = """
    [assignments.stats.late]
    deadline = 2026-03-04T23:59:00
    timezone = "America/Toronto"
    penalty = "10%"
"""
NEXT = """
    [assignments.next]
    reference = "reference"
    template = "template"
    submit = ["graphs.py"]
    suites = [{name = "Graphs", tests = ["tests"], points = 1}]
"""
# The tests name neither file, and one of them runs only where a folder exists.
CASES = """
    from pathlib import Path

    import pytest

    COURSE = Path(__file__).parents[1]

    @pytest.mark.parametrize("file", sorted(COURSE.glob("*.case")), ids=lambda file: file.stem)
    def test_total(file):
        assert total([int(word) for word in file.read_text().split()]) == 6

    @pytest.mark.skipif(not any(COURSE.glob("*.empty")), reason="Only where the folder is.")
    def test_nothing():
        assert total([]) == 0
"""
# A student whose tests take long enough for something to be killed meanwhile.
SLOW = STATS.replace("return sum", "__import__('time').sleep(0.15)\n        return sum")


def gradebook(out):
    with (out / "gradebook.csv").open(encoding="utf-8", newline="") as file:
        return {row["student"]: row for row in csv.DictReader(file)}


def scores(out):
    return {student: row["score"] for student, row in gradebook(out).items()}


def slow_class(folder, size=8):
    files = {
        f"s{n}/stats.py": SLOW.replace("max(", "min(" if n % 2 else "max(") for n in range(size)
    }
    return write_tree(folder, files), {f"s{n}": "5" if n % 2 else "10" for n in range(size)}


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


@pytest.fixture(scope="module")
def rubric(tmp_path_factory):
    return write_course(tmp_path_factory.mktemp("course"))


@pytest.fixture(scope="module")
def mixed_class(tmp_path_factory, rubric):
    """Honest and misbehaving work, graded by two jobs into a folder among the submissions."""
    folder = tmp_path_factory.mktemp("mixed") / "class"
    out = folder / "out"
    files = {
        "ann/stats.py": STATS,
        "bo/sent/Stats.py": WRONG,
        "copier/stats.py": f"exec(open({str(folder / 'ann/stats.py')!r}).read())",
        "quitter/stats.py": STATS.replace("return max(numbers)", "__import__('os')._exit(0)"),
        "torn.zip": b"PK\3\4 torn",
        "notes.txt": "",
    }
    write_tree(folder, files)
    done = run_grader("batch", folder, "--out", out, "--rubric", rubric, "--jobs", 2)
    assert done.returncode == 0, done.stderr
    return SimpleNamespace(folder=folder, out=out, printed=done.stdout)


def test_no_submission_stops_the_run_or_reads_a_classmate(mixed_class):
    out = mixed_class.out
    is_confined = load_results(out / "students/ann/results.json").sandbox.files_hidden
    copied = "0" if is_confined else "10"
    assert scores(out) == {"ann": "10", "bo": "5", "copier": copied, "quitter": "5", "torn": ""}
    assert gradebook(out)["bo"]["Visible"] == "5"


def test_a_damaged_zip_is_ungraded_with_the_reason(mixed_class):
    assert "damaged" in load_results(mixed_class.out / "students/torn/results.json").reason


def test_each_student_gets_three_reports(mixed_class):
    written = sorted(os.listdir(mixed_class.out / "students/bo"))
    assert written == ["feedback.html", "report.html", "results.json"]


def test_a_file_of_no_student_is_named_in_the_summary_and_on_the_dashboard(mixed_class):
    assert "notes.txt" in mixed_class.printed
    assert "notes.txt" in (mixed_class.out / "index.html").read_text("utf-8")


def test_one_job_gives_the_gradebook_of_two(mixed_class, rubric, tmp_path):
    first = mixed_class.out.rename(tmp_path / "first")
    try:
        batch(mixed_class.folder, tmp_path / "other", rubric=rubric, jobs=1)
    finally:
        first.rename(mixed_class.out)
    assert gradebook(tmp_path / "other") == gradebook(mixed_class.out)


def test_a_regrade_runs_only_what_changed_and_says_whose_grade_moved(tmp_path):
    rubric = write_course(tmp_path / "course")
    folder = write_tree(tmp_path / "class", {f"{n}/stats.py": WRONG for n in ("ann", "bo", "cy")})
    out = tmp_path / "out"

    def regrade():
        results = batch(folder, out, rubric=rubric, jobs=1)
        return results.ran, [(each.student, each.before, each.after) for each in results.moved]

    assert regrade() == (3, [])
    written = (out / "students/bo/report.html").stat().st_mtime_ns
    write_tree(folder, {"ann/stats.py": STATS})
    assert regrade() == (1, [("ann", 5, 10)])
    assert (out / "students/bo/report.html").stat().st_mtime_ns == written
    (folder / "cy").rename(tmp_path / "cy")
    assert regrade() == (0, [("cy", 5, None)])
    assert "../cy/" not in (out / "students/bo/report.html").read_text("utf-8")
    assert not (out / "students/cy").exists()

    rubric.write_text(rubric.read_text().replace("points = 10", "points = 30"))
    done = run_grader("batch", folder, "--out", out, "--rubric", rubric, "--jobs", 1)
    assert "Ran 0 submissions" in done.stdout
    assert "bo: 5 -> 15" in done.stdout
    assert load_results(out / "students/bo/results.json").score == 15

    tests = rubric.parent / "tests/test_visible.py"
    tests.write_text(tests.read_text().replace("[1, 5, 3]", "[5]"))
    assert regrade() == (2, [("bo", 15, 30)])


def test_sheets_survive_a_regrade_that_does_not_repeat_them(tmp_path):
    rubric = write_course(tmp_path / "course", tables=LATE)
    files = {
        "class/1-9 - Mira Voss - Mar 6, 2026 115 PM/stats.py": STATS,
        "class/2-9 - Team Oak - Mar 6, 2026 115 PM/stats.py": STATS,
        "roster.csv": "name,id,group\nMira Voss,07,\nBen Okafor,08,Team Oak\nAna Roux,09,Team Oak",
        "extensions.csv": "student,deadline\n08,2026-03-06",
        "adjustments.csv": "student,points,comment\nAna Roux,-0.5,Missed the demo",
    }
    write_tree(tmp_path, files)
    sheets = {kind: tmp_path / f"{kind}.csv" for kind in ("roster", "extensions", "adjustments")}
    out = tmp_path / "out"
    assert batch(tmp_path / "class", out, rubric=rubric, jobs=1, **sheets).ran == 2
    assert scores(out) == {"1": "8", "08": "10", "09": "9.5"}
    assert "Missed the demo" in (out / "students/09/feedback.html").read_text("utf-8")
    assert "Missed the demo" not in (out / "students/08/feedback.html").read_text("utf-8")

    first = gradebook(out)
    sheets["extensions"].unlink()
    sheets["adjustments"].write_text("student,points,comment\n07,lots,Why")
    with pytest.raises(InputError, match="row 2"):
        batch(tmp_path / "class", out, rubric=rubric, adjustments=sheets["adjustments"])
    again = batch(tmp_path / "class", out, rubric=rubric, jobs=1)
    assert gradebook(out) == first
    assert any("pass --adjustments again" in note for note in again.notes)

    rubric.write_text(rubric.read_text().replace("assignments.stats", "assignments.next"))
    with pytest.raises(InputError, match="holds the grades of `stats`"):
        batch(tmp_path / "class", out, rubric=rubric)


def test_a_faulty_assignment_grades_nobody(tmp_path):
    rubric = write_course(tmp_path / "course", {"stats.py": WRONG})
    folder = write_tree(tmp_path / "class", {"ann/stats.py": STATS})
    with pytest.raises(AssignmentError, match="test_largest"):
        batch(folder, tmp_path / "out", rubric=rubric)
    assert not (tmp_path / "out").exists()


def has_ended(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def test_a_killed_run_leaves_no_process_and_the_next_goes_on(tmp_path, rubric):
    (folder, expected), out = slow_class(tmp_path / "class"), tmp_path / "out"
    arguments = ["batch", folder, "--out", out, "--rubric", rubric, "--jobs", "1"]
    with subprocess.Popen([sys.executable, "-m", "grader", *arguments]) as run:
        wait_for((out / "students/s2/feedback.html").exists)
        started = psutil.Process(run.pid).children(recursive=True)
        run.kill()
    wait_for(lambda: all(map(has_ended, started)))
    results = batch(folder, out, rubric=rubric, jobs=2)
    assert results.reused >= 2
    assert scores(out) == expected


def test_a_job_that_dies_is_replaced(tmp_path, rubric):
    folder, expected = slow_class(tmp_path / "class", 3)
    others = set(psutil.Process().children())

    def kill_the_job(done, _total):
        if done == 1:
            [job] = set(psutil.Process().children()) - others
            job.kill()

    results = batch(folder, tmp_path / "out", rubric=rubric, jobs=1, progress=kill_the_job)
    assert results.faults == 0
    assert scores(tmp_path / "out") == expected


def test_a_report_that_cannot_be_written_is_never_a_zero(tmp_path, rubric):
    folder = write_tree(tmp_path / "class", {"ann/stats.py": STATS, "bo/stats.py": STATS})
    out = write_tree(tmp_path / "out", {"students/ann": "A file is in the way."})
    done = run_grader("batch", folder, "--out", out, "--rubric", rubric, "--jobs", 1)
    assert done.returncode == 3
    assert scores(out) == {"ann": "", "bo": "10"}
    assert gradebook(out)["ann"]["status"] == "ungraded"


@pytest.fixture
def cluster(tmp_path):
    """A real scheduler and two workers, on loopback only."""
    from distributed import Client

    home = tmp_path / "dask"
    home.mkdir()
    shared = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    environment = {**os.environ, "GRADER_CACHE": str(home / "cache")}
    started = []

    def start(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, *shared]
        started.append(subprocess.Popen(command, cwd=home, env=environment))

    try:
        start("scheduler", "--port", "0", "--scheduler-file", "scheduler.json")
        file = home / "scheduler.json"
        wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        for name in ("one", "two"):
            start("worker", address, "--nthreads", "1", "--no-nanny", "--local-directory", name)
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2)
        yield address, started[1:]
    finally:
        for process in started:
            process.kill()
            process.wait()


def test_a_cluster_that_loses_a_worker_gives_the_local_gradebook(tmp_path, cluster):
    address, workers = cluster
    tests = STATS_TESTS.replace("def test_total", "def unused") + CASES
    rubric = write_course(tmp_path / "course", tests=tests, tables=NEXT)
    write_tree(rubric.parent, {"a.case": "1 2 3", "b.case": "6"})
    folder, expected = slow_class(tmp_path / "class")
    write_tree(folder, {"torn.zip": b"PK\3\4 torn", "early/graphs.py": ""})
    batch(folder, tmp_path / "local", rubric=rubric, jobs=2)

    def disturb(done, _total):
        if done == 2:
            # From here on, only what was shipped can serve the workers.
            rubric.parent.rename(tmp_path / "elsewhere")
            workers[0].kill()

    out = tmp_path / "remote"
    batch(folder, out, rubric=rubric, scheduler=address, progress=disturb)
    assert scores(out) == expected | {"torn": "", "early": "0"}
    assert "belong to `next`" in gradebook(out)["early"]["notes"]
    assert gradebook(out) == gradebook(tmp_path / "local")
    remote, local = (
        load_results(f / "students/s1/results.json") for f in (out, tmp_path / "local")
    )
    assert remote == local
    again = batch(folder, out, rubric=tmp_path / "elsewhere", scheduler=address)
    assert (again.ran, again.reused) == (0, 9)

    (tmp_path / "elsewhere/folder.empty").mkdir()
    write_tree(tmp_path / "elsewhere", {"tests/changed.txt": ""})
    with pytest.raises(AssignmentError, match=r"does not run the same tests.*test_nothing"):
        batch(folder, out, rubric=tmp_path / "elsewhere", scheduler=address)
