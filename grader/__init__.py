"""An autograder that runs ordinary pytest suites against confined submissions.

Each name is imported at its first use, because start-up is much of a short run.
"""

from importlib import import_module

# Under `python -m grader`, `typing` would load a student's `enum.py` or `re.py` from their folder.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from grader.authoring.mutation import Mutation, mutate
    from grader.authoring.starting import init
    from grader.authoring.templating import template
    from grader.authoring.validation import Validation, validate
    from grader.checking.checker import check
    from grader.classroom.batch import batch
    from grader.classroom.export import Export, export, export_feedback
    from grader.classroom.standings import ClassResults, load_class
    from grader.errors import AssignmentError, GraderError, InputError
    from grader.grading import Grader, grade
    from grader.intake.selection import read_submission
    from grader.likeness.compare import Similarity, similarity
    from grader.packaging.building import Package, package
    from grader.reports.folder import write_reports
    from grader.reports.privacy import for_student
    from grader.results import Finding, Results, SuiteResult, TestResult, load_results
    from grader.rubric.load import load_rubric, open_assignment
    from grader.schemas import json_schema

_HOMES = {
    "authoring.mutation": ("Mutation", "mutate"),
    "authoring.starting": ("init",),
    "authoring.templating": ("template",),
    "authoring.validation": ("Validation", "validate"),
    "checking.checker": ("check",),
    "classroom.batch": ("batch",),
    "classroom.export": ("Export", "export", "export_feedback"),
    "classroom.standings": ("ClassResults", "load_class"),
    "errors": ("AssignmentError", "GraderError", "InputError"),
    "grading": ("Grader", "grade"),
    "intake.selection": ("read_submission",),
    "likeness.compare": ("Similarity", "similarity"),
    "packaging.building": ("Package", "package"),
    "reports.folder": ("write_reports",),
    "reports.privacy": ("for_student",),
    "results": ("Finding", "Results", "SuiteResult", "TestResult", "load_results"),
    "rubric.load": ("load_rubric", "open_assignment"),
    "schemas": ("json_schema",),
}

__all__ = [
    "AssignmentError",
    "ClassResults",
    "Export",
    "Finding",
    "Grader",
    "GraderError",
    "InputError",
    "Mutation",
    "Package",
    "Results",
    "Similarity",
    "SuiteResult",
    "TestResult",
    "Validation",
    "batch",
    "check",
    "export",
    "export_feedback",
    "for_student",
    "grade",
    "init",
    "json_schema",
    "load_class",
    "load_results",
    "load_rubric",
    "mutate",
    "open_assignment",
    "package",
    "read_submission",
    "similarity",
    "template",
    "validate",
    "write_reports",
]


def __getattr__(name: str) -> "Any":
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"grader.{home}"), name)
    raise AttributeError(f"module 'grader' has no attribute {name!r}")
