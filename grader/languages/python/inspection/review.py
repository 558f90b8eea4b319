"""Run the checks that the rubric asks for, on one parse of the submission."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from grader.languages.interface import Observation
from grader.languages.python.inspection.parser_process import TRIAL
from grader.languages.python.inspection.program import read_submission, read_template
from grader.results import Category, Finding
from grader.rubric.model import Assignment
from grader.rubric.table import Charges
from grader.submission import Submission

_PER_RULE = 50  # findings; generated code could have thousands


def watch(assignment: Assignment) -> dict[str, Any] | None:
    """The JSON that `observer.Observer` is made with, or None if there is nothing to observe."""
    if assignment.table.structure is None:
        return None
    from grader.languages.python.inspection.spec import read_spec, watched

    classes = [watched(spec) for file in read_spec(assignment) for spec in file.classes]
    return {"classes": classes} if classes else None


def close() -> None:
    TRIAL.close()


def inspect(
    assignment: Assignment, submission: Submission, seen: Sequence[Observation]
) -> list[Finding]:
    table = assignment.table
    program, excessive = read_submission(submission.files, table.submit, assignment.provided)
    template = read_template(assignment.template)
    files = program.reachable(table.submit)
    findings: list[Finding] = []
    charged: set[str] = set()
    if table.structure:
        from grader.languages.python.inspection.spec import read_spec
        from grader.languages.python.inspection.structure import check_structure
        from grader.languages.python.inspection.usage import Usage

        usage = Usage(program, files)
        breaches = check_structure(read_spec(assignment), usage, seen, table.structure)
        findings += breaches.findings
        charged = breaches.names
    if table.forbidden:
        from grader.languages.python.inspection.forbidden import check_forbidden

        findings += check_forbidden(program, files, template, table.forbidden)
    if table.style:
        from grader.languages.python.inspection.style import MAX_BYTES, check_style

        sources = list(filter(None, map(program.read, files)))
        small = [source for source in sources if len(source.data) <= MAX_BYTES]
        # A helper that large is a table of data, which has no style to judge.
        skipped = [s.file for s in sources if s not in small and s.file in table.submit]
        styled = check_style(small, template, table.style, charged)
        findings += styled or []
        if styled is None:
            skipped.append(small[0].file)
        findings += [_unreadable(file, "style") for file in skipped]
    tables: dict[Category, Charges | None] = {
        "forbidden": table.forbidden,
        "structure": table.structure,
        "style": table.style,
    }
    prices = {category: each.deduction for category, each in tables.items() if each}
    dearest = max(prices, key=prices.__getitem__)
    findings += [_unreadable(file, dearest) for file in excessive.intersection(files)]
    return _in_order(findings, files)


def _unreadable(file: str, category: Category) -> Finding:
    message = (
        "This file is too large or too deeply nested to be checked against the assignment's "
        "rules. Make it shorter and simpler."
    )
    return Finding(rule="unreadable", category=category, file=file, message=message)


def _in_order(findings: list[Finding], files: list[str]) -> list[Finding]:
    rank = {file: number for number, file in enumerate(files)}
    findings.sort(key=lambda f: (rank.get(f.file, len(rank)), f.file, f.line, f.rule, f.message))
    counts: Counter[str] = Counter()
    kept = []
    for finding in findings:
        counts[finding.rule] += 1
        if counts[finding.rule] <= _PER_RULE:
            kept.append(finding)
    return kept
