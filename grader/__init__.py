"""An autograder that runs ordinary pytest suites against confined submissions.

Each name is imported at its first use, because start-up is much of a short run.
"""

from importlib import import_module

# Under `python -m grader`, `typing` would load a student's `enum.py` or `re.py` from their folder.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from grader.authoring.init.command import init
    from grader.authoring.mutate.command import Mutation, mutate
    from grader.authoring.template import template
    from grader.authoring.validate.command import Validation, validate
    from grader.checking.checker import check
    from grader.classroom.batch import batch
    from grader.classroom.class_results import ClassResults, load_class
    from grader.classroom.export import Export, export, export_feedback
    from grader.code_similarity.compare import Similarity, similarity
    from grader.errors import AssignmentError, GraderError, InputError
    from grader.gap_search.command import gaps
    from grader.gap_search.found import Gap, Gaps
    from grader.grading.command import grade
    from grader.grading.grader import Grader
    from grader.intake.reader import read_submission
    from grader.marking.server import MarkingServer, mark
    from grader.packaging.building import Package, package
    from grader.reports.formats.html import write_reports
    from grader.reports.privacy import for_student
    from grader.results import Finding, Results, SuiteResult, TestResult, load_results
    from grader.rubric.load import load_rubric, open_assignment
    from grader.schemas import json_schema

_HOMES = {
    "authoring.mutate.command": ("Mutation", "mutate"),
    "authoring.init.command": ("init",),
    "authoring.template": ("template",),
    "authoring.validate.command": ("Validation", "validate"),
    "checking.checker": ("check",),
    "classroom.batch": ("batch",),
    "classroom.export": ("Export", "export", "export_feedback"),
    "classroom.class_results": ("ClassResults", "load_class"),
    "errors": ("AssignmentError", "GraderError", "InputError"),
    "gap_search.command": ("gaps",),
    "gap_search.found": ("Gap", "Gaps"),
    "grading.command": ("grade",),
    "grading.grader": ("Grader",),
    "intake.reader": ("read_submission",),
    "code_similarity.compare": ("Similarity", "similarity"),
    "marking.server": ("MarkingServer", "mark"),
    "packaging.building": ("Package", "package"),
    "reports.formats.html": ("write_reports",),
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
    "Gap",
    "Gaps",
    "Grader",
    "GraderError",
    "InputError",
    "MarkingServer",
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
    "gaps",
    "grade",
    "init",
    "json_schema",
    "load_class",
    "load_results",
    "load_rubric",
    "mark",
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
