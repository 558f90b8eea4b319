"""Small synthetic courses for the grader's tests, and the real command to run on them."""

import contextlib
import functools
import os
import shutil
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest

ROOT = Path(__file__).resolve().parents[2]

STATS = """
    def total(numbers):
        return sum(numbers)

    def largest(numbers):
        return max(numbers)
"""
STATS_TESTS = """
    from stats import largest, total

    def test_total():
        assert total([1, 2, 3]) == 6

    def test_largest():
        assert largest([1, 5, 3]) == 5
"""


def write_tree(folder, files):
    """Write `{relative path: text or bytes}` under `folder`. Text is dedented."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        data = dedent(content).lstrip("\n").encode() if isinstance(content, str) else content
        path.write_bytes(data)
    return folder


def write_course(
    folder, reference=None, tests=STATS_TESTS, *, hidden=None, template=None, keys="", tables=""
):
    """Write the assignment `stats`, with 10 points a suite, and return its rubric's path.

    `keys` go into the assignment's table, and `tables` at the end of the rubric.
    """
    reference = reference or {"stats.py": STATS}
    suites = [("Visible", "visible", tests)] + ([("Hidden", "hidden", hidden)] if hidden else [])
    rubric = (
        '[assignments.stats]\nreference = "reference"\ntemplate = "template"\n'
        f"submit = {list(reference)!r}\n{dedent(keys)}\n"
    )
    for name, visibility, source in suites:
        write_tree(folder, {f"tests/test_{visibility}.py": source})
        rubric += (
            f'[[assignments.stats.suites]]\nname = "{name}"\npoints = 10\n'
            f'tests = ["tests/test_{visibility}.py"]\nvisibility = "{visibility}"\n'
        )
    write_tree(folder / "reference", reference)
    write_tree(folder / "template", template or reference)
    write_tree(folder, {"rubric.toml": rubric + dedent(tables)})
    return folder / "rubric.toml"


def run_grader(*arguments, cwd=None, env=None):
    """Run the real command."""
    return subprocess.run(
        [sys.executable, "-m", "grader", *map(str, arguments)],
        cwd=cwd,
        env={**os.environ, **(env or {})},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )


def outcomes(results):
    """Each test's outcome, by its name without the file."""
    return {
        test.id.partition("::")[2]: test.outcome for suite in results.suites for test in suite.tests
    }


def need(condition, reason):
    """Skip for something that a user's machine may lack. CI must have it."""
    if not condition:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@functools.cache
def find_tool(name):
    """The tool's path, if it runs. A version manager leaves shims on PATH that do not."""
    path = shutil.which(name)
    if path is None:
        return None
    try:
        done = subprocess.run([path, "--version"], stdin=subprocess.DEVNULL, capture_output=True)
    except OSError:
        return None
    return path if done.returncode == 0 else None


def need_tool(name):
    path = find_tool(name)
    need(path, f"{name} is not on PATH, or does not run")
    return path


def tests_by_name(results):
    return {test.id.partition("::")[2]: test for suite in results.suites for test in suite.tests}


tests_by_name.__test__ = False


@contextlib.contextmanager
def grading(rubric):
    """A function that grades `{file: source}` against the course of `write_course`."""
    from grader import Grader, load_rubric, open_assignment
    from grader.intake.reader import take_submission

    assignment = open_assignment(load_rubric(rubric), "stats")

    def grade(files):
        files = {"stats.py": files} if isinstance(files, str) else files
        tree = {name: dedent(source).lstrip("\n").encode() for name, source in files.items()}
        return grader.grade(take_submission("student", tree, assignment))

    with Grader(assignment, experiments=False) as grader:
        yield grade
