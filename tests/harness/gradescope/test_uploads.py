"""What becomes of an upload and its metadata."""

import json

import pytest
from courses import STATS, STATS_TESTS, write_course, write_tree
from kits import unpack

import grader
from grader.classroom.gradescope import grade_upload

DUE = "2026-03-04T23:59:00.000000-08:00"
LATE = 'late = {penalty = "10%", grace_minutes = 5}'


def metadata(created_at, *personal):
    users = [{"id": 1, "name": "Synthetic", "assignment": {"due_date": date}} for date in personal]
    course = {"due_date": DUE, "late_due_date": None, "total_points": "20.0"}
    return json.dumps({"id": 7, "created_at": created_at, "assignment": course, "users": users})


def autograder(folder, keys):
    rubric = write_course(folder / "course", hidden=STATS_TESTS, keys=keys)
    grader.package("gradescope", folder / "it.zip", rubric=rubric)
    unpack(folder / "it.zip", folder / "root/source")
    return write_tree(folder / "root", {"submission/stats.py": STATS})


def graded(root, **options):
    grade_upload(root, root / "source/course/rubric.toml", **options)
    return json.loads((root / "results/results.json").read_text())


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return autograder(tmp_path_factory.mktemp("uploads"), LATE)


@pytest.mark.parametrize(
    ("given", "score", "words"),
    [
        (metadata("2026-03-05T08:03:00Z", DUE), 20, "Visible tests: 10 of 10"),
        (metadata("2026-03-06T00:00:02.123456-08:00", DUE), 16, "2 days begun"),
        (metadata("2026-03-07T12:00:00-08:00", DUE, "2026-03-06T23:59:00-08:00"), 18, "2026-03-06"),
        ("{}", 20, "Lateness was not checked"),
    ],
    ids=["in grace", "late", "a partner's extension", "no time"],
)
def test_lateness_comes_from_the_metadata(root, given, score, words):
    results = graded(write_tree(root, {"submission_metadata.json": given}))
    assert results["score"] == score == sum(test["score"] for test in results["tests"])
    assert words in json.dumps(results)


def test_the_rubrics_deadline_comes_first_and_hidden_tests_can_be_revealed(tmp_path):
    root = autograder(tmp_path, "late = {penalty = 3, deadline = 2026-03-04T12:00:00-08:00}")
    write_tree(root, {"submission_metadata.json": metadata("2026-03-04T13:00:00-08:00", DUE)})
    results = graded(root, reveal=True)
    assert results["score"] == 17
    later = [test["name"] for test in results["tests"] if test["visibility"] == "after_published"]
    assert later == ["Hidden: Total", "Hidden: Largest"]


def test_a_refused_upload_has_its_reason_and_no_score(root, tmp_path):
    two = {"submission/stats.py": STATS, "submission/stats (1).py": STATS + "    OTHER = 1\n"}
    with pytest.raises(grader.InputError):
        grade_upload(write_tree(tmp_path, two), root / "source/course/rubric.toml")
    results = json.loads((tmp_path / "results/results.json").read_text())
    assert "could each be `stats.py`" in results["output"]
    assert not results.keys() & {"score", "tests"}


def test_files_outside_the_rubrics_folder_keep_their_places(tmp_path):
    tests = """
        from pathlib import Path
        from loops import NUMBERS
        from stats import total

        def test_everything():
            expected = Path(__file__).parents[1] / "answers" / "total.txt"
            assert total(NUMBERS) == int(expected.read_text()) + int(open("in/n.txt").read())
    """
    keys = f'support = ["../loops.py"]\ndata = ["{tmp_path}/in"]\nlimits.memory_mb = 1024'
    rubric = write_course(tmp_path / "week 1", tests=tests, keys=keys)
    write_tree(tmp_path, {"loops.py": "NUMBERS = [1, 2]", "in/n.txt": "1"})
    write_tree(rubric.parent, {"answers/total.txt": "2", "class/ada/stats.py": STATS})
    written = grader.package("gradescope", tmp_path / "it.zip", rubric=rubric)
    assert "larger machine" in written.warnings[0]
    assert [name for name in written.files if "ada" in name.split("/")] == []
    root = write_tree(tmp_path / "root", {"submission/stats.py": STATS})
    source = unpack(tmp_path / "it.zip", root / "source")
    assert grade_upload(root, source / "course/week 1/rubric.toml").score == 10
