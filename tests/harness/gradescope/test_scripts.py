"""The autograder zip, set up and run as Gradescope does: Python 3.10, under a temporary root."""

import json
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import jsonschema
import pytest
from courses import ROOT, need, need_tool, run_grader, write_tree
from kits import QUICK_PIP, run_page, shell, solve, unpack

VISIBILITY = {"enum": ["visible", "hidden", "after_due_date", "after_published"]}
TEXT_FORMAT = {"enum": ["text", "html", "simple_format", "md", "ansi"]}
DOCUMENTED = {
    "type": "object",
    "required": ["score", "tests"],
    "additionalProperties": False,
    "properties": {
        "score": {"type": "number", "minimum": 0},
        "output": {"type": "string", "maxLength": 100_000},
        "output_format": TEXT_FORMAT,
        "test_output_format": TEXT_FORMAT,
        "test_name_format": TEXT_FORMAT,
        "visibility": VISIBILITY,
        "stdout_visibility": VISIBILITY,
        "tests": {
            "type": "array",
            "items": {
                "type": "object",
                "additionalProperties": False,
                "properties": {
                    "name": {"type": "string"},
                    "score": {"type": "number"},
                    "max_score": {"type": "number"},
                    "status": {"enum": ["passed", "failed"]},
                    "output": {"type": "string", "maxLength": 100_000},
                    "visibility": VISIBILITY,
                },
            },
        },
    },
}
# Gradescope's default machine has 768 MB. The benchmark measures all processes together.
RUN = "ulimit -d 786432; exec ./run_autograder"


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    # The interpreter itself: a shim would not find its version under another name.
    ask = [need_tool("python3.10"), "-c", "import sys; print(sys.executable)"]
    python = os.path.realpath(subprocess.check_output(ask, text=True).strip())
    tools = tmp_path_factory.mktemp("tools")
    (tools / "python3").symlink_to(python)
    run_page("gradescope", tools)
    # Like /autograder, and unlike pytest's folders, this one is open to other users.
    with tempfile.TemporaryDirectory(prefix="autograder ") as name:
        folder = Path(name)
        folder.chmod(0o755)
        shutil.copy(unpack(tools / "autograder.zip", folder / "source") / "run_autograder", folder)
        environment = {**os.environ, **QUICK_PIP, "PATH": f"{tools}:/usr/bin:/bin"}
        setup = shell("bash source/setup.sh", folder, environment)
        assert setup.returncode == 0 and "The reference passes" in setup.stdout, setup.stdout
        yield folder


@pytest.fixture
def upload(root):
    for name in ("submission", "results"):
        shutil.rmtree(root / name, ignore_errors=True)
        (root / name).mkdir()
    (root / "submission_metadata.json").write_text('{"created_at": "2026-03-04T21:15:02-08:00"}')
    solve(root / "submission", "cribbage")
    return root / "submission"


def run(root, **variables):
    done = shell(RUN, root, {"PATH": "/usr/bin:/bin", **variables})
    return done, json.loads((root / "results/results.json").read_text())


def test_set_up_uses_python_3_10_and_does_the_reference_run(root):
    assert (root / "venv/lib/python3.10").is_dir()
    assert len(list((root / "cache/reference-runs").iterdir())) == 1


def test_results_have_the_documented_form_and_the_instructors_total(root, upload):
    shutil.copytree(ROOT / "examples/submissions/cribbage-slips", upload, dirs_exist_ok=True)
    done, results = run(root)
    assert done.returncode == 0, done.stdout
    assert "Hidden test test_hidden_runs.py::" in done.stdout
    jsonschema.validate(results, DOCUMENTED)
    tests = results["tests"]
    graded = run_grader("grade", upload, "--out", root / "out", "--json", cwd=ROOT)
    assert results["score"] == json.loads(graded.stdout)["score"] < 100
    assert sum(test["score"] for test in tests) == pytest.approx(results["score"])
    assert sum(test["max_score"] for test in tests) == pytest.approx(100)
    assert sum(t["max_score"] for t in tests if t["visibility"] == "after_published") == 48
    assert any(test["score"] < 0 and "`_size`" in test["output"] for test in tests)
    assert any(test["status"] == "failed" and "Hint:" in test["output"] for test in tests)
    assert "test_hidden" not in json.dumps(results) and results["stdout_visibility"] == "hidden"
    assert len(list((root / "cache/reference-runs").iterdir())) == 1


def test_without_landlock_or_mounts_a_submission_reads_nothing_of_the_course(root, upload):
    need(os.geteuid() == 0, "only root can run a submission as another user")
    secrets = [
        root / "source/course/tests/cribbage/test_hidden_set.py",
        root / "source/course/reference/cribbage/set.py",
        root / "results/results.json",
        root / "submission_metadata.json",
        *(root / "cache/reference-runs").iterdir(),
    ]
    assert all(path.exists() or path.parent.name == "results" for path in secrets)
    peek = f"""
for path in {list(map(str, secrets))!r}:
    try:
        open(path).close()
    except OSError:
        continue
    raise RuntimeError(path)
"""
    with (upload / "set.py").open("a") as file:
        file.write(peek)
    done, results = run(root, GRADER_SANDBOX_OFF="landlock,mount")
    assert "could not hide" not in done.stdout
    assert sum(test["score"] for test in results["tests"] if test["max_score"]) == pytest.approx(
        100
    )


def test_a_run_that_is_killed_leaves_results_with_no_score(root, upload):
    write_tree(root / "results", {"results.json": '{"score": 100}'})
    with subprocess.Popen(["./run_autograder"], cwd=root) as runner:
        while "not a zero" not in (root / "results/results.json").read_text():
            assert runner.poll() is None
            time.sleep(0.01)
        runner.kill()
    results = json.loads((root / "results/results.json").read_text())
    assert "autograder itself failed" in results["output"]
    assert not results.keys() & {"score", "tests"}


def test_a_fault_of_the_assignment_is_no_zero_and_shows_no_hidden_name(root, upload):
    test = root / "source/course/tests/cribbage/test_hidden_set.py"
    test.rename(test.with_suffix(".away"))
    try:
        done, results = run(root)
    finally:
        test.with_suffix(".away").rename(test)
    assert done.returncode == 2 and "test_hidden_set.py" in done.stdout
    assert "not a zero" in results["output"] and "test_hidden" not in json.dumps(results)
    assert not results.keys() & {"score", "tests"}
