"""The last step of an inspection: report unreadable files, then sort and cap the findings."""

from collections import Counter
from collections.abc import Iterable, Sequence

from grader.results import Category, Finding
from grader.rubric.model import AssignmentTable

MAX_FINDINGS_PER_RULE = 50
"""Generated code could have thousands."""


def unreadable(file: str, category: Category) -> Finding:
    """Return the finding for a file that is too large or too deeply nested to inspect."""
    message = (
        "This file is too large or too deeply nested to be checked against the assignment's "
        "rules. Make it shorter and simpler."
    )
    return Finding(rule="unreadable", category=category, file=file, message=message)


def costliest_category(table: AssignmentTable) -> Category:
    """Return the inspection table with the largest deduction. At least one must be present.

    A file that cannot be parsed is charged there, since it could hide a violation of any table.
    """
    deductions: dict[Category, float] = {}
    if table.forbidden:
        deductions["forbidden"] = table.forbidden.deduction
    if table.structure:
        deductions["structure"] = table.structure.deduction
    if table.style:
        deductions["style"] = table.style.deduction
    return max(deductions, key=deductions.__getitem__)


def sort_and_cap(findings: Iterable[Finding], files: Sequence[str]) -> list[Finding]:
    """Sort findings in the order of `files` and by line, and keep the first ones of each rule."""
    ranks = {file: rank for rank, file in enumerate(files)}

    def position(finding: Finding) -> tuple[int, str, int, str, str]:
        rank = ranks.get(finding.file, len(ranks))
        return rank, finding.file, finding.line, finding.rule, finding.message

    counts: Counter[str] = Counter()
    kept = []
    for finding in sorted(findings, key=position):
        counts[finding.rule] += 1
        if counts[finding.rule] <= MAX_FINDINGS_PER_RULE:
            kept.append(finding)
    return kept
