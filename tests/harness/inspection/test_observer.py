import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from inspection.bags import SOLUTION, STRICT, assignment, edited, findings, graded, observe, rules

from grader.languages.interface import Observation
from grader.languages.python.child.observer import Observer
from grader.languages.python.inspection.review import watch

pytestmark = pytest.mark.quick

TASK = assignment(structure=STRICT)
TRAPS = """
calls = []

def trap(*args):
    calls.append(args)
    raise RuntimeError

HOOKS = "__getattribute__ __eq__ __hash__ __repr__ __iter__ __len__ __bool__ __instancecheck__"
hooks = dict.fromkeys(HOOKS.split(), trap)
Meta = type("Meta", (type,), hooks)
Thing = Meta("Thing", (), {**hooks, "__class__": property(trap), "__dict__": property(trap)})
Table = Meta("Table", (dict,), {**hooks, "values": trap, "items": trap})

class Bag(metaclass=Meta):
    def __init__(self):
        self._head = Thing()
        self._tags = Table(tag=Thing())

    def add(self, item):
        pass

    size = property(trap)
"""


def test_looking_at_objects_runs_none_of_the_students_code():
    def script(module, call):
        bag = call(module.Bag, "__init__")
        items = [module.Thing(), module.Table()]
        for item in items:
            call(bag, "add", item)
        assert len(module.calls) == 0

    assert ["type", "bag.Bag", "_head", "Thing"] in observe(TASK, TRAPS, script)


def test_cycles_and_long_chains_end_the_search_and_are_not_charged():
    def script(module, call):
        ring, long = call(module.Bag, "__init__"), call(module.Bag, "__init__")
        ring._head = module.Node(None)
        ring._head.rest = ring._head
        for number in range(5000):
            long._head = module.Node(number, long._head)
        for item in "abc":
            call(ring, "add", item)
            call(long, "add", item)

    assert graded(edited(".add(self.size())", ".add(1)"), script=script) == []


def test_a_fact_is_reported_once():
    observer = Observer(watch(TASK))
    for expected in ([["field", "bag.Bag", "_n"], ["seen", "bag.Bag"]], None):
        cls = type("Bag", (), {"__module__": "bag"})
        bag = cls()
        bag._n = 0
        observer.saw(cls, "__init__", (), bag)
        assert observer.report() == expected


def test_a_field_that_appears_late_in_a_long_test_is_seen():
    work = edited(
        "        self._head = Node",
        "        vars(self).update({} if item < 40 else {'n': 1})\n        self._head = Node",
    )

    def script(module, call):
        bag = call(module.Bag, "__init__")
        for number in range(100):
            call(bag, "add", number)

    assert rules(graded(work, script=script)) == ["extra-field"]


@pytest.mark.parametrize(
    "leak", ["setattr(self, item, 1)", "self._head = type(item, (Exception,), {'rest': None})()"]
)
def test_a_name_made_from_a_hidden_input_is_charged_but_not_shown(leak):
    work = edited("self._head = Node(item, self._head)", leak)
    work += "# pen cup key\n"
    (visible,), (hidden,) = graded(work), graded(work, hidden=True)
    assert "cup" in visible.message
    assert hidden.rule == visible.rule
    assert not any(item in hidden.message for item in ("pen", "cup", "key"))


KINDS = st.sampled_from(["seen", "field", "method", "constant", "type", "unlinked", "listed"])
NAMES = st.sampled_from(["_head", "_tags", "secret", "_Bag__secret", "secret\n", ""])
FACTS = st.tuples(KINDS, st.lists(NAMES, max_size=3)).map(lambda f: [f[0], "bag.Bag", *f[1]])
JUNK = st.recursive(st.none() | st.integers() | KINDS, lambda inner: st.lists(inner, max_size=3))


@settings(max_examples=25)
@given(st.lists(st.lists(FACTS | JUNK) | JUNK, max_size=8))
def test_a_forged_report_of_any_shape_neither_crashes_nor_leaks(reports):
    work = SOLUTION + "vars()\n"
    found = findings(TASK, work, [Observation(report, hidden=True) for report in reports])
    assert not any("secret" in finding.message for finding in found)
    assert found == findings(TASK, work, [Observation(each, True) for each in reversed(reports)])
