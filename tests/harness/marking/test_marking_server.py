"""What the marking server does for its page, and refuses to anybody else."""

import html
import json
import re
import shutil
import subprocess
import sys
import threading
from base64 import b64encode

import pytest
from courses import ROOT, need
from marking_classes import REPEATS, VAGUE, Client, text_of

import grader
from grader.errors import InputError
from grader.files.locking import locked
from grader.marking.open_class import key_of


@pytest.fixture(scope="module")
def shared(graded, tmp_path_factory):
    """A class and a client of its server, for the tests that save nothing."""
    course = graded.copy_to(tmp_path_factory.mktemp("shared"))
    with grader.mark(course.out, marker="ann", port=0, browser=False) as server:
        yield course, Client(server.url)


def test_it_needs_its_token_its_host_and_its_origin(shared):
    course, client = shared
    assert client.address.hostname == "127.0.0.1"
    edit = json.dumps({"do": "finish", "id": "0" * 16, "students": [key_of("ada")]})
    for path in (
        "/",
        "/?token=wrong",
        "/?token=%C3%A9",
        "/class/x/index.html",
        "/static/x/main.js",
    ):
        assert client.request(path)[0] == 403
    assert client.request("/edit", edit)[0] == 403
    for header in ({"Host": "other.test"}, {"Origin": "http://other.test"}, {"Origin": "null"}):
        assert client.request(f"/?token={client.token}", headers=header)[0] == 403
        assert client.request(f"/edit?token={client.token}", edit, header)[0] == 403
    as_a_form = {"Content-Type": "text/plain"}
    assert client.request(f"/edit?token={client.token}", edit, as_a_form)[0] == 415
    assert not (course.out / "marks").exists()


def test_it_serves_the_reports_and_no_other_file(shared):
    course, client = shared
    (course.out / "similarity.html").symlink_to(course.root / "work/ada/stats.py")
    (course.root / "report.html").write_text("outside")
    for name in (
        *("similarity.html", ".grader/class.json", "students/ada/results.json", "../report.html"),
        *("students/../../report.html", "students/..%2f../report.html", "students/%00/report.html"),
    ):
        assert client.request(f"/class/{client.token}/{name}")[0] == 404
    assert client.request(f"/static/{client.token}/..%2fserver.py")[0] == 403
    assert "gaps.html" not in client.page("/")
    (course.out / "gaps.html").write_text("gaps")
    assert client.request(re.search(r'href="(\S+gaps.html)"', client.page("/"))[1]) == (200, "gaps")


def test_code_and_names_stay_text_and_names_can_be_hidden(shared):
    _, client = shared
    assert "<script>alert" not in client.student("cleo") and "<b>Dev" not in client.page("/")
    assert "By Cleo Park <script>" in text_of(client.student("cleo"))
    groups = client.page("/groups", "names=hidden")
    pages = [groups, client.page("/", "names=hidden"), client.student("cleo", "names=hidden")]
    for link in re.findall(r'href="(/group/\S+)"', groups):
        pages.append(client.request(html.unescape(link))[1])
    assert len(pages) > 4
    assert [word for word in ("Cleo", "cleo", "Park", "Ito") if word in "".join(pages)] == []


def test_groups_are_found_by_diagnosis_failures_and_method(shared):
    _, client = shared
    page = client.page("/groups", f"student={key_of('cleo')}")
    for kind in ("diagnosis", "failures", "method"):
        link = re.search(rf'id="{kind}">\s*<p class="spread"><a href="(\S+)"', page)[1]
        members = re.findall(r'data-student="(\w+)"', client.request(html.unescape(link))[1])
        assert members == [key_of("ben"), key_of("cleo")]


@pytest.mark.parametrize(
    ("do", "fields", "message"),
    [
        ("points", {"category": "Design", "points": 5}, "from 0 to 4"),
        ("points", {"category": "Design", "points": "nan"}, "cannot be saved"),
        ("points", {"category": "Style", "points": 1}, "no category `Style`"),
        ("apply", {"item": "gone", "on": True}, "no longer exists"),
        ("add-item", {"category": "Design", "name": "Repeats code"}, "already has"),
        ("comment", {"text": "x", "file": "stats.py", "line": 99}, "no line 99"),
        ("comment", {"text": "\ud800"}, "cannot be saved"),
        ("waive", {"key": "extra-file at a.txt:1"}, "Give a reason"),
        ("override", {"key": "Visible: test_visible.py::test_total", "passed": False}, "reason"),
        ("score", {"points": 3, "reason": " "}, "Give a reason"),
        ("supply", {"uploads": [["a.py", ""]]}, "Give a reason"),
        ("supply", {"uploads": [["../a.py", ""]], "reason": "x"}, "cannot be a file's name"),
        ("explode", {}, "cannot be saved"),
    ],
)
def test_a_bad_edit_is_refused_with_its_cause(shared, do, fields, message):
    course, client = shared
    status, text = client.attempt(do, "dev", **fields)
    assert status == 400 and message in text
    assert not (course.out / "marks").exists()


def test_corrections_reach_every_output_without_the_rubric_and_can_be_undone(course, serve):
    shutil.rmtree(course.work)
    before = course.gradebook()
    server, client = serve(course.out)
    hidden_test = "Hidden: test_hidden.py::test_secret_negatives"
    actions = [
        client.edit("finish", "ben", "dev"),
        client.edit("override", "ben", key=hidden_test, passed=True, reason="=Unclear handout"),
        client.edit("waive", "dev", key="extra-file at a.txt:1", reason="Asked for"),
        client.edit("waive", "dev", key="extra-file at b.txt:1", reason="Asked for too"),
        client.edit("score", "eve", "finn", points=12.5, reason="Shown in person"),
    ]
    assert grader.export_feedback(course.out).exported == 4
    assert list(course.scores().values()) == ["unmarked", "24", "unmarked", "23", "12.5", "12.5"]
    ben = course.gradebook()["ben"]
    assert (ben["Hidden"], ben["Design"], ben["adjustment"]) == ("0", "4", "10")
    assert "=Unclear handout" in ben["notes"]
    assert "a hidden test (+10). =Unclear handout" in course.feedback("ben")
    assert "secret" not in course.feedback("ben").lower()
    assert "Shown in person" in course.feedback("finn")
    assert "Well done" not in course.feedback("finn")
    assert re.search(r"Shown in person ann, 20\d\d-", text_of(client.student("finn")))

    for action in reversed(actions):
        client.edit("undo", action=action)
    server.close()
    assert course.gradebook() == before and not (course.out / "students/finn").exists()


def test_a_stale_tab_makes_a_conflict_and_a_repeated_edit_counts_once(course, serve):
    server, client = serve(course.out)
    client.edit("apply", "ada", item=REPEATS, on=True)
    for _ in range(2):
        client.edit("comment", "ada", text="Once", points=-1, category="Design", id="ab" * 8)
    for points in (-2, -3):
        client.edit("change-item", item=REPEATS, name="Repeats code", points=points)
    page = client.student("ada")
    assert "0 of 4 marked" in page and "These marks conflict" in page
    first_choice = json.loads(html.unescape(re.search(r'data-edit="([^"]*settle[^"]*)"', page)[1]))
    client.edit(**first_choice)
    assert "1 of 4 marked" in client.student("ada")
    server.close()
    assert course.scores()["ada"] == "21"


def test_each_marker_and_section_has_a_share_that_next_stays_in(course, serve):
    _, client = serve(course.out, "Bo")
    client.edit("share", markers="ann, bo")
    assert "0 of 2 marked Share of bo" in text_of(client.page("/"))
    assert key_of("ben") in client.page("/go/unmarked")
    client.edit("apply", "ben", item=VAGUE, on=True)
    client.edit("apply", "dev", item=VAGUE, on=True, done=False)
    assert key_of("dev") in client.page("/go/unmarked", f"student={key_of('ben')}")
    assert key_of("cleo") in client.page("/go/unmarked", "share=section:B")
    assert "1 of 2 marked Section A" in text_of(client.page("/", "share=section:A"))


def test_a_team_is_marked_as_one_and_supplied_files_wait_for_a_regrade(course, serve):
    (course.root / "teams.csv").write_text("username,group\ngil,Oak\nhal,Oak\n")
    shutil.copytree(course.work / "ben", course.work / "Oak")
    course.batch(roster=course.root / "teams.csv")
    _, client = serve(course.out)
    client.edit("apply", "gil", item=REPEATS, on=True)
    assert "13 / 24" in text_of(client.student("hal"))
    mended = b64encode((course.work / "ada/stats.py").read_bytes()).decode()
    client.edit("supply", "hal", uploads=[["stats.py", mended]], reason="Wrong upload")
    assert "Regrade the class" in grader.export_feedback(course.out).left_out["gil"]
    assert course.batch().ran == 1
    assert (course.scores()["gil"], course.scores()["hal"]) == ("23", "23")


def test_a_full_disk_is_reported_and_the_same_edit_is_saved_later(course):
    need(sys.platform == "linux", "the limit on a running process's files is Linux's")
    import resource

    arguments = ["-m", "grader", "mark", course.out, "--marker", "ann", "--no-browser"]
    with subprocess.Popen(
        [sys.executable, *arguments], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            client = Client(re.search(r"http://\S+", server.stdout.readline())[0])
            client.edit("finish", "ada")
            limits = resource.prlimit(server.pid, resource.RLIMIT_FSIZE)
            room = (course.out / "marks/ann.jsonl").stat().st_size + 20
            resource.prlimit(server.pid, resource.RLIMIT_FSIZE, (room, limits[1]))
            status, text = client.attempt("finish", "ben", id="cd" * 8)
            assert status == 503 and "Cannot write" in text
            assert "1 of 4 marked" in client.student("ben")
            resource.prlimit(server.pid, resource.RLIMIT_FSIZE, limits)
            client.edit("finish", "ben", id="cd" * 8)
        finally:
            server.kill()
    assert grader.export(course.out, "canvas").exported == 2


def test_a_command_waits_for_the_page_to_finish_writing(course):
    exported = []
    export = threading.Thread(target=lambda: exported.append(grader.export_feedback(course.out)))
    with locked(course.out, briefly=True):
        export.start()
        export.join(0.3)
        assert not exported
    export.join()
    assert exported[0].path.is_file()


def test_a_class_folder_of_the_first_release_can_be_marked(tmp_path, serve):
    samples = ROOT / "tests/harness/compatibility/samples"
    folder = shutil.copytree(samples / "1.0.0/class", tmp_path / "class")
    before = {row.student: row.score for row in grader.load_class(folder).students}
    server, client = serve(folder)
    for student in before:
        assert "History" in client.student(student)
    assert "The same method" in client.page("/groups")
    client.edit("comment", "ben", text="Clear", file="stats.py", line=1, points=0.5)
    server.close()
    after = {row.student: row.score for row in grader.load_class(folder).students}
    assert after == before | {"ben": before["ben"] + 0.5}


def test_a_folder_without_a_class_and_a_busy_port_are_refused(shared, tmp_path):
    course, client = shared
    with pytest.raises(InputError, match="holds no graded class"):
        grader.mark(tmp_path, marker="ann", browser=False)
    with pytest.raises(InputError, match="Cannot listen on port"):
        grader.mark(course.out, marker="ann", port=client.address.port, browser=False)


def test_no_other_command_loads_the_web_framework():
    code = (
        "import sys, grader.cli.mark, grader.classroom.batch, grader.classroom.export;"
        "print({'flask', 'waitress'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
