"""What other code stored is never reused."""

import os
import shutil
import subprocess
import sys

import pytest
from courses import ROOT, STATS, write_course, write_tree


@pytest.fixture
def package(tmp_path):
    """A copy of the grader, which `run_python` uses."""
    ignore = shutil.ignore_patterns("__pycache__")
    return shutil.copytree(ROOT / "grader", tmp_path / "grader", ignore=ignore)


def run_python(package, program):
    done = subprocess.run(
        [sys.executable, "-c", program],
        cwd=package.parent,
        env={**os.environ, "PYTHONPATH": str(package.parent)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_an_edit_to_any_part_of_the_grader_changes_the_fingerprint(package):
    program = "from grader.fingerprint import code_fingerprint; print(code_fingerprint())"
    seen = [run_python(package, program)]
    assert run_python(package, program) == seen[0]
    files = [*package.glob("*.py"), *package.glob("*/__init__.py")]
    files += [min(package.rglob(pattern)) for pattern in ("*.java", "*.html", "*.css", "*.js")]
    for file in files:
        file.write_bytes(file.read_bytes() + b"\n")
        seen.append(run_python(package, program))
    assert len(set(seen)) == len(files) + 1


def test_a_regrade_after_an_upgrade_runs_the_submission_again(package, tmp_path):
    write_course(tmp_path / "course")
    write_tree(tmp_path / "class", {"ann/stats.py": STATS})
    program = (
        "import grader; results = grader.batch('class', 'out', rubric='course');"
        "print('ran', results.ran, 'reused', results.reused)"
    )
    assert run_python(package, program) == "ran 1 reused 0"
    assert run_python(package, program) == "ran 0 reused 1"
    with (package / "grading/grader.py").open("a") as file:
        file.write("# A fix.\n")
    assert run_python(package, program) == "ran 1 reused 0"
