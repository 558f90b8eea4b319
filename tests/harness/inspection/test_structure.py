"""Structure findings in Python. Most of the sample solutions are in `cases/`, as diffs."""

from pathlib import Path

import pytest
import tomli
from inspection.bags import (
    SOLUTION,
    STRICT,
    TEMPLATE,
    assignment,
    edited,
    findings,
    graded,
    patched,
    rules,
    use_a_bag,
)

from grader.errors import AssignmentError
from grader.languages.python.inspection.review import watch
from grader.rubric.rules import Structure

pytestmark = pytest.mark.quick

CASES = Path(__file__).parent / "cases"
HONEST_CASES = tomli.loads((CASES / "honest.toml").read_text())
MISTAKES = tomli.loads((CASES / "mistakes.toml").read_text())

SIZE_METHOD = """\
    def size(self):
        count, node = 0, self._head
        while node:
            count, node = count + 1, node.rest
        return count
"""
BAG_WITH_A_MIXIN = patched("""\
- class Bag(Generic[T]):
+ from sized import Sized
+ class Bag(Sized):
""").replace(SIZE_METHOD, "")
STARTED_TEMPLATE = patched(
    """\
      def __init__(self) -> None:
-         raise NotImplementedError
+         self._head = None
""",
    source=TEMPLATE,
)
HONEST = {
    "the model answer": SOLUTION,
    "the untouched template": TEMPLATE,
    "a start on the template": STARTED_TEMPLATE,
    "the class written in another file": {"bag.py": "from real import *", "real.py": SOLUTION},
    "a mixin in another file": {
        "bag.py": BAG_WITH_A_MIXIN,
        "sized.py": "class Sized:\n" + SIZE_METHOD,
    },
    **{name: patched(case["diff"]) for name, case in HONEST_CASES.items()},
}


def work_with(mistake):
    return patched(MISTAKES[mistake]["diff"])


@pytest.mark.parametrize("way", HONEST)
def test_work_that_keeps_to_the_template_has_no_finding(way):
    assert graded(HONEST[way]) == []


@pytest.mark.parametrize("way", ["a dataclass", "fields set by setattr", "a sentinel node"])
def test_honest_work_has_no_finding_when_no_test_made_an_object(way):
    assert findings(assignment(structure=STRICT), HONEST[way]) == []


@pytest.mark.parametrize("mistake", MISTAKES)
def test_one_mistake_is_one_finding_at_its_line(mistake):
    rule = MISTAKES[mistake]["rule"]
    work = work_with(mistake)
    found = graded(work)
    assert rules(found) == [rule]
    assert rule in Structure.RULES
    assert MISTAKES[mistake]["at"] in work.splitlines()[found[0].line - 1]


def test_a_finding_says_what_to_do():
    (finding,) = graded(work_with("lists for sets"))
    assert (finding.file, finding.category, finding.deduction) == ("bag.py", "structure", 0)
    assert finding.message == (
        "Bag's field `_tags` holds a value of type `dict of list`. "
        "It must be `_tags: dict[str, set[int]]`."
    )


def test_a_field_given_to_an_object_that_no_test_calls_is_found():
    template = "class Bag:\n    _inner: object\n\nclass Pocket:\n    pass\n"
    work = template.replace(
        "_inner: object",
        "def __init__(self):\n        self._inner = Pocket()\n        self._inner.owner = self",
    )
    task = assignment(template, structure={"mode": "strict"})
    assert [(f.rule, f.line) for f in graded(work, task=task)] == [("extra-field", 4)]


def test_a_renamed_class_is_one_finding():
    found = findings(assignment(structure=STRICT), edited("Bag", "bag_"))
    assert [each.message for each in found] == ["The class `bag_` must be named `Bag`. Rename it."]


def test_a_class_under_another_word_is_known_by_its_methods():
    (finding,) = findings(assignment(structure=STRICT), edited("Bag", "Pouch"))
    assert (finding.line, finding.message) == (
        8,
        "The class `Pouch` must be named `Bag`. Rename it.",
    )


@pytest.mark.parametrize("work", [{}, "class Bag(:", "x = 1\0"])
def test_a_file_that_is_absent_or_broken_has_no_findings(work):
    assert findings(assignment(structure=STRICT, style={}), work) == []


def test_lenient_mode_allows_more_members_but_not_fewer():
    task = assignment(structure={})
    assert graded(work_with("a counter"), task=task) == []
    assert graded(work_with("a public helper"), task=task) == []
    assert rules(graded(work_with("a public field"), task=task)) == ["public-field"]


def test_the_rubric_can_allow_a_member():
    task = assignment(structure={**STRICT, "allow": ["Bag._n", "peek"]})
    assert graded(work_with("a counter"), task=task) == []
    assert graded(work_with("a public helper"), task=task) == []


def test_a_plainly_wrong_type_is_found_without_a_live_object():
    work = edited("_tags = {}", "_tags = []")
    assert rules(findings(assignment(structure=STRICT), work)) == ["field-type"]


def test_what_a_test_does_to_an_object_is_not_charged():
    def script(module, call):
        bag = call(module.Bag[int], "__init__")
        bag.note = "set by the test"
        call(bag, "add", "pen", 404)
        use_a_bag(module, call)

    assert graded(SOLUTION, script=script) == []


ENUM = """
    from enum import Enum

    class Bag(Enum):
        _symbol: str
        SMALL = "s"

        def __str__(self):
            raise NotImplementedError
"""


@pytest.mark.parametrize(
    ("setter", "expected"),
    [
        ("def __init__(self, symbol): self._symbol = symbol", []),
        ("def __new__(cls, s): new = object.__new__(cls); new._symbol = s; return new", []),
        ("def __init__(self, symbol): self._symbol = [symbol]", ["field-type"]),
        ("", ["missing-field"]),
    ],
)
def test_an_enum_is_judged_without_its_internals(setter, expected):
    work = ENUM.replace("raise NotImplementedError", f"return self._symbol\n        {setter}")
    task = assignment(ENUM, structure={"mode": "strict"})
    found = graded(work, task=task, script=lambda module, call: call(module.Bag.SMALL, "__str__"))
    assert rules(found) == expected


FAMILY = """
    class Bag:
        def __init__(self):
            self._items = []

        def size(self):
            return len(self._items)

    class Sack(Bag):
        def is_empty(self):
            return not self.size()
"""


@pytest.mark.parametrize(
    ("change", "rule"),
    [
        (("_items", "items"), "public-field"),
        (("= []", "= []; self._n = 0"), "extra-field"),
        (("size", "get_size"), "missing-method"),
    ],
)
def test_a_mistake_in_a_base_class_is_not_charged_again_for_its_subclass(change, rule):
    def script(module, call):
        call(module.Bag, "__init__")
        call(module.Sack, "__init__")

    task = assignment(FAMILY, structure={"mode": "strict"})
    assert rules(graded(edited(*change, source=FAMILY), task=task, script=script)) == [rule]


def test_a_rubric_without_the_tables_watches_and_finds_nothing():
    assert watch(assignment()) is None
    assert findings(assignment(), "x=1") == []


def test_a_linked_method_that_the_template_lacks_is_the_instructors_error():
    with pytest.raises(AssignmentError, match=r"structure\.linked .* Did you mean `Bag\.add`"):
        watch(assignment(structure={"linked": ["Bag.ad"]}))


def test_a_stub_that_returns_a_blank_value_is_not_written_yet():
    template = FAMILY.replace("len(self._items)", "0")
    task = assignment(template, structure={})
    assert findings(task, template + "    STARTED = True\n") == []
    assert rules(findings(task, template.replace("return 0", "return 1"))) == ["unused-field"]
