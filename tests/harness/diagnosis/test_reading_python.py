"""The slips, changes and probes that are made from Python source. Nothing runs in a sandbox."""

import ast
import re
from textwrap import dedent

import pytest
from courses import ROOT, write_course

from grader import load_rubric, open_assignment
from grader.languages.diagnosis import edited
from grader.languages.python.diagnosis.reading import PythonReading

pytestmark = pytest.mark.quick

# Each line that holds a slip ends in some words of its message.
SLIPS = """
    class Box:
        _seen = []  # all its objects share

        def __init__(self, items=[]):  # default value
            self._items = items
            self._count = 0

        def get_count():  # lacks `self`
            return 0

        def is_empty(self):
            return self.get_count == 0  # lacks its brackets

        def clear(self):
            self._count == 0  # To assign
            _items = []  # `self.` is missing
            ValueError("closed")  # `raise` is missing

        def size(self) -> int:
            len(self._itmes)  # `return` is missing | misspelt

        def has(self, item):
            for each in self._items:
                if each == item:
                    return True
                else:
                    return False  # inside the loop

    def tidy(words, name):
        name.strip()  # thrown away
        words = words.sort()  # returns None
        for word in words:  # while it goes through it
            words.remove(word)
        sum = 0  # built-in
        if name == "a" or "b":  # always true
            return sum(wrods)  # not defined
        while name:  # never changes
            print(name)
        words[0] = words[1]  # swap
        words[1] = words[0]
        return name is "c"  # same object
"""
IDIOMS = """
    import os

    class Range:
        def __init__(self):
            self.lower = 0

        def holds(self, number):
            return self.lower <= number

        def union(self, other):
            self.lower = other.lower

        def absorb(self, other):
            self.union(other)

        def clear(self):
            self._head = Range.Node(None)

    def is_number(text):
        try:
            int(text)
        except ValueError:
            return False
        return True

    def first(items):
        for item in items:
            return item

    def save(old, new):
        os.replace(old, new)
"""


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    assignment = open_assignment(load_rubric(write_course(tmp_path_factory.mktemp("c"))), "stats")
    return lambda source: PythonReading(assignment, {"stats.py": source})


def test_each_classic_slip_is_named_at_its_line_and_its_repair_is_python(read):
    source = dedent(SLIPS).encode()
    slips = list(read(source).slips())
    wanted = {}
    for number, line in enumerate(source.decode().split("\n"), 1):
        if "  # " in line:
            wanted[number] = line.partition("  # ")[2].split(" | ")
    assert {slip.line for slip in slips} == set(wanted)
    for number, phrases in wanted.items():
        said = " ".join(slip.message for slip in slips if slip.line == number)
        assert [phrase for phrase in phrases if phrase not in said] == []
    for slip in slips:
        ast.parse(edited({"stats.py": source}, slip.repair)["stats.py"])


def test_right_code_that_looks_like_a_slip_is_not_blamed_without_an_experiment(read):
    slips = read(dedent(IDIOMS).encode()).slips()
    assert [slip.message for slip in slips if slip.symptom == ""] == []


def test_a_field_of_the_class_is_a_slip_also_without_a_constructor(read):
    files = {"stats.py": b"class Box:\n    items = []\n"}
    (slip,) = read(files["stats.py"]).slips()
    names = {}
    exec(edited(files, slip.repair)["stats.py"], names)
    assert names["Box"]().items is not names["Box"]().items


@pytest.mark.parametrize("name", ["cribbage", "cards"])
def test_right_work_has_no_slip_that_could_be_blamed_without_a_symptom(name):
    assignment = open_assignment(load_rubric(ROOT), name)
    samples = ROOT / "tests/harness/assignments/samples" / name
    folders = [ROOT / "reference" / name, *samples.iterdir()]
    assert len(folders) > 1
    for folder in folders:
        files = {file.name: file.read_bytes() for file in folder.glob("*.py")}
        slips = PythonReading(assignment, files).slips()
        assert [slip for slip in slips if slip.symptom == ""] == []


def test_probes_and_changes_fit_any_syntax(read):
    sources = sorted((ROOT / "tests/harness/parity/corpus").glob("[cfhm]*/solution/*.py"))
    assert len(sources) > 5
    for path in sources:
        files = {"stats.py": path.read_bytes()}
        reading = read(files["stats.py"])
        traced = edited(files, reading.tracing().edits)["stats.py"]
        compile(traced, str(path), "exec")
        assert all(re.search(rb"\b%b\b" % f.own_name.encode(), traced) for f in reading.functions)
        for change in reading.changes("stats.py"):
            assert edited(files, change.edits) != files, change
