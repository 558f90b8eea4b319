"""Downloads and worksheets as each LMS's source code writes them. All names are invented."""

import io
import json
import zipfile
from datetime import datetime, timezone

import pytest
from courses import STATS, run_grader, write_course, write_tree
from zip_samples import zipped

from grader.classroom.batch import batch
from grader.classroom.downloads.reader import read_download
from grader.classroom.export import export, export_feedback
from grader.classroom.lateness import late_adjustment
from grader.rubric.late import Late

pytestmark = pytest.mark.quick

LATE = 'late = { deadline = 2026-03-04T23:59:00, timezone = "America/Toronto", penalty = 1 }'
SPANISH = (
    '\ufeffIdentificador,"Nombre completo",Calificación,"Calificación máxima",'
    '"Última modificación (entrega)","Última modificación (calificación)"\n'
    'Participante913,"Ana García",,"10,00","martes, 3 de marzo de 2026, 21:15",-\n'
    'Participante914,"Ana García",,"10,00","sábado, 7 de marzo de 2026, 21:15",-\n'
)


@pytest.fixture(scope="module")
def rubric(tmp_path_factory):
    return write_course(tmp_path_factory.mktemp("course"), keys=LATE)


def download(folder, files):
    return write_tree(folder, {"download.zip": zipped(files)}) / "download.zip"


def test_canvas_feedback_opens_under_the_name_of_the_students_own_file(tmp_path, rubric):
    files = {
        "voss_3107_88412_work.zip": zipped({"stats.py": STATS}),
        "kim_3108_88413_stats.py": STATS,
    }
    batch(download(tmp_path, files), tmp_path / "out", rubric=rubric, jobs=1)
    written = export_feedback(tmp_path / "out")
    with zipfile.ZipFile(written.path) as upload:
        assert upload.namelist() == ["voss_3107_88412_feedback.zip", "kim_3108_88413_feedback.html"]
        inner = zipfile.ZipFile(io.BytesIO(upload.read("voss_3107_88412_feedback.zip")))
    assert (
        inner.read("feedback.html") == (tmp_path / "out/students/3107/feedback.html").read_bytes()
    )
    [note] = written.notes
    assert "Tell `3108` to save it as feedback.html" in note


def test_brightspace_may_put_no_space_before_a_hyphen(tmp_path):
    files = {
        "51-7 - Mira Voss- Mar 3, 2026 115 PM - lab.py": b"old",
        "51-7 - Mira Voss- Mar 4, 2026 115 PM - lab.py": b"new",
        "52-7 - Bo Kim-Lee- Mar 7, 2026 915 AM - lab.py": b"bo",
    }
    entries = read_download(download(tmp_path, files)).entries
    assert [(each.name, each.submitted, each.tree()) for each in entries] == [
        ("Mira Voss", datetime(2026, 3, 4, 13, 15), {"lab.py": b"new"}),
        ("Bo Kim-Lee", datetime(2026, 3, 7, 9, 15), {"lab.py": b"bo"}),
    ]


@pytest.mark.parametrize(
    ("student", "work", "feedback"),
    [
        (
            "0b6f1c9e-1111-4222-8333-944455556666 anonymous",
            "Submission attachment(s)",
            "Feedback Attachment(s)",
        ),
        ("Voss, Mira(mvoss)", "Adjuntos del envio", "Adjuntos al comentario"),
    ],
)
def test_sakai_may_be_anonymous_or_translated(tmp_path, student, work, feedback):
    inside = {
        "timestamp.txt": b"2026-03-07T20:00:00Z",
        "comments.txt": b"",
        "feedbackText.html": b"",
        f"{student}_submissionText.html": b"",
        f"{work}/lab.py": b"x",
        f"{feedback}/": b"",
    }
    files = {f"Lab 2/{student}/{name}": data for name, data in inside.items()}
    [entry] = read_download(download(tmp_path, files | {"Lab 2/grades.csv": b""})).entries
    assert entry.tree() == {"lab.py": b"x"}
    assert entry.submitted == datetime(2026, 3, 7, 20, tzinfo=timezone.utc)
    assert entry.return_as == (f"Lab 2/{student}/{feedback}/",)


@pytest.mark.parametrize("name", ["Ana García", "Participante"])
def test_a_spanish_worksheet_is_a_roster_and_a_template(tmp_path, rubric, name):
    files = {f"{name}_{number}_assignsubmission_file/stats.py": STATS for number in (913, 914)}
    write_tree(tmp_path / "class", files)
    worksheet = write_tree(tmp_path, {"es.csv": SPANISH.encode()}) / "es.csv"
    results = batch(tmp_path / "class", tmp_path / "out", rubric=rubric, roster=worksheet, jobs=1)
    assert [(row.student, row.score) for row in results.students] == [("913", 10), ("914", 7)]
    filled = export(tmp_path / "out", "moodle", template=worksheet)
    lines = filled.path.read_text("utf-8").splitlines()[1:]
    assert [line.split(",")[:3:2] for line in lines] == [
        ["Participante913", "10"],
        ["Participante914", "7"],
    ]
    for written in (filled, export(tmp_path / "out", "moodle")):
        assert any("Allow updating records" in note for note in written.notes)


@pytest.mark.parametrize(
    ("due", "submitted", "days"),
    [
        ("2026-10-31 20:00", "2026-11-01 19:30", 1),
        ("2026-10-31 20:00", "2026-11-01 20:01", 2),
        ("2026-03-07 20:00", "2026-03-08 20:00", 1),
        ("2026-03-07 20:00", "2026-03-08 20:30", 2),
        ("2026-11-01 01:30", "2026-11-01 01:15-05:00", 1),
    ],
)
def test_a_late_day_follows_the_clock_when_it_changes(due, submitted, days):
    policy = Late(deadline=datetime.fromisoformat(due), timezone="America/New_York", penalty=1)
    assert late_adjustment(policy, datetime.fromisoformat(submitted), 10).points == -days


def test_the_hour_that_the_clocks_skip_is_not_told_as_lateness():
    policy = Late(deadline=datetime(2026, 3, 8, 1, 59), timezone="America/New_York", penalty=1)
    comment = late_adjustment(policy, datetime(2026, 3, 8, 3, 0), 10).comment
    assert comment.startswith("Handed in 1 minute after")


def test_a_failed_test_does_not_lose_the_score_on_classroom50(tmp_path, rubric):
    work = write_tree(tmp_path / "work", {"stats.py": STATS.replace("max(", "min(")})
    result = tmp_path / "result.json"
    done = run_grader("check", work, "--rubric", rubric, "--classroom50", result)
    scores = json.loads(result.read_text())
    assert (done.returncode, scores["score"], scores["max-score"]) == (0, 5, 10)
