"""One `grader grade` against plain pytest, and the time that a submission full of loops takes.

Run it on an idle machine: python benchmarks/grade.py
"""

import argparse
import ast
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from measuring import megabytes, verdict, write

from grader import load_results, load_rubric, open_assignment
from grader.rubric.model import Assignment

ROOT = Path(__file__).resolve().parents[1]


def timed(command: list[str], **settings: str) -> float:
    start = time.perf_counter()
    subprocess.run(command, cwd=ROOT, env=os.environ | settings, capture_output=True, check=True)
    return time.perf_counter() - start


def peak_megabytes(command: list[str], cache: str) -> float:
    environment = os.environ | {"GRADER_CACHE": cache}
    run = psutil.Popen(command, cwd=ROOT, env=environment, stdout=subprocess.DEVNULL)
    peak = 0.0
    while run.poll() is None:
        peak = max(peak, megabytes(run))
        time.sleep(0.02)
    return peak


def looping(assignment: Assignment) -> dict[str, bytes]:
    """The reference, with a loop of five minutes at the start of every method."""
    assert assignment.reference
    loop = ast.parse("for _ in range(10**10): pass").body
    files = {}
    for name in assignment.table.submit:
        tree = ast.parse(assignment.reference[name])
        for cls in (node for node in tree.body if isinstance(node, ast.ClassDef)):
            runs_at_import = "Enum" in map(ast.unparse, cls.bases)
            for method in (node for node in cls.body if isinstance(node, ast.FunctionDef)):
                if not (runs_at_import and method.name == "__init__"):
                    method.body[:0] = loop
        files[name] = ast.unparse(tree).encode()
    return files


def measure(name: str, scratch: Path, rounds: int) -> list[bool]:
    assignment = open_assignment(load_rubric(ROOT), name)
    reference, out = f"reference/{name}", scratch / "out"
    grade = [sys.executable, "-m", "grader", "grade", "--out", str(out)]
    pytest = [sys.executable, "-m", "pytest", "-q", "-c", os.devnull, "-p", "no:cacheprovider"]
    pytest += ["--disable-plugin-autoload", f"tests/{name}"]
    plain, first, later = [], [], []
    for number in range(rounds):
        cache = str(scratch / f"cache-{number}")
        plain.append(timed(pytest, PYTHONPATH=reference))
        first.append(timed([*grade, reference], GRADER_CACHE=cache))
        later.append(timed([*grade, reference], GRADER_CACHE=cache))
        assert load_results(out / "results.json").score == 100
    met, base = [], statistics.median(plain)
    for what, times in (("empty cache", first), ("reference run cached", later)):
        seconds = statistics.median(times)
        figure = f"{seconds / base:.2f}x ({seconds:.2f} against {base:.2f} s)"
        met.append(verdict(f"{name}, {what}", figure, "<= 3x", seconds <= 3 * base))
    peak = peak_megabytes([*grade, reference], str(scratch / "cache"))
    met.append(
        verdict(f"{name}, memory of all processes", f"{peak:.0f} MB", "< 200 MB", peak < 200)
    )
    write(scratch / "loops", looping(assignment))
    seconds = timed([*grade, str(scratch / "loops")], GRADER_CACHE=str(scratch / "cache"))
    assert load_results(out / "results.json").score == 0
    return [
        *met,
        verdict(f"{name}, every method loops", f"{seconds:.0f} s", "< 60 s", seconds < 60),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    rounds = parser.parse_args().rounds
    met = []
    for name in ("cribbage", "cards"):
        with tempfile.TemporaryDirectory() as scratch:
            met += measure(name, Path(scratch), rounds)
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
