"""The commands on a Java assignment, and without a JDK. The kit has tests of its own."""

import csv
import json
import os

import pytest
from courses import run_grader, write_course, write_tree
from java_courses import java_course

SOURCE = """
    public class Stats {
        public static int total(int[] numbers) {
            int sum = 0;
            for (int number : numbers) {
                if (number != 0) {
                    sum += number;
                }
            }
            return numbers.length == 0 ? 0 : sum;
        }
    }
"""
STUB = """
    public class Stats {
        public static int total(int[] numbers) {
            throw new UnsupportedOperationException();
        }
    }
"""
TESTS = """
    from stats import total

    def test_total():
        assert total([1, 2, 3]) == 6
"""


@pytest.fixture
def course(tmp_path):
    java_course(tmp_path, {"Stats.java": SOURCE}, TESTS, template={"Stats.java": STUB})
    work = {
        "ada/src/Stats.java": SOURCE,
        "bo/Stats.java": SOURCE.replace("sum", "tally"),
        "cy/Stats.java": STUB.replace(";", ""),
    }
    write_tree(tmp_path / "class", work)
    return tmp_path


def rows(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_a_class_is_graded_and_compared(course):
    assert run_grader("batch", "class", "--out", "out", "-j1", cwd=course).returncode == 0
    scores = {row["student"]: row["score"] for row in rows(course / "out" / "gradebook.csv")}
    assert scores == {"ada": "10", "bo": "10", "cy": "0"}
    assert "CompileError" in (course / "out/students/cy/feedback.html").read_text(encoding="utf-8")
    assert run_grader("similarity", "class", "--out", "out", cwd=course).returncode == 0
    first = rows(course / "out" / "similarity.csv")[0]
    assert {first["a"], first["b"]} == {"ada", "bo"}


def test_validate_shows_a_template_that_does_the_work(course):
    write_tree(course / "template", {"Stats.java": STUB.replace("throw new Un", "return 6; //")})
    done = run_grader("validate", "--repeat", "1", "--strict", cwd=course)
    assert done.returncode == 1
    assert "test_total" in done.stdout


def test_without_a_jdk_nobody_gets_a_zero_and_python_is_still_graded(course, tmp_path_factory):
    bare = {"PATH": os.devnull, "JAVA_HOME": ""}
    done = run_grader("grade", "class/ada", "--out", "out", cwd=course, env=bare)
    assert done.returncode == 2
    assert "no JDK was found" in done.stderr
    assert not (course / "out" / "results.json").exists()
    python = write_course(tmp_path_factory.mktemp("python")).parent
    assert run_grader("grade", "reference", "--out", "out", cwd=python, env=bare).returncode == 0
    assert json.loads((python / "out" / "results.json").read_bytes())["score"] == 10


def test_an_old_jdk_is_named(course):
    home = write_tree(
        course / "jdk", {"release": 'JAVA_VERSION="1.8.0_392"', "bin/java": "", "bin/javac": ""}
    )
    for program in (home / "bin").iterdir():
        program.chmod(0o755)
    done = run_grader(
        "grade", "class/ada", "--out", "out", cwd=course, env={"PATH": str(home / "bin")}
    )
    assert done.returncode == 2
    assert "is version 1.8.0_392. Install JDK 17 or later" in done.stderr
