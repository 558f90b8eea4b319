"""What a pytest suite can do to a Java program."""

from pathlib import Path

from java_courses import java_course

from grader import Grader

SAMPLE = Path(__file__).parent / "samples" / "conventions"


def test_every_convention_holds(tmp_path):
    program = {path.name: path.read_bytes() for path in SAMPLE.glob("*.java")}
    with Grader(java_course(tmp_path, program, (SAMPLE / "suite.py").read_bytes())) as grader:
        baseline, faults = grader.run_reference()
    assert faults == []
    assert len(baseline.groups["visible"].tests) == 15
