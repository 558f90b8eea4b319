"""Write everything that the grader makes of the project's samples, to compare two checkouts.

A change that is meant to keep behaviour leaves no difference:

    python benchmarks/outputs.py /tmp/before      # in the checkout without the change
    python benchmarks/outputs.py /tmp/after       # in the checkout with it
    diff -r /tmp/before /tmp/after

Name some of the parts after the folder to write only those. Every submission is synthetic.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from functools import partial
from pathlib import Path

import tomli

ROOT = Path(__file__).resolve().parents[1]
HARNESS = ROOT / "tests" / "harness"
LMS_NAMES = ("canvas", "moodle", "brightspace", "blackboard")


class Recorder:
    """Runs the real command in the checkout, and keeps what it prints under `out`."""

    def __init__(self, out: Path, scratch: Path) -> None:
        self.out = out
        self.scratch = scratch
        out.mkdir(parents=True)

    def run(self, name: str, *arguments: object) -> None:
        done = subprocess.run(
            [sys.executable, "-m", "grader", *map(str, arguments)],
            cwd=ROOT,
            env={**os.environ, "GRADER_CACHE": str(self.scratch / "cache"), "COLUMNS": "100"},
            capture_output=True,
            encoding="utf-8",
        )
        text = f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
        for path, label in ((self.out, "OUT"), (self.scratch, "SCRATCH"), (ROOT, "ROOT")):
            text = text.replace(str(path), label)
        (self.out / f"{name}.txt").write_text(text, encoding="utf-8")

    def unzip(self, archive: Path) -> None:
        """Replace a zip by its contents, less the grader's own wheel."""
        with zipfile.ZipFile(archive) as opened:
            names = [name for name in opened.namelist() if not name.endswith(".whl")]
            opened.extractall(archive.with_suffix(""), names)
        archive.unlink()

    def grade_class(self, source: Path, *options: object) -> None:
        folder = self.out / "class"
        self.run("batch", "batch", source, "--out", folder, *options)
        for lms in LMS_NAMES:
            self.run(f"export-{lms}", "export", folder, "--to", lms)
        self.run("export-feedback", "export", folder, "--feedback", folder / "feedback.zip")
        self.unzip(folder / "feedback.zip")
        # Stored runs are keyed by the grader's code, and the inputs are known by absolute path.
        shutil.rmtree(folder / ".grader" / "runs")
        (folder / ".grader" / "inputs.json").unlink()


def mistakes(assignment: str) -> dict[str, tuple[str, list[list[str]]]]:
    """The file and the edits of each known mistake."""
    game = assignment.removesuffix("-java")
    if assignment == game:
        table = tomli.loads((HARNESS / "assignments/mistakes.toml").read_text("utf-8"))[game]
        return {name: (x["python"]["file"], x["python"]["edits"]) for name, x in table.items()}
    table = tomli.loads((HARNESS / "java/twins.toml").read_text("utf-8"))[game]
    return {name: (f"{file}.java", edits) for name, (file, *edits) in table.items()}


def samples(assignment: str, recorder: Recorder) -> None:
    """Every sample of a shipped assignment, as one class."""
    game = assignment.removesuffix("-java")
    source, reference = recorder.scratch / assignment, ROOT / "reference" / assignment
    area = "assignments" if assignment == game else "java"
    whole = [*(HARNESS / area / "samples" / game).iterdir()]
    if assignment == game:
        whole += (ROOT / "examples" / "submissions").glob(f"{game}-*")
    for folder in whole:
        shutil.copytree(folder, source / folder.name)
    shutil.copytree(reference, source / "model")
    shutil.copytree(ROOT / "student_template" / assignment, source / "untouched")
    for name, (file, edits) in mistakes(assignment).items():
        path = shutil.copytree(reference, source / name) / file
        text = path.read_text("utf-8")
        for old, new in edits:
            text = text.replace(old, new)
        path.write_text(text, "utf-8")
    recorder.grade_class(source, "--assignment", assignment)
    similar = ("--assignment", assignment, "--out", recorder.out / "similarity")
    recorder.run("similarity", "similarity", source, *similar)


def example_class(recorder: Recorder) -> None:
    folder = ROOT / "examples" / "class"
    recorder.grade_class(folder / "download.zip", "--roster", folder / "roster.csv")


def formats(recorder: Recorder) -> None:
    """Each output of `grade`, and Gradescope's results."""
    for submission in sorted((ROOT / "examples" / "submissions").glob("*-*")):
        folder = recorder.out / submission.name
        files = ("--junit", folder / "junit.xml", "--markdown", folder / "summary.md")
        recorder.run(submission.name, "grade", submission, "--out", folder, *files, "--github")
    root, archive = recorder.scratch / "autograder", recorder.scratch / "autograder.zip"
    options = ("--for", "gradescope", "--assignment", "cribbage", "--out", archive)
    recorder.run("package", "package", *options)
    shutil.unpack_archive(archive, root / "source")
    shutil.copytree(ROOT / "examples/submissions/cribbage-slips", root / "submission")
    recorder.run("gradescope", "gradescope", root, "--rubric", root / "source/course/rubric.toml")
    results = json.loads((root / "results" / "results.json").read_bytes())
    results.pop("execution_time", None)
    (recorder.out / "gradescope.json").write_text(json.dumps(results, indent=1))


def authoring(recorder: Recorder) -> None:
    course = shutil.copytree(ROOT / "examples" / "rainfall", recorder.scratch / "rainfall")
    recorder.run("validate", "validate", "--rubric", course)
    recorder.run("template", "template", "--rubric", course, "--check")
    recorder.run("init", "init", recorder.out / "started")
    for rubric, name in ((course, "rainfall"), (ROOT, "cribbage"), (ROOT, "cards-java")):
        kit = recorder.out / f"kit-{name}.zip"
        options = ("--for", "student", "--rubric", rubric, "--assignment", name, "--out", kit)
        recorder.run(f"package-{name}", "package", *options)
        recorder.unzip(kit)
        (kit.with_suffix("") / ".grader" / "manifest.json").unlink()  # it holds measured times


PARTS = {
    "cribbage": partial(samples, "cribbage"),
    "cards": partial(samples, "cards"),
    "cribbage-java": partial(samples, "cribbage-java"),
    "cards-java": partial(samples, "cards-java"),
    "class": example_class,
    "formats": formats,
    "authoring": authoring,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the folder to write into")
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; default: all")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for part in options.parts or PARTS:
            out = options.out.resolve() / part
            shutil.rmtree(out, ignore_errors=True)
            PARTS[part](Recorder(out, Path(scratch)))


if __name__ == "__main__":
    main()
