"""Source that is hard on a parser. Each sample is small enough to do no harm unguarded."""

import pytest
from inspection.bags import SOLUTION, STRICT, assignment, findings, rules

from grader.languages.python.inspection.parser_process import PARSER_PROCESS

pytestmark = pytest.mark.quick

TASK = assignment(structure=STRICT, style={}, forbidden={"imports": ["itertools"], "deduction": 9})
CHEAT = "import itertools\n" + SOLUTION


@pytest.mark.parametrize(
    "padding",
    [
        pytest.param("x = [" + "0, " * 210_000 + "]", id="many nodes"),
        pytest.param("#" * 4_000_001, id="many bytes"),
    ],
)
def test_a_file_too_large_to_inspect_is_charged_once_in_the_costliest_table(padding):
    found = findings(TASK, CHEAT + padding)
    assert [(each.rule, each.category) for each in found] == [("unreadable", "forbidden")]


@pytest.mark.parametrize(
    "padding",
    [
        pytest.param("x = 1" + " + 1" * 1500, id="a deep sum"),
        pytest.param("x = 1" + " + 1" * 6000, id="a deeper sum"),
        pytest.param("x = T" + ".a()" * 700, id="a deep chain"),
        pytest.param("if T: pass\n" + "elif T: pass\n" * 700, id="many branches"),
        pytest.param(
            "a0 = a1\n" + "".join(f"a{n + 1} = a{n}\n" for n in range(1500)), id="aliases"
        ),
        pytest.param(
            "s0 = 'a'\n" + "".join(f"s{n + 1} = s{n} + s{n}\n" for n in range(22)) + "exec(s22)",
            id="a doubling string",
        ),
    ],
)
def test_deep_source_hides_nothing(padding):
    found = findings(TASK, CHEAT + padding)
    assert [each.category for each in found].count("forbidden") == 1


def test_a_huge_file_that_nothing_imports_is_free():
    assert findings(TASK, {"bag.py": SOLUTION, "table.py": "#" * 4_000_001}) == []


def test_classes_that_inherit_from_each_other_end_the_search():
    files = {
        "bag.py": "from base import Base\n" + SOLUTION.replace("Generic[T]", "Base"),
        "base.py": '"""A base."""\nfrom bag import Bag\n\n\nclass Base(Bag):\n    pass\n',
    }
    assert rules(findings(TASK, files)) == []


def test_a_kept_parser_that_was_killed_costs_the_next_submission_nothing():
    assert findings(TASK, SOLUTION) == []
    PARSER_PROCESS._process.kill()
    PARSER_PROCESS._process.wait()
    assert findings(TASK, SOLUTION) == []
