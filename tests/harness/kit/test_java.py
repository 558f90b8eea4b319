"""The same kit and the same autograder, for an assignment in Java."""

import os
import sys
import zipfile

import pytest
from courses import need_tool, run_grader, write_course, write_tree
from kits import shell, unpack, unpacked_kit

import grader

STATS = "public class Stats {{ public static int twice(int n) {{ {body} }} }}\n"
TESTS = "from stats import Stats\n\ndef test_twice():\n    assert Stats.twice(4) == 8\n"


@pytest.fixture(scope="module")
def rubric(tmp_path_factory):
    need_tool("javac")
    return write_course(
        tmp_path_factory.mktemp("java"),
        {"Stats.java": STATS.format(body="return 2 * n;")},
        TESTS,
        template={"Stats.java": STATS.format(body="throw new UnsupportedOperationException();")},
        keys='language = "java"\nfiles.deduction = 1',
    )


@pytest.fixture(scope="module")
def kit(rubric, tmp_path_factory):
    """The kit, with a student's solution and a compiled class as an IDE lays them out."""
    work = {
        "src/Stats.java": STATS.format(body="return Sums.add(n, n);"),
        "src/Sums.java": "class Sums { static int add(int a, int b) { return a + b; } }\n",
        "bin/Stats.class": b"\xca\xfe\xba\xbe",
    }
    return write_tree(unpacked_kit(rubric, tmp_path_factory.mktemp("student") / "kit"), work)


def test_a_java_kits_readme_asks_for_a_jdk(kit):
    assert "a JDK, version 17 or later" in (kit / "README.md").read_text()


def test_a_java_kit_checks_and_zips_the_sources(kit):
    done = run_grader("check", "--zip", cwd=kit)
    assert done.returncode == 0, done.stdout
    with zipfile.ZipFile(kit / "submission.zip") as archive:
        assert sorted(archive.namelist()) == ["Stats.java", "Sums.java"]


def test_a_java_kit_says_why_pytest_cannot_run(kit):
    plain = shell(f'"{sys.executable}" -m pytest', kit)
    assert plain.returncode and "in Java. Run `grader check` instead" in plain.stdout


def test_gradescopes_set_up_asks_for_a_jdk_where_there_is_only_an_old_one(rubric, tmp_path):
    grader.package("gradescope", tmp_path / "it.zip", rubric=rubric)
    unpack(tmp_path / "it.zip", tmp_path / "source")
    stand_ins = {"javac": "echo javac 11.0.2", "apt-get": 'echo "apt-get $*"; [ "$1" = update ]'}
    tools = write_tree(tmp_path / "bin", {k: f"#!/bin/sh\n{v}\n" for k, v in stand_ins.items()})
    for tool in tools.iterdir():
        tool.chmod(0o755)
    (tools / "python3").symlink_to(os.path.realpath(sys.executable))
    setup = shell("source/setup.sh", tmp_path, {"PATH": f"{tools}:/usr/bin:/bin"})
    asked = [line.split()[-1] for line in setup.stdout.splitlines() if " install " in line]
    assert asked == ["openjdk-17-jdk-headless", "default-jdk-headless"]
    assert setup.returncode == 1 and not (tmp_path / "venv").exists()
