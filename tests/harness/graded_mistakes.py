"""Grade the labelled mistakes on their visible tests, once for all the test files that ask."""

import dataclasses
import functools
import tempfile
from dataclasses import dataclass
from pathlib import Path

from mistake_set import Fault, Mistake, read_mistakes
from msgspec.structs import replace

import grader
from grader.checking.visible import visible_part
from grader.grading.assessment import assess
from grader.results import Results
from grader.rubric.model import Assignment

_FOLDER = tempfile.TemporaryDirectory(prefix="mistakes-")


@dataclass(frozen=True)
class Graded:
    """A mistake, the folder of its submission, and what `check` finds in it."""

    mistake: Mistake
    faults: list[Fault]
    folder: Path
    assignment: Assignment
    results: Results


@functools.cache
def graded_mistakes(assignment_name: str) -> list[Graded]:
    """Return the mistakes of one assignment, graded by one warm grader with no second try."""
    mistakes = [each for each in read_mistakes() if each.assignment == assignment_name]
    rubric = grader.load_rubric(mistakes[0].rubric)
    assignment = visible_part(grader.open_assignment(rubric, assignment_name))
    if assignment.table.language == "python":  # so that an endless loop costs little
        limits = replace(assignment.table.limits, seconds=0.2)
        table = replace(assignment.table, limits=limits)
        assignment = dataclasses.replace(assignment, table=table)
    graded = []
    with grader.Grader(assignment) as warm:
        for mistake in mistakes:
            folder = Path(_FOLDER.name, mistake.id)
            faults = mistake.write(folder)
            submission = grader.read_submission(folder, assignment)
            results = assess(assignment, submission, warm.run(submission, second_try=False))
            graded.append(Graded(mistake, faults, folder, assignment, results))
    return graded
