"""What `init --from` makes of projects of other kinds than pytest."""

import pytest
from courses import ROOT, STATS, STATS_TESTS, need_tool, write_tree

import grader
from grader import InputError
from grader.authoring.init.java_project import java_layout
from grader.authoring.init.python_project import python_layout
from grader.authoring.init.sources import gather
from grader.authoring.init.suites import draft_suites

ADD = "print(sum(map(int, input().split())))\n"
NOTEBOOK = (ROOT / "examples/existing/notebook/solution/lab.ipynb").read_bytes()
CART = "package shop;\npublic class Cart { int total() { return new Tax().rate(); } }\n"
TAX = "package shop;\nclass Tax { int rate() { return 7; } }\n"
CART_TEST = (
    "package shop;\nimport org.junit.Test;\n"
    "public class CartTest { @Test public void t() { new Cart(); } }\n"
)


def project_of(tmp_path, files):
    return gather([write_tree(tmp_path / "project", files)], tmp_path / "new")


def python_suites(tmp_path, files):
    project = project_of(tmp_path, files)
    draft = draft_suites(project, python_layout(project), "template")
    return [(s.kind, s.tests, s.visibility) for s in draft.suites], draft.files


@pytest.mark.parametrize(
    ("files", "suites"),
    [
        (
            {"add.py": ADD, "1.in": "1", "hidden2.in": "2", "MANIFEST.in": ""},
            [("io", ("1.in",), "visible"), ("io", ("hidden2.in",), "hidden")],
        ),
        (
            {"add.py": ADD, "t/1.in": "1", "t/private/2.in": "2"},
            [("io", ("t/1.in",), "visible"), ("io", ("t/private",), "hidden")],
        ),
        (
            {"stats.py": STATS, "data/1.in": "", "test_it.py": "import stats\ndef test(): '*.in'"},
            [("pytest", ("test_it.py",), "visible")],
        ),
        (
            {"stats.py": STATS, "examples.txt": ">>> import stats\n", "README.md": ">>> import x"},
            [("doctest", ("examples.txt",), "visible")],
        ),
    ],
    ids=["flat cases", "nested cases", "data of pytest", "a text of doctests"],
)
def test_tests_are_grouped_by_kind_and_visibility(tmp_path, files, suites):
    assert python_suites(tmp_path, files)[0] == suites


def drafted(tmp_path, files):
    project = project_of(tmp_path, files)
    return draft_suites(project, python_layout(project), "template")


@pytest.mark.parametrize(
    ("arguments", "default"),
    [
        ("stream=f, visibility='after_due_date'", "after_due_date"),
        ("stream=open('results.json', 'w'), visibility='hidden'", "hidden"),
        ("f, True, 1, False, True, 'after_published'", "after_published"),
        ("visibility=chosen()", "hidden"),
        ("visibility='visible', stdout_visibility='hidden'", None),
    ],
)
def test_the_runners_visibility_becomes_the_default(tmp_path, arguments, default):
    files = {"stats.py": STATS, "test_it.py": STATS_TESTS, "run.py": f"JSONTestRunner({arguments})"}
    [suite] = drafted(tmp_path, files).suites
    assert suite.default_visibility == default


@pytest.mark.parametrize(
    "settings",
    [
        {"check.py": "import doctest\ndoctest.testmod(optionflags=doctest.ELLIPSIS)"},
        {"pytest.ini": "[pytest]\ndoctest_optionflags =\n  ELLIPSIS NUMBER\n"},
    ],
)
def test_doctests_keep_the_flags_that_the_course_ran_them_with(tmp_path, settings):
    files = {"stats.py": STATS, "examples.txt": ">>> import stats\n"}
    [suite] = drafted(tmp_path, files | settings).suites
    assert suite.options == ("ELLIPSIS",)


def test_a_kattis_problem_keeps_its_accepted_program_and_its_tolerance(tmp_path):
    files = {
        "problem.yaml": "# float_tolerance 9\nvalidator_flags: float_absolute_tolerance 1e-4\n",
        "data/secret/1.in": "1 2",
        "data/secret/1.ans": "3",
        "data/secret/2.ans": "4",
        "input_validators/validate.py": ADD,
        "submissions/accepted/add.py": ADD,
        "submissions/wrong_answer/main.py": ADD,
    }
    draft = drafted(tmp_path, files)
    [suite] = draft.suites
    assert (suite.run, suite.visibility, suite.compare) == ("add.py", "hidden", "tokens")
    assert (suite.tolerance, suite.relative_tolerance) == (0.0001, None)
    assert "Not done: no input goes with `data/secret/2.ans`." in draft.notes


@pytest.mark.parametrize(
    ("given", "expected"),
    [("input1.txt", "output1.txt"), ("inputs/a.txt", "expected/a.txt"), ("in/1.in", "out/1.out")],
)
def test_cases_under_other_names_are_copied_in_pairs(tmp_path, given, expected):
    _, files = python_suites(tmp_path, {"add.py": ADD, given: "1 2", expected: "3"})
    case = "cases/" + given.rpartition(".")[0]
    assert files == {f"{case}.in": b"1 2", f"{case}.out": b"3"}


def test_cases_for_one_of_two_programs_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"`add\.py` or `sum\.py`"):
        python_suites(tmp_path, {"add.py": ADD, "sum.py": ADD, "1.in": "1"})


def test_points_that_the_stubs_earn_are_kept_if_the_tests_declare_them(tmp_path):
    tests = """
        import unittest
        import stats
        from gradescope_utils.autograder_utils.decorators import weight

        class Tests(unittest.TestCase):
            @weight(2)
            def test_it_is_there(self):
                assert callable(stats.total)
    """
    project = write_tree(tmp_path, {"stats.py": STATS, "test_stats.py": tests})
    rubric = grader.init(project, sources=[project]).rubric
    assert "unscored" not in rubric.read_text()
    [found] = grader.validate(rubric=rubric, repeat=1)
    assert [(each.rule, each.severity) for each in found.problems] == [("given-points", "warning")]


def test_a_solved_notebook_comes_before_the_starter_beside_it(tmp_path):
    files = {"lab.ipynb": NOTEBOOK, "lab_solution.ipynb": NOTEBOOK, "test_lab.py": "def test(): 1"}
    assert project_of(tmp_path, files).notebooks["lab.py"].path == "lab_solution.ipynb"


def test_a_damaged_solution_notebook_is_named(tmp_path):
    with pytest.raises(InputError, match=r"`lab\.ipynb` is damaged"):
        project_of(tmp_path, {"lab.ipynb": NOTEBOOK[:50], "test_lab.py": "def test(): 1"})


@pytest.mark.parametrize("sources", ["", "src/", "src/main/java/"])
def test_java_starter_code_says_what_students_write(tmp_path, sources):
    files = {
        f"answers/{sources}shop/Cart.java": CART,
        f"answers/{sources}shop/Tax.java": TAX,
        f"answers/{sources}shop/Scratch.java": "package shop;\nclass Scratch {}",
        f"skeleton/{sources}shop/Cart.java": "package shop;\npublic class Cart {}",
        f"skeleton/{sources}shop/Tax.java": TAX.replace("\n", "\r\n").encode(),
        "answers/src/test/java/shop/CartTest.java": CART_TEST,
        "answers/src/test/java/shop/Carts.java": "package shop;\nclass Carts { Cart cart; }",
        "skeleton/src/test/java/shop/CartTest.java": CART_TEST,
    }
    project = project_of(tmp_path, files)
    assert project.found.junit == ["answers/src/test/java/shop/CartTest.java"]
    layout = java_layout(project)
    assert (layout.reference, layout.starter) == ("answers", "skeleton")
    assert layout.submit == [f"{sources}shop/Cart.java"]


def test_a_gradle_project_gets_stubs_its_jars_and_a_note_of_what_is_missing(tmp_path):
    need_tool("javac")
    files = {
        "app/src/main/java/shop/Cart.java": CART,
        "app/src/main/java/shop/Tax.java": TAX,
        "app/src/test/java/shop/CartTest.java": CART_TEST,
        "app/build.gradle": "'junit:junit:4.13' 'org.x:course:1' 'com.google.guava:guava:31.1'",
        "app/build/libs/app.jar": b"",
        "app/libs/course-1.jar": b"",
        "gradle/wrapper/gradle-wrapper.jar": b"",
    }
    layout = java_layout(project_of(tmp_path, files))
    assert (layout.reference, layout.libraries) == ("app", ["app/libs/course-1.jar"])
    assert set(layout.template) == {"build.gradle", *layout.submit}
    assert b"return" not in b"".join(layout.template.values())
    assert "the build needs `guava`, and" in layout.notes[-1]
