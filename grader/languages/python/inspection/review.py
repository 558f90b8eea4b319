"""Python's `Inspector`: parse a submission once, and run the checks that the rubric asks for.

Each check is imported only when its table is in the rubric, to keep start-up fast.
"""

from collections.abc import Sequence
from typing import Any

from grader.inspection.findings import costliest_category, sort_and_cap, unreadable
from grader.languages.interface import Observation
from grader.languages.python.inspection.parser_process import PARSER_PROCESS
from grader.languages.python.inspection.program import read_submission, read_template
from grader.results import Finding
from grader.rubric.model import Assignment
from grader.submission import Submission


def watch(assignment: Assignment) -> dict[str, Any] | None:
    """Return the JSON that configures the child's `Observer`, or None if it has nothing to do."""
    if assignment.table.structure is None:
        return None
    from grader.languages.python.inspection.spec import observer_settings, read_spec

    classes = []
    for file in read_spec(assignment):
        for spec in file.classes:
            classes.append(observer_settings(spec))
    if not classes:
        return None
    return {"classes": classes}


def close() -> None:
    PARSER_PROCESS.close()


def inspect(
    assignment: Assignment, submission: Submission, seen: Sequence[Observation]
) -> list[Finding]:
    """Return the submission's violations of the structure, forbidden and style tables."""
    table = assignment.table
    program, too_complex = read_submission(submission.files, table.submit, assignment.provided)
    template = read_template(assignment.template)
    files = program.reachable(table.submit)
    findings: list[Finding] = []
    charged_names: set[str] = set()
    if table.structure:
        from grader.languages.python.inspection.spec import read_spec
        from grader.languages.python.inspection.structure import check_structure
        from grader.languages.python.inspection.usage import AttributeUsage

        usage = AttributeUsage(program, files)
        structure = check_structure(read_spec(assignment), usage, seen, table.structure)
        findings += structure.as_list()
        charged_names = structure.names
    if table.forbidden:
        from grader.languages.python.inspection.forbidden import forbidden_findings

        findings += forbidden_findings(program, files, template, table.forbidden)
    if table.style:
        from grader.languages.python.inspection.style import style_findings

        sources = program.read_all(files)
        findings += style_findings(sources, template, table.submit, table.style, charged_names)
    for file in too_complex.intersection(files):
        findings.append(unreadable(file, costliest_category(table)))
    return sort_and_cap(findings, files)
