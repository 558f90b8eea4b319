"""What a student waits for: `grader check` against plain pytest in the same kit.

Also the memory of one upload on Gradescope, over all of its processes.
Run it on an idle machine: python benchmarks/check.py
"""

import argparse
import contextlib
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import psutil

import grader

ROOT = Path(__file__).resolve().parents[1]
MOST_TIMES_PYTEST = 3
GRADESCOPE_MB = 768
GRADER = [sys.executable, "-m", "grader"]
# Libraries that happen to be installed here would slow plain pytest, which would flatter us.
PYTEST = [sys.executable, "-m", "pytest", "--disable-plugin-autoload", "-p", "timeout", "-q"]


def unpacked(audience: str, name: str, folder: Path) -> Path:
    archive = folder.with_suffix(".zip")
    grader.package(audience, archive, rubric=ROOT, assignment=name)  # type: ignore[arg-type]
    with zipfile.ZipFile(archive) as opened:
        opened.extractall(folder)
    return folder


def seconds(command: list[str], folder: Path, code: int) -> float:
    began = time.perf_counter()
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode != code:
        sys.exit(f"{command} gave {done.returncode}:\n{done.stdout}{done.stderr}")
    return time.perf_counter() - began


def compare(label: str, kit: Path, code: int, rounds: int) -> bool:
    """The two take turns, so that the machine's load falls on both. The first round only warms."""
    pairs = [
        (seconds([*GRADER, "check"], kit, code), seconds(PYTEST, kit, code))
        for _ in range(rounds + 1)
    ]
    ours, plain = map(statistics.median, zip(*pairs[1:], strict=True))
    print(f"{label:<22} check {ours:.2f} s   pytest {plain:.2f} s   {ours / plain:.2f} times")
    return ours / plain <= MOST_TIMES_PYTEST


def peak_megabytes(command: list[str]) -> float:
    peak = 0
    with psutil.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_full_info().pss for each in family))
            time.sleep(0.01)
    if process.returncode:
        sys.exit(f"{command} gave {process.returncode}.")
    return peak / 2**20


def gradescope_memory(root: Path) -> bool:
    rubric = unpacked("gradescope", "cribbage", root / "source") / "course/rubric.toml"
    upload = shutil.copytree(ROOT / "reference/cribbage", root / "submission")
    command = [*GRADER, "gradescope", str(root), "--rubric", str(rubric)]
    peaks = {"a right upload": peak_megabytes(command)}
    with (upload / "counter.py").open("a") as file:
        file.write("\nHOARD = [b'x' * 2**20 for _ in range(600)]\n")
    peaks["one that passes its memory limit"] = peak_megabytes(command)
    for label, peak in peaks.items():
        print(f"Gradescope, {label}: {peak:.0f} MB")
    return max(peaks.values()) <= GRADESCOPE_MB


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7)
    rounds = parser.parse_args().rounds
    met = []
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["GRADER_CACHE"] = f"{scratch}/cache"
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        for name in ("cribbage", "cards"):
            kit = unpacked("student", name, Path(scratch, name))
            met.append(compare(f"{name}, untouched", kit, 1, rounds))
            shutil.copytree(ROOT / "reference" / name, kit, dirs_exist_ok=True)
            met.append(compare(f"{name}, solved", kit, 0, rounds))
        if sys.platform == "linux":
            met.append(gradescope_memory(Path(scratch, "autograder")))
    print("All targets are met." if all(met) else "A target is missed.")
    return not all(met)


if __name__ == "__main__":
    sys.exit(main())
