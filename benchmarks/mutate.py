"""How fast `grader mutate` is against one plain pytest run for each mutant, and how large.

Both use one job, and pytest is given every advantage: it loads no plugins, keeps its compiled
tests, and stops at the first failure. Run it on an idle machine: python benchmarks/mutate.py
"""

import argparse
import contextlib
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from measuring import megabytes, verdict, write

from grader.authoring.mutate.command import MOST_JOBS
from grader.languages.authoring import Mutant
from grader.languages.python.authoring import toolkit
from grader.rubric.load import load_rubric, open_assignment
from grader.rubric.model import Assignment

ROOT = Path(__file__).resolve().parents[1]
ASSIGNMENTS = {"cribbage": ROOT, "cards": ROOT, "rainfall": ROOT / "examples" / "rainfall"}


def time_mutate(
    assignment: Assignment, jobs: int, *, measure_memory: bool
) -> tuple[float, float, int]:
    """Seconds from an empty cache, peak megabytes, and the mutants caught."""
    with tempfile.TemporaryDirectory() as scratch, Path(scratch, "log").open("w+") as log:
        command = [sys.executable, "-m", "grader", "mutate", "--out", scratch, "--jobs", str(jobs)]
        command += ["--rubric", str(assignment.rubric), "--assignment", assignment.name]
        environment = {**os.environ, "GRADER_CACHE": str(Path(scratch, "cache"))}
        peak = 0.0
        start = time.perf_counter()
        run = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
        while measure_memory and run.poll() is None:
            peak = max(peak, megabytes(psutil.Process(run.pid)))
            with contextlib.suppress(subprocess.TimeoutExpired):
                run.wait(0.2)
        run.wait()
        seconds = time.perf_counter() - start
        log.seek(0)
        output = log.read()
    caught = re.search(r"caught (\d+) of", output)
    assert run.returncode == 0 and caught, output
    return seconds, peak, int(caught[1])


def time_pytest(assignment: Assignment, mutants: list[Mutant]) -> tuple[float, int]:
    """Seconds, and the mutants caught. One that loops is stopped after a second in its test."""
    assert assignment.reference
    tests = [str(path) for paths in assignment.test_files.values() for path in paths]
    command = [sys.executable, "-m", "pytest", "-qx", "--tb=no", "-c", os.devnull]
    command += ["-p", "no:cacheprovider", "-p", "pytest_timeout", "--timeout=1"]
    command += ["--rootdir", str(assignment.root), "--disable-warnings", *tests]
    environment = {**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    seconds = 0.0
    caught = 0
    for mutant in mutants:
        with tempfile.TemporaryDirectory() as scratch:
            source = mutant.planted_in(assignment.reference[mutant.file])
            write(Path(scratch), {**assignment.reference, mutant.file: source})
            start = time.perf_counter()
            done = subprocess.run(
                command, cwd=scratch, env=environment, capture_output=True, timeout=60
            )
            seconds += time.perf_counter() - start
        assert done.returncode in (0, 1, 2), done.stdout.decode()
        if done.returncode != 0:
            caught += 1
    return seconds, caught


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(ASSIGNMENTS), help="assignments")
    parser.add_argument("--every", type=int, default=1, help="time pytest on every Nth mutant")
    options = parser.parse_args()
    met = []
    for name in options.names:
        assignment = open_assignment(load_rubric(ASSIGNMENTS[name]), name)
        assert assignment.reference
        mutants = []
        for file in assignment.table.submit:
            mutants += toolkit.mutants(file, assignment.reference[file], assignment.template[file])
        sample = mutants[:: options.every]
        plain, caught_plainly = time_pytest(assignment, sample)
        seconds, _, caught = time_mutate(assignment, 1, measure_memory=False)
        # A fast run counts only if it is right.
        assert options.every > 1 or caught == caught_plainly, (caught, caught_plainly)
        ours = seconds / len(mutants)
        theirs = plain / len(sample)
        figure = f"{theirs / ours:.2f}x ({1000 * ours:.0f} against {1000 * theirs:.0f} ms each)"
        what = f"{name}, {len(mutants)} mutants, against pytest"
        met.append(verdict(what, figure, ">= 3x", theirs / ours >= 3))
        _, peak, _ = time_mutate(assignment, MOST_JOBS, measure_memory=True)
        what = f"{name}, memory of all, {MOST_JOBS} jobs"
        met.append(verdict(what, f"{peak:.0f} MB", "< 500 MB", peak < 500))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
