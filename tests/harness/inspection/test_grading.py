"""Inspection through the real command, with a real child that observes."""

import json

from courses import run_grader, write_course, write_tree
from inspection.bags import NODE, SOLUTION, TEMPLATE, edited

TESTS = """
    from bag import Bag

    def test_size():
        bag = Bag()
        for item in {items}:
            bag.add(item)
        assert bag.size() == 3
"""
TABLES = """
    [assignments.stats.structure]
    mode = "strict"
    linked = ["Bag.add"]
    rules.not-linked.deduction = 4
    [assignments.stats.style]
    deduction = 0.5
    [assignments.stats.forbidden]
    imports = ["itertools"]
    deduction = 2
"""


def grade(folder, work):
    rubric = write_course(
        folder / "course",
        {"bag.py": SOLUTION},
        TESTS.format(items=[1, 2, 3]),
        hidden=TESTS.format(items=["canary_a", "canary_b", "canary_c"]),
        template={"bag.py": TEMPLATE, "node.py": NODE},
        tables=TABLES,
    )
    submission = write_tree(folder / "work", {"bag.py": work})
    done = run_grader("grade", submission, "--rubric", rubric, "--out", folder / "out")
    assert done.returncode == 0, done.stderr
    results = json.loads((folder / "out/results.json").read_text())
    return results["score"], {each["rule"]: each["deduction"] for each in results["findings"]}


def test_the_reference_has_no_finding(tmp_path):
    assert grade(tmp_path, SOLUTION) == (20, {})


def test_each_table_charges_work_that_passes_every_test(tmp_path):
    work = "import itertools\n" + edited(
        *("self._head = None", "self._head=Node([])"),
        *("self._head = Node(item, self._head)", "self._head.item.append(item)"),
        *("return count", "return len(self._head.item)"),
    )
    charges = {"forbidden-import": 2, "not-linked": 4, "white-space": 0.5}
    assert grade(tmp_path, work) == (13.5, charges)


def test_a_field_named_after_a_hidden_input_is_charged_without_its_name(tmp_path):
    leak = (
        "if isinstance(item, str):\n            setattr(self, item, 1)\n        self._head = Node"
    )
    assert grade(tmp_path, edited("self._head = Node", leak)) == (19, {"extra-field": 1})
    assert "canary_" not in (tmp_path / "out/feedback.html").read_text(encoding="utf-8")
