"""Inspection does work in proportion to the source. Calls are counted, as time is not steady."""

import cProfile
import pstats

import pytest
from inspection.bags import SOLUTION, STRICT, assignment, edited, findings, rules

from grader.languages.java.inspection.source import Source
from grader.languages.python.inspection.program import template_source

pytestmark = pytest.mark.quick

TASK = assignment(structure=STRICT, style={}, forbidden={"imports": ["itertools"]})
ADD = "        self._head = Node(item, self._head)\n"


def numbered(line, count):
    return "".join(line.format(number) for number in range(count))


ODD_SOURCES = {
    "comments above classes": lambda n: "#\n" * n + numbered("class C{}: pass\n", n) + SOLUTION,
    "decorators over stores": lambda n: edited(
        ADD, ADD * n, "    def add", "    @T\n" * n + "    def add"
    ),
    "a chain of slots": lambda n: edited("_LIMIT = 9", "__slots__ = " * n + str(["a"] * n)),
    "bases over reads": lambda n: (
        edited("self._tags.setdefault(tag, set()).add(self.size())", "pass")
        + f"class Other({'T, ' * n}):\n    def read(self):\n"
        + "        self._tags.x\n" * n
    ),
}


def calls_made(work):
    with cProfile.Profile() as profile:
        findings(TASK, work)
    return pstats.Stats(profile).total_calls


@pytest.mark.parametrize("name", ODD_SOURCES)
def test_four_times_the_source_takes_at_most_five_times_the_calls(name):
    findings(TASK, SOLUTION)
    assert calls_made(ODD_SOURCES[name](200)) < 5 * calls_made(ODD_SOURCES[name](50))


def test_a_long_module_name_is_not_repeated_for_each_name_taken_from_it():
    source = template_source("long.py", f"from {'a.' * 2000}a import b, c".encode())
    assert [len(dotted) < 600 for _, dotted in source.imports] == [True, True]


def test_scopes_nested_too_deeply_are_unreadable():
    assert rules(findings(TASK, SOLUTION + "f = " + "lambda: " * 150 + "T\n")) == ["unreadable"]


def test_a_java_literal_with_no_end_is_read_once():
    source = Source("A.java", b'int a; """' + b"\\" * 12, {"library": {}, "nodes": []})
    assert source.code == "int a; " + "_" * 15
