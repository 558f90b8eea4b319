"""What grading 20 input cases costs, beside starting Python once for each.

The program and its cases are synthetic. The grader is warm, as it is for each student of a class.
Run it on an idle machine: python benchmarks/io_cases.py
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measuring import verdict, write

import grader

CASES = 20
PROGRAM = b"print(sum(map(int, input().split())))\n"
RUBRIC = b"""
[assignments.add]
reference = "reference"
template = "template"
submit = ["add.py"]

[[assignments.add.suites]]
name = "Console"
kind = "io"
run = "add.py"
tests = ["cases"]
points = 20
"""


def write_course(folder: Path) -> None:
    write(folder, {"rubric.toml": RUBRIC})
    write(folder / "reference", {"add.py": PROGRAM})
    write(folder / "template", {"add.py": b"raise NotImplementedError\n"})
    for number in range(CASES):
        case = {f"{number}.in": b"%d 1\n" % number, f"{number}.out": b"%d\n" % (number + 1)}
        write(folder / "cases", case)


def start_python_for_each(folder: Path) -> float:
    """The baseline is flattered: it confines nothing and compares nothing."""
    command = [sys.executable, str(folder / "reference/add.py")]
    began = time.perf_counter()
    for case in (folder / "cases").glob("*.in"):
        subprocess.run(command, input=case.read_bytes(), capture_output=True, check=True)
    return time.perf_counter() - began


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeat", type=int, default=15)
    repeat = parser.parse_args().repeat
    graded = []
    started = []
    with tempfile.TemporaryDirectory() as temporary:
        os.environ["GRADER_CACHE"] = os.path.join(temporary, "cache")
        folder = Path(temporary, "course")
        write_course(folder)
        assignment = grader.open_assignment(grader.load_rubric(folder), "add")
        submission = grader.read_submission(folder / "reference", assignment)
        with grader.Grader(assignment) as warm:
            warm.baseline()
            for _ in range(repeat):
                began = time.perf_counter()
                results = warm.grade(submission)
                graded.append(time.perf_counter() - began)
                assert results.score == CASES
                started.append(start_python_for_each(folder))
    ours = statistics.median(graded)
    theirs = statistics.median(started)
    figure = f"{ours * 1000:.0f} ms against {theirs * 1000:.0f} ms: {ours / theirs:.2f} times"
    is_met = verdict(f"{CASES} cases, beside {CASES} starts", figure, "at most 1", ours <= theirs)
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
