"""What a Gradescope course keeps outside its decorators: its folders, and its runner's default."""

import pytest
from courses import grading, outcomes, write_course, write_tree
from kits import unpacked_kit

from grader import AssignmentError, load_rubric, open_assignment
from grader.authoring.validate.declarations import check_markers
from grader.reports.formats.gradescope import gradescope_results

RIGHT = "def double(n):\n    return 2 * n\n"
STUB = "def double(n):\n    raise NotImplementedError\n"
LOOP = "while False:\n    pass\n"
PATHS = """
    import glob, os, sys
    from places import SOURCE, SUBMISSION

    sys.path.insert(0, "/autograder/submission")
    import lab

    def test_is_there():
        assert os.path.isfile(os.path.join(SUBMISSION, "lab.py"))

    def test_data():
        with open(f"{SOURCE}/tests/two.txt") as file:
            assert lab.double(1) == int(file.read())

    def test_the_copy_in_source():
        assert "while" not in open("/autograder/source/lab.py").read()

    def test_every_file():
        for name in glob.glob("/autograder/submission/*.py"):
            assert "while" not in open(name).read()
"""
PLACES = 'SOURCE = "/autograder/source"\nSUBMISSION = "/autograder/submission/"\n'
DEFAULTS = """
    from gradescope_utils.autograder_utils.decorators import visibility
    from lab import double

    @visibility("visible")
    def test_open():
        assert double(1) == 2

    def test_unmarked():
        assert double(7001) == 14002
"""


@pytest.mark.parametrize("isolation", ["separate", "shared"])
def test_gradescopes_folders_hold_the_students_files_and_the_courses_data(tmp_path, isolation):
    rubric = write_course(tmp_path, {"lab.py": RIGHT}, PATHS, tables=f'isolation = "{isolation}"')
    write_tree(tmp_path / "tests", {"places.py": PLACES, "two.txt": "2"})
    with grading(rubric) as grade:
        in_own_file = grade({"lab.py": RIGHT + LOOP})
        in_helper = grade({"lab.py": RIGHT + "import aid\n", "aid.py": LOOP})
    assert list(outcomes(in_own_file).values()) == ["passed", "passed", "failed", "failed"]
    assert list(outcomes(in_helper).values()) == ["passed", "passed", "passed", "failed"]


def test_a_test_that_would_search_the_solutions_text_is_refused(tmp_path):
    tests = """
        import pathlib, lab

        def test_no_loop():
            assert lab.double(1) == 2
            assert "while" not in (pathlib.Path(__file__).parents[1] / "lab.py").read_text()
    """
    rubric = write_course(tmp_path, {"lab.py": RIGHT}, tests)
    write_tree(tmp_path, {"lab.py": RIGHT})
    refusal = pytest.raises(AssignmentError, match=r"reads lab\.py, which is your copy")
    with refusal, grading(rubric) as grade:
        grade({"lab.py": RIGHT + LOOP})


def test_a_default_visibility_hides_only_the_tests_that_declare_none(tmp_path):
    keys = {"template": {"lab.py": STUB}, "tables": 'default_visibility = "after_due_date"'}
    rubric = write_course(tmp_path / "course", {"lab.py": RIGHT}, DEFAULTS, **keys)
    with grading(rubric) as grade:
        shown = gradescope_results(grade({"lab.py": STUB}))
    assert [test["visibility"] for test in shown["tests"]] == ["visible", "after_due_date"]
    assert "7001" not in shown["output"]
    unpacked_kit(rubric, tmp_path / "kit", grader_url="https://a.test/g")
    tests = (tmp_path / "kit/tests/test_visible.py").read_text()
    assert "test_open" in tests
    assert "7001" not in tests


@pytest.mark.parametrize(("key", "warnings"), [("", 1), ('default_visibility = "hidden"', 0)])
def test_validate_names_a_hiding_runner_that_the_rubric_ignores(tmp_path, key, warnings):
    rubric = write_course(tmp_path, {"lab.py": RIGHT}, DEFAULTS, tables=key)
    write_tree(tmp_path, {"run_tests.py": "JSONTestRunner(visibility='hidden')"})
    problems = list(check_markers(open_assignment(load_rubric(rubric), "stats")))
    assert [problem.file.name for problem in problems] == ["run_tests.py"] * warnings
