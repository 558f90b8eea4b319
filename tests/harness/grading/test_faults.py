"""Whose fault it is: the student's costs points, the instructor's stops grading."""

import json
import os

import pytest
from courses import (
    STATS,
    STATS_TESTS,
    grading,
    outcomes,
    run_grader,
    tests_by_name,
    write_course,
    write_tree,
)

import grader

IMPORTS = "import os, subprocess, sys, pytest, stats\nfrom pathlib import Path\n"
FAULTY_TESTS = {
    "syntax error": ("def test_a(:", r"test_visible.py:3: .*SyntaxError"),
    "bad import": ("import nosuchthing", r"test_visible.py:3: .*nosuchthing"),
    "name that the reference lacks": ("from stats import mode", r"cannot import name 'mode'"),
    "exit at collection": ("sys.exit(0)", r"cannot be collected"),
    "failing reference": (
        "def test_a(): assert stats.total([1]) == 2",
        r"test_visible.py:3: the reference does not pass test_a.*Expected 2, got 1",
    ),
    "unknown fixture": ("def test_a(nosuch): pass", r"test_a.*nosuch"),
    "no tests": ("", r"`Visible` has no test.*test_visible.py"),
    "all skipped": (
        "@pytest.mark.skip\ndef test_a(): pass",
        r"`Visible` has no test.*test_visible.py",
    ),
    "no weight": ("@pytest.mark.weight(0)\ndef test_a(): pass", r"weight 0"),
    "bad weight": ("@pytest.mark.weight(-1)\ndef test_a(): pass", r"test_a: `weight` needs"),
    "order": (
        "seen = []\ndef test_a(): seen.append(1)\ndef test_b(): assert seen",
        r"(?s)does not pass test_b.*alone",
    ),
    "process": ("def test_a(): os.system('true')", r"test_a.*starts a process.*runpy"),
    "exec": (
        "def test_a(): exec(open('stats.py').read(), {})",
        r"test_a.*executes a file of the submission",
    ),
    "reads the reference": (
        "def test_a(): assert (Path(__file__).parents[1] / 'reference/stats.py').read_text()",
        r"test_a reads reference/stats.py and never reaches the submission",
    ),
    "unsupported object": (
        "import configparser\ndef test_a(): stats.total(configparser.ConfigParser())",
        r"(?s)test_a.*`ConfigParser`.*support",
    ),
    "hard exit": ("def test_a(): os._exit(0)", r"test_a ended or hung the test process"),
}


@pytest.mark.parametrize("tests, message", FAULTY_TESTS.values(), ids=FAULTY_TESTS)
def test_a_faulty_test_file_is_the_instructors_error(tmp_path, tests, message):
    rubric = write_course(tmp_path, tests=IMPORTS + tests)
    with pytest.raises(grader.AssignmentError, match=message):
        grader.grade(tmp_path / "reference", rubric=rubric, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "file, source, message",
    [
        ("reference/stats.py", "def total(:", r"SyntaxError.*reference's stats.py:1"),
        ("reference/stats.py", "import time; time.sleep(20)", r"did not finish loading"),
        ("tests/conftest.py", "1 / 0", r"conftest.py:1: .*ZeroDivisionError"),
    ],
)
def test_a_broken_reference_or_conftest_is_named(tmp_path, file, source, message):
    rubric = write_course(tmp_path, keys="limits.seconds = 0.2")
    write_tree(tmp_path, {file: source})
    with pytest.raises(grader.AssignmentError, match=message):
        grader.grade(tmp_path / "template", rubric=rubric)


def test_the_command_names_the_cause_without_a_traceback(tmp_path):
    rubric = write_course(tmp_path, tests="def test_a(): assert 0")
    done = run_grader("grade", tmp_path / "template", "--rubric", rubric, "--out", tmp_path / "out")
    assert done.returncode == 2
    assert "test_a" in done.stderr and "Traceback" not in done.stderr


def test_a_fault_of_the_grader_is_ungraded_and_never_a_zero(tmp_path):
    rubric, out = write_course(tmp_path), tmp_path / "out"
    write_tree(tmp_path / "broken", {"pytest.py": "raise RuntimeError('a damaged installation')"})
    command = ["grade", tmp_path / "template", "--rubric", rubric, "--out", out]
    done = run_grader(*command, env={"PYTHONPATH": str(tmp_path / "broken")})
    stored = json.loads((out / "results.json").read_text())
    assert (done.returncode, stored["status"], stored["score"]) == (3, "ungraded", None)
    assert "a damaged installation" in stored["reason"]


TWO_FILES = {"stats.py": STATS, "shapes.py": "class Box:\n    size = 1\nclass Ball: pass"}
TWO_FILES_TESTS = """
    import pytest
    import stats
    from shapes import Ball, Box

    class Crate(Box):
        pass

    def test_total(): assert stats.total([1, 2]) == 3
    def test_largest(): assert stats.largest([1, 2]) == 2
    def test_ball_exists(): assert Ball is not None
    def test_crate(): assert Crate().size == 1
    def test_raises():
        with pytest.raises(Exception):
            Box(1)
    @pytest.mark.parametrize("box", [Box()])
    def test_box(box): assert box.size == 1
"""
NEED_BOX = {"test_crate", "test_raises", "test_box[box0]"}


@pytest.fixture(scope="module")
def grade(tmp_path_factory):
    with grading(write_course(tmp_path_factory.mktemp("c"), TWO_FILES, TWO_FILES_TESTS)) as grade:
        yield grade


@pytest.mark.parametrize(
    "shapes, missing, words",
    [
        (None, {"test_ball_exists", *NEED_BOX}, "file is missing"),
        ("x = 1\nclass Box(", {"test_ball_exists", *NEED_BOX}, "SyntaxError"),
        ("import nosuchthing", {"test_ball_exists", *NEED_BOX}, "nosuchthing"),
        ("class Box:\n    size = 1", {"test_ball_exists"}, "does not define `Ball`"),
        ("class Ball: pass", NEED_BOX, "does not define `Box`"),
    ],
)
def test_a_missing_file_or_name_costs_only_the_tests_that_need_it(grade, shapes, missing, words):
    results = grade({"stats.py": STATS} | ({"shapes.py": shapes} if shapes else {}))
    failed = {name: test for name, test in tests_by_name(results).items() if test.failure}
    assert {name: test.outcome for name, test in failed.items()} == dict.fromkeys(
        missing, "missing"
    )
    assert all(words in test.failure.message for test in failed.values())
    assert results.max_score == 10


def test_an_empty_submission_scores_nothing_and_is_named(grade):
    results = grade({})
    assert results.score == 0 and "empty" in results.problems[0]


@pytest.fixture(scope="module")
def failed(grade):
    stats = """
        def total(numbers):
            print("adding", numbers)
            return 4
        def largest(numbers):
            return pick(numbers)
        def pick(numbers):
            return numbers[9]
    """
    return tests_by_name(grade(TWO_FILES | {"stats.py": stats}))


def test_a_wrong_result_shows_the_call_and_both_values(failed):
    wrong = failed["test_total"].failure
    assert (wrong.calls, wrong.expected, wrong.actual) == (("total([1, 2])  # gave 4",), "3", "4")


def test_a_wrong_result_points_at_the_students_function(failed):
    wrong = failed["test_total"].failure
    assert (wrong.file, wrong.line) == ("stats.py", 1)


def test_a_failure_shows_what_the_student_printed(failed):
    assert failed["test_total"].output == "adding [1, 2]\n"


def test_an_exception_shows_the_students_frames(failed):
    raised = failed["test_largest"].failure
    assert [(frame.line, frame.code) for frame in raised.traceback] == [
        (5, "return pick(numbers)"),
        (7, "return numbers[9]"),
    ]


def test_the_reference_run_fixes_the_tests(tmp_path):
    tests = """
        import pytest, stats
        @pytest.mark.parametrize("n", stats.SIZES)
        def test_size(n): assert n
        def test_optional():
            if not stats.READY: pytest.skip()
        @pytest.mark.skip
        def test_left_out(): pass
        @pytest.mark.language("java")
        def test_java_only(): assert 0
    """
    with grading(write_course(tmp_path, {"stats.py": "SIZES = [1, 2]; READY = 1"}, tests)) as grade:
        results = grade("SIZES = [1, 3, 4]; READY = 0")
    assert outcomes(results) == {
        "test_size[1]": "passed",
        "test_size[2]": "not-run",
        "test_optional": "not-run",
    }
    assert (results.score, results.max_score) == (2.5, 10)


def test_ids_that_differ_between_runs_cost_nobody(tmp_path):
    tests = """
        import pytest, stats, uuid
        @pytest.mark.parametrize("name", [str(uuid.uuid4())])
        def test_any(name): assert stats.total([1]) == 1
    """
    rubric = write_course(tmp_path, tests=tests)
    assert [grader.grade(tmp_path / "template", rubric=rubric).score for _ in range(2)] == [10, 10]


def test_an_edit_to_a_test_or_its_data_is_noticed_despite_the_cache(tmp_path):
    rubric = write_course(tmp_path)
    assert len(outcomes(grader.grade(tmp_path / "template", rubric=rubric))) == 2
    write_course(tmp_path, tests=STATS_TESTS + "\n    def test_more(): assert total([]) == 0")
    assert len(outcomes(grader.grade(tmp_path / "template", rubric=rubric))) == 3


def test_a_new_file_that_the_tests_find_by_pattern_is_noticed_despite_the_cache(tmp_path):
    tests = """
        import pathlib, pytest
        from stats import total
        FILES = sorted(pathlib.Path(__file__).parents[1].glob("*.case"))
        @pytest.mark.parametrize("number", [int(file.read_text()) for file in FILES])
        def test_total(number):
            assert total([number]) == number
    """
    rubric = write_course(tmp_path, tests=tests)
    for count in (1, 2):
        (tmp_path / f"{count}.case").write_text(str(count))
        assert len(outcomes(grader.grade(tmp_path / "template", rubric=rubric))) == count


def test_two_test_files_may_share_a_name(tmp_path):
    rubric = write_course(tmp_path)
    write_tree(tmp_path, {"tests/more/test_visible.py": STATS_TESTS})
    rubric.write_text(rubric.read_text().replace("tests/test_visible.py", "tests"))
    (suite,) = grader.grade(tmp_path / "template", rubric=rubric).suites
    assert (len({test.id for test in suite.tests}), suite.score) == (4, 10)


def test_work_that_differs_at_each_import_is_still_graded_rightly(grade):
    stamped = "import os\nclass Ball: pass\nclass Box:\n    size = 1\nprint(os.urandom(8))"
    assert grade(TWO_FILES | {"shapes.py": stamped}).score == 10


def test_support_modules_and_data_are_beside_the_submission(tmp_path):
    tests = """
        from loops import many
        def test_many(): assert many(50_000) == 50_000
    """
    loops = """
        import stats
        def many(n): return sum(stats.total([int(open("one.txt").read())]) * n for _ in [0])
    """
    write_tree(tmp_path, {"tests/loops.py": loops, "one.txt": "1"})
    keys = 'support = ["tests/loops.py"]\ndata = ["one.txt"]'
    with grading(write_course(tmp_path, tests=tests, keys=keys)) as grade:
        assert [grade(work).score for work in (STATS, "def total(n): return 0")] == [10, 0]


def test_the_assignment_may_use_a_library_name_and_a_helper_may_not(tmp_path):
    reference = {"queue.py": "import random\nclass Line:\n    seed = random.Random(1).random()"}
    tests = "from queue import Line\ndef test_line(): assert Line.seed < 1"
    rubric = write_course(tmp_path, reference, tests)
    work = write_tree(tmp_path / "work", reference | {"random.py": "raise SystemExit"})
    before = {path: path.stat().st_mtime_ns for path in work.rglob("*")}
    done = run_grader("grade", ".", "--rubric", rubric, "--out", tmp_path / "o", "--json", cwd=work)
    assert json.loads(done.stdout)["score"] == 10
    assert {path: path.stat().st_mtime_ns for path in work.rglob("*")} == before


def test_grading_works_under_a_locale_that_is_not_utf8(tmp_path):
    tests = "from stats import word\ndef test_é(capsys): word(); assert capsys.readouterr().out == 'é\\n'"  # noqa: E501
    rubric = write_course(tmp_path / "cours é", {"stats.py": "def word(): print('é')"}, tests)
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = ["grade", rubric.parent / "template", "--rubric", rubric, "--out", tmp_path / "out"]
    done = run_grader(*command, env=locale)
    assert done.returncode == 0, done.stderr
    assert grader.load_results(tmp_path / "out" / "results.json").score == 10
    assert sorted(os.listdir(rubric.parent / "tests")) == ["test_visible.py"]


def test_a_stub_that_ends_a_script_reads_as_not_written_yet(tmp_path):
    tests = """
        import subprocess, sys
        def test_prints():
            done = subprocess.run([sys.executable, "stats.py"], capture_output=True, text=True)
            assert done.stdout == "1\\n"
    """
    with grading(write_course(tmp_path, {"stats.py": "print(1)"}, tests)) as grade:
        (test,) = grade("def main():\n    raise NotImplementedError\nmain()").suites[0].tests
    assert (test.outcome, test.failure.line) == ("unwritten", 2)
    assert test.failure.message == "`main` is not written yet."
