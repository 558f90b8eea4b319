"""A notebook stands for the source file of its name. All of these notebooks are synthetic."""

import json
import zipfile

import pytest
from courses import outcomes, run_grader, write_course, write_tree
from kits import unpack, unpacked_kit
from zip_samples import zipped

import grader
from grader import Grader, InputError, load_rubric, open_assignment
from grader.classroom.gradescope import grade_upload
from grader.intake.reader import take_submission
from grader.languages.python.notebooks.magics import as_python
from grader.reports.formats.github import github_annotations
from grader.reports.formats.html import feedback_page

TOTAL = 'def total(numbers):\n    """Add them up."""\n    return sum(numbers)'
LARGEST = 'def largest(numbers):\n    """Find the largest."""\n    return max(numbers)'
STUBS = "def total(numbers):\n    pass\n\n\ndef largest(numbers):\n    pass\n"
TESTS = """
    from stats import LIMIT, largest, total

    def test_total():
        assert total([1, 2, 3]) == 6

    def test_largest():
        assert largest([1, 5, 3]) == 5

    def test_limit():
        assert LIMIT == 3
"""
RULES = """
    [assignments.stats.structure]
    [assignments.stats.style]
    [assignments.stats.files]
    [assignments.stats.forbidden]
    imports = ["statistics"]
"""


def notebook(*cells, **metadata):
    """The first cell is text, so the first of `cells` is cell 2."""
    code = {"cell_type": "code", "metadata": {}, "execution_count": None, "outputs": []}
    listed = [{"cell_type": "markdown", "metadata": {}, "source": "# Lab"}]
    listed += [code | {"source": cell.splitlines(True)} for cell in cells]
    document = {"nbformat": 4, "nbformat_minor": 4, "metadata": metadata, "cells": listed}
    return json.dumps(document, indent=1).encode()


RIGHT = notebook(TOTAL, LARGEST, "LIMIT = 3")
STARTER = notebook("# Write it here.", STUBS)


@pytest.fixture(scope="module")
def rubric(tmp_path_factory):
    reference = {"stats.py": f"LIMIT = 3\n\n\n{TOTAL}\n\n\n{LARGEST}\n"}
    template = {"stats.py": STUBS, "stats.ipynb": STARTER}
    folder = tmp_path_factory.mktemp("course")
    path = write_course(folder, reference, TESTS, hidden=TESTS, template=template, tables=RULES)
    path.write_text(path.read_text().replace('"hidden"\n', '"hidden"\nisolation = "shared"\n'))
    return path


@pytest.fixture(scope="module")
def assignment(rubric):
    return open_assignment(load_rubric(rubric), "stats")


@pytest.fixture(scope="module")
def grade(assignment):
    with Grader(assignment) as warm:
        yield lambda data: warm.grade(take_submission("ann", {"stats.ipynb": data}, assignment))


def test_magics_errors_and_broken_cells_cost_nothing_in_either_isolation(grade):
    results = grade(
        notebook(
            '"""My lab."""\n%matplotlib inline\n!pip install ' + "numpy " * 30,
            "from __future__ import annotations\nimport not_installed\n" + TOTAL,
            "%%bash\nls -l",
            "print(total([1])\n",
            "raise SystemExit",
            "await total([])",
            "%%time\n" + LARGEST,
            "if total:\n    %ls\nLIMIT = (\n    7\n    % 4\n)",
        )
    )
    assert (results.score, results.findings) == (20, ())
    assert any(note.startswith("stats.ipynb, cell 5, line 1 is not") for note in results.notes)


def test_places_are_cells_and_rules_hold_beside_a_broken_cell(grade):
    wrong = "def largest(numbers):\n    return numbers[9]  # the last"
    results = grade(
        notebook(TOTAL + "  # " + "x" * 200, "def (", "import statistics", wrong, "LIMIT = 1 / 0")
    )
    expected = {"test_total": "passed", "test_largest": "error", "test_limit": "missing"}
    assert outcomes(results) == expected
    for suite in results.suites:
        _, largest, limit = (test.failure for test in suite.tests)
        frame = largest.traceback[-1]
        assert (frame.file, frame.line) == ("stats.ipynb, cell 5", 2)
        assert frame.code == "return numbers[9]  # the last"
        assert (limit.file, limit.line) == ("stats.ipynb, cell 6", 1)
    places = {finding.rule: (finding.file, finding.line) for finding in results.findings}
    assert places["forbidden-import"] == ("stats.ipynb, cell 4", 1)
    assert results.sources["stats.ipynb, cell 5"] == wrong + "\n"
    for report in (feedback_page(results), github_annotations(results)):
        assert "stats.ipynb, cell 5, line 2" in report
        assert "stats.ipynb, cell 4, line 1" in report


@pytest.mark.parametrize(
    "cell",
    [
        'text = """\n%d of them\n!\n"""',
        "same = (1\n        != 2)",
        "rest = 7 \\\n    % 4",
        "text = '(' # (\nwhat = 'why?'",
    ],
)
def test_python_that_looks_like_a_magic_is_left_alone(cell):
    assert as_python(f"{cell}\n!ls", "lab.py") == f"{cell}\n# skipped: !ls"


@pytest.mark.parametrize(
    ("cell", "python"),
    [
        ("%time x = 1", "x = 1"),
        ("  x = 1\n  len?", "x = 1\n# skipped: len?"),
        ("files = !ls 'a\nx = 1", "# skipped: files = !ls 'a\nx = 1"),
        ("%%writefile lab.py\nx = 1", "# skipped: %%writefile lab.py\nx = 1"),
        ("%%writefile other.py\nx = 1", "# skipped: %%writefile other.py\n# skipped: x = 1"),
    ],
)
def test_only_what_ipython_would_run_as_the_module_is_kept(cell, python):
    assert as_python(cell, "lab.py") == python


@pytest.mark.parametrize(
    ("tree", "graded", "rules"),
    [
        ({"stats.py": b"# By Ann\n" + STUBS.encode(), "stats.ipynb": RIGHT}, "stats.ipynb", []),
        ({"stats.py": TOTAL.encode(), "stats.ipynb": STARTER}, "stats.py", []),
        ({"stats.py": STUBS.encode(), "stats.ipynb": STARTER}, "stats.py", []),
        ({"stats-1.ipynb": b"\xef\xbb\xbf" + RIGHT.replace(b"\n", b"\r\n")}, "stats-1.ipynb", []),
        ({"stats.ipynb": STARTER, "Untitled.ipynb": RIGHT}, "Untitled.ipynb", ["wrong-name"]),
        ({"lab.zip": zipped({"lab/stats.ipynb": RIGHT})}, "lab.zip/lab/stats.ipynb", []),
    ],
)
def test_the_file_with_the_students_code_is_graded(assignment, tree, graded, rules):
    submission = take_submission("ann", tree, assignment)
    assert submission.origins["stats.py"] == graded
    assert [finding.rule for finding in submission.findings] == rules


@pytest.mark.parametrize(
    "data",
    [
        RIGHT[:200],
        b"",
        b"[]",
        b"[" * 100_000,
        b'{"nbformat": 99}',
        b'{"nbformat": 4, "metadata": {}, "cells": [{"cell_type": "code", "source": 7}]}',
        TOTAL.encode(),
        notebook(),
        notebook("total <- sum", kernelspec={"language": "R"}),
    ],
    ids=range(9),
)
def test_a_notebook_that_cannot_be_graded_is_named_and_is_no_zero(assignment, data):
    for beside in ({}, {"stats.py": STUBS.encode()}):
        with pytest.raises(InputError, match=r"`stats\.ipynb`"):
            take_submission("ann", {"stats.ipynb": data} | beside, assignment)


def test_two_different_notebooks_are_refused(assignment):
    tree = {"stats.ipynb": RIGHT, "stats (1).ipynb": notebook(TOTAL)}
    with pytest.raises(InputError, match="could each be"):
        take_submission("ann", tree, assignment)


def test_a_class_of_notebooks_is_graded_and_compared(rubric, tmp_path):
    source = f"LIMIT = 3\n\n\n{TOTAL}\n\n\n{LARGEST}\n"
    work = {"ann.ipynb": RIGHT, "bob/stats.py": source, "cy/stats.ipynb": RIGHT[:99]}
    folder = write_tree(tmp_path / "class", work)
    graded = grader.batch(folder, tmp_path / "out", rubric=rubric, jobs=1)
    assert {row.student: row.score for row in graded.students} == {"ann": 20, "bob": 20, "cy": None}
    done = run_grader("similarity", folder, "--out", tmp_path / "alike", cwd=tmp_path)
    assert "2 submissions" in done.stdout, done.stdout + done.stderr


def test_a_kit_checks_the_notebook_and_hands_it_in(rubric, tmp_path):
    kit = unpacked_kit(rubric, tmp_path / "kit")
    (kit / "stats.ipynb").write_bytes(RIGHT)
    done = run_grader("check", "--zip", tmp_path / "in.zip", cwd=kit)
    assert done.returncode == 0, done.stdout + done.stderr
    with zipfile.ZipFile(tmp_path / "in.zip") as handed_in:
        assert {name: handed_in.read(name) for name in handed_in.namelist()} == {
            "stats.ipynb": RIGHT
        }


def test_gradescope_shows_the_cell_of_a_failure(rubric, tmp_path):
    grader.package("gradescope", tmp_path / "autograder.zip", rubric=rubric)
    unpack(tmp_path / "autograder.zip", tmp_path / "source")
    wrong = notebook(TOTAL, "def largest(numbers):\n    return numbers[9]", "LIMIT = 3")
    write_tree(tmp_path / "submission", {"stats.ipynb": wrong})
    grade_upload(tmp_path, tmp_path / "source/course/rubric.toml")
    assert "stats.ipynb, cell 3, line 2" in (tmp_path / "results/results.json").read_text()
