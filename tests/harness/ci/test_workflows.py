"""The example workflows and the guide, with the grader installed outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml
from courses import ROOT, STATS, need_tool, write_course, write_tree
from kits import QUICK_PIP, run_page, shell, unpack
from ruff.__main__ import find_ruff_bin

from grader.packaging.wheel import build_wheel

EXAMPLES = ROOT / "examples/ci"
STUBS = {"stats.py": STATS.replace("return ", "raise NotImplementedError  # ")}
HIDDEN = "import stats\ndef test_one():\n    assert stats.largest([4]) == 4\n"
WRONG = {"stats.py": STATS.replace("max(", "min(")}
COMMIT = (
    "git init -q && git add . && git -c user.name=T -c user.email=t@example.edu commit -qm Work"
)


def machine(folder, **variables):
    """The environment of a job with no grader. To save time, it borrows our other libraries."""
    venv.create(folder, symlinks=True)
    [packages] = folder.glob("lib/*/site-packages")
    borrowed = folder / "borrowed"
    borrowed.mkdir()
    for entry in os.scandir(sysconfig.get_path("purelib")):
        if "grader" not in entry.name:
            (borrowed / entry.name).symlink_to(entry.path)
    (packages / "borrowed.pth").write_text(str(borrowed))
    write_tree(folder, {"bin/pip": f'#!/bin/sh\nexec "{folder}/bin/python" -I -m pip "$@"\n'})
    (folder / "bin/pip").chmod(0o755)
    (folder / "bin/ruff").symlink_to(find_ruff_bin())
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    return {**inherited, **QUICK_PIP, "PATH": f"{folder}/bin:/usr/bin:/bin", **variables}


def commands(example, job):
    """The shell commands of one job of an example workflow, for GitHub or for GitLab."""
    workflow = yaml.safe_load((EXAMPLES / f"{example}.yml").read_text())
    if "jobs" in workflow:
        return [step["run"] for step in workflow["jobs"][job]["steps"] if "run" in step]
    keys = workflow.get("default", {}) | workflow[job]
    return keys["before_script"] + keys["script"]


def succeed(script, folder, environment=None):
    done = shell(script, folder, environment)
    assert done.returncode == 0, done.stdout
    return done.stdout


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """The project as a repository of its own."""
    need_tool("git")
    folder = tmp_path_factory.mktemp("project")
    shutil.copytree(ROOT / "grader", folder / "grader", ignore=shutil.ignore_patterns("*.pyc"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    succeed(COMMIT, folder)
    return folder


@pytest.fixture(scope="module")
def wheel(project, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", project], cwd=folder)
    [built] = folder.glob("*.whl")
    return built


@pytest.fixture(scope="module")
def students_machine(tmp_path_factory):
    return machine(tmp_path_factory.mktemp("student"))


def test_the_github_workflows_pass_actionlint():
    files = sorted(EXAMPLES.glob("github-*.yml"))
    done = subprocess.run([need_tool("actionlint"), *files], capture_output=True, text=True)
    assert (len(files), done.returncode, done.stdout) == (2, 0, "")


def test_the_wheel_that_we_write_has_the_files_of_a_built_one(wheel):
    with zipfile.ZipFile(wheel) as built, zipfile.ZipFile(BytesIO(build_wheel())) as ours:
        assert set(ours.namelist()) == set(built.namelist())


@dataclass
class Pipeline:
    """One service's workflows, after the instructor's job has packaged and a student has pushed."""

    service: str
    folder: Path
    course: Path
    work: Path
    staff_machine: dict
    install_command: str


@pytest.fixture(scope="module", params=["github", "gitlab"])
def pipeline(request, project, wheel, tmp_path_factory):
    """On GitHub the grader comes from a wheel, and on GitLab from a repository."""
    service = request.param
    folder = tmp_path_factory.mktemp(service)
    course = write_course(folder / "course", hidden=HIDDEN, template=STUBS).parent
    url = wheel.as_uri() if service == "github" else f"git+{project.as_uri()}"
    summary = str(folder / "staff-summary.md")
    staff = machine(
        folder / "staff", ASSIGNMENT="stats", GRADER_URL=url, GITHUB_STEP_SUMMARY=summary
    )
    install, *steps = commands(f"{service}-instructor", "package")
    assert shell("grader --version", course, staff).returncode == 127
    succeed("\n".join([install, *steps]), course, staff)
    work = write_tree(unpack(course / "out/kit.zip", folder / "submission"), WRONG)
    succeed(COMMIT, work)
    return Pipeline(service, folder, course, work, staff, install)


def test_the_instructors_workflow_packages_the_autograder(pipeline):
    assert (pipeline.course / "out/autograder.zip").is_file()


def test_the_students_workflow_reports_a_wrong_answer(pipeline, students_machine, tmp_path):
    work = shutil.copytree(pipeline.work, tmp_path / "work")
    summary = tmp_path / "summary.md"
    student = {**students_machine, "GITHUB_STEP_SUMMARY": str(summary)}
    checked = shell("\n".join(commands(f"{pipeline.service}-student", "check")), work, student)
    assert checked.returncode == 1 and (work / "feedback.html").is_file(), checked.stdout
    if pipeline.service == "github":
        assert "::error file=stats.py,line=5" in checked.stdout and "5 / 10" in summary.read_text()
    else:
        assert ElementTree.parse(work / "junit.xml").getroot().get("failures") == "1"


def test_the_instructors_workflow_grades_the_students_repository(pipeline):
    install, *steps = commands(f"{pipeline.service}-instructor", "grade")
    assert install == pipeline.install_command
    workspace = pipeline.folder if pipeline.service == "github" else pipeline.course
    staff = {**pipeline.staff_machine, "SUBMISSION_URL": pipeline.work.as_uri()}
    succeed("\n".join(steps), workspace, staff)
    assert json.loads((workspace / "out/results.json").read_text())["score"] == 15


def test_the_commands_of_the_guide_run(tmp_path):
    printed = run_page("ci", tmp_path)
    assert "::notice title=Score::52 / 52" in printed and '"withheld"' in printed
    assert {"slips", "junit.xml", "summary.md"} == {path.name for path in tmp_path.iterdir()}
