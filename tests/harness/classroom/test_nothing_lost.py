"""Stale reports, the class folder's lock, several sheets, and outputs among a course's files."""

import shutil
import subprocess
import sys

import pytest
from courses import STATS, run_grader, write_course, write_tree

import grader
from grader import AssignmentError, InputError
from grader.classroom.sheets.roster import join_rosters, read_roster
from grader.files.locking import locked
from grader.files.own_outputs import is_output
from grader.files.zip_writer import zipped
from grader.running.suite_files import test_sources

FLAGS = ("--junit", "o/j.xml", "--markdown", "o/s.md", "--classroom50", "o/c.json")
SHEETS = {
    "one.csv": "student,points,comment\nann,-3,Late demo",
    "two.csv": "comment;points;student\nNo demo;-2;bob\nUntidy;-1;ann",
    "none.csv": "student,points,comment",
}


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    """A course with a graded class in `out`, and one student's reports in `o`."""
    folder = tmp_path_factory.mktemp("graded")
    write_course(folder)
    write_tree(folder, SHEETS | {"class/ann/stats.py": STATS, "class/bob/stats.py": STATS})
    sheets = ("--adjustments", "one.csv", "--adjustments", "two.csv")
    assert not run_grader("batch", "class", "--out", "out", "-j1", *sheets, cwd=folder).returncode
    assert not run_grader("grade", "class/ann", "--out", "o", *FLAGS, cwd=folder).returncode
    return folder


@pytest.fixture
def course(graded, tmp_path, monkeypatch):
    shutil.copytree(graded, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def scores(results):
    return {row.student: row.score for row in results.students}


def names_in(folder):
    return {path.name for path in folder.iterdir()}


def test_a_refused_grade_removes_every_earlier_report_and_nothing_else(course):
    write_tree(
        course, {"class/ann/stats (1).py": STATS.replace("max", "min"), "o/notes.md": "Mine"}
    )
    assert run_grader("grade", "class/ann", "--out", "o", *FLAGS).returncode == 2
    assert names_in(course / "o") == {"notes.md"}


def test_a_refused_check_removes_its_earlier_reports(course):
    assert run_grader("check", "gone", "--html", "o/feedback.html", *FLAGS).returncode == 2
    assert names_in(course / "o") == {"results.json", "report.html"}


def test_a_faulty_rubric_removes_earlier_reports_but_no_namesake(course):
    write_tree(course, {"rubric.toml": "[", "o/report.html": "<p>Mine"})
    with pytest.raises(AssignmentError):
        grader.grade("class/ann", out="o")
    assert names_in(course / "o") == {"report.html", "j.xml", "s.md", "c.json"}
    assert (course / "o/report.html").read_text() == "<p>Mine"


def test_every_sheet_counts_again_until_others_replace_them(course):
    assert scores(grader.load_class("out")) == {"ann": 6, "bob": 8}
    assert scores(grader.batch("class", "out", jobs=1)) == {"ann": 6, "bob": 8}
    twice = ["one.csv", course / "one.csv"]
    assert scores(grader.batch("class", "out", jobs=1, adjustments=twice)) == {"ann": 7, "bob": 10}
    assert [path.name for path in course.glob("out/.grader/*.csv")] == ["adjustments.csv"]


@pytest.mark.parametrize("copy", ["adjustments.csv", "adjustments-2.csv"])
def test_a_stored_sheet_that_has_gone_is_an_error(course, copy):
    (course / "out/.grader" / copy).unlink()
    with pytest.raises(InputError, match=f"{copy} is gone.*Pass --adjustments again"):
        grader.batch("class", "out")


def test_a_sheet_with_only_a_header_withdraws_one_that_has_gone(course):
    (course / "out/.grader/adjustments.csv").unlink()
    results = grader.batch("class", "out", jobs=1, adjustments="none.csv")
    assert scores(results) == {"ann": 10, "bob": 10}


def test_extensions_of_two_sheets_must_agree(course):
    late = (
        '[assignments.stats.late]\ndeadline = 2030-01-01T12:00:00Z\npenalty = 1\ntimezone = "UTC"'
    )
    with (course / "rubric.toml").open("a") as rubric:
        rubric.write(late)
    write_tree(course, {"a.csv": "student,days\nann,1", "b.csv": "student,days\nann,2"})
    with pytest.raises(InputError, match=r"b\.csv, row 2: ann has another extension in an earlier"):
        grader.batch("class", "out", extensions=["a.csv", "b.csv"])


def test_rosters_are_joined_by_id_and_must_agree(tmp_path):
    texts = {
        "a.csv": "name,username\nAnn Roux,ann\nBob Eze,bob",
        "b.csv": 'username,name,email\nANN,"Roux, Ann",ann@example.org\ncy,Cy Voss,',
        "c.csv": "name,username\nBo Lind,bob",
    }
    first, second, third = (read_roster(write_tree(tmp_path, texts) / name) for name in texts)
    people, _ = join_rosters([first, second], None)
    found = [(person.username, person.email) for person in people]
    assert found == [("ann", "ann@example.org"), ("bob", ""), ("cy", "")]
    with pytest.raises(InputError, match="row 2: an earlier roster gives bob another name"):
        join_rosters([first, third], None)


HOLD_THE_LOCK = """
import pathlib, time
from grader.files.locking import locked
with locked(pathlib.Path("out")):
    print("held", flush=True)
    time.sleep(60)
"""


def test_no_command_writes_to_a_locked_class_folder_and_a_killed_one_frees_it(course):
    commands = [
        lambda: grader.batch("class", "out"),
        lambda: grader.export("out", "canvas"),
        lambda: grader.export_feedback("out"),
        lambda: grader.similarity("class", "out"),
        lambda: grader.grade("class/ann", out="out/students/ann"),
    ]
    with subprocess.Popen([sys.executable, "-c", HOLD_THE_LOCK], stdout=subprocess.PIPE) as holder:
        try:
            assert holder.stdout.readline().strip() == b"held"
            for command in commands:
                with pytest.raises(InputError, match="Another grader command is writing"):
                    command()
        finally:
            holder.kill()
    assert grader.export_feedback("out").exported == 2


@pytest.mark.parametrize("mistake", [["--min-score", "ten"], ["--min-scor", "5"], ["--rubric"]])
def test_a_rejected_command_line_leaves_no_earlier_grade(course, mistake):
    write_tree(course, {"o/notes.md": "mine"})
    done = run_grader("grade", "class/ann", "--out", "o", *FLAGS, *mistake, cwd=course)
    assert (done.returncode, names_in(course / "o")) == (2, {"notes.md"})


def test_a_rejected_command_line_clears_the_default_folder_too(course):
    shutil.copytree(course / "o", course / "out/ann")
    assert run_grader("grade", "--revael", "class/ann", cwd=course).returncode == 2
    assert "results.json" not in names_in(course / "out/ann")


def test_staff_are_told_of_shared_suites_in_the_terminal_and_the_dashboard(tmp_path):
    write_course(tmp_path, tables='isolation = "shared"')
    write_tree(tmp_path, {"class/ann/stats.py": STATS, "class/bob/stats.py": STATS})
    batch = run_grader("batch", "class", "--out", "out", "-j1", cwd=tmp_path)
    assert 'Shared isolation: The tests of "Visible"' in batch.stdout
    assert "Shared isolation: The tests of" in (tmp_path / "out/index.html").read_text("utf-8")
    assert "Shared isolation: Visible" in run_grader("grade", "class/ann", cwd=tmp_path).stdout


def test_the_lock_leaves_no_folder_behind(tmp_path):
    with locked(tmp_path / "new" / "out"):
        pass
    assert names_in(tmp_path) == set()


def test_each_output_is_known_as_ours_and_no_input_is(course):
    grader.similarity("class", "alike")
    grader.export_feedback("out", "back.zip")
    write_tree(course, {"kit.zip": zipped({"stats.py": b""})})
    ours = [*course.glob("o/*"), *course.glob("alike/*"), *course.glob("*.zip"), course / "out"]
    assert [path for path in ours if not is_output(path)] == []
    write_tree(course, {"tests/results.json": '{"status": "graded"}', "tests/bad.zip": "PK"})
    assert not any(map(is_output, [*course.glob("tests/*"), *course.glob("*.csv"), course / "o"]))


def test_outputs_are_no_test_data_wherever_they_lie_and_whatever_names_them(course):
    shutil.copytree(course / "out", course / "tests/graded")
    shutil.copytree(course / "out", course / "runs/week1")
    files = {"tests/names.py": "'out', 'o', 'runs', 'kit.zip'", "runs/input.txt": "1"}
    write_tree(course, files | {"kit.zip": zipped({"stats.py": b""})})
    assignment = grader.open_assignment(grader.load_rubric(), "stats")
    assert test_sources(assignment).keys() == {*files, "tests/test_visible.py"}


def test_data_beside_a_test_counts_although_the_template_has_it_too(tmp_path):
    rubric = """
        [assignments.lab]
        reference = "."
        template = "template"
        submit = ["lab.py"]
        suites = [{ name = "Lab", tests = ["test_lab.py"], points = 1 }]
    """
    files = {"rubric.toml": rubric, "test_lab.py": "import lab\nopen('words.txt')"}
    for name in ("lab.py", "words.txt"):
        files |= {name: "a", f"template/{name}": "a"}
    assignment = grader.open_assignment(grader.load_rubric(write_tree(tmp_path, files)), "lab")
    assert test_sources(assignment).keys() == {"test_lab.py", "words.txt"}
