"""All names here are invented."""

import io
import zipfile
from datetime import datetime, timezone
from textwrap import dedent

import pytest
from courses import write_tree

from grader.classroom.downloads.reader import read_download
from grader.errors import InputError

pytestmark = pytest.mark.quick


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


@pytest.fixture(params=["folder", "zip", "wrapped zip"])
def download(request, tmp_path):
    def read(files, **options):
        if request.param == "folder":
            return read_download(write_tree(tmp_path / "class", files), **options)
        wrapper = "Downloads/" * (request.param == "wrapped zip")
        files = {wrapper + name: data for name, data in files.items()} | {"__MACOSX/._x": b""}
        (tmp_path / "class.zip").write_bytes(zipped(files))
        return read_download(tmp_path / "class.zip", **options)

    return read


def trees(found):
    return {entry.id: dict(entry.tree()) for entry in found.entries}


def unplaced(found):
    return [path.removeprefix("Downloads/") for path in found.unplaced]


def test_a_plain_class_has_a_student_for_each_folder_zip_and_source_file(download):
    found = download(
        {
            "ann/lab.py": b"a",
            "ann/.venv/x.py": b"",
            "bo.zip": zipped({"lab.py": b"b"}),
            "cy.py": b"c",
            "zoë/work.zip": zipped({"lab.py": b"z"}),
            "notes.txt": b"",
            ".DS_Store": b"",
        }
    )
    assert found.layout == "plain"
    loaded = trees(found)
    assert list(loaded.pop("zoë").values()) == [b"z"]
    assert loaded == {
        "ann": {"lab.py": b"a"},
        "bo": {"lab.py": b"b"},
        "cy": {"cy.py": b"c"},
    }
    assert unplaced(found) == ["notes.txt"]


def test_a_file_named_after_its_student_is_the_required_file(download):
    files = {"ann.py": b"a", "Bo.PY.txt": b"b", "cy/lab.py": b"1", "cy.py": b"2"}
    assert trees(download(files, expected=["lab.py", "answers.txt"])) == {
        "ann": {"lab.py": b"a"},
        "Bo": {"lab.py": b"b"},
        "cy": {"lab.py": b"1"},
        "cy.py": {"lab.py": b"2"},
    }


def test_what_looks_like_litter_but_may_be_a_student_is_listed(download):
    names = ["ann/lab.py", "bo/lab.py", ".cy/lab.py", "di.py.bak", ".git/HEAD", "Thumbs.db"]
    assert unplaced(download(dict.fromkeys(names, b""))) == [".cy/", "di.py.bak"]


@pytest.mark.parametrize("expected", [["lab.py"], []])
def test_a_folder_or_zip_for_each_section_holds_that_sections_students(download, expected):
    files = {
        "Mon/ann/lab.py": b"a",
        "Mon/bo/src/lab.py": b"b",
        "Mon/notes.txt": b"",
        "Tue.zip": zipped({"ann/lab.py": b"other", "cy.zip": zipped({"lab.py": b"c"})}),
        "zed/lab.py": b"z",
    }
    found = download(files, expected=expected)
    assert [(e.id, e.members[0].section, *e.tree().values()) for e in found.entries] == [
        ("ann", "Mon", b"a"),
        ("ann~2", "Tue", b"other"),
        ("bo", "Mon", b"b"),
        ("cy", "Tue", b"c"),
        ("zed", "", b"z"),
    ]
    assert [entry.id for entry in found.entries if entry.doubts] == ["ann", "ann~2"]
    assert unplaced(found) == ["Mon/notes.txt"]


@pytest.mark.parametrize(
    "names",
    [
        ["ann/v1/lab.py", "ann/v2/lab.py", "bo/old/lab.py", "bo/final/lab.py"],
        ["ann/a/lab.py", "ann/b/lab.py", "bo/a/lab.py", "bo/b/lab.py"],
        ["ann/a/lab.py", "ann/b/x.py", "bo/c/lab.py", "bo/d/y.py"],
        ["ann/a/lab.py", "ann/b/lab.py", "ann/c/lab.py", "bo/lab.py"],
        ["ann/hw_1_2_lab.py", "bo/hw_1_2_lab.py"],
    ],
)
def test_a_students_own_folders_are_no_section(tmp_path, names):
    write_tree(tmp_path, dict.fromkeys(names, b""))
    assert list(trees(read_download(tmp_path, expected=["lab.py"]))) == ["ann", "bo"]


def test_links_in_students_folders_make_no_sections(tmp_path):
    write_tree(tmp_path, {"elsewhere/lab.py": b"", "class/ann/x.txt": b"", "class/bo/x.txt": b""})
    for link in ("ann/a", "ann/b", "bo/c", "bo/d"):
        (tmp_path / "class" / link).symlink_to(tmp_path / "elsewhere")
    found = read_download(tmp_path / "class", expected=["lab.py"])
    assert [entry.id for entry in found.entries] == ["ann", "bo"]


@pytest.mark.parametrize(
    ("names", "students"),
    [
        (["vossmira_3107_88412_lab.py", "okaforben_3108_88413_lab.py"], ["3107", "3108"]),
        (["work/ann/lab.py", "work/bo/lab.py"], ["ann", "bo"]),
        (["ann.py", "bo.py"], ["ann", "bo"]),
        (["A/a/lab.py", "A/b/lab.py", "B/c/lab.py", "B/d/lab.py"], "abcd"),
    ],
)
def test_a_lone_zip_in_a_folder_may_be_the_download(download, names, students):
    files = {"download.zip": zipped(dict.fromkeys(names, b"1")), "notes.txt": b""}
    found = download(files, expected=["lab.py"])
    assert {key: tree["lab.py"] for key, tree in trees(found).items()} == dict.fromkeys(
        students, b"1"
    )
    assert unplaced(found) == ["notes.txt"]


def test_a_download_that_was_replaced_in_its_folder_is_read_afresh(tmp_path):
    for work in (b"first", b"second"):
        (tmp_path / "all.zip").write_bytes(zipped({"ann/lab.py": work, "bo/lab.py": work}))
        assert trees(read_download(tmp_path))["bo"] == {"lab.py": work}


def test_the_downloads_of_two_systems_are_not_mixed(download):
    canvas = {"ann_1_7_lab.py": b"", "bo_2_8_lab.py": b""}
    moodle = {f"Cy_{number}_assignsubmission_file/lab.py": b"" for number in (1, 2)}
    with pytest.raises(InputError, match="Canvas and Moodle"):
        download({"a.zip": zipped(canvas), "b.zip": zipped(moodle)})


def test_a_folder_and_a_zip_of_one_name_stay_two(download):
    found = download({"ann/lab.py": b"1", "ann.zip": zipped({"lab.py": b"2"})})
    assert trees(found) == {"ann": {"lab.py": b"1"}, "ann.zip": {"lab.py": b"2"}}


def test_one_student_with_two_files_is_one_student(tmp_path):
    write_tree(tmp_path, {"ann/a.py": b"1", "ann/b.py": b"2"})
    assert list(trees(read_download(tmp_path))) == ["ann"]
    write_tree(tmp_path / "zipped", {"bo.zip": zipped({"a.py": b"1", "helper.py": b"2"})})
    assert list(trees(read_download(tmp_path / "zipped", expected=["a.py"]))) == ["bo"]
    with pytest.raises(InputError, match="grader grade"):
        read_download(tmp_path / "ann", expected=["a.py", "b.py"])


def test_a_damaged_zip_fails_only_when_its_student_is_read(download):
    ann, bo = download({"ann.zip": b"PK\3\4 torn", "bo/lab.py": b"b"}).entries
    with pytest.raises(InputError, match="damaged"):
        ann.tree()
    assert bo.tree() == {"lab.py": b"b"}


def test_paths_that_climb_out_of_a_zip_are_refused_or_listed(tmp_path):
    files = {"ann/../../x.py": b"", "../y.py": b"", "bo/lab.py": b"b"}
    (tmp_path / "class.zip").write_bytes(zipped(files))
    found = read_download(tmp_path / "class.zip")
    assert found.unplaced == ("../y.py",)
    with pytest.raises(InputError, match="leads outside"):
        found.entries[0].tree()


def test_canvas_names_are_restored_and_namesakes_stay_apart(download):
    uuid = "0a1b2c3d-1111-2222-3333-444455556666"
    found = download(
        {
            "vossmira_LATE_3107_88412_lab-1.py": b"old",
            "vossmira_LATE_3107_88500_lab-2.py": b"new",
            "vossmira_LATE_3107_88413_hw-1.py": b"hw",
            f"vossmira_3108_88414_my_lab-{uuid}.py": b"other",
            "de_la_peñaana_12_99_work-3.zip": zipped({"lab.py": b"zipped"}),
            "okaforben_40_link.html": b"",
            "stray.pdf": b"",
        },
        expected=["lab.py", "hw-1.py"],
    )
    ana, mira, other, ben = found.entries
    assert found.layout == "canvas"
    assert mira.tree() == {"lab.py": b"new", "hw-1.py": b"hw"}
    assert (mira.marked_late, other.marked_late, mira.submitted) == (True, False, None)
    assert other.tree() == {"my_lab.py": b"other"}
    assert ana.tree() == {"lab.py": b"zipped"}
    assert "link" in ben.refusal
    assert unplaced(found) == ["stray.pdf"]


@pytest.mark.parametrize(
    "expected",
    [
        {
            "team_2_3107_88412_lab.py": "3107",
            "lab_2_3108_88413_lab.py": "3108",
            "kim_3109_88414_2026_lab.py": "3109",
        },
        {"team_2_31_88_lab.py": "31"},
        {"team_2_7_12_lab.py": "7", "kim_8_9_lab.py": "8", "team_3_LATE_5_6_lab.py": "5"},
        {"team_1_5_61_lab.py": "5", "team_2_6_62_lab.py": "6", "team_2_6_63_more.py": "6"},
        {"kim_31_88_2_lab.py": "31", "bo_30_85_lab.py": "30"},
        {"kim_31_88_2_lab.py": "31", "bo_30_85_2_lab.py": "30"},
        {"user_123_4001_88001_lab.py": "4001", "bo_4002_88002_lab.py": "4002"},
        {"bo_4_9_link.html": "4", "bo_4_8_lab.py": "4"},
        {"शर्मा_3107_88412_lab.py": "3107"},
    ],
)
def test_the_user_is_told_from_other_numbers_in_a_canvas_name(tmp_path, expected):
    found = read_download(write_tree(tmp_path, dict.fromkeys(expected, b"")))
    assert {part.path: each.id for each in found.entries for part in each.parts} == expected


def test_anonymous_canvas_submissions_go_by_their_token(download):
    found = download({"LATE_anon_aB3x9_5_lab.py": b"1", "anon_12345_6_lab.py": b"2"})
    assert [(each.id, each.marked_late) for each in found.entries] == [
        ("anon_12345", False),
        ("anon_aB3x9", True),
    ]


def test_dated_names_are_not_taken_for_canvas(download):
    found = download({"ann_2026_03_lab.zip": zipped({}), "bo_2026_03_lab.zip": zipped({})})
    assert (found.layout, len(found.entries)) == ("plain", 2)


@pytest.mark.parametrize("joint", ["/", "_/", "_"])
def test_moodle_is_read_in_each_of_its_modes(download, joint):
    found = download(
        {
            f"Mira Voss_912_assignsubmission_file{joint}my_lab.py": b"1",
            f"Mira Voss_912_assignsubmission_onlinetext{joint}onlinetext.html": b"",
            f"Mira Voss_913_assignsubmission_file{joint}my_lab.py": b"2",
        }
    )
    assert trees(found) == {"912": {"my_lab.py": b"1"}, "913": {"my_lab.py": b"2"}}
    assert found.entries[0].return_as == (f"Mira Voss_912_assignsubmission_file{joint}",)


def test_the_copies_of_an_older_moodle_group_are_one_entry(download):
    found = download(
        {
            "Team-Oak-Mira Voss_912_assignsubmission_file_/lab.py": b"1",
            "Team-Oak-Ben Okafor-Lund_913_assignsubmission_file_/lab.py": b"1",
            "Anne-Marie Roux_914_assignsubmission_file_/lab.py": b"2",
        }
    )
    alone, team = found.entries
    assert (alone.name, team.id) == ("Anne-Marie Roux", "Team-Oak")
    assert [member.name for member in team.members] == ["Mira Voss", "Ben Okafor-Lund"]


def test_double_names_with_the_same_work_are_no_moodle_group(download):
    names = ["Jean-Luc Roux", "Jean-Paul Lund", "Mira Voss", "Ben Okafor"]
    files = {f"{name}_{n}_assignsubmission_file/lab.py": b"1" for n, name in enumerate(names)}
    assert [entry.name for entry in download(files).entries] == names


@pytest.mark.parametrize("joint", ["/", " - "])
def test_brightspace_gives_the_latest_attempt_by_the_clock(download, joint):
    found = download(
        {
            f"5120-7734 - Mira Voss - Mar 4, 2026 1105 AM{joint}lab.py": b"old",
            f"5120-7734 - Mira Voss - Mar 4, 2026 1105 AM{joint}more.py": b"old",
            f"5120-7734 - Mira Voss - Mar 4, 2026 115 PM{joint}lab.py": b"new",
            "index.html": b"",
        },
        expected=["lab.py", "more.py"],
    )
    [mira] = found.entries
    assert (mira.tree(), mira.submitted) == ({"lab.py": b"new"}, datetime(2026, 3, 4, 13, 15))
    assert mira.doubts == ("Only an earlier attempt has more.py.",)
    assert not found.unplaced


@pytest.mark.parametrize("joint", ["/", " - "])
def test_a_report_that_follows_the_program_does_not_replace_it(download, joint):
    files = {
        f"5120-7734 - Mira Voss - Mar 4, 2026 900 PM{joint}work.zip": zipped({"lab.py": b"1"}),
        f"5120-7734 - Mira Voss - Mar 5, 2026 901 PM{joint}Report.PDF": b"",
    }
    [mira] = download(files, expected=["lab.py"]).entries
    assert (list(mira.tree().values()), mira.submitted.day) == ([b"1"], 4)
    assert "an earlier one was graded" in mira.doubts[0]


def test_blackboard_receipts_give_usernames_and_original_names(download):
    head = "Lab_2_m_voss_attempt_2026-03-04-21-15-02"
    receipt = (
        "Name: Mira Voss (m_voss)\r\nAssignment: Lab_2\r\n\r\nFiles:\r\n"
        f"\tOriginal filename: my lab.py\r\n\tFilename: {head}_my20lab.py\r\n"
    )
    found = download(
        {
            f"{head}.txt": receipt.encode(),
            f"{head}_my20lab.py": b"new",
            "Lab_2_m_voss_attempt_2026-03-01-09-00-00_lab.py": b"old",
            "Lab_2_b_okafor_attempt_2026-03-02-09-00-00_lab.py": b"ben",
        }
    )
    assert trees(found) == {"b_okafor": {"lab.py": b"ben"}, "m_voss": {"my lab.py": b"new"}}
    mira = found.entries[1]
    assert (mira.name, mira.submitted) == ("Mira Voss", datetime(2026, 3, 4, 21, 15, 2))


def test_a_files_own_name_cannot_backdate_a_blackboard_attempt(download):
    name = "Lab_mvoss_attempt_2026-03-09-21-15-02_Lab_mvoss_attempt_2026-03-01-10-00-00_lab.py"
    [mira] = download({name: b""}).entries
    assert (mira.id, mira.submitted) == ("mvoss", datetime(2026, 3, 9, 21, 15, 2))


@pytest.mark.parametrize("stamp", [b"2026-03-04T21:15:02Z", b"20260304211502123"])
def test_sakai_work_is_told_from_feedback_in_any_language(download, stamp):
    found = download(
        {
            "Lab 2/Voss, Mira(mvoss)/Adjuntos del envío/lab.py": b"1",
            "Lab 2/Voss, Mira(mvoss)/Feedback Attachment(s)/lab.py": b"staff",
            "Lab 2/Voss, Mira(mvoss)/timestamp.txt": stamp,
            "Lab 2/Okafor, Ben(bokafor)/comments.txt": b"",
            "Lab 2/grades.csv": b"",
        }
    )
    assert trees(found) == {"bokafor": {}, "mvoss": {"lab.py": b"1"}}
    assert found.entries[1].submitted == datetime(2026, 3, 4, 21, 15, 2, tzinfo=timezone.utc)
    assert found.entries[1].return_as == ("Lab 2/Voss, Mira(mvoss)/Feedback Attachment(s)/",)
    assert not found.unplaced


@pytest.mark.parametrize(
    "odd", ["Ann Lee (alee)/comments.txt", "Ed Roux_3_assignsubmission_file/lab.py"]
)
def test_one_name_like_an_lms_loses_nobody_in_a_plain_class(download, odd):
    names = ["Ann Lee (alee)/lab.py", "bo/lab.py", "cy/lab.py", odd]
    found = download(dict.fromkeys(names, b"1"))
    assert (found.layout, found.unplaced) == ("plain", ())
    assert all("lab.py" in tree for tree in trees(found).values())


def test_work_that_staff_put_in_a_sakai_folder_counts(download):
    files = {"Lab/Voss, Mira(mvoss)/lab.py": b"1", "Lab/Roux, Ed(eroux)/comments.txt": b""}
    assert trees(download(files)) == {"eroux": {}, "mvoss": {"lab.py": b"1"}}


def test_sakai_without_folders_is_read(download):
    found = download({"Lab 2/Voss, Mira(mvoss)_Submission attachment(s)_my_lab.py": b"1"})
    assert trees(found) == {"mvoss": {"my_lab.py": b"1"}}


def test_gradescope_keeps_groups_together_and_zeros_in_ids(download):
    metadata = """
        ---
        submission_501:
          :submitters:
          - :name: Mira Voss
            :sid: 0042
            :email: mvoss@example.edu
          :created_at: 2026-03-04 21:15:02.000000000 -08:00
          :results:
            output: "not: [valid
        ...
        submission_502:
          :submitters:
          - :name: Ben Okafor
            :sid: null
            :email: bokafor@example.edu
          - :name: Ana Roux
            :sid: '7'
          :created_at: 2026-03-04 21:15:02.000000000 Z
    """
    found = download(
        {
            "export/submission_metadata.yml": dedent(metadata).lstrip().encode(),
            "export/submission_501/lab.py": b"1",
            "export/submission_502/lab.py": b"2",
            "export/submission_503/lab.py": b"3",
        }
    )
    assert trees(found) == {"0042": {"lab.py": b"1"}, "submission_502": {"lab.py": b"2"}}
    assert found.entries[0].submitted == datetime(2026, 3, 5, 5, 15, 2, tzinfo=timezone.utc)
    assert found.entries[1].name == "Ben Okafor, Ana Roux"
    assert [each.student_id for each in found.entries[1].members] == ["", "7"]
    assert unplaced(found) == ["export/submission_503/"]


def test_what_is_no_class_is_refused_by_name(tmp_path):
    write_tree(tmp_path, {"torn.zip": b"PK", "empty/notes.txt": b""})
    for name, message in [("torn.zip", "whole zip"), ("empty", "no submissions"), ("x", "exist")]:
        with pytest.raises(InputError, match=message):
            read_download(tmp_path / name)
