"""Put one student's marks into their results, and work out the score. Nothing is run or read.

What the grader found stays as it is. A waiver or an override is a `Correction` beside it. So marks
can be taken out of stored results again, and a student sees what happened and what was decided.
"""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from grader.marks import records
from grader.marks.book import StudentMarks
from grader.marks.comment_places import placed
from grader.marks.scheme import Scheme
from grader.marks.standing import FILES_CHANGED, standing
from grader.reports.wording import key_of_test, name_of, place, signed
from grader.results import (
    AppliedItem,
    Automatic,
    Comment,
    Correction,
    Finding,
    ManualResult,
    Marking,
    Results,
)
from grader.rubric.manual import Manual
from grader.scoring import deduct, exact, stored

NO_EFFECT = "A mark has no effect"
"""How each sentence on such a mark begins."""

_Value = TypeVar("_Value")
_ZERO = Fraction()


def fingerprint(results: Results) -> str:
    """Name the files that were graded. It is empty if none were."""
    if without_marks(results).status != "graded":
        return ""
    return hashlib.sha256(msgspec.json.encode(sorted(results.sources.items()))).hexdigest()[:16]


def finding_keys(findings: Iterable[Finding]) -> list[str]:
    """Name each finding by its rule and place, which outlast a rewording of its message."""
    counts: Counter[str] = Counter()
    keys = []
    for finding in findings:
        key = f"{finding.rule} at {finding.file}:{finding.line}"
        counts[key] += 1
        keys.append(key if counts[key] == 1 else f"{key} ({counts[key]})")
    return keys


def recovered(points: float) -> Fraction:
    """Return the exact points of which this is the stored float, so that thirds add up to 1."""
    return Fraction(points).limit_denominator(10**9)


def without_marks(results: Results) -> Results:
    """Return the results as the grader alone made them."""
    if results.marking is None:
        return results
    automatic = results.marking.automatic
    return replace(
        results,
        status="ungraded" if automatic.score is None else "graded",
        reason=automatic.reason,
        score=automatic.score,
        max_score=automatic.max_score,
        manual=tuple(ManualResult(each.name, each.max_score) for each in results.manual),
        marking=None,
    )


def with_marks(results: Results, scheme: Scheme, marks: StudentMarks) -> Results:
    """Return the results with these marks, in place of any that they had."""
    results = without_marks(results)
    if not scheme.manual and not marks.stamp:
        return results
    files = fingerprint(results)
    state = standing(scheme, marks, files)
    attention = [*state.unsettled, *([FILES_CHANGED] if state.files_changed else [])]
    attention += _without_effect(results, marks)
    given = _all(marks, records.GivenScore).get("")
    comments = []
    for key, written in _all(marks, records.Comment).items():
        comment = placed(key, written, results.sources)
        if files and written.line and not written.code and not comment.line:
            where = place(written.file or "line", written.line)
            attention.append(f"A comment is at {where}, which the work does not have.")
        if comment.points and (why := _why_points_do_not_count(comment, scheme, given)):
            attention.append(f"{NO_EFFECT}, because {why}: {signed(comment.points)} in a comment.")
            comment = replace(comment, points=0)
        comments.append(comment)
    manual = [_score_category(category, marks, comments) for category in scheme.manual]
    corrections = []
    if given:
        corrections = [Correction(kind="score", reason=given.reason, points=given.points)]
    elif files:
        corrections += _waivers(results, scheme, marks)
        corrections += _overrides(results, marks)
        corrections += _priced_comments(comments)
    kept = _all(marks, records.KeptScore).get("")
    if kept and not given:
        corrections += _kept(results, corrections, kept)
    marking = Marking(
        automatic=Automatic(results.score, results.max_score, results.reason),
        files=files,
        complete=state.is_complete,
        comments=tuple(comments),
        corrections=tuple(corrections),
        attention=tuple(attention),
    )
    maximum = stored(recovered(results.max_score) + scheme.points)
    results = replace(results, max_score=maximum, manual=tuple(manual), marking=marking)
    if not files and not corrections:
        return results
    return replace(results, status="graded", reason=None, score=stored(_total(results)))


def _all(marks: StudentMarks, kind: type[_Value]) -> dict[str, _Value]:
    """The student's marks of one kind, by their keys."""
    return {mark.key: mark.value for mark in marks.marks if isinstance(mark.value, kind)}


def _total(results: Results) -> Fraction:
    """Add up the score. `reports.score_breakdown` retraces these steps."""
    assert results.marking
    corrections = results.marking.corrections
    if results.marking.given_score:
        total = exact(results.marking.given_score.points)
    else:
        total = _automatic_part(results, corrections)
        total += sum(recovered(category.score or 0) for category in results.manual)
    total += _late(results)
    total += sum(recovered(each.points) for each in corrections if each.kind == "kept")
    total = max(_ZERO, total)
    total += sum(exact(each.points) for each in results.adjustments if each.kind == "manual")
    return max(_ZERO, total)


def _automatic_part(results: Results, corrections: Iterable[Correction]) -> Fraction:
    """The tests less the findings, as corrected. Deductions never reach the manual points."""
    total = sum((recovered(suite.score) for suite in results.suites), _ZERO)
    total -= sum(exact(finding.deduction) for finding in results.findings)
    total += sum(recovered(each.points) for each in corrections if each.kind != "kept")
    return max(_ZERO, total)


def _late(results: Results) -> Fraction:
    penalties = [each.points for each in results.adjustments if each.kind == "late"]
    return sum(map(recovered, penalties), _ZERO)


def _score_category(category: Manual, marks: StudentMarks, comments: list[Comment]) -> ManualResult:
    mark = _all(marks, records.CategoryMark).get(category.name)
    if mark is None or not mark.done:
        return ManualResult(category.name, category.points)
    items = []
    for key in mark.items:
        if key in marks.items:
            items.append(AppliedItem(marks.items[key].name, marks.items[key].points))
    start = category.start if mark.points is None else mark.points
    total = exact(start) + sum(exact(item.points) for item in items)
    total += sum(exact(each.points) for each in comments if each.category == category.name)
    score = min(max(_ZERO, total), exact(category.points))
    return ManualResult(category.name, category.points, stored(score), start, tuple(items))


def _why_points_do_not_count(
    comment: Comment, scheme: Scheme, given: records.GivenScore | None
) -> str:
    if given:
        return "the score was given as a whole"
    if comment.category and not scheme.category(comment.category):
        return f"{comment.category} has left the rubric"
    return ""


def _priced_comments(comments: list[Comment]) -> list[Correction]:
    """The points of comments that count in no category."""
    return [
        Correction(kind="comment", key=each.id, reason=each.text, points=each.points)
        for each in comments
        if each.points and each.category is None
    ]


def _waivers(results: Results, scheme: Scheme, marks: StudentMarks) -> list[Correction]:
    """Each waiver gives back what the findings cost less without that one.

    Under a cap that can be nothing, because another finding then takes its place.
    """
    waivers = _all(marks, records.Waiver)
    findings = dict(zip(finding_keys(results.findings), results.findings, strict=True))
    counting = dict(findings)
    corrections = []
    for key, finding in findings.items():
        if key in waivers:
            before = _cost(counting, scheme)
            del counting[key]
            correction = Correction(
                kind="waiver",
                key=key,
                subject=finding.rule,
                reason=waivers[key].reason,
                points=stored(before - _cost(counting, scheme)),
                file=finding.file,
                line=finding.line,
            )
            corrections.append(correction)
    return corrections


def _cost(findings: Mapping[str, Finding], scheme: Scheme) -> Fraction:
    if scheme.prices is None:
        return sum((exact(finding.deduction) for finding in findings.values()), _ZERO)
    return deduct(findings.values(), scheme.prices)[1]


def _overrides(results: Results, marks: StudentMarks) -> list[Correction]:
    overrides = _all(marks, records.Override)
    corrections = []
    for suite in results.suites if overrides else ():
        for test in suite.tests:
            key = key_of_test(suite, test)
            if key in overrides:
                worth = recovered(test.max_score) if overrides[key].passed else _ZERO
                correction = Correction(
                    kind="passed" if overrides[key].passed else "failed",
                    key=key,
                    subject=name_of(test),
                    reason=overrides[key].reason,
                    points=stored(worth - recovered(test.score)),
                    hidden=suite.visibility == "hidden" or test.hidden,
                    extra_credit=suite.extra_credit,
                )
                corrections.append(correction)
    return corrections


def _kept(
    results: Results, corrections: list[Correction], kept: records.KeptScore
) -> list[Correction]:
    """What raises the automatic part, after the late penalty, to what it once was."""
    shortfall = recovered(kept.points) - _automatic_part(results, corrections) - _late(results)
    if shortfall <= 0:
        return []
    reason = "An earlier grading gave more, and that stands."
    return [Correction(kind="kept", reason=reason, points=stored(shortfall))]


def _without_effect(results: Results, marks: StudentMarks) -> list[str]:
    """Name the marks whose subject has gone. They count again if it returns."""
    kinds = {mark.kind for mark in marks.marks}
    if results.status != "graded":
        if "category" in kinds and not kinds & {"score", "kept"}:
            return ["Marks were given, but do not count until the work has a score."]
        return []
    subjects = {}
    gone = set()
    if "waiver" in kinds:
        subjects["waiver"] = finding_keys(results.findings)
    if "override" in kinds:
        subjects["override"] = [
            key_of_test(suite, test) for suite in results.suites for test in suite.tests
        ]
    for mark in marks.marks:
        if mark.kind in subjects and mark.key not in subjects[mark.kind]:
            gone.add(mark.key)
    return [f"{NO_EFFECT}, because its subject has gone: {key}." for key in sorted(gone)]
