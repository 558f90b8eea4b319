"""One graded Canvas class, exported in every way. All names are invented."""

import csv
import io
import shutil
import zipfile

import pytest
from courses import STATS, run_grader, write_course, write_tree

from grader.classroom.batch import batch
from grader.classroom.class_results import ClassResults, StudentRow, unfinished_path
from grader.classroom.export import export, export_feedback
from grader.classroom.gradebook_template import filled_template
from grader.classroom.people import Person
from grader.errors import InputError

pytestmark = pytest.mark.quick

ROSTER = """
    Student,ID,SIS User ID,SIS Login ID,Section,Email
    "Voss, Mira",3107,0042,mvoss,A,mvoss@example.edu
    =Okafor Ben,3108,0043,bokafor,A,bokafor@example.edu
    "Roux, Ana",3109,0044,aroux,B,aroux@example.edu
    "Lund, Ida",3110,0045,ilund,B,ilund@example.edu
"""


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    """Mira has 10 and Ben 5.5. Ana's zip is damaged, and Ida handed in nothing."""
    folder = tmp_path_factory.mktemp("export")
    files = {
        "class/vossmira_3107_1_stats.py": STATS,
        "class/okaforben_LATE_3108_2_stats-1.py": STATS.replace("max(", "min("),
        "class/rouxana_3109_3_work.zip": b"PK\3\4 torn",
        "roster.csv": ROSTER,
        "adjustments.csv": "student,points,comment\nbokafor,0.5,Neat",
    }
    write_tree(folder, files)
    batch(
        folder / "class",
        folder / "out",
        rubric=write_course(folder / "course"),
        roster=folder / "roster.csv",
        adjustments=folder / "adjustments.csv",
        jobs=1,
    )
    return folder / "out"


def rows(path, encoding="utf-8", separator=","):
    return list(csv.reader(io.StringIO(path.read_text(encoding)), delimiter=separator))


@pytest.fixture
def fill(graded, tmp_path):
    def run(lms, template, encoding="utf-8", **options):
        (tmp_path / "theirs.csv").write_text(template, encoding)
        return export(
            graded, lms, out=tmp_path / "ours.csv", template=tmp_path / "theirs.csv", **options
        )

    return run


@pytest.mark.parametrize(
    ("lms", "expected"),
    [
        (
            "canvas",
            "Student,ID,SIS User ID,SIS Login ID,Section,stats\nPoints Possible,,,,,10\n"
            '"Voss, Mira",3107,0042,mvoss,A,10\n\'=Okafor Ben,3108,0043,bokafor,A,5.5\n',
        ),
        ("moodle", "email,stats\nmvoss@example.edu,10\nbokafor@example.edu,5.5\n"),
        (
            "brightspace",
            "OrgDefinedId,Username,stats Points Grade,End-of-Line Indicator\n"
            "#0042,#mvoss,10,#\n#0043,#bokafor,5.5,#\n",
        ),
        (
            "blackboard",
            '"Username","stats [Total Pts: 10 Score]"\n"mvoss","10"\n"bokafor","5.5"\n',
        ),
    ],
)
def test_each_lms_gets_its_format_and_no_row_for_the_ungraded(graded, tmp_path, lms, expected):
    done = export(graded, lms, out=tmp_path / "grades.csv")
    assert done.path.read_text("utf-8") == expected
    assert (done.exported, list(done.left_out)) == (2, ["3109", "3110"])


CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,Lab 1 (5500),Stats (5501),Current Score
,,,,,Manual Posting,,
    Points Possible,,,,,10,20,(read only)
"Roux, Ana",3109,0044,aroux,B,7,,70
"Voss, Mira",3107,0042,mvoss,A,9,,90
"""


def test_canvas_keeps_its_other_columns_and_loses_the_rows_without_a_grade(fill):
    done = fill("canvas", CANVAS)
    assert rows(done.path)[2:] == [
        ["Points Possible", "", "", "", "", "10", "20", "(read only)"],
        ["Voss, Mira", "3107", "0042", "mvoss", "A", "9", "10", "90"],
    ]
    assert "No rows" in done.left_out["3108"]
    assert "out of 20" in done.notes[1]


def test_an_excuse_stands_and_a_replaced_grade_is_pointed_out(fill):
    done = fill("canvas", CANVAS.replace("9,,90", "9,8.00,90") + "Ben,3108,,,A,7,EX,\n")
    assert [row[1] for row in rows(done.path)[3:]] == ["3107"]
    assert "Excused" in done.left_out["3108"]
    assert "3107 (8 -> 10)" in done.notes[-1]


def test_scores_are_scaled_only_on_request(fill):
    assert rows(fill("canvas", CANVAS, scale=True).path)[-1][6] == "20"


def test_an_unclear_column_is_asked_for(fill):
    template = CANVAS.replace("Stats", "Lab 2")
    with pytest.raises(InputError, match=r"(?s)--column.*Lab 1.*Lab 2"):
        fill("canvas", template)
    assert rows(fill("canvas", template, column="lab 2").path)[-1][5:7] == ["9", "10"]


def test_a_moodle_worksheet_is_filled_in_its_own_language(fill):
    template = (
        "ID;Vollständiger Name;E-Mail-Adresse;Bewertung;Bestwertung;Zuletzt geändert (Bewertung)\n"
        "Teilnehmer/in3107;Ben Okafor;bokafor@example.edu;;10,00;-\n"
        "Teilnehmer/in3108;Ana Roux;aroux@example.edu;3,00;10,00;-\n"
    )
    filled = rows(fill("moodle", template).path, separator=";")
    assert [row[3:] for row in filled[1:]] == [["5,5", "10,00", "-"], ["3,00", "10,00", "-"]]


def test_a_moodle_group_goes_to_its_members_and_not_to_its_number(tmp_path):
    group = StudentRow(
        student="31", person=Person(name="Team Oak", lms_id="31"), status="graded", score=7
    )
    results = ClassResults(
        assignment="lab",
        title="Lab",
        layout="moodle",
        max_score=10,
        suites=(),
        tests=(),
        students=(group,),
    )
    (tmp_path / "theirs.csv").write_text(
        "Identifier,Full name,Group,Grade\nParticipant 31,Ida Lund,Team Elm,\n"
        "Participant 32,Mira Voss,Team Oak,\nParticipant 33,Ana Roux,Team Oak,\n"
    )
    table = filled_template(results, "moodle", tmp_path / "theirs.csv", None, scale=False)
    assert [line.split(b",")[-1] for line in table.data.splitlines()[1:]] == [b"", b"7", b"7"]

    (tmp_path / "theirs.csv").write_text("Identifier,Full name,Grade\nParticipant 31,Ida Lund,\n")
    with pytest.raises(InputError, match="No row"):
        filled_template(results, "moodle", tmp_path / "theirs.csv", None, scale=False)


def test_brightspace_rows_are_found_behind_their_marks(fill):
    template = (
        "OrgDefinedId,Lab 2 Points Grade <Numeric MaxPoints:10>,End-of-Line Indicator\n"
        "#0043,,#\n#0045,,#\n"
    )
    assert rows(fill("brightspace", template).path)[1:] == [
        ["#0043", "5.5", "#"],
        ["#0045", "", "#"],
    ]


def test_blackboard_gets_its_utf16_back(fill):
    template = '"Username"\t"Lab 2 [Total Pts: 10 Score] |60417"\n"mvoss"\t""\n'
    done = fill("blackboard", template, "utf-16")
    assert done.path.read_text("utf-16") == template.replace('""', '"10"')


def test_the_command_zips_feedback_under_the_names_of_the_download(graded, tmp_path):
    done = run_grader("export", graded, "--to", "Canvas", "--feedback", tmp_path / "back.zip")
    assert done.returncode == 0, done.stderr
    assert "3110 Lund, Ida: Nothing was handed in." in done.stdout
    assert (graded / "canvas.csv").is_file()
    with zipfile.ZipFile(tmp_path / "back.zip") as archive:
        assert archive.namelist() == [
            "vossmira_3107_1_feedback.html",
            "okaforben_LATE_3108_2_feedback.html",
        ]
        page = archive.read("okaforben_LATE_3108_2_feedback.html")
    assert page == (graded / "students/3108/feedback.html").read_bytes()


def test_a_class_whose_run_did_not_finish_is_not_exported(graded, tmp_path):
    copy = shutil.copytree(graded, tmp_path / "out")
    unfinished_path(copy).touch()
    with pytest.raises(InputError, match="did not finish"):
        export_feedback(copy)
    with pytest.raises(InputError, match="no graded class"):
        export(tmp_path, "canvas")
