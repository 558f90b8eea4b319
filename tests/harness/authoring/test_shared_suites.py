"""`init`, `validate` and `mutate` on tests that work only in one process with the submission."""

import pytest
from courses import run_grader, write_tree

import grader
from grader.authoring.validate.reference import check_reference
from grader.grading.grader import try_reference

PROJECT = {
    "lab.py": "def double(n):\n    return 2 * n\n",
    "tests/test_plain.py": "import lab\ndef test_double():\n    assert lab.double(3) == 6\n",
    "tests/test_watched.py": """
        import sys
        import lab
        def test_one_call():
            calls = []
            sys.setprofile(lambda frame, event, _: event == "call" and calls.append(frame))
            try:
                assert lab.double(4) == 8
            finally:
                sys.setprofile(None)
            assert len(calls) == 1
    """,
}
LINE = 'isolation = "shared"'


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    project = write_tree(tmp_path_factory.mktemp("project"), PROJECT)
    return grader.init(tmp_path_factory.mktemp("course"), sources=[project])


def test_init_shares_only_the_suite_that_needs_it_and_says_so(made):
    suites = grader.load_rubric(made.rubric).table.assignments["lab"].suites
    assert [(suite.isolation, suite.points) for suite in suites] == [("separate", 1), ("shared", 1)]
    assert f"forge their results.\n{LINE}" in made.rubric.read_text(encoding="utf-8")
    assert any(LINE in note for note in made.notes)


def test_validate_states_the_weaker_promise_and_passes_when_strict(made):
    done = run_grader("validate", "--strict", "--repeat", "1", cwd=made.rubric.parent)
    assert done.returncode == 0, done.stdout
    assert "`Watched`" in done.stdout and "forge" in done.stdout


def test_without_the_line_validate_names_it(made):
    rubric = made.rubric.with_name("separate.toml")
    rubric.write_text(made.rubric.read_text(encoding="utf-8").replace(LINE, ""), encoding="utf-8")
    assignment = grader.open_assignment(grader.load_rubric(rubric), "lab")
    with grader.Grader(assignment) as warm:
        (problem,) = check_reference(warm, try_reference(warm), toolkit=None, repeat=1)
    assert (problem.rule, problem.file.name) == ("cannot-cross", "test_watched.py")
    assert LINE in problem.message
