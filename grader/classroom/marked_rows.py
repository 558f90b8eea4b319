"""Carry a student's marks from their results into their row of the gradebook."""

from fractions import Fraction

from msgspec.structs import replace

from grader.classroom.class_results import RowMarks, StudentRow
from grader.marks.marked_results import recovered
from grader.reports.score_breakdown import correction_label, unmarked_categories
from grader.reports.wording import place
from grader.results import Marking, Results
from grader.scoring import stored


def marked_row(row: StudentRow, results: Results, stamp: str) -> StudentRow:
    """The row with the marks of `results`, in place of any that it had."""
    concerns = row.marks.concerns if row.marks else row.attention
    row = replace(row, score=results.score, attention=concerns, marks=None)
    if results.score is None:
        status = "ungraded" if row.entry else "missing"
        row = replace(row, status=status, reason=results.reason or "")
    else:
        row = replace(row, status="graded", reason="")
    marking = results.marking
    if marking is None:
        return row

    if results.score is not None and not marking.complete:
        row = replace(row, status="unmarked", score=None, reason=_why_unmarked(results, marking))
    corrections = [each for each in marking.corrections if each.kind not in ("score", "kept")]
    marks = RowMarks(
        stamp=stamp,
        files=marking.files,
        manual=tuple(category.score for category in results.manual),
        corrections=stored(sum((recovered(each.points) for each in corrections), Fraction())),
        kept=sum(each.points for each in marking.corrections if each.kind == "kept"),
        is_given=marking.given_score is not None,
        remarks=_remarks(results, marking),
        concerns=concerns,
    )
    if marks.is_given:
        concerns = ()  # A person has dealt with them.
    return replace(row, marks=marks, attention=(*concerns, *marking.attention))


def _why_unmarked(results: Results, marking: Marking) -> str:
    unmarked = [category.name for category in unmarked_categories(results)]
    sentences = [f"Not marked yet: {', '.join(unmarked)}."] if unmarked else []
    return " ".join([*sentences, *marking.attention])


def _remarks(results: Results, marking: Marking) -> tuple[str, ...]:
    """What the markers wrote, for the gradebook's notes."""
    remarks = []
    for category in results.manual:
        if category.items:
            remarks.append(f"{category.name}: {'; '.join(item.name for item in category.items)}.")
    for correction in marking.corrections:
        if correction.kind != "comment":
            remarks.append(f"{correction_label(correction)}: {correction.reason}")
    for comment in marking.comments:
        where = place(comment.file, comment.line)
        remarks.append(f"{where}: {comment.text}" if where else comment.text)
    return tuple(remarks)
