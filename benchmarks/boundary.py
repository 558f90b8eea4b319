"""How time and memory grow with the tests, the calls in a test and the size of a value.

Each figure is for a warm grader, less the same for an empty test, so that start-up hides nothing.
Run it on an idle machine: python benchmarks/boundary.py
"""

import json
import os
import sys
import tempfile
import threading
import time
from pathlib import Path

import psutil
from measuring import megabytes, verdict, write

from grader import Grader, load_rubric, open_assignment, read_submission

RUBRIC = """[assignments.a]
reference = "reference"
template = "reference"
submit = ["work.py"]
limits.seconds = 60
suites = [{name = "All", tests = ["test_work.py"], points = 1}]
"""
WORK = """
def echo(value): return value
def numbers(count): return list(range(count))
def push(items, item): items.append(item)
class Box:
    def items(self): return [1, 2, 3]
"""
SHAPES = {
    "tests": (100, "@pytest.mark.parametrize('n', range(N))\ndef test(n): assert echo([n]) == [n]"),
    "calls, each with a new list": (
        1000,
        "def test():\n kept = [Box().items() for _ in range(N)]\n assert kept[-1] == [1, 2, 3]",
    ),
    "calls on one growing list": (
        1000,
        "def test():\n items = []\n for n in range(N): push(items, n)\n assert len(items) == N",
    ),
    "integers in a value": (100_000, "def test(): assert len(numbers(N)) == N"),
}


def cost(test: str, size: int) -> tuple[float, float]:
    """The least seconds of five gradings, and the peak megabytes of all processes."""
    with tempfile.TemporaryDirectory() as scratch:
        course = Path(scratch)
        os.environ["GRADER_CACHE"] = str(course / "cache")
        source = f"import pytest\nfrom work import *\nN = {size}\n{test}\n"
        write(course, {"rubric.toml": RUBRIC.encode(), "test_work.py": source.encode()})
        write(course / "reference", {"work.py": WORK.encode()})
        assignment = open_assignment(load_rubric(course), "a")
        work = read_submission(course / "reference", assignment)
        with Grader(assignment) as grader:
            grader.baseline()
            times = []
            for _ in range(5):
                start = time.perf_counter()
                assert grader.grade(work).score == 1
                times.append(time.perf_counter() - start)
            watched = threading.Thread(target=grader.grade, args=(work,))
            watched.start()
            peak = megabytes(psutil.Process())
            while watched.is_alive():
                peak = max(peak, megabytes(psutil.Process()))
        return min(times), peak


def main() -> int:
    idle, _ = cost("def test(): assert echo(1)", 0)
    met = []
    for what, (usual, test) in SHAPES.items():
        (small, small_peak), (large, large_peak) = cost(test, usual), cost(test, 10 * usual)
        growth = (large - idle) / (small - idle)
        figure = f"time {growth:.1f}x ({large:.2f} s), {small_peak:.0f} to {large_peak:.0f} MB"
        linear = growth <= 13 and large_peak <= 10 * small_peak
        met.append(verdict(f"{10 * usual} against {usual} {what}", figure, "about 10x", linear))
    million, trips = list(range(10**6)), []
    for _ in range(5):
        start = time.perf_counter()
        json.loads(json.dumps(million))
        trips.append(time.perf_counter() - start)
    for way, body in (("returned", "numbers(N)"), ("passed and returned", "echo([*range(N)])")):
        seconds = cost(f"def test(): assert len({body}) == N", 10**6)[0] - idle
        figure = f"{seconds / min(trips):.1f}x ({seconds:.2f} against {min(trips):.2f} s)"
        what = f"a million integers {way}, against json"
        met.append(verdict(what, figure, "<= 5x", seconds <= 5 * min(trips)))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
