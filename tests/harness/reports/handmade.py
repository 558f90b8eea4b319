"""Synthetic results, scored by the real scoring, for the tests of the reports."""

from msgspec.structs import replace

from grader.results import (
    Adjustment,
    Diagnosis,
    Failure,
    Finding,
    Frame,
    Results,
    Sandbox,
    SuiteResult,
    TestResult,
)
from grader.rubric.model import AssignmentTable, Suite
from grader.rubric.rules import Structure
from grader.scoring import score

SOURCES = {
    "bag.py": "class Bag:\n    def add(self, item):\n        self._size += 1  # count\n",
    "shelf.py": "from bag import Bag\n\ndef fill(items):\n    return Bag()\n",
    "shop.py": "import shelf\n\ndef stock():\n    return 0\n",
}


def passing(name, **more):
    return TestResult(id=f"test_it.py::{name}", outcome="passed", **more)


def failing(name, outcome="failed", *, hint=None, title="", output="", **failure):
    return TestResult(
        id=f"test_it.py::{name}",
        outcome=outcome,
        hint=hint,
        title=title,
        output=output,
        failure=Failure(**{"message": "The result is wrong.", **failure}),
    )


def suite(name, *tests, **more):
    return SuiteResult(name=name, tests=tests, **more)


def finding(line=3, message="Bag has an extra field `_size`.", file="bag.py"):
    return Finding(rule="extra-field", file=file, line=line, message=message)


def graded(*suites, points=10, **more):
    """Each suite is worth `points`. Each finding costs 2, and all of them at most 3."""
    table = AssignmentTable(
        template="template",
        submit=tuple(SOURCES),
        suites=tuple(Suite(name=each.name, tests=("tests",), points=points) for each in suites),
        structure=Structure(deduction=2, cap=3),
    )
    defaults = {
        "assignment": "shop",
        "submission": "mira",
        "sources": SOURCES,
        "sandbox": Sandbox(layers=("landlock",), files_hidden=True, network_blocked=True),
    }
    return score(Results(status="graded", suites=suites, **{**defaults, **more}), table)


def saying(text, outcome="failed", line=3):
    """A failed test with `text` in every place that holds text."""
    return failing(
        f"test_case[{outcome}-{line}-{text}]",
        outcome,
        hint=text,
        title=text,
        output=text,
        message=text,
        calls=(text,),
        expected=f"{text} as wanted",
        actual=f"{text} as given",
        assertion=text,
        traceback=(Frame("bag.py", line, text, text),),
        file="bag.py",
        line=line,
    )


def everywhere(text):
    """Results with `text` in every place that a student or an instructor can write to."""
    return graded(
        suite(text, saying(text), saying(text, "error"), saying(text, "unwritten")),
        suite("Again", replace(saying(text), outcome="passed", second_try=True), judges=(text,)),
        title=text,
        submission=text,
        findings=(finding(1, text, text), finding(1, text)),
        adjustments=(Adjustment(kind="manual", points=1, comment=text),),
        problems=(text,),
        notes=(text,),
        sources={"bag.py": text, text: text},
        origins={"bag.py": text},
        diagnoses=(
            Diagnosis(
                file="bag.py",
                line=1,
                function=text,
                message=f"{text}\n{text}",
                tests={text: (saying(text).id,)},
            ),
        ),
    )


WRONG_ORDER = failing(
    "test_order",
    title="Items keep their order",
    hint="Add at the end.",
    output="adding 6\n",
    calls=("Bag()", "Bag().add(6)"),
    expected="[1, 2, 3, 4, 5, 6, 7, 8, 9]",
    actual="[1, 2, 3, 4, 5, 7, 6, 8, 9]",
    file="bag.py",
    line=2,
)
RAISES = failing(
    "test_size",
    "error",
    message="AttributeError: no `_size`",
    traceback=(Frame("bag.py", 3, "add", "self._size += 1"),),
    file="bag.py",
    line=3,
)
TYPICAL = graded(
    suite("Bag", passing("test_a"), passing("test_b"), WRONG_ORDER, RAISES, judges=("bag.py",)),
    suite("Shelf", replace(RAISES, outcome="passed", second_try=True), judges=("shelf.py",)),
    suite("Edges", passing("test_c"), saying("SECRET"), visibility="hidden"),
    findings=(finding(), finding(2, "Bag has an extra field `_last`.")),
    adjustments=(Adjustment(kind="late", points=-1.5, comment="3 hours late"),),
    notes=("`Bag.py` was graded as `bag.py`.",),
    origins={"bag.py": "sent/Bag.py"},
    diagnoses=(
        Diagnosis(
            file="bag.py",
            line=2,
            message="Failed: Items keep their order",
            tests={"Bag": (WRONG_ORDER.id,)},
        ),
        Diagnosis(
            file="bag.py",
            line=3,
            message="SECRET\nSECRET",
            tests={"Edges": (saying("SECRET").id,)},
            hidden=True,
        ),
    ),
)
"""5 + 10 + 5 for the suites, less 3 and 1.5: 15.5 of 30."""

UNGRADED = Results(assignment="shop", status="ungraded", reason="The disk is full.", max_score=30)
