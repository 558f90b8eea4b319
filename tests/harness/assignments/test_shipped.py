"""The two shipped assignments, graded for real. Every submission here is synthetic."""

import re
import shutil
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import pytest
import tomli
from courses import ROOT

from grader.grading.grader import Grader
from grader.intake.reader import read_submission
from grader.rubric.load import load_rubric, open_assignment

HERE = Path(__file__).parent
NAMES = ["cribbage", "cards"]
MISTAKES = tomli.loads((HERE / "mistakes.toml").read_text(encoding="utf-8"))
RIGHT = [(name, path.name) for name in NAMES for path in sorted(HERE.glob(f"samples/{name}/*"))]
EXAMPLES = ROOT / "examples" / "submissions"


@pytest.fixture(scope="module")
def grade():
    """Grade a folder, with one warm Grader for each assignment."""
    rubric = load_rubric(ROOT / "rubric.toml")
    with ExitStack() as stack:

        @cache
        def opened(name):
            assignment = open_assignment(rubric, name)
            return assignment, stack.enter_context(Grader(assignment, experiments=False))

        @cache
        def graded(name, folder):
            assignment, grader = opened(name)
            return grader.grade(read_submission(folder, assignment))

        yield graded


def all_tests(results):
    return [test for suite in results.suites for test in suite.tests]


def losing_suites(results):
    return [suite.name for suite in results.suites if suite.score < suite.max_score]


def assert_flawless(results, notes=()):
    assert {test.id: test.failure for test in all_tests(results) if test.failure} == {}
    assert [(each.rule, each.deduction) for each in results.findings] == list(notes)
    assert (results.score, results.max_score) == (100, 100)


@pytest.mark.parametrize("name", NAMES)
def test_a_reference_scores_100_with_no_finding(grade, name):
    assert_flawless(grade(name, ROOT / "reference" / name))


@pytest.mark.parametrize("name", NAMES)
def test_an_untouched_template_earns_nothing_in_any_suite(grade, name):
    results = grade(name, ROOT / "student_template" / name)
    assert [suite.name for suite in results.suites if suite.score] == []
    assert (results.status, results.score) == ("graded", 0)


@pytest.mark.parametrize(("name", "way"), RIGHT)
def test_a_right_solution_written_another_way_loses_nothing(grade, name, way):
    notes = [("debug-print", 0)] if way == "recursion" else []
    assert_flawless(grade(name, HERE / "samples" / name / way), notes)


@pytest.mark.parametrize(
    ("name", "mistake"), [(name, mistake) for name in NAMES for mistake in MISTAKES[name]]
)
def test_one_mistake_loses_the_right_points_under_the_right_names(grade, name, mistake, tmp_path):
    expected = MISTAKES[name][mistake]
    folder = shutil.copytree(ROOT / "reference" / name, tmp_path / mistake)
    path = folder / expected["python"]["file"]
    source = path.read_text(encoding="utf-8")
    for old, new in expected["python"]["edits"]:
        assert old in source
        source = source.replace(old, new)
    path.write_text(source, encoding="utf-8")

    results = grade(name, folder)

    assert losing_suites(results) == expected.get("loses", [])
    assert [(finding.rule, finding.file) for finding in results.findings] == [
        (rule, path.name) for rule in expected.get("findings", [])
    ]
    assert results.score == pytest.approx(expected["score"], abs=0.005)
    assert 50 < results.score < 100


def test_a_set_that_loses_elements_leaves_power_set_and_counter_their_points(grade):
    results = grade("cribbage", EXAMPLES / "cribbage-broken-set")
    assert losing_suites(results) == ["Set", "Set: edge cases"]
    helped = {suite.name for suite in results.suites for test in suite.tests if test.second_try}
    assert helped >= {"PowerSet: edge cases", "Whole hands"}


@pytest.mark.parametrize("example", sorted(path.name for path in EXAMPLES.glob("*-*")))
def test_an_example_scores_what_its_readme_says(grade, example):
    readme = (EXAMPLES / "README.md").read_text(encoding="utf-8")
    stated = re.search(rf"^\| `{example}` \|.*\| ([\d.]+) \|$", readme, re.MULTILINE)[1]
    results = grade(example.partition("-")[0], EXAMPLES / example)
    assert results.score == pytest.approx(float(stated), abs=0.005)


@pytest.mark.parametrize("name", NAMES)
def test_every_visible_test_has_a_hint(grade, name):
    suites = grade(name, ROOT / "reference" / name).suites
    visible = [test for suite in suites if suite.visibility == "visible" for test in suite.tests]
    assert visible
    assert [test.id for test in visible if not test.hint] == []


@pytest.mark.parametrize("name", NAMES)
def test_every_test_file_is_in_exactly_one_suite(name):
    rubric = load_rubric(ROOT / "rubric.toml")
    files = sorted((ROOT / "tests" / name).glob("test_*.py"))
    for_python = [path for path in files if 'mark.language("java")' not in path.read_text("utf-8")]
    for assignment, expected in ((name, for_python), (f"{name}-java", files)):
        suites = open_assignment(rubric, assignment).test_files.values()
        assert sorted(path for paths in suites for path in paths) == expected


@pytest.mark.parametrize("file", ["card.py", "linear_node.py"])
def test_the_reference_has_the_templates_provided_files(file):
    provided = ROOT / "student_template" / "cribbage" / file
    assert (ROOT / "reference" / "cribbage" / file).read_bytes() == provided.read_bytes()
