"""Findings are the same whatever a submission does with the input of a hidden test."""

import pytest
from courses import need_tool
from inspection.bags import STRICT, assignment, edited, graded, rules
from java_courses import handed_in, java_course

from grader.languages.interface import Observation
from grader.languages.java.inspection import review

pytestmark = pytest.mark.quick

ADD = "self._head = Node(item, self._head)"
ON_OTHER = "\n        other = self\n        "


def findings_after(work, word):
    def script(module, call):
        module.Bag().add(word)  # a class is read at its first call, so change it before that
        bag = call(module.Bag, "__init__")
        for item in (word, word + "!"):
            call(bag, "add", item)

    return graded(work, task=assignment(structure=STRICT), script=script, hidden=True)


@pytest.mark.parametrize(
    ("rule", "code"),
    [
        pytest.param(
            "field-type",
            f"{ADD}\n        self._tags = Tags(item)",
            id="the name of a type",
        ),
        pytest.param(
            "field-type",
            f"{ADD}\n        setattr(self, '_head' if item[0] == 'a' else '_tags', Tags(item))",
            id="a choice among the template's fields",
        ),
        pytest.param(
            "extra-field", f"{ADD}\n        setattr(self, item[0], 1)", id="a word of the source"
        ),
        pytest.param(
            "extra-field",
            f"{ADD}{ON_OTHER}other.a = 1\n        if item[0] == 'b': other.b = 1",
            id="lines and their count",
        ),
        pytest.param(
            "extra-method",
            f"{ADD}\n        kind = [Bag][0]\n        if item[0] == 'a': kind.a = Tags"
            "\n        else: kind.b = Tags",
            id="a method",
        ),
        pytest.param(
            "not-linked",
            "self._a = self._b = None if item[-1] != '!' else self._kept\n"
            "        self._kept = [*getattr(self, '_kept', ()), item]\n"
            "        setattr(self, '_' + item[0], self._kept)",
            id="a choice among holders",
        ),
    ],
)
def test_python(rule, code):
    helper = "def Tags(item):\n    return type(item[0], (), MEMBERS)()\n"
    helper += "MEMBERS = {'setdefault': {}.setdefault, 'rest': None}\n"
    work = edited(ADD, code) + helper + "# a b\n"
    found = findings_after(work, "a")
    assert rule in rules(found)
    assert found == findings_after(work, "b")


def test_java(tmp_path):
    need_tool("javac")
    template = """
        public class Bag {
            private Bag next;
            public void add(Object item) { }
            public void push(Object item) { }
        }
    """
    tables = '[assignments.stats.structure]\nmode = "strict"\nlinked = ["Bag.add", "Bag.push"]'
    task = java_course(tmp_path, {"Bag.java": template}, tables=tables)
    work = handed_in(task, {"Bag.java": template.replace("next;", "next;\nObject a;\nObject b;")})
    try:
        first, second = [
            review.inspect(task, work, [Observation(report, hidden=True)])
            for report in ({"Bag.add": ["a"]}, {"Bag.push": ["b"]})
        ]
    finally:
        review.close()
    assert rules(first) == ["not-linked"]
    assert first == second
