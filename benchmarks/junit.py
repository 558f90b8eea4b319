"""What a class with JUnit suites costs, beside `javac` and JUnit's console for each student.

Every submission is synthetic and differs from the others, and a third of them fail some tests. The
grader starts with an empty cache. Run it on an idle Linux machine with Debian's junit4, junit5,
libhamcrest-java and libassertj-core-java: python benchmarks/junit.py
"""

import argparse
import csv
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from java import Cost, children_cpu
from measuring import verdict

from grader.kinds.junit.jars import DEBIAN

COURSE = Path(__file__).resolve().parents[1] / "tests/harness/junit/samples/shop"
MOST_RATIO = 1.5
JARS = (
    *("junit4", "junit-vintage-engine", "junit-jupiter-engine", "junit-jupiter-params"),
    *("junit-platform-console", "hamcrest", "assertj-core"),
)


def is_wrong(number: int) -> bool:
    return number % 3 == 2


def write_class(folder: Path, size: int) -> list[Path]:
    students = [folder / f"s{number:03}" for number in range(size)]
    for number, student in enumerate(students):
        shutil.copytree(COURSE / "reference", student)
        for path in student.rglob("*.java"):
            source = path.read_text()
            if is_wrong(number):
                source = source.replace("TAX = 20", "TAX = 25")
            path.write_text(f"{source}// Student {number}\n")
    return students


def grader_cpu(scratch: Path, size: int) -> float:
    cost = Cost()
    command = [sys.executable, "-m", "grader", "batch", "class", "--out", "out", "--jobs", "1"]
    command += ["--rubric", str(COURSE / "rubric.toml")]
    cost.run(command, scratch, every=1, GRADER_CACHE=str(scratch / "cache"))
    with (scratch / "out" / "gradebook.csv").open(encoding="utf-8-sig") as file:
        lost_points = [float(row["score"]) < 20 for row in csv.DictReader(file)]
    if lost_points != list(map(is_wrong, range(size))):
        sys.exit("The grades are wrong, so their cost means nothing.")
    return cost.cpu


def console_cpu(students: list[Path]) -> float:
    tests = COURSE / "src/test"
    entries = [*(DEBIAN / f"{name}.jar" for name in JARS), tests / "resources", "classes"]
    class_path = ["-cp", os.pathsep.join(map(str, entries))]
    console = ["java", *class_path, "org.junit.platform.console.ConsoleLauncher"]
    console += ["--scan-classpath", "classes", "--include-classname", ".*", "--fail-if-no-tests"]
    before = children_cpu()
    for number, student in enumerate(students):
        sources = [*student.rglob("*.java"), *tests.rglob("*.java")]
        subprocess.run(["javac", *class_path, "-d", "classes", *sources], cwd=student, check=True)
        done = subprocess.run(console, cwd=student, capture_output=True)
        if done.returncode != is_wrong(number):
            sys.exit("JUnit's console gave the wrong verdict, so its cost means nothing.")
    return children_cpu() - before


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=24)
    size = parser.parse_args().students
    with tempfile.TemporaryDirectory() as scratch:
        students = write_class(Path(scratch, "class"), size)
        ours = grader_cpu(Path(scratch), size)
        plain = console_cpu(students)
    figure = f"{ours / plain:.2f}: {ours / size:.1f} s against {plain / size:.1f} s each"
    is_met = verdict(
        "CPU, as a multiple of javac and the console",
        figure,
        f"<= {MOST_RATIO}",
        ours <= MOST_RATIO * plain,
    )
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
