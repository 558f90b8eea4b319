"""Manual categories and `--marks` sheets, from the rubric to the gradebook."""

import json
import shutil

import pytest
import tomli
from courses import ROOT, STATS, run_grader, write_tree
from marking_classes import REPEATS, STARTS_AT_ZERO

import grader
from grader.errors import AssignmentError, InputError
from grader.marks.marked_results import without_marks
from grader.marks.standing import FILES_CHANGED
from grader.packaging.rubrics import rubric_text
from grader.reports.formats.gradescope import gradescope_results

HEADER = "student,category,points,comment,file,line,marker\n"


def sheet(course, name, rows):
    return write_tree(course.root, {name: HEADER + rows}) / name


def with_rubric(course, old, new):
    """Give the class a rubric of its own, with one change."""
    shutil.copytree(course.rubric.parent, course.root / "course")
    course.rubric = course.root / "course/rubric.toml"
    course.rubric.write_text(course.rubric.read_text().replace(old, new))


def test_an_unmarked_student_has_no_score_and_is_not_exported(graded, tmp_path):
    row = graded.gradebook()["ben"]
    assert (row["status"], row["score"], row["max_score"]) == ("unmarked", "", "24")
    assert (row["Visible"], row["Design"]) == ("10", "")
    assert "Marked by hand later, for 4 points more: Design (4)." in graded.feedback("ben")
    exported = grader.export(graded.out, "canvas", out=tmp_path / "canvas.csv")
    assert (exported.exported, exported.left_out["ben"]) == (0, "Not marked yet: Design.")


def test_grade_scores_the_automatic_part_and_says_what_is_left(graded, tmp_path):
    done = run_grader("grade", graded.work / "ada", "--rubric", graded.rubric, "--out", tmp_path)
    assert "20 / 20" in done.stdout and "Marked by hand later, for 4 points" in done.stdout
    assert json.loads((tmp_path / "results.json").read_text())["max_score"] == 20


def test_packages_name_the_manual_points_and_carry_no_item(graded):
    assignment = grader.open_assignment(grader.load_rubric(graded.rubric), "stats")
    packed = tomli.loads(rubric_text(assignment, "").decode())
    assert packed["assignments"]["stats"]["manual"] == [{"name": "Design", "points": 4}]
    automatic = without_marks(grader.load_results(graded.out / "students/ada/results.json"))
    on_gradescope = gradescope_results(automatic)
    assert on_gradescope["score"] == 20 and "Marked by hand later" in on_gradescope["output"]


def test_the_example_class_has_ten_manual_points_and_the_shipped_assignments_none():
    example = grader.open_assignment(grader.load_rubric(ROOT / "examples/class"), "cribbage")
    assert sum(suite.points for suite in example.table.suites) == 90
    assert sum(category.points for category in example.table.manual) == 10
    assert not any(table.manual for table in grader.load_rubric(ROOT).table.assignments.values())


def test_sheets_add_up_over_runs_and_a_disagreement_waits_for_a_person(course, serve):
    ann = sheet(
        course,
        "ann.csv",
        "Ada Okoro,design,3.5,,,,ann\nben,Design,2,Not 0,stats.py,5-6,ann\n"
        "ben,Design,,Good names,,,ann\nnobody,Design,1,,,,ann\n",
    )
    results = course.batch(marks=ann)
    assert results.ran == 0 and any('nobody in this class is "nobody"' in n for n in results.notes)
    assert "Marker, on lines 5 to 6: Not 0" in course.feedback("ben")

    bo = sheet(course, "bo.csv", "ada,Design,3.5,,,,bo\nben,Design,1,,,,bo\ncleo,Design,0,,,,bo\n")
    course.batch(marks=bo)
    assert list(course.scores().values())[:4] == ["23.5", "unmarked", "10", "unmarked"]
    assert "Marks conflict: Design, from ann and bo" in course.gradebook()["ben"]["notes"]
    assert "conflict" not in course.feedback("ben")

    _, client = serve(course.out, "cy")
    client.edit("remove", "ben", kind="category", key="Design")
    client.edit("points", "ben", category="Design", points=1.5)
    sheet(course, "ann.csv", "ben,Design,2,Not zero,stats.py,5,ann\ndev,Design,4,,,,ann\n")
    course.batch(marks=[ann, bo])
    assert list(course.scores().values())[:4] == ["23.5", "11.5", "10", "22"]
    assert "Not zero" in course.feedback("ben") and "Not 0" not in course.feedback("ben")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("ada,Design,5", "row 2: 5 is not from 0 to 4"),
        ("ada,Design,-1", "row 2: -1 is not from 0 to 4"),
        ("ada,Design,good", '"good" is not a number'),
        ("ada,Desing,1", "must be `Design`"),
        ("ada,Design,1,5", "Is it part of the points"),
        ("ada,Design,1,Why,stats.py,03-May", '"03-May" is no line'),
        ("ada,Design,1\nada,Design,2", "row 3: row 2 gives ada other points"),
    ],
)
def test_a_faulty_sheet_is_refused_and_changes_nothing(course, rows, message):
    before = course.gradebook()
    with pytest.raises(InputError, match=message):
        course.batch(marks=sheet(course, "marks.csv", rows + "\n"))
    assert course.gradebook() == before and not (course.out / "marks").exists()


def test_a_regrade_flags_changed_files_moves_comments_and_can_keep_the_higher_score(course, serve):
    server, client = serve(course.out)
    client.edit("finish", "ada", "ben", "dev")
    client.edit("comment", "ada", text="Neat", file="stats.py", line=2)
    client.edit("score", "finn", points=0, reason="Nothing came")
    write_tree(
        course.work,
        {
            "ada/stats.py": "    # Again\n" + STARTS_AT_ZERO.lstrip("\n"),
            "ben/stats.py": STATS,
            "finn/stats.py": STATS,
        },
    )
    course.batch(keep_higher=True)
    scores = course.scores()
    assert [scores[name] for name in ("ada", "ben", "dev", "finn")] == [
        "24",
        "24",
        "22",
        "unmarked",
    ]
    flagged = [name for name, row in course.gradebook().items() if FILES_CHANGED in row["notes"]]
    assert flagged == ["ada", "ben", "finn"]
    assert "stats.py:3 Neat" in course.feedback("ada")
    assert "Higher score kept (+10)" in course.feedback("ada")
    assert "`ada` and `ben`" in grader.export(course.out, "canvas").notes[-1]

    client.edit("remove", "ada", kind="kept")
    server.close()
    assert course.scores()["ada"] == "14"


def test_a_mark_that_no_longer_fits_the_rubric_gives_no_score(course, serve):
    _, client = serve(course.out)
    client.edit("apply", "ada", item=REPEATS, on=True)
    client.edit("finish", "ben")
    with_rubric(course, '"Repeats code"', '"Repeats itself"')
    course.batch()
    assert (course.scores()["ada"], course.scores()["ben"]) == ("unmarked", "14")
    assert "no longer in the rubric" in course.gradebook()["ada"]["notes"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"Vague names"', '"Repeats code"', "more than one item has the name"),
        ("points = 4", "pionts = 4", "Did you mean `points`"),
        ("-0.5 }]", '-0.5 }]\n[[assignments.stats.manual]]\nname="Design"\npoints=1', "than one"),
    ],
)
def test_a_faulty_manual_table_is_named(course, old, new, message):
    with_rubric(course, old, new)
    with pytest.raises(AssignmentError, match=message):
        grader.load_rubric(course.rubric)
