"""How well `grader similarity` ranks disguised copies, and what 2,000 submissions cost.

Every submission is synthetic. Run it on an idle Linux or macOS: python benchmarks/similarity.py
"""

import argparse
import csv
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from synthetic_classes import DISGUISES, TASKS, Author, solution

from grader import similarity

INDEPENDENT = 15
LEVELS = range(1, len(DISGUISES) + 1)


def write_class(folder: Path, sources: dict[str, str], java: bool) -> Path:
    for student, source in sources.items():
        (folder / student).mkdir(parents=True)
        (folder / student / ("Main.java" if java else "main.py")).write_text(source)
    return folder


def scores_of(sources: dict[str, str], java: bool) -> dict[frozenset[str], float]:
    with tempfile.TemporaryDirectory() as scratch:
        found = similarity(write_class(Path(scratch), sources, java))
    return {frozenset((pair.a, pair.b)): pair.score for pair in found.pairs}


def share_below(score: float, others: list[float]) -> float:
    """The share of the others that rank lower. A tie counts half."""
    return statistics.mean((score > other) + (score == other) / 2 for other in others)


def measure_ranking(java: bool, copiers: int) -> None:
    """Print how well copies are ranked: each alone in the class, and then all at once.

    Both figures set a copy against the independent solutions, by their score with its source.
    """
    lone: dict[int, list[float]] = {level: [] for level in LEVELS}
    ring: dict[int, list[float]] = {level: [] for level in LEVELS}
    for task in range(len(TASKS)):
        honest = {
            f"h{n}": solution(Author(f"{task} {n}", java), [task]) for n in range(INDEPENDENT)
        }
        base = {**honest, "source": solution(Author(f"{task}", java), [task])}
        copies = {}
        for level in LEVELS:
            for n in range(copiers):
                copier = Author(f"{task}", java, f"{level} {n}", level)
                copies[f"{level}-{n}"] = solution(copier, [task])
        together = scores_of(base | copies, java)
        for name, copy in copies.items():
            for figures, scores in ((lone, scores_of(base | {name: copy}, java)), (ring, together)):
                others = [scores[frozenset(("source", student))] for student in honest]
                figures[int(name[0])].append(
                    share_below(scores[frozenset(("source", name))], others)
                )
    for label, figures in (("one copy in the class", lone), ("all copies at once", ring)):
        shares = "".join(f"{statistics.mean(figures[level]):14.1%}" for level in LEVELS)
        print(f"{'Java' if java else 'Python':<7}{label:<22}{shares}", flush=True)


def measure_cost(java: bool, size: int, functions: int) -> bool:
    """Print the time and memory that a large class takes, and return whether they meet the target.

    One pair in a hundred students is a copy, with all disguises but changed logic.
    """
    generator = random.Random(0)
    tasks = [generator.randrange(len(TASKS)) for _ in range(functions)]
    sources = {f"s{n:04}": solution(Author(f"s{n}", java), tasks) for n in range(size)}
    planted = {(f"s{n:04}", f"s{n + 1:04}") for n in range(0, size - 1, 100)}
    for source, copier in planted:
        sources[copier] = solution(Author(f"s{int(source[1:])}", java, copier, 5), tasks)
    lines = statistics.mean(source.count("\n") for source in sources.values())
    with tempfile.TemporaryDirectory() as scratch:
        write_class(Path(scratch, "class"), sources, java)
        command = [sys.executable, "-m", "grader", "similarity", "class", "--out", "out"]
        start = time.perf_counter()
        run = subprocess.Popen(command, cwd=scratch, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(run.pid, 0)
        seconds = time.perf_counter() - start
        assert status == 0
        with Path(scratch, "out", "similarity.csv").open(newline="") as file:
            ranks = [n for n, row in enumerate(csv.reader(file)) if tuple(row[:2]) in planted]
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    is_met = seconds <= 60 and megabytes <= 1024
    print(
        f"{size} {'Java' if java else 'Python'} submissions of {lines:.0f} lines: {seconds:.1f} s, "
        f"{megabytes:.0f} MB (60 s and 1 GB: {'met' if is_met else 'MISSED'}). "
        f"{sum(rank <= len(planted) for rank in ranks)} of the top {len(planted)} pairs are the "
        f"{len(planted)} planted copies.",
        flush=True,
    )
    return is_met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--students", type=int, default=2000, help="size of the large class; 0 leaves it out")
    add("--functions", type=int, default=20, help="functions in each of its submissions")
    add("--copiers", type=int, default=8, help="copies of each task in each disguise, or 0")
    options = parser.parse_args()
    if options.copiers:
        print("Share of independent solutions that a copy ranks above, by its deepest disguise")
        print(" " * 29 + "".join(f"{name:>14}" for name in DISGUISES))
        for java in (False, True):
            measure_ranking(java, options.copiers)
    languages = (False, True) if options.students else ()
    met = [measure_cost(java, options.students, options.functions) for java in languages]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
