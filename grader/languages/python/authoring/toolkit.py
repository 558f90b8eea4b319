"""Python's `Toolkit`: the functions that the authoring commands call."""

from grader.languages.python.authoring.mutants import mutants
from grader.languages.python.authoring.plain_pytest import run_plainly
from grader.languages.python.authoring.template import derive, unmarked_answers

__all__ = ["derive", "mutants", "run_plainly", "unmarked_answers"]
