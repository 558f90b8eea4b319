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


@pytest.fixture
def course(tmp_path, monkeypatch):
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)
    monkeypatch.delenv("GITHUB_WORKSPACE", raising=False)
    write_course(tmp_path, hidden=HIDDEN)
    write_tree(tmp_path, {"mira/stats.py": WRONG, "noor/stats.py": STATS})
    return tmp_path


def test_a_low_score_is_explained_everywhere_and_no_hidden_test_shows(course):
    run = run_grader("grade", "mira", *OUTPUTS, cwd=course)
    assert run.returncode == 0, run.stderr
    assert "5 / 20" in run.stdout and "::error file=mira/stats.py,line=1," in run.stdout
    assert json.loads((course / "result.json").read_text())["score"] == 5
    assert ElementTree.parse(course / "j.xml").getroot().get("failures") == "2"
    names = "out/mira/feedback.html", "j.xml", "s.md", "result.json", "out/mira/report.html"
    feedback, *others, report = [(course / name).read_text(encoding="utf-8") for name in names]
    assert "total([1, 2, 3])" in feedback and "adding [1, 2, 3]" in feedback
    assert "adding [424242]" in report
    for text in (feedback, *others, run.stdout, run.stderr):
        assert "424242" not in text and "canary" not in text.lower()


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
