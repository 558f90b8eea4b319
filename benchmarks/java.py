"""What grading a Java class costs, beside `javac` and `java` started once for each student.

Every submission is synthetic and differs from the others, and a third of them have a mistake. Each
run starts with an empty cache. It also times a submission in which every method loops.
Run it on an idle Linux machine with two cores: python benchmarks/java.py
"""

import argparse
import contextlib
import csv
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import psutil
from measuring import verdict, write

from grader import load_results
from grader.rubric.load import load_rubric, open_assignment
from grader.rubric.model import Assignment

ROOT = Path(__file__).resolve().parents[1]
MOST_SECONDS, MOST_MEGABYTES = 3, 512
MOST_LOOPING_SECONDS = 60
LOOP = b" for (long end = System.nanoTime() + 60_000_000_000L; System.nanoTime() < end; ) { }"
# The baseline is flattered: its tester makes one check, and nothing is confined or inspected.
COURSES = {
    "cribbage-java": (
        (b"getFifteenRank();", b"getRunRank();"),
        'Card[] hand = {new Card("H", "4"), new Card("H", "2"), new Card("C", "K"), '
        'new Card("C", "3"), new Card("D", "9")}; new Counter(hand, hand[4]).countPoints();',
    ),
    "cards-java": (
        (b"while (aces", b"if (aces"),
        "Deck deck = new Deck(); new BlackjackHand(deck.draw(), deck.draw()).getValue();",
    ),
}


@dataclass
class Cost:
    cpu: float = 0
    wall: float = 0
    megabytes: float = 0
    """The largest that any one JVM was seen to be."""

    def run(self, command: list[str], folder: Path, every: float = 0.02, **variables: str) -> None:
        before, began = children_cpu(), time.perf_counter()
        process = psutil.Popen(
            command, cwd=folder, env={**os.environ, **variables}, stdout=subprocess.DEVNULL
        )
        while process.poll() is None:
            self.megabytes = max([self.megabytes, *jvm_sizes(process)])
            with contextlib.suppress(psutil.TimeoutExpired):
                process.wait(every)
        if process.returncode:
            sys.exit(f"{command[0]} failed.")
        self.cpu += children_cpu() - before
        self.wall += time.perf_counter() - began


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def jvm_sizes(process: psutil.Process) -> Iterator[float]:
    with contextlib.suppress(psutil.Error):
        for each in [process, *process.children(recursive=True)]:
            with contextlib.suppress(psutil.Error):
                if each.name().startswith("java"):
                    yield each.memory_info().rss / 2**20


def write_class(folder: Path, assignment: Assignment, size: int) -> list[Path]:
    assert assignment.reference
    mistake = COURSES[assignment.name][0]
    students = [folder / f"s{number:03}" for number in range(size)]
    for number, student in enumerate(students):
        student.mkdir(parents=True)
        for name, source in assignment.reference.items():
            if name in assignment.table.submit:
                source = source.replace(*mistake) if number % 3 == 0 else source
                source += b"// Student %d\n" % number
            (student / name).write_bytes(source)
    return students


def measure(assignment: Assignment, size: int, scratch: Path) -> tuple[Cost, Cost]:
    students = write_class(scratch / "class", assignment, size)
    ours, plain = Cost(), Cost()
    command = [sys.executable, "-m", "grader", "batch", "class", "--out", "out", "--jobs", "1"]
    command += ["--rubric", str(assignment.rubric), "--assignment", assignment.name]
    ours.run(command, scratch, GRADER_CACHE=str(scratch / "cache"))
    with (scratch / "out" / "gradebook.csv").open(encoding="utf-8-sig") as file:
        full = [float(row["score"]) == 100 for row in csv.DictReader(file)]
    if full != [number % 3 > 0 for number in range(size)]:
        sys.exit("The grades are wrong, so their cost means nothing.")
    tester = "class Tester { public static void main(String[] a) { %s } }"
    for student in students:
        (student / "Tester.java").write_text(tester % COURSES[assignment.name][1])
        plain.run(["javac", *(path.name for path in student.glob("*.java"))], student)
        plain.run(["java", "-cp", ".", "Tester"], student)
    return ours, plain


def looping(assignment: Assignment, scratch: Path) -> Cost:
    """Grades the reference with a loop of a minute at the start of every public method."""
    assert assignment.reference
    files = {
        name: re.sub(rb"(?m)^    public .*\) \{$", rb"\g<0>" + LOOP, assignment.reference[name])
        for name in assignment.table.submit
    }
    write(scratch / "loops", files)
    cost = Cost()
    command = [sys.executable, "-m", "grader", "grade", "loops", "--out", "looped"]
    command += ["--rubric", str(assignment.rubric), "--assignment", assignment.name]
    cost.run(command, scratch, every=1, GRADER_CACHE=str(scratch / "cache"))
    if load_results(scratch / "looped" / "results.json").score:
        sys.exit("The grade is wrong, so its cost means nothing.")
    return cost


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=30)
    size = parser.parse_args().students
    rubric, within = load_rubric(ROOT), True
    print(f"{'Each of ' + str(size):<34}{'CPU s':>8}{'wall s':>8}{'largest JVM, MB':>18}")
    for name in COURSES:
        with tempfile.TemporaryDirectory() as scratch:
            assignment = open_assignment(rubric, name)
            ours, plain = measure(assignment, size, Path(scratch))
            loops = looping(assignment, Path(scratch))
        for way, cost in (("grader batch", ours), ("javac and java", plain)):
            label = f"{name}, {way}"
            print(f"{label:<34}{cost.cpu / size:8.2f}{cost.wall / size:8.2f}{cost.megabytes:18.0f}")
        print(f"{name}: {ours.cpu / plain.cpu:.2f} times the baseline's CPU")
        within &= ours.cpu / size < MOST_SECONDS and ours.megabytes < MOST_MEGABYTES
        figure = f"{loops.wall:.0f} s, with {loops.cpu:.0f} s of CPU"
        is_met = loops.wall < MOST_LOOPING_SECONDS
        within &= verdict(f"{name}, every method loops", figure, "< 60 s", is_met)
    return 0 if within else 1


if __name__ == "__main__":
    sys.exit(main())
