"""Synthetic Java courses and submissions."""

from textwrap import dedent

from courses import write_course

from grader import load_rubric, open_assignment
from grader.intake.reader import take_submission


def java_course(folder, reference, tests="def test_nothing(): pass", keys="", **options):
    """The assignment `stats`, in Java."""
    keys = f'language = "java"\n{dedent(keys)}'
    rubric = write_course(folder, reference, tests, keys=keys, **options)
    return open_assignment(load_rubric(rubric), "stats")


def handed_in(assignment, files):
    """Text is dedented."""
    tree = {
        name: dedent(data).lstrip("\n").encode() if isinstance(data, str) else data
        for name, data in files.items()
    }
    return take_submission("student", tree, assignment)


def edited(assignment, name, *edits):
    """The reference, with each `(old, new)` replaced in the file of this class."""
    source = assignment.reference[f"{name}.java"].decode()
    for old, new in edits:
        assert old in source
        source = source.replace(old, new)
    return {**assignment.reference, f"{name}.java": source.encode()}
