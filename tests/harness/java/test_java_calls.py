"""A test's calls, as a student of Java reads them."""

from types import SimpleNamespace

import pytest

from grader.boundary.call_log import RemoteNote, Step
from grader.boundary.call_writer import last_calls
from grader.languages.java.calls import JavaCallWriter
from grader.languages.java.wording import respell_call

pytestmark = pytest.mark.quick

NAMES = {"get_length": "getLength", "None": "null", "True": "true"}
FIVE = RemoteNote(1, "<Card>")
BAG = RemoteNote(2, "<Bag>")
NAMELESS = RemoteNote(None, "<Card>")
TWO = RemoteNote(None, "Rank.TWO")


def step(kind, target, name, *arguments, gave=None):
    made = Step(kind, target, name, list(arguments), ())
    made.result = gave
    return made


def new(cls, *arguments, gave=None):
    return step("call", RemoteNote(9, cls), None, *arguments, gave=gave)


def result_of(maker):
    return RemoteNote(None, "<Object>", maker)


def as_java(*steps):
    log = SimpleNamespace(relevant_steps=lambda: steps, names_among=lambda _: {1: "five", 2: "bag"})
    return [respell_call(line, NAMES) for line in last_calls(log, {}, JavaCallWriter)]


@pytest.mark.parametrize(
    ("call", "java"),
    [
        (
            step("call", result_of(new("Set")), "get_length", gave=0),
            "new Set().getLength()  // gave 0",
        ),
        (new("Card", "H", TWO, gave=FIVE), 'five = new Card("H", Rank.TWO)'),
        (step("operate", FIVE, "equals", None, gave=True), "five.equals(null)  // gave true"),
        (
            step("operate", FIVE, "at-most", result_of(new("Card", 1))),
            "five.compareTo(new Card(1)) <= 0",
        ),
        (step("operate", BAG, "contains", "é", gave=True), 'bag.contains("é")  // gave true'),
        (
            step("operate", BAG, "text", gave='None # "Set("'),
            'bag.toString()  // gave "None # \\"Set(\\""',
        ),
        (step("call", BAG, "add", NAMELESS, "it's\x1b"), 'bag.add(<Card>, "it\'s\\x1b")'),
        (
            step("operate", result_of(step("operate", BAG, "add", BAG)), "length"),
            "(bag + bag).size()",
        ),
    ],
)
def test_a_call_reads_as_java(call, java):
    assert as_java(call) == [java]


def test_a_remark_is_a_java_comment():
    call = step("call", BAG, "clear")
    call.after_change = True
    assert as_java(call)[0].startswith("// the test changes a collection")


def test_a_quote_that_python_escapes_is_plain_in_java():
    assert respell_call("bag.add('it\\'s')", NAMES) == 'bag.add("it\'s")'
