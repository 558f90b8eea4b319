"""What `grader gaps` costs on a function assignment, against `batch` on the same class.

The class is synthetic: each student writes each function in one of several right ways, and one in
fifty has a mistake that the tests miss. Both commands start with an empty cache and class folder.
Run it on an idle machine: python benchmarks/gaps.py
"""

import argparse
import contextlib
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from measuring import megabytes, verdict, write

RUBRIC = """[assignments.lists]
reference = "reference"
template = "reference"
submit = ["lists.py"]

[[assignments.lists.suites]]
name = "Lists"
tests = ["test_lists.py"]
points = 10
"""
TESTS = """import pytest
from lists import position, top, unique

@pytest.mark.parametrize("x, row, expected", [
    (42, [-5, 1, 3, 5, 7, 10], 6), (5, [1, 4, 10], 2), (3, [1, 5, 10], 1), (-5, [1, 5, 10], 0),
    (0, [-5, -1, 3], 2), (100, [], 0), (8, [2, 9], 1),
])
def test_position(x, row, expected):
    assert position(x, row) == expected

@pytest.mark.parametrize("row, expected", [
    ([1, 1, 1, 2, 3], [1, 2, 3]), ([1, 5, 1, 1, 3], [1, 5, 3]), ([], []), ([3, 4, 5], [3, 4, 5]),
])
def test_unique(row, expected):
    assert unique(row) == expected

@pytest.mark.parametrize("row, k, expected", [
    ([9, 9, 4, 9, 7], 3, [9, 9, 9]), ([4, 5, 2, 3], 4, [5, 4, 3, 2]), ([4, 5, 2], 0, []),
    ([1, 8, 6], 2, [8, 6]),
])
def test_top(row, k, expected):
    assert top(row, k) == expected
"""
# The first way is the reference's, and the last is the mistake.
WAYS = {
    "position(x, row)": [
        "return next((i for i, each in enumerate(row) if x <= each), len(row))",
        "return sum(each < x for each in row)",
        "i = 0\n    while i < len(row) and row[i] < x:\n        i += 1\n    return i",
        "return sorted([*row, x]).index(x)",
        "return sum(each <= x for each in row)",
    ],
    "unique(row)": [
        "return list(dict.fromkeys(row))",
        "return [each for i, each in enumerate(row) if each not in row[:i]]",
        "return sorted(set(row), key=row.index)",
        "return [each for i, each in enumerate(row) if not i or each not in (row[0], row[i - 1])]",
    ],
    "top(row, k)": [
        "return sorted(row, reverse=True)[:k]",
        "return sorted(row)[::-1][:k]",
        "row = sorted(row)\n    return [row.pop() for _ in range(min(k, len(row)))]",
        "row.sort(reverse=True)\n    return row[:k]",
    ],
}


def source(ways: dict[str, str]) -> dict[str, bytes]:
    functions = [f"def {head}:\n    {body}\n" for head, body in ways.items()]
    return {"lists.py": "\n\n".join(functions).encode()}


def make_class(folder: Path, size: int) -> set[str]:
    """Write the course and the class, and return the students who have a mistake."""
    write(folder, {"rubric.toml": RUBRIC.encode(), "test_lists.py": TESTS.encode()})
    write(folder / "reference", source({head: ways[0] for head, ways in WAYS.items()}))
    generator = random.Random(0)
    wrong = set()
    for number in range(size):
        chosen = {head: generator.choice(ways[:-1]) for head, ways in WAYS.items()}
        if number % 50 == 0:
            head = list(WAYS)[number // 50 % len(WAYS)]
            chosen[head] = WAYS[head][-1]
            wrong.add(f"s{number:04}")
        chosen["student()"] = f"return {number}"
        write(folder / "class" / f"s{number:04}", source(chosen))
    return wrong


def measure(folder: Path, command: str, jobs: int) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    words = [sys.executable, "-m", "grader", command, "class", "--out", command]
    words += ["--jobs", str(jobs), "--require-sandbox"]
    environment = {**os.environ, "GRADER_CACHE": str(folder / f"{command}-cache")}
    start, peak = time.perf_counter(), 0.0
    run = subprocess.Popen(words, cwd=folder, env=environment, stdout=subprocess.DEVNULL)
    while run.poll() is None:
        peak = max(peak, megabytes(psutil.Process(run.pid)))
        with contextlib.suppress(subprocess.TimeoutExpired):
            run.wait(0.5)
    assert run.returncode == 0
    return time.perf_counter() - start, peak


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=300)
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        wrong = make_class(folder, options.students)
        graded, _ = measure(folder, "batch", options.jobs)
        searched, peak = measure(folder, "gaps", options.jobs)
        found = json.loads((folder / "gaps" / "gaps.json").read_bytes())
    flagged = {student for gap in found["gaps"] for student in gap["students"]}
    ratio = searched / graded
    times = f"{ratio:.1f}x ({searched:.1f} against {graded:.1f} s, {found['scripts']} scripts)"
    right = f"{len(flagged & wrong)} of {len(wrong)}, and {len(flagged - wrong)} others"
    met = [
        verdict(f"{options.students} students, against batch", times, "<= 10x", ratio <= 10),
        verdict("memory of all processes", f"{peak:.0f} MB", "< 500 MB", peak < 500),
        verdict("mistakes found", right, "all, and none", flagged == wrong),
    ]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
