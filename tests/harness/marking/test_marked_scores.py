"""How marks change a score, and that the rows which a student reads add up to it."""

from math import fsum

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.marks import records
from grader.marks.book import Mark, StudentMarks
from grader.marks.marked_results import fingerprint, with_marks, without_marks
from grader.marks.scheme import scheme_of
from grader.reports.score_breakdown import add_up
from grader.results import Adjustment, Finding, Results, SuiteResult, TestResult
from grader.rubric.manual import Manual, ManualItem
from grader.rubric.model import AssignmentTable, Files, Suite
from grader.scoring import score

pytestmark = pytest.mark.quick

TABLE = AssignmentTable(
    template="template",
    submit=("a.py",),
    suites=(Suite(name="S", tests=("t.py",), points=1),),
    files=Files(deduction=1, cap=2),
    manual=(
        Manual(name="Design", points=4, items=(ManualItem(name="Bad", points=-3),)),
        Manual(name="Extras", points=2, items=(ManualItem(name="Good", points=1.5),)),
    ),
)
SCHEME = scheme_of(TABLE)
DESIGN = ("category", "Design", records.CategoryMark())
EXTRAS = ("category", "Extras", records.CategoryMark())
BAD = ("category", "Design", records.CategoryMark(items=("Design/Bad",)))
GOOD = ("category", "Extras", records.CategoryMark(items=("Extras/Good",)))
PASSED = ("override", "S: t.py::test_2", records.Override(True, "Fair"))
FAILED = ("override", "S: t.py::test_0", records.Override(False, "Hard-coded"))
COSTLY = ("comment", "c", records.Comment("No", points=-2, category="Design"))
GIVEN = ("score", "", records.GivenScore(5, "Oral"))
KEPT = ("kept", "", records.KeptScore(1))


def waiver(number):
    return ("waiver", f"extra-file at {number}.txt:1", records.Waiver("Asked for"))


def automatic(findings=0, late=0, adjustment=0):
    """Two of three tests pass, for two thirds of a point."""
    outcomes = enumerate(["passed", "passed", "failed"])
    tests = tuple(TestResult(id=f"t.py::test_{n}", outcome=outcome) for n, outcome in outcomes)
    results = Results(
        assignment="a",
        status="graded",
        suites=(SuiteResult(name="S", tests=tests),),
        findings=tuple(
            Finding(rule="extra-file", category="files", file=f"{number}.txt", message="")
            for number in range(findings)
        ),
        adjustments=(
            Adjustment(kind="late", points=-late, comment=""),
            Adjustment(kind="manual", points=adjustment, comment=""),
        ),
    )
    return score(results, TABLE)


def marked(results, *marks):
    files = (fingerprint(results),)
    given = StudentMarks(marks=tuple(Mark(*mark, files) for mark in marks), items=SCHEME.items)
    return with_marks(results, SCHEME, given)


@pytest.mark.parametrize(
    ("results", "marks", "expected"),
    [
        (automatic(), [DESIGN, EXTRAS, PASSED], 5),
        (automatic(), [BAD, GOOD, PASSED], 3.5),
        (automatic(), [BAD, EXTRAS, COSTLY, PASSED], 1),
        (automatic(), [DESIGN, EXTRAS, FAILED], 13 / 3),
        (automatic(findings=2), [DESIGN, EXTRAS], 4),
        (automatic(findings=1), [DESIGN, EXTRAS, PASSED, waiver(0)], 5),
        (automatic(findings=3), [DESIGN, EXTRAS, PASSED, waiver(0), waiver(1)], 4),
        (automatic(late=3, adjustment=1), [DESIGN, EXTRAS, PASSED], 3),
        (automatic(late=9, adjustment=1), [DESIGN, EXTRAS], 1),
        (automatic(late=1), [GIVEN], 4),
        (automatic(findings=2, late=1), [DESIGN, EXTRAS, KEPT], 5),
    ],
)
def test_the_score(results, marks, expected):
    found = marked(results, *marks)
    assert (found.score, found.max_score, found.marking.complete) == (expected, 7, True)


@settings(max_examples=60)
@given(
    st.builds(automatic, st.integers(0, 3), st.integers(0, 6), st.integers(-6, 2)),
    st.lists(
        st.sampled_from([BAD, GOOD, PASSED, FAILED, COSTLY, GIVEN, KEPT, waiver(0), waiver(2)]),
        unique=True,
    ),
)
def test_the_rows_add_up_and_the_marks_come_out_again(results, marks):
    found = marked(results, *marks)
    assert fsum(row.points for row in add_up(found).rows) == pytest.approx(found.score)
    assert without_marks(found) == results
    assert marked(found, *marks) == found
