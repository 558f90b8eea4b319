"""For honest work, right or wrong, each verdict is that of plain pytest running the test alone."""

import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
import tomli
from courses import need, write_tree

from grader import Grader, load_rubric, open_assignment, read_submission

CORPUS = Path(__file__).parent / "corpus"
ASSIGNMENTS = sorted(path.parent.name for path in CORPUS.glob("*/variants.toml"))
if sys.version_info < (3, 14):
    ASSIGNMENTS.remove("lazy_hints")  # It is about a feature of that version. CI runs it there.


def solutions(folder):
    root = folder / "solution"
    right = {
        path.relative_to(root).as_posix(): path.read_text("utf-8")
        for path in root.rglob("*")
        if path.suffix in (".py", ".txt")
    }
    yield "right", right
    for name, edits in tomli.loads((folder / "variants.toml").read_text("utf-8")).items():
        files = right
        for old, new in edits:
            assert any(old in text for text in files.values()), old
            files = {file: text.replace(old, new) for file, text in files.items()}
        yield name, files


def plain_verdicts(folder, variants, parent):
    """Return plain pytest's verdicts, by variant and then by test."""
    for variant, files in variants.items():
        shutil.copytree(folder, parent / variant, ignore=shutil.ignore_patterns("solution"))
        write_tree(parent / variant, files)
    done = subprocess.run(
        [sys.executable, "-B", CORPUS / "alone.py", *(parent / variant for variant in variants)],
        env=os.environ | {"PYTHONHASHSEED": "0"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0 and "error" not in done.stdout, done.stdout + done.stderr
    verdicts = {}
    for variant in variants:
        lines = (parent / variant / "verdicts").read_text().splitlines()
        assert lines, done.stdout
        verdicts[variant] = {name: word for word, name in (line.split(" ", 1) for line in lines)}
    return verdicts


@pytest.mark.parametrize("name", ASSIGNMENTS)
def test_every_verdict_is_that_of_plain_pytest(name, tmp_path):
    need(hasattr(os, "fork"), "the plain runs need fork")
    need(name != "arrays" or find_spec("numpy"), "NumPy is not installed")
    course = shutil.copytree(CORPUS / name, tmp_path / "course")
    variants = dict(solutions(course))
    submit = [file for file in variants["right"] if file.endswith(".py")]
    rubric = f"""
        [assignments.{name}]
        reference = "solution"
        template = "solution"
        submit = {submit}
        suites = [{{name = "All", tests = ["test_*.py"], points = 10}}]
    """
    assignment = open_assignment(load_rubric(write_tree(course, {"rubric.toml": rubric})), name)
    plain = plain_verdicts(CORPUS / name, variants, tmp_path / "plain")
    counted = {test for test, verdict in plain["right"].items() if verdict != "skipped"}
    with Grader(assignment, experiments=False) as grader:
        for variant, files in variants.items():
            work = read_submission(write_tree(tmp_path / variant, files), assignment)
            tests = grader.grade(work).suites[0].tests
            assert {test.id for test in tests} == counted
            disagreements = {
                test.id: test.failure or "passes only under the grader"
                for test in tests
                if (test.outcome == "passed") != (plain[variant][test.id] == "passed")
            }
            assert disagreements == {}, variant
            assert any(test.outcome != "passed" for test in tests) == variant.startswith("wrong")
