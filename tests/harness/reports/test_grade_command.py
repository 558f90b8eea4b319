import json
from xml.etree import ElementTree

import pytest
from courses import STATS, run_grader, write_course, write_tree

HIDDEN = """
    import pytest
    from stats import total

    @pytest.mark.hint("The CANARY is a hint.")
    @pytest.mark.parametrize("numbers", [[424242]])
    def test_canary(numbers):
        assert total(numbers) == 424242
"""
WRONG = """
    def total(numbers):
        print("adding", numbers)
        return sum(numbers[1:])

    def largest(numbers):
        return max(numbers)
"""
OUTPUTS = "--junit", "j.xml", "--markdown", "s.md", "--classroom50", "result.json", "--github"


def write_course_with_two_students(folder, monkeypatch):
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)
    monkeypatch.delenv("GITHUB_WORKSPACE", raising=False)
    write_course(folder, hidden=HIDDEN)
    write_tree(folder, {"mira/stats.py": WRONG, "noor/stats.py": STATS})
    return folder


@pytest.fixture
def course(tmp_path, monkeypatch):
    return write_course_with_two_students(tmp_path, monkeypatch)


@pytest.fixture(scope="module")
def low_score(tmp_path_factory):
    """The text of every output of grading wrong work, by the file's or the stream's name."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        course = write_course_with_two_students(tmp_path_factory.mktemp("course"), monkeypatch)
        run = run_grader("grade", "mira", *OUTPUTS, cwd=course)
    assert run.returncode == 0, run.stderr
    outputs = {"stdout": run.stdout, "stderr": run.stderr}
    for name in ("out/mira/feedback.html", "out/mira/report.html", "j.xml", "s.md", "result.json"):
        outputs[(course / name).name] = (course / name).read_text(encoding="utf-8")
    return outputs


def test_a_low_score_reaches_the_terminal_and_the_ci_formats(low_score):
    assert "5 / 20" in low_score["stdout"]
    assert "::error file=mira/stats.py,line=3," in low_score["stdout"]
    assert json.loads(low_score["result.json"])["score"] == 5
    assert ElementTree.fromstring(low_score["j.xml"]).get("failures") == "2"


def test_the_feedback_shows_the_failing_call_and_what_it_printed(low_score):
    assert "total([1, 2, 3])" in low_score["feedback.html"]
    assert "adding [1, 2, 3]" in low_score["feedback.html"]


def test_only_the_staff_report_shows_a_hidden_test(low_score):
    assert "adding [424242]" in low_score["report.html"]
    for name in low_score.keys() - {"report.html"}:
        assert "424242" not in low_score[name] and "canary" not in low_score[name].lower()


def test_json_is_alone_on_standard_output_and_a_minimum_sets_the_exit_code(course):
    options = "--out", "here", "--json", "--github", "--reveal", "--min-score", "6"
    run = run_grader("grade", "mira", *options, cwd=course)
    assert run.returncode == 1 and "below the minimum of 6" in run.stderr
    assert json.loads(run.stdout) == json.loads((course / "here/results.json").read_bytes())
    assert "424242" in (course / "here/feedback.html").read_text(encoding="utf-8")


def test_reports_never_land_in_the_submission_by_default(course):
    run = run_grader("grade", ".", "--min-score", "20", cwd=course / "noor")
    assert run.returncode == 0, run.stderr
    assert [path.name for path in (course / "noor").iterdir()] == ["stats.py"]
    assert (course / "noor-graded" / "report.html").exists()


def test_a_submission_that_is_not_there_is_named_and_nothing_is_written(course):
    run = run_grader("grade", "nobody", "--json", *OUTPUTS, cwd=course)
    assert (run.returncode, run.stdout) == (2, "")
    assert "nobody" in run.stderr and "Traceback" not in run.stderr
    assert not (course / "out").exists() and not (course / "j.xml").exists()
