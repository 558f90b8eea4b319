"""How fast `grader batch` is: against plain pytest, with two jobs, and at ten times the size.

Every submission is synthetic and differs from the others, and every run starts with an empty
cache and class folder. Experiments are off unless a row says otherwise.
Run it on an idle machine: python benchmarks/batch.py
"""

import argparse
import contextlib
import csv
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from measuring import megabytes, verdict, write
from msgspec.structs import replace

from grader.results import load_results
from grader.rubric.load import load_rubric, open_assignment
from grader.rubric.model import Assignment

sys.path.append(str(Path(__file__).parents[1] / "tests" / "harness"))
from mistake_set import read_mistakes

ROOT = Path(__file__).resolve().parents[1]
TESTS = 40
WITH_MISTAKES = "with-mistakes"
RUBRIC = """[assignments.steps]
reference = "reference"
template = "reference"
submit = ["steps.py"]

[[assignments.steps.suites]]
name = "Steps"
tests = ["test_steps.py"]
points = 40
"""


def small_course(folder: Path) -> Assignment:
    functions = (f"def step_{n}(numbers):\n    return sum(numbers) + {n}\n" for n in range(TESTS))
    tests = (
        f"def test_{n}():\n    assert steps.step_{n}([1, 2, 3]) == {6 + n}\n" for n in range(TESTS)
    )
    write(folder / "reference", {"steps.py": "\n\n".join(functions).encode()})
    source = "\n\n".join(["import steps\n", *tests])
    write(folder, {"rubric.toml": RUBRIC.encode(), "test_steps.py": source.encode()})
    return open_assignment(load_rubric(folder), "steps")


def make_class(folder: Path, assignment: Assignment, size: int) -> Path:
    """In the small course, every other student gets one function wrong."""
    assert assignment.reference
    for number in range(size):
        files = dict(assignment.provided)
        for name in assignment.table.submit:
            source = assignment.reference[name]
            if assignment.name == "steps" and number % 2:
                source = source.replace(b"+ %d\n" % (number // 2 % TESTS), b"- 1\n")
            files[name] = source + b"\n\n_STUDENT = %d\n" % number
        write(folder / f"s{number:04}", files)
    return folder


def class_with_mistakes(folder: Path, assignment: Assignment, size: int) -> Path:
    """Every other student has the next of the labelled mistakes. The rest are right.

    Endless loops are left out, because the wait for them would hide the cost of diagnosis.
    """
    mistakes = []
    for each in read_mistakes():
        if each.assignment == assignment.name and not any(edit.loops for edit in each.edits):
            mistakes.append(each)
    for number in range(size):
        mistake = mistakes[number // 2 % len(mistakes)]
        student = folder / f"s{number:04}"
        (mistake if number % 2 else replace(mistake, edits=())).write(student)
        with next(student.rglob(assignment.table.submit[0])).open("a") as file:
            file.write(f"\n\n_STUDENT = {number}\n")
    return folder


def time_batch(
    folder: Path, assignment: Assignment, jobs: int, experiments: bool = False
) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "out")
        command = [sys.executable, "-m", "grader", "batch", str(folder), "--out", str(out)]
        command += ["--rubric", str(assignment.rubric), "--assignment", assignment.name]
        command += ["--jobs", str(jobs), "--require-sandbox"]
        command.append("--experiments" if experiments else "--no-experiments")
        environment = {**os.environ, "GRADER_CACHE": str(Path(scratch, "cache"))}
        start, peak = time.perf_counter(), 0.0
        with Path(scratch, "log").open("w+") as log:
            run = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
            while run.poll() is None:
                peak = max(peak, megabytes(psutil.Process(run.pid)))
                with contextlib.suppress(subprocess.TimeoutExpired):
                    run.wait(1)
            seconds = time.perf_counter() - start
            log.seek(0)
            assert run.returncode == 0, log.read()
        check(out, assignment, folder)
    return seconds, peak


def check(out: Path, assignment: Assignment, folder: Path) -> None:
    """A fast run counts only if it is right."""
    with (out / "gradebook.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == len(os.listdir(folder))
    for number, row in enumerate(rows):
        lost = number % 2 if assignment.name == "steps" else 0
        earned = sum(float(row[suite.name]) for suite in assignment.table.suites)
        if folder.name == WITH_MISTAKES and number % 2:
            assert earned < float(row["max_score"]), row
        else:
            assert earned == float(row["max_score"]) - lost, row
    assert load_results(out / "students" / "s0000" / "results.json").sandbox.files_hidden


def time_pytest(folder: Path, assignment: Assignment, sample: int) -> float:
    """Seconds for one student. pytest loads no plugins, and keeps its compiled tests."""
    students = sorted(folder.iterdir())[:sample]
    tests = [str(path) for paths in assignment.test_files.values() for path in paths]
    command = [sys.executable, "-m", "pytest", "-q", "-c", os.devnull, "-p", "no:cacheprovider"]
    command += ["--rootdir", str(assignment.root), "--disable-warnings", *tests]
    with tempfile.TemporaryDirectory() as scratch:
        environment = {**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        copies = [shutil.copytree(each, Path(scratch, each.name)) for each in students]
        start = time.perf_counter()
        for copy in copies:
            done = subprocess.run(command, cwd=copy, env=environment, capture_output=True)
            assert done.returncode in (0, 1) and b" passed" in done.stdout, done.stdout.decode()
        return (time.perf_counter() - start) / len(copies)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--students", type=int, default=200, help="size of the usual class")
    add("--large", type=int, default=2000, help="size of the large class; 0 leaves it out")
    add("--shipped", type=int, default=100, help="class size for the shipped assignments, or 0")
    add("--mixed", type=int, default=30, help="size of their classes with mistakes, or 0")
    add("--pytest-sample", type=int, default=20, help="students that plain pytest is timed on")
    options = parser.parse_args()
    met = []

    def against_pytest(folder: Path, assignment: Assignment, size: int, goal: int) -> float:
        plain = time_pytest(folder, assignment, options.pytest_sample)
        seconds, _ = time_batch(folder, assignment, jobs=1)
        # Before and after, because a shared machine's speed drifts.
        plain = (plain + time_pytest(folder, assignment, options.pytest_sample)) / 2
        ratio = plain * size / seconds
        figure = f"{ratio:.2f}x ({1000 * seconds / size:.0f} against {1000 * plain:.0f} ms each)"
        what = f"{assignment.name}, {size} students, against pytest"
        met.append(verdict(what, figure, f">= {goal}x", ratio >= goal))
        return seconds

    def cost_of_experiments(folder: Path, assignment: Assignment, without: float) -> None:
        seconds, _ = time_batch(folder, assignment, jobs=1, experiments=True)
        figure = f"{seconds / without:.2f}x ({seconds:.1f} against {without:.1f} s)"
        what = f"{assignment.name}, with experiments against without"
        met.append(verdict(what, figure, "<= 2x", seconds <= 2 * without))

    with tempfile.TemporaryDirectory() as scratch:
        steps = small_course(Path(scratch, "course"))
        usual = make_class(Path(scratch, "usual"), steps, options.students)
        one = against_pytest(usual, steps, options.students, goal=3)
        cost_of_experiments(usual, steps, one)
        two, _ = time_batch(usual, steps, jobs=2)
        figure = f"{one / two:.2f}x ({two:.1f} against {one:.1f} s)"
        met.append(verdict("two jobs against one", figure, ">= 1.7x", one / two >= 1.7))
        if options.large:
            large = make_class(Path(scratch, "large"), steps, options.large)
            seconds, peak = time_batch(large, steps, jobs=2)
            growth = (seconds / options.large) / (two / options.students)
            what = f"time each, {options.large} against {options.students} students"
            met.append(
                verdict(what, f"{growth:.2f}x ({seconds:.1f} s)", "<= 1.15x", growth <= 1.15)
            )
            what = f"memory of all processes, {options.large} students"
            met.append(verdict(what, f"{peak:.0f} MB", "< 500 MB", peak < 500))
        rubric = load_rubric(ROOT)
        for name in ("cribbage", "cards") if options.shipped else ():
            shipped = open_assignment(rubric, name)
            folder = make_class(Path(scratch, name), shipped, options.shipped)
            against_pytest(folder, shipped, options.shipped, goal=1)
        for name in ("cribbage", "cards") if options.mixed else ():
            shipped = open_assignment(rubric, name)
            folder = Path(scratch, f"{name}-2", WITH_MISTAKES)
            class_with_mistakes(folder, shipped, options.mixed)
            cost_of_experiments(folder, shipped, time_batch(folder, shipped, jobs=1)[0])
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
