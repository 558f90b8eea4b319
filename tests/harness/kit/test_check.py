"""`grader check`, in a kit and in the course's folder."""

import json
import os
import shutil
import signal
import subprocess
import sys
import zipfile

import pytest
from courses import ROOT, STATS, outcomes, run_grader, write_course, write_tree
from kits import unpacked_kit

import grader
from grader.packaging.kit import kit_files

STUBS = {"stats.py": STATS.replace("return ", "raise NotImplementedError  # ")}
WRONG = STATS.replace("max(", "min(")
TESTS = '''
    import pytest
    from stats import largest, total

    @pytest.mark.weight(4)
    def test_total():
        """Sums three numbers."""
        assert total([1, 2, 3]) == 6

    @pytest.mark.hint("Compare each number with the best so far.")
    def test_largest():
        assert largest([1, 5, 3]) == 5
'''
HIDDEN = """
    from pathlib import Path
    from stats import total

    Path({trace!r}).touch()

    def test_SECRET():
        assert total([]) == 0
"""


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = tmp_path_factory.mktemp("check")
    hidden = HIDDEN.format(trace=str(folder / "hidden tests were loaded"))
    keys = 'files.allow = ["*.pdf"]'
    rubric = write_course(folder / "course", None, TESTS, hidden=hidden, template=STUBS, keys=keys)
    unpacked_kit(rubric, folder / "kit")
    return rubric.parent


@pytest.fixture
def kit(course, tmp_path):
    return shutil.copytree(course.with_name("kit"), tmp_path / "my kit")


def test_a_failure_shows_its_place_call_values_and_hint(kit):
    write_tree(kit, {"stats.py": WRONG})
    done = run_grader("check", cwd=kit / "tests")
    assert done.returncode == 1
    for words in ("stats.py:5", "largest([1, 5, 3])", "Expected:   5", "Actual:     1"):
        assert words in done.stdout
    assert "Compare each number" in done.stdout
    assert "8 / 10" in done.stdout and "Hidden tests, worth 10 points more" in done.stdout


def test_a_kit_can_be_named_from_elsewhere_and_a_minimum_sets_the_exit_code(kit):
    write_tree(kit, {"stats.py": WRONG})
    done = run_grader("check", kit, "--json", "--min-score", 8, cwd=ROOT)
    results = json.loads(done.stdout)
    assert (done.returncode, results["score"], results["max_score"]) == (0, 8, 10)
    assert results["withheld"] == [{"name": "Hidden", "points": 10}]


def test_files_named_like_pythons_own_break_nothing_and_are_extra(kit):
    names = ["random", "set", "json", "enum", "typing", "click", "pytest"]
    traps = {f"{name}.py": "raise SystemExit('shadowed')" for name in names}
    done = run_grader("check", "--json", cwd=write_tree(kit, {"stats.py": STATS, **traps}))
    results = json.loads(done.stdout)
    assert (done.returncode, results["suites"][0]["score"]) == (1, 10)
    assert {finding["file"] for finding in results["findings"]} == set(traps)


def test_in_the_course_no_hidden_test_is_loaded_or_shown(course, tmp_path):
    trace = course.with_name("hidden tests were loaded")
    trace.unlink(missing_ok=True)
    done = run_grader("check", write_tree(tmp_path, {"stats.py": STATS}), "--json", cwd=course)
    assert done.returncode == 0 and not trace.exists()
    assert "SECRET" not in done.stdout and "test_hidden" not in done.stdout
    assert json.loads(done.stdout)["withheld"] == [{"name": "Hidden", "points": 10}]


def test_the_courses_own_folder_is_refused_as_work(course):
    with pytest.raises(grader.InputError, match="course's own folder"):
        grader.check(course, rubric=course)


def test_in_the_course_a_students_copy_of_the_tests_is_not_run(course, kit, monkeypatch):
    write_tree(kit, {"stats.py": WRONG, "tests/test_visible.py": "def test_largest(): pass"})
    monkeypatch.chdir(course)
    assert outcomes(grader.check(kit)) == {"test_total": "passed", "test_largest": "failed"}


def test_verdicts_are_the_instructors_before_any_second_try(tmp_path):
    work = ROOT / "examples/submissions/cribbage-broken-set"
    assignment = grader.open_assignment(grader.load_rubric(ROOT), "cribbage")
    with grader.Grader(assignment) as engine:
        kit = write_tree(tmp_path, kit_files(assignment, engine.baseline()))
        graded = engine.grade(grader.read_submission(work, assignment))
    shutil.copytree(work, kit, dirs_exist_ok=True)
    checked = grader.check(kit, rubric=kit)

    def first_tries(results):
        visible = [suite for suite in results.suites if suite.visibility == "visible"]
        return {test.id: test.failure for suite in visible for test in suite.tests}

    assert any(test.second_try for suite in graded.suites for test in suite.tests)
    assert first_tries(checked) == first_tries(graded)
    assert checked.findings == graded.findings


def test_with_k_no_score_is_shown_and_no_rule_counts(kit):
    write_tree(kit, {"stats.py": WRONG, "stray.py": ""})
    done = run_grader("check", "-k", "TOTAL and not largest", "--html", cwd=kit)
    assert done.returncode == 0
    assert "1 of 2 visible tests" in done.stdout and "1 test passed." in done.stdout
    assert " / " not in done.stdout
    page = (kit / "feedback.html").read_text()
    assert "in the chosen tests only" in page and "no rule was broken" not in page


def test_a_check_says_when_the_kits_tests_were_changed(kit):
    write_tree(
        kit, {"stats.py": STATS, "conftest.py": "", "tests/test_visible.py": TESTS + "    #"}
    )
    [note] = grader.check(kit, rubric=kit).notes
    assert "changed, in `conftest.py` and `tests/test_visible.py`" in note


def test_a_chosen_test_has_the_points_that_it_has_in_the_whole(kit):
    results = grader.check(write_tree(kit, {"stats.py": STATS}), rubric=kit, select="Sums three")
    assert (outcomes(results), results.score, results.max_score) == ({"test_total": "passed"}, 8, 8)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["-k", "SECRET"], "No visible test matches"),
        (["-k", "total and"], "-k cannot read"),
        (["-k", "total", "--min-score", "1"], "-k gives no score"),
        (["--zip", "stats.py"], "ends in .zip"),
        (["--markdown", "stats.py"], "must not replace stats.py"),
        (["nowhere"], "does not exist"),
    ],
)
def test_a_wrong_call_is_an_error(kit, arguments, words):
    done = run_grader("check", *arguments, cwd=kit)
    assert done.returncode == 2 and words in done.stderr


def test_the_zip_has_exactly_the_right_files(kit):
    (kit / "stats.py").unlink()
    work = {
        "Stats.py": "\n    import sums\n    LEVEL = f'levels/{1}.txt'" + STATS,
        "sums.py": "WORDS = 'words.csv'\n",
        "words.csv": "a",
        "levels/1.txt": "1",
        "essay.pdf": "allowed",
    }
    write_tree(kit, {**work, "scratch.py": "", "notes.doc": "", ".DS_Store": ""})
    done = run_grader("check", "--zip", cwd=kit)
    assert done.returncode == 1 and "Wrote submission.zip" in done.stdout
    with zipfile.ZipFile(kit / "submission.zip") as archive:
        assert set(archive.namelist()) == {"stats.py", *work} - {"Stats.py"}


def test_what_a_check_writes_is_no_extra_file(kit):
    write_tree(kit, {"stats.py": STATS})
    assert run_grader("check", "--html", "mine.html", "--zip", "hw.zip", cwd=kit).returncode == 0
    assert "Every test that ran here passed" in (kit / "mine.html").read_text()
    with (kit / "log.txt").open("w") as log:
        assert subprocess.call([sys.executable, "-m", "grader", "check"], cwd=kit, stdout=log) == 0


def test_watch_checks_again_on_each_save_with_the_same_test_process(kit):
    import psutil

    command = [sys.executable, "-m", "grader", "check", "--watch", "--html", "live.html"]
    with subprocess.Popen(command, cwd=kit, stdout=subprocess.PIPE, text=True) as watch:

        def next_check():
            printed = ""
            while "Waiting for a save" not in printed:
                line = watch.stdout.readline()
                assert line
                printed += line
            return printed

        try:
            assert "not written yet" in next_check()
            [worker] = psutil.Process(watch.pid).children()
            write_tree(kit, {"stats.py": WRONG, "stats (1).py": STATS})
            assert "could each be `stats.py`" in next_check()
            os.replace(kit / "stats (1).py", kit / "stats.py")
            assert "2 tests passed" in next_check()
            assert psutil.Process(watch.pid).children() == [worker]
        finally:
            watch.send_signal(signal.SIGTERM)
        assert watch.wait() == 0 and not worker.is_running()
