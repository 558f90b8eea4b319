"""Rosters, extensions and adjustments, as spreadsheets save them. All names are invented."""

from datetime import datetime, timezone
from zoneinfo import ZoneInfo

import pytest
from courses import ROOT, write_tree

from grader.classroom import adjustments as adjustment_sheets
from grader.classroom.downloads.reader import read_download
from grader.classroom.enrolment import enrol
from grader.classroom.sheets.dates import parse_moment
from grader.classroom.sheets.roster import read_roster
from grader.errors import InputError
from grader.rubric.late import Late

pytestmark = pytest.mark.quick

POLICY = Late(deadline=datetime(2026, 3, 4, 23, 59), timezone="America/Toronto", penalty=2)
ROSTER = "name,student id,username\nZoë Roux,0042,zroux\nBen Okafor,0107,bokafor\n"
FOLDERS = {"zroux/lab.py": "", "bokafor/lab.py": ""}


@pytest.fixture
def school(tmp_path):
    """Enrol a class and apply its sheets. Gives the students by ID, and the notes."""

    def save(name, text):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return tmp_path / name

    def apply(files=FOLDERS, roster=ROSTER, extensions=None, adjustments=None):
        download = read_download(write_tree(tmp_path / "class", files))
        rosters = [read_roster(save("roster.csv", roster))] if roster else []
        students = enrol(download, rosters, POLICY)
        notes = []
        if extensions:
            sheet = adjustment_sheets.read_extensions(save("extensions.csv", extensions))
            notes += adjustment_sheets.apply_extensions(students, sheet, POLICY)
        if adjustments:
            notes += adjustment_sheets.apply_adjustments(
                students, adjustment_sheets.read_adjustments(save("adjustments.csv", adjustments))
            )
        notes += adjustment_sheets.charge_lateness(students, POLICY, 10)
        return {student.id: student for student in students}, notes

    return apply


def points(student):
    return [each.points for each in student.adjustments]


@pytest.mark.parametrize(
    "sheet",
    [
        "student,points,comment\n0042,-1.5,Déjà vu\nTotal,-1.5,\n",
        'Student,Points,Comment\r\n\r\n="0042","-1,5",Déjà vu\r\n,,\r\n',
        "Adjustments, week 3\n\nSTUDENT ID;POINTS;COMMENT\n42;-1,5;Déjà vu\n".encode("cp1252"),
        "sep=;\nname;points;comment\nROUX, ZOE;\u22121,50;Déjà vu".encode("utf-8-sig"),
        "username\tpoints\treason\nZRoux \t(1.5)\tDéjà vu\n".encode("utf-16"),
        "id|adjustment|note\n42.0|-1.5|Déjà vu\n".encode("utf-16-be"),
        "email,points,comment\rzroux@example.edu,-1.5,Déjà vu\r".encode("mac-roman"),
        "name,points,comment\r\nZoë Roux,-1.5,Déjà vu\r\n".encode("mac-roman"),
        b"\xef\xbb\xbf" + "name,points,comment\nZoë Roux,-1.5,Déjà vu\n".encode("cp1252"),
    ],
)
def test_every_spelling_of_a_sheet_gives_the_clean_result(school, sheet):
    students, _ = school(adjustments=sheet)
    [adjustment] = students["zroux"].adjustments
    assert (adjustment.points, adjustment.comment) == (-1.5, "Déjà vu")
    assert students["zroux"].person.student_id == "0042"
    assert not students["bokafor"].adjustments


@pytest.mark.parametrize(
    ("kind", "sheet", "message"),
    [
        ("adjustments", "student,points,comment\n\nzroux,1,5,Why", "row 3: it has more cells"),
        ("adjustments", "student,points,comment\nzroux,1,5", "row 2: it needs a comment"),
        ("adjustments", 'student,points,comment\nzroux,"1,250",Why', "may be 1250 or 1.250"),
        ("adjustments", "student,points,comment\nzroux,nan,Why", 'row 2: "nan" is not a number'),
        ("adjustments", "student,points,comment\n,1,Why", "row 2: it names no student"),
        ("adjustments", 'student,points,comment\nzroux,1,"Why\nbokafor,1,So', "never closed"),
        ("adjustments", "student,comment\nzroux,Why", "a column `points`"),
        ("extensions", "student,deadline\nzroux,05/04/2026", "row 2: .* day 5 of month 4"),
        ("extensions", "student,deadline\nzroux,2026-02-30", "row 2: .* not a day"),
        ("extensions", "student,deadline\nzroux,2025-03-08", "row 2: .* before the deadline"),
        ("extensions", "student,days\nzroux,1\n0042,2", "row 3: .* in row 2"),
        ("extensions", "student,days\nzroux,48 hours", '"48 hours" is not a number of days'),
        ("roster", "name,id\nZoë,1.2E+11", "row 2: the spreadsheet rounded"),
        ("roster", "name,id\nZoë,1\nBen,1", "row 3: 1 is also the ID of row 2"),
        ("roster", b"PK\3\4", "Save it as CSV"),
    ],
)
def test_an_unclear_sheet_is_refused_with_its_row(school, kind, sheet, message):
    with pytest.raises(InputError, match=message):
        school(**{kind: sheet})


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-24 21:15",
        "2026-03-24T21:15:00",
        "2026/3/24 9:15 pm",
        "24/03/2026 21:15",
        "3/24/26 9:15:00 PM",
        "24.03.2026, 21.15 Uhr",
        "Tuesday, 24 March 2026, 9:15 PM",
        "Mar 24th, 2026 at 9:15 p.m. EDT",
        "24-Mar-26 21:15",
        "mardi 24 mars 2026 à 21h15",
        "20260324T211500",
        "46105,8854166667",
    ],
)
def test_a_date_is_read_however_it_is_spelled(text):
    assert parse_moment(text, ZoneInfo("America/Toronto")) == datetime(2026, 3, 24, 21, 15)


@pytest.mark.parametrize("text", ["24 Mar", "soon", "2026-03-24 25:00", "2026-03-24 9:00 PST"])
def test_a_date_that_is_unclear_is_not_guessed(text):
    with pytest.raises(ValueError, match=text):
        parse_moment(text, ZoneInfo("America/Toronto"))


def test_one_clear_date_settles_the_order_of_its_column(school):
    students, _ = school(extensions="student,deadline\nzroux,05/04/2026\nbokafor,13/03/2026")
    assert students["zroux"].extension == datetime(2026, 4, 6, 3, 59, 59, tzinfo=timezone.utc)


def test_a_row_for_nobody_is_reported(school):
    _, notes = school(adjustments="student,points,comment\nzrooks,1,Why")
    assert any('row 2: nobody in this class is "zrooks"' in note for note in notes)


def test_the_roster_adds_those_who_handed_in_nothing(school):
    students, _ = school({"zroux/lab.py": "", "guest/lab.py": ""})
    assert students["bokafor"].entry is None
    assert students["zroux"].person.name == "Zoë Roux"
    assert students["guest"].doubts == ["Not on the roster."]


NAMESAKES = {"vossmira_11_1_lab.py": "", "vossmira_12_2_lab.py": ""}


def test_namesakes_are_told_apart_by_id(school):
    roster = 'Student,ID,SIS User ID\nPoints Possible,,\n"Voss, Mira",12,011\n"Voss, Mira",11,012'
    students, _ = school(NAMESAKES, roster)
    assert {key: each.person.student_id for key, each in students.items()} == {
        "11": "012",
        "12": "011",
    }
    with pytest.raises(InputError, match="may be 11 or 12"):
        school(NAMESAKES, roster, adjustments="name,points,comment\nMira Voss,1,Why")


@pytest.mark.parametrize("rows", ["Mira Voss,700", "Mira Voss,700\nMira Voss,800"])
def test_namesakes_without_ids_are_matched_to_nobody(school, rows):
    students, _ = school(NAMESAKES, f"name,student id\n{rows}")
    for key in ("11", "12"):
        assert not students[key].person.student_id
        assert "Add the LMS's IDs" in students[key].doubts[0]
    assert students["700"].doubts == ["The work of 11 or 12 may be theirs."]


def test_a_moodle_group_is_not_the_participant_with_its_number(school):
    files = {f"{who}_assignsubmission_file/lab.py": "" for who in ("Team Oak_31", "Bob Lund_32")}
    roster = "Identifier,Full name\nParticipant 31,Ana Roux\nParticipant 32,Robert Lund"
    students, _ = school(files, roster)
    assert [(e.person.name, e.person.lms_id, bool(e.entry)) for e in students.values()] == [
        ("Team Oak", "", True),
        ("Ana Roux", "31", False),
        ("Robert Lund", "32", True),
    ]


def test_a_username_before_a_brightspace_name_finds_the_student(school):
    students, _ = school({"5122-7 - zroux Zoë Roux - Mar 4, 2026 900 PM/lab.py": ""})
    assert students["5122"].person.student_id == "0042"


def test_an_extension_to_midnight_is_pointed_out(school):
    _, notes = school(extensions="student,deadline\nzroux,2026-03-06 00:00:00")
    assert "row 2: 00:00 was read as the start" in notes[0]


def test_a_participant_number_is_not_taken_for_a_student_number(school):
    files = {"Ben Okafor_42_assignsubmission_file/lab.py": ""}
    students, _ = school(files)
    assert students["42"].person.username == "bokafor"


def test_a_blindly_marked_participant_is_nobody_on_a_roster_of_student_numbers(school):
    students, _ = school({"Participant_42_assignsubmission_file/lab.py": ""})
    assert students["42"].doubts == ["Not on the roster."]


def test_a_group_shares_its_work_and_its_longest_extension(school):
    files = {"9-77 - Team Oak - Mar 7, 2026 115 PM/lab.py": ""}
    roster = "username,group\nzroux,Team Oak\nbokafor,Team Oak\nsolo,"
    students, _ = school(
        files,
        roster,
        extensions="student,days\nzroux,2",
        adjustments="student,points,comment\nTeam Oak,1,Neat\nbokafor,3,Demo",
    )
    assert students["zroux"].entry is students["bokafor"].entry
    assert {key: points(each) for key, each in students.items()} == {
        "bokafor": [-2, 1, 3],
        "solo": [],
        "zroux": [-2, 1],
    }


def test_a_download_without_times_says_so_unless_the_roster_has_them(school):
    files = {"rouxzoë_LATE_1_1_lab.py": "", "okaforben_LATE_2_2_lab.py": ""}
    students, notes = school(files, "name,submitted\nZoë Roux,2026-03-06 08:00\nBen Okafor,")
    assert (points(students["1"]), points(students["2"])) == ([-4], [])
    assert "Marked late" in students["2"].doubts[0]
    assert "no submission times for 1 student" in notes[0]


def test_the_example_roster_accounts_for_the_example_download():
    example = ROOT / "examples" / "class"
    download = read_download(example / "download.zip")
    students = enrol(download, [read_roster(example / "roster.csv")], None)
    assert (download.layout, download.unplaced) == ("canvas", ())
    assert all(each.person.student_id and not each.doubts for each in students)
    assert [each.person.name for each in students if not each.entry] == ["Lindqvist, Maja"]
