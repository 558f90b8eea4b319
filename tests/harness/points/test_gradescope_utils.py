"""A suite for gradescope-utils gets the points that the library's own runner gives."""

import json
import shutil
import subprocess
import sys

import pytest
from courses import grading, outcomes, write_course, write_tree
from kits import unpack, unpacked_kit

import grader
from grader.classroom.gradescope import grade_upload
from grader.reports.formats.gradescope import gradescope_results
from grader.reports.formats.html import feedback_page, report_page
from grader.reports.formats.table import FILE_FORMATS
from grader.results import dump_results

RIGHT = """
    def double(n):
        return 2 * n

    def half(n):
        return n / 2
"""
STUBS = """
    def double(n):
        raise NotImplementedError

    def half(n):
        raise NotImplementedError
"""
WRONG = RIGHT.replace("2 * n", "n * n").replace("n / 2", "n // 2")
RAISES = RIGHT.replace("2 * n", "[0, 2, 4, 6, 8][n]")
TESTS = '''
    import unittest
    from pathlib import Path

    from answers import SMALL, TRICKY
    from gradescope_utils.autograder_utils.decorators import (
        hide_errors, leaderboard, number, partial_credit, tags, visibility, weight,
    )
    from gradescope_utils.autograder_utils.files import check_submitted_files
    from lab import double, half

    ODD = []
    ODD.append(70707)
    LATER = int((Path(__file__).parent / "later.txt").read_text())


    class Lab(unittest.TestCase):
        def setUp(self):
            self.four = 4
            self.big = 80809

        @weight(0.5)
        def test_files(self):
            """Files"""
            self.assertEqual(check_submitted_files(["lab.py", "NOTES.md"]), [])

        @weight(1)
        @number(1.1)
        @tags("easy", "double")
        def test_double(self):
            """Double"""
            self.assertEqual(double(self.four), SMALL)

        def test_no_weight(self):
            """No weight"""
            self.assertEqual(double(1), 2)

        @partial_credit(10)
        def test_ten_inputs(self, set_score=None):
            """Ten inputs"""
            right = 0
            for n in range(10):
                right += double(n) == 2 * n
                set_score(right)
            print("Right doubles:", right)

        @partial_credit(2)
        def test_score_never_set(self, set_score=None):
            """Never set"""
            self.assertEqual(double(3), 6)

        @partial_credit(0)
        def test_bonus(self, set_score=None):
            """Bonus"""
            set_score(1.5 if half(1) == 0.5 else -0.25)

        # Rounding down gives 35353.
        @weight(3)
        @visibility("hidden")
        def test_half_of_odd(self):
            """Secret odd"""
            self.assertEqual(half(ODD[0]), self.halved(ODD[0]))

        def halved(self, secret_number):
            return secret_number / 2

        @visibility("after_due_date")
        @weight(2)
        def test_half_of_big(self):
            """Secret big"""
            self.assertEqual(half(self.big), TRICKY)

        @weight(1)
        @hide_errors("Try an odd number.")
        def test_masked(self):
            """Masked"""
            self.assertEqual(half(60607), 30303.5)

        @leaderboard("doubled", "asc")
        def test_board(self, set_leaderboard_value=None):
            set_leaderboard_value(double(3))


    class Published(unittest.TestCase):
        @weight(1)
        @visibility("after_published")
        def test_later(self):
            """Secret later"""
            self.assertEqual(half(LATER), LATER / 2)
'''
SECRETS = ("70707", "35353", "80809", "40404", "60607", "30303", "90901", "Secret", "half_of")
PEER = """
import sys, unittest
from gradescope_utils.autograder_utils import files, json_test_runner
files.check_submitted_files.__defaults__ = (".",)
tests = unittest.defaultTestLoader.discover(sys.argv[1])
json_test_runner.JSONTestRunner().run(tests)
"""
SUBMISSIONS = {
    "right": {"lab.py": RIGHT, "NOTES.md": "Synthetic."},
    "wrong": {"lab.py": WRONG},
    "raises": {"lab.py": RAISES, "NOTES.md": "Synthetic."},
}


@pytest.fixture(scope="module", params=["separate", "shared"])
def course(request, tmp_path_factory):
    rubric = f"""
        [assignments.lab]
        reference = "reference"
        template = "template"
        submit = ["lab.py"]

        [[assignments.lab.suites]]
        name = "Lab"
        tests = ["tests/test_lab.py"]
        isolation = "{request.param}"
    """
    files = {
        "rubric.toml": rubric,
        "reference/lab.py": RIGHT,
        "reference/NOTES.md": "Synthetic.",
        "template/lab.py": STUBS,
        "tests/test_lab.py": TESTS,
        "tests/answers.py": "SMALL = 8\nTRICKY = 40404.5\n",
        "tests/later.txt": "90901",
    }
    folder = write_tree(tmp_path_factory.mktemp(request.param), files)
    for name, work in SUBMISSIONS.items():
        write_tree(folder / "class" / name, work)
    return folder


@pytest.fixture(scope="module")
def graded(course):
    assignment = grader.open_assignment(grader.load_rubric(course / "rubric.toml"), "lab")
    with grader.Grader(assignment, experiments=False) as warm:
        return {
            name: warm.grade(grader.read_submission(course / "class" / name, assignment))
            for name in SUBMISSIONS
        }


def by_name(document):
    defaults = {"score": 0, "max_score": 0, "status": None, "visibility": "visible"}
    defaults |= {"number": None, "tags": None}
    return {
        test["name"]: {key: test.get(key, default) for key, default in defaults.items()}
        for test in document["tests"]
    }


@pytest.mark.parametrize("name", SUBMISSIONS)
def test_every_test_agrees_with_the_real_runner(course, graded, name):
    command = [sys.executable, "-B", "-c", PEER, str(course / "tests")]
    theirs = json.loads(subprocess.check_output(command, cwd=course / "class" / name))
    ours = gradescope_results(graded[name])
    assert by_name(ours) == by_name(theirs)
    assert ours["leaderboard"] == theirs["leaderboard"]
    assert (graded[name].score, graded[name].max_score) == (theirs["score"], 20.5)


def test_no_secret_reaches_a_student(graded, tmp_path):
    results = graded["wrong"]
    at_once = gradescope_results(results)
    at_once["tests"] = [test for test in at_once["tests"] if test["visibility"] == "visible"]
    outputs = [feedback_page(results), json.dumps(at_once)]
    outputs += [each.render(results).decode() for each in FILE_FORMATS]
    assert [secret for secret in SECRETS if secret in "".join(outputs)] == []
    assert "Try an odd number." in outputs[0]
    assert "Right doubles: 2" in outputs[0]
    assert "Lab (hidden tests)" in outputs[0]
    assert "30303.5" in report_page(results)
    (tmp_path / "results.json").write_bytes(dump_results(results))
    assert grader.load_results(tmp_path / "results.json") == results


@pytest.mark.parametrize("course", ["separate"], indirect=True)
def test_the_kit_has_no_secret_and_checks_like_the_course(course, tmp_path):
    kit = unpacked_kit(course / "rubric.toml", tmp_path / "kit", grader_url="https://x.test/g.whl")
    text = "".join(path.read_text() for path in kit.rglob("*") if path.is_file())
    assert [secret for secret in (*SECRETS, "halved", "later.txt") if secret in text] == []
    write_tree(kit, SUBMISSIONS["wrong"])
    in_kit = grader.check(kit)
    in_course = grader.check(course / "class/wrong", rubric=course / "rubric.toml")
    for results in (in_kit, in_course):
        assert (results.score, results.max_score) == (1.75, 13.5)
        assert [(each.name, each.points) for each in results.withheld] == [
            ("Lab (hidden tests)", 7)
        ]


@pytest.mark.parametrize("course", ["separate"], indirect=True)
def test_a_copy_of_the_tests_in_the_template_stops_the_kit(course, tmp_path):
    shutil.copytree(course, tmp_path / "copy")
    write_tree(tmp_path / "copy", {"template/sample_tests.py": TESTS})
    with pytest.raises(grader.AssignmentError, match=r"sample_tests\.py:\d+: .* hidden test"):
        grader.package("student", tmp_path / "kit.zip", rubric=tmp_path / "copy/rubric.toml")


def test_a_file_is_handed_in_even_if_it_does_not_load(tmp_path):
    checks_files = """
        from gradescope_utils.autograder_utils.files import check_submitted_files

        def test_files():
            assert not check_submitted_files(["stats.py"])
    """
    rubric = write_course(tmp_path)
    write_tree(tmp_path, {"tests/test_files.py": checks_files})
    both = '"tests/test_files.py", "tests/test_visible.py"'
    rubric.write_text(rubric.read_text().replace('"tests/test_visible.py"', both))
    with grading(rubric) as grade:
        assert outcomes(grade({"wrapper/stats.py": "def total("}))["test_files"] == "passed"
        assert outcomes(grade({"notes.txt": "Synthetic."}))["test_files"] == "failed"


@pytest.mark.parametrize("course", ["separate"], indirect=True)
def test_the_autograder_zip_gives_the_same_results(course, graded, tmp_path):
    grader.package(
        "gradescope",
        tmp_path / "it.zip",
        rubric=course / "rubric.toml",
        grader_url="https://x.test/g.whl",
    )
    unpack(tmp_path / "it.zip", tmp_path / "source")
    write_tree(tmp_path / "submission", SUBMISSIONS["raises"])
    grade_upload(tmp_path, tmp_path / "source/course/rubric.toml")
    document = json.loads((tmp_path / "results/results.json").read_text())
    assert by_name(document) == by_name(gradescope_results(graded["raises"]))
