"""Whether `grader gaps` finds real kinds of mistake that the shipped suites no longer catch.

A copy of the suites is weakened, so that each mistake gets full marks. Each is then planted in a
synthetic class of varied, right solutions. Run it so: python benchmarks/gaps_found.py
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from card_classes import FILES, MISTAKES, solution
from measuring import verdict, write

import grader

ROOT = Path(__file__).resolve().parents[1]
GAPS_SUITE = """
[[assignments.{}.suites]]
name = "Gaps"
tests = ["tests/gaps/test_gaps.py"]
points = 1
visibility = "hidden"
"""


class Trial(NamedTuple):
    """What the search did with the class of one assignment."""

    gaps: grader.Gaps
    planted: set[str]
    found: set[str]
    wrongly_flagged: set[str]
    caught: set[str]
    """The submissions that fail a test of `test_gaps.py`."""


def weakened_course(folder: Path) -> Path:
    """Copy the shipped assignments, without what catches the mistakes. Return the rubric."""
    for name in ("reference", "student_template", "tests/cards", "tests/cribbage"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for mistake in MISTAKES.values():
        for name, old, new in mistake.weakened:
            path = folder / "tests" / name
            text = path.read_text("utf-8")
            assert old in text, f"{name} no longer has {old!r}"
            path.write_text(text.replace(old, new), "utf-8")
    return Path(shutil.copy(ROOT / "rubric.toml", folder))


def trial(folder: Path, rubric: Path, name: str, size: int, keys: list[str], **options) -> Trial:
    """Search `size` right solutions and these mistakes, and then try the new tests."""
    assignment = grader.open_assignment(grader.load_rubric(rubric), name)
    own = {file: assignment.reference[file] for file in assignment.table.submit}
    planted = {key: MISTAKES[key] for key in keys}
    authors = {f"right-{number:02}": None for number in range(size)}
    authors |= {key: mistake.ways for key, mistake in planted.items()}
    for author, ways in authors.items():
        write(folder / "class" / author, own | solution(name, author, ways))
    found = grader.gaps(folder / "class", folder / "out", rubric=rubric, assignment=name, **options)
    assert not found.left_out, found.left_out
    flagged = set(found.students)
    caught = caught_by_new_tests(folder, rubric, name) if flagged else set()
    return Trial(found, set(planted), flagged & set(planted), flagged - set(planted), caught)


def caught_by_new_tests(folder: Path, rubric: Path, name: str) -> set[str]:
    """Add `test_gaps.py` as a suite, as its page says, and run that suite on the class."""
    write(
        rubric.parent / "tests/gaps", {"test_gaps.py": (folder / "out/test_gaps.py").read_bytes()}
    )
    with_gaps = rubric.with_name("with_gaps.toml")
    with_gaps.write_text(rubric.read_text("utf-8") + GAPS_SUITE.format(name), "utf-8")
    assignment = grader.open_assignment(grader.load_rubric(with_gaps), name)
    caught = set()
    with grader.Grader(assignment) as warm:
        for student in sorted((folder / "class").iterdir()):
            submission = grader.read_submission(student, assignment)
            run = warm.run(submission, select=lambda test: "test_gaps" in test, second_try=False)
            if any(test.outcome != "passed" for test in run.suites["Gaps"]):
                caught.add(student.name)
    return caught


def show(step: str, done: int, total: int) -> None:
    print(f"\r{step}: {done} of {total}".ljust(50), end="\r", file=sys.stderr, flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("assignments", nargs="*", default=list(FILES))
    parser.add_argument("--students", type=int, default=40, help="right solutions in each class")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="a new folder for the classes and the results")
    options = parser.parse_args()
    trials = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        rubric = weakened_course(folder / "course")
        for name in options.assignments:
            keys = [key for key, mistake in MISTAKES.items() if mistake.assignment == name]
            done = trial(
                folder / name,
                rubric,
                name,
                options.students,
                keys,
                seed=options.seed,
                progress=show,
            )
            trials.append(done)
            for gap in done.gaps.gaps:
                print(f"{name}: {', '.join(gap.students)}\n\n{gap.reproduce}\n")
                print(f"  {gap.actual}, where {gap.agreeing} give {gap.expected}\n")
            print(*done.gaps.notes, sep="\n", flush=True)
    planted, found, wrongly_flagged, caught = (
        set().union(*(getattr(each, field) for each in trials)) for field in Trial._fields[1:]
    )
    figure = f"{len(found)} of {len(planted)}" + "".join(f", not {key}" for key in planted - found)
    met = [
        verdict("mistakes found", figure, ">= 4 in 5", 5 * len(found) >= 4 * len(planted)),
        verdict("right solutions flagged", str(len(wrongly_flagged)), "0", not wrongly_flagged),
        verdict("fail test_gaps.py", ", ".join(sorted(caught)), "those found", caught == found),
    ]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
