import json
import os
import subprocess
import sys
from pathlib import Path

import click
import pytest
from click.testing import CliRunner
from reports.handmade import TYPICAL, failing, graded, passing, suite

from grader.cli.outputs import Outputs, output_options
from grader.errors import GraderError
from grader.reports.formats.table import FILE_FORMATS
from grader.reports.formats.terminal import print_summary

pytestmark = pytest.mark.quick


@pytest.fixture(autouse=True)
def _workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GITHUB_WORKSPACE", str(tmp_path))
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "job.md"))


def test_with_json_the_annotations_go_to_standard_error(capsys):
    Outputs(json=True, github=True).emit(TYPICAL, Path(), print_summary)
    printed = capsys.readouterr()
    assert json.loads(printed.out)["score"] == 15.5
    assert printed.err.startswith("::error file=sent/Bag.py,")


@pytest.mark.parametrize(
    ("submission", "start"),
    [
        ("labs/two", "::error file=labs/two/sent/Bag.py,"),
        ("labs/Bag.py", "::error file=labs/sent/Bag.py,"),
        ("checkout/lab", "::error file=lab/sent/Bag.py,"),
        ("labs/two.zip", "::error title="),
    ],
)
def test_annotations_name_files_from_the_root_of_the_repository(capsys, submission, start):
    for folder in ("labs/two", "checkout/.git", "checkout/lab"):
        Path(folder).mkdir(parents=True)
    Outputs(github=True).emit(TYPICAL, Path(submission), lambda _: None)
    assert capsys.readouterr().out.startswith(start)


@pytest.mark.parametrize("github", [True, False])
def test_the_summary_of_a_job_is_added_to_once(tmp_path, github):
    (tmp_path / "job.md").write_text("Earlier.\n")
    Outputs(github=github, files={"markdown": tmp_path / "job.md"}).emit(
        TYPICAL, Path(), print_summary
    )
    text = (tmp_path / "job.md").read_text()
    assert text.startswith("Earlier.\n") and text.count("## shop") == 1


def test_a_fault_of_the_grader_replaces_older_outputs_with_ungraded(capsys):
    files = {"junit": Path("j.xml"), "markdown": Path("s.md"), "classroom50": Path("result.json")}
    outputs = Outputs(json=True, files=files)
    outputs.emit(TYPICAL, Path(), print_summary)
    capsys.readouterr()
    with pytest.raises(GraderError, match="No sandbox"), outputs.reporting_faults(Path(), "shop"):
        raise GraderError("No sandbox.")
    results = json.loads(capsys.readouterr().out)
    assert (results["status"], results["score"]) == ("ungraded", None)
    assert "Ungraded: No sandbox." in files["junit"].read_text()
    assert "ungraded" in files["markdown"].read_text()
    assert not files["classroom50"].exists()


def test_a_stream_is_not_removed_in_place_of_an_older_result():
    os.mkfifo("pipe")
    reader = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    outputs = Outputs(files={"classroom50": Path("pipe")})
    with pytest.raises(GraderError), outputs.reporting_faults(Path(), "shop"):
        raise GraderError("No sandbox.")
    os.close(reader)
    assert Path("pipe").is_fifo()


@pytest.mark.parametrize(("minimum", "short"), [(0, False), (6.67, False), (6.68, True)])
def test_a_score_that_is_shown_as_the_minimum_meets_it(minimum, short):
    results = graded(suite("Bag", passing("a"), passing("b"), failing("c")))
    assert Outputs(min_score=minimum).falls_short(results) is short


@pytest.mark.parametrize("file_format", FILE_FORMATS, ids=lambda file_format: file_format.name)
def test_each_row_of_the_table_is_a_flag_that_writes_its_file(file_format):
    @click.command()
    @output_options
    def command(outputs):
        outputs.emit(TYPICAL, Path(), print_summary)

    assert CliRunner().invoke(command, [file_format.flag, "report.txt"]).exit_code == 0
    assert "Bag" in Path("report.txt").read_text()


def test_no_format_is_imported_until_it_is_asked_for():
    code = "import sys, grader.cli.grade, grader.cli.check; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    formats = [name for name in loaded if name.startswith("grader.reports.formats.")]
    assert formats == ["grader.reports.formats.table"]


def test_a_minimum_that_is_no_number_is_refused():
    command = click.command("any")(output_options(lambda outputs: None))
    assert CliRunner().invoke(command, ["--min-score", "nan"]).exit_code == 2
    assert CliRunner().invoke(command, ["--min-score", "7.5"]).exit_code == 0
