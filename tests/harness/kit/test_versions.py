"""Work that is checked with one version of Python or of the JDK, and graded with another."""

import os
import sys
from pathlib import Path
from textwrap import dedent

import pytest
from courses import STATS, need, run_grader, write_course, write_tree
from kits import unpack, unpacked_kit
from portable_course import FILES, PROGRAMS, TESTS

import grader
from grader.intake.reader import take_submission
from grader.languages.python.other_versions import rejections

HERE = f"{sys.version_info.major}.{sys.version_info.minor}"
newer_python = pytest.mark.skipif(HERE == "3.10", reason="no older Python can grade")


@pytest.fixture(scope="module")
def assignment(tmp_path_factory):
    rubric = write_course(tmp_path_factory.mktemp("course"))
    return grader.open_assignment(grader.load_rubric(rubric), "stats")


def rejected(assignment, files, grading="3.10", installed="3.14"):
    tree = {name: dedent(text).lstrip("\n").encode() for name, text in files.items()}
    return rejections(assignment, take_submission("work", tree, assignment), grading, installed)


@pytest.mark.parametrize(
    ("source", "line", "words"),
    [
        ("import tomllib\ntomllib.loads('')", 1, "has no `tomllib`"),
        ("from typing import Self", 1, "has no `typing.Self`"),
        ("import itertools as it\n\nit.batched([], 2)", 3, "has no `itertools.batched`"),
        ("from math import *\ncbrt(8)", 2, "has no `math.cbrt`"),
        ("import os.path\nos.path.isjunction('')", 2, "has no `os.path.isjunction`"),
        ("class Node:\n    def next(self) -> Node: ...", 2, "`Node` is not defined at that point"),
        ("error = ExceptionGroup", 1, "`ExceptionGroup` is not defined"),
    ],
)
def test_what_an_older_python_lacks_is_named_once(assignment, source, line, words):
    [found] = rejected(assignment, {"stats.py": source})
    assert (found.file, found.line) == ("stats.py", line) and words in found.reason


@newer_python
def test_new_syntax_is_named(assignment):
    sources = {"try: pass\nexcept* ValueError: pass": "`except*`"}
    if sys.version_info >= (3, 12):  # Only a Python that can read these has to warn of them.
        sources['text = f"{" ".join("ab")}"'] = "quote"
        sources["type Numbers = list[int]"] = "`type`"
    for source, words in sources.items():
        assert words in rejected(assignment, {"stats.py": source})[0].reason


def test_what_a_newer_python_has_dropped_is_named(assignment):
    [found] = rejected(assignment, {"stats.py": "from ast import Num"}, "3.14", "3.10")
    assert "has no `ast.Num`" in found.reason


def test_code_that_runs_on_both_or_on_neither_is_not_named(assignment):
    source = """
        from __future__ import annotations
        import collections.abc, datetime, math, os.path, sys, numpy
        from typing import TYPE_CHECKING
        try:
            import tomllib
        except ImportError:
            tomllib = None
        if TYPE_CHECKING:
            from typing import Self
        root = math.cbrt if sys.version_info >= (3, 11) else None
        class Node(collections.abc.Sized):
            def next(self) -> Node:
                return datetime.datetime.now(), math.misspelt, undefined, numpy.batched
        def load(text) -> Self:
            return tomllib and tomllib.loads(text)
    """
    assert rejected(assignment, {"stats.py": source, "scratch.py": "import tomllib"}) == []


@newer_python
def test_a_kit_fails_work_that_the_grading_python_would_reject(tmp_path):
    rubric = write_course(tmp_path / "course", keys='language_version = "3.10"')
    kit = unpacked_kit(rubric, tmp_path / "kit")
    assert "graded with Python 3.10" in (kit / "README.md").read_text()
    write_tree(kit, {"stats.py": f"import sums\n{dedent(STATS)}", "sums.py": "import tomllib"})
    done = run_grader("check", cwd=kit)
    said = " ".join(done.stdout.split())
    assert done.returncode == 1
    assert f"sums.py:1 works with your Python {HERE}, but would fail in grading" in said
    assert "which uses Python 3.10. Its standard library has no `tomllib`." in said


def test_a_kit_names_this_python_by_default_and_its_tests_reach_files_and_scripts(tmp_path):
    """`under_wine.py` checks the same kit on Windows."""
    write_tree(tmp_path / "course", FILES)
    kit = unpacked_kit(write_course(tmp_path / "course", PROGRAMS, TESTS), tmp_path / "kit")
    assert grader.load_rubric(kit).table.assignments["stats"].language_version == HERE
    results = grader.check(kit)
    assert (results.score, results.problems, results.notes) == (10, (), ())


def test_packaging_and_gradescope_warn_if_the_kit_names_another_python(tmp_path):
    rubric = write_course(tmp_path / "course", keys='language_version = "3.99"')
    [warning] = grader.package("gradescope", tmp_path / "it.zip", rubric=rubric).warnings
    assert "Python 3.99 grades" in warning and 'language_version = "3.10"' in warning
    source = unpack(tmp_path / "it.zip", tmp_path / "source")
    assert "for name in python3.99 python3 " in (source / "setup.sh").read_text()
    copy = source / "course/rubric.toml"
    done = run_grader("gradescope", tmp_path, "--rubric", copy, "--prepare")
    assert f"grades with Python {HERE}, and the kit says 3.99" in done.stderr
    work = write_tree(tmp_path / "work", {"stats.py": "import from_the_future"})
    [note] = grader.grade(work, rubric=copy).notes
    assert f"ran with Python {HERE}, and the assignment is meant for Python 3.99" in note


@pytest.mark.parametrize("version", ['"3.9"', '"3.12.1"', '"17"', '""', "3.10"])
def test_a_version_that_cannot_grade_is_refused(tmp_path, version):
    rubric = write_course(tmp_path, keys=f"language_version = {version}")
    with pytest.raises(grader.AssignmentError, match="language_version"):
        grader.load_rubric(rubric)


def test_a_newer_jdk_names_what_the_grading_one_lacks(tmp_path):
    homes = [os.environ.get("NEWER_JDK", ""), *Path("/usr/lib/jvm").glob("*-2[1-9]-*")]
    newer = [Path(home, "bin") for home in homes if home and Path(home, "bin/javac").exists()]
    need(newer, "NEWER_JDK does not name a JDK of version 21 or later")
    code = "public class Stats {{\n    public static int first() {{ return {}; }}\n}}\n"
    tests = "from stats import Stats\ndef test_first(): assert Stats.first() == 4"
    keys = 'language = "java"\nlanguage_version = "17"'
    files = {"Stats.java": code.format("java.util.List.of(4).get(0)")}
    rubric = write_course(tmp_path / "course", files, tests, keys=keys)
    work = {"Stats.java": code.format("java.util.List.of(4).getFirst()")}
    path = {"PATH": f"{newer[0]}{os.pathsep}{os.environ['PATH']}"}
    done = run_grader("check", write_tree(tmp_path / "work", work), "--rubric", rubric, env=path)
    said = " ".join(done.stdout.split())
    assert done.returncode == 1, done.stderr
    assert "Stats.java:2 works with your JDK" in said and "which uses JDK 17" in said
    assert "getFirst()" in said
