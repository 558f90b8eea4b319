"""Stubs derived from a reference."""

import importlib.util
from textwrap import dedent

import pytest
from courses import ROOT, run_grader, write_course, write_tree

import grader
from grader.languages.python.authoring.template import derive

pytestmark = pytest.mark.quick


def stubs(files, submit=None, tests=""):
    sources = {name: dedent(text).lstrip("\n").encode() for name, text in files.items()}
    derived = derive(sources, submit or list(files), {"test_it.py": dedent(tests).encode()})
    return {name: data.decode() for name, data in derived.items()}


def stub(source, tests=""):
    """Whatever else is asked of a stub, it must load."""
    text = stubs({"work.py": source}, tests=tests)["work.py"]
    exec(compile(text, "work.py", "exec"), {"__name__": __name__})
    return text


def test_a_stub_keeps_the_interface_and_drops_the_answer():
    source = '''
        #!/usr/bin/env python3
        # Secret: use a heap.
        """Queues."""

        import heapq, math  # secret
        from collections import OrderedDict, deque
        from functools import lru_cache

        LIMIT = math.inf  # secret
        _memo = {}


        # Secret: the smallest comes first.
        class Queue:
            """A queue."""

            _items: deque

            def __init__(self, name: str, start=0):
                self._items = deque()
                self._name = name
                self._order: list[int] = []
                self._taken = 0
                self._total = start
                self._spare = {}  # grader: student

            @property
            def size(self) -> int: return len(self._items)

            def _sift(self):
                heapq.heapify(self._order)

            async def take(self, count: int = 1,  # secret
                           *, wait=True):
                """Take some."""
                "secret"
                self._taken += 1


        @lru_cache(maxsize=None)
        def paths(n):
            return OrderedDict(_memo)
        # secret
    '''
    assert stub(source) == dedent('''\
        #!/usr/bin/env python3
        """Queues."""

        import math
        from collections import deque

        LIMIT = math.inf


        class Queue:
            """A queue."""

            _items: deque

            _name: str
            _order: list[int]
            _taken: int
            _total: object

            def __init__(self, name: str, start=0):
                raise NotImplementedError

            @property
            def size(self) -> int:
                raise NotImplementedError

            async def take(self, count: int = 1,
                           *, wait=True):
                """Take some."""
                raise NotImplementedError


        def paths(n):
            raise NotImplementedError
    ''')


@pytest.mark.parametrize(
    "head",
    [
        "# grader: provided\ndef _show(x):\n",
        "def _show(x):  # grader: provided\n",
        "def _show(x):\n    # grader: provided\n",
        "@staticmethod\n#grader:provided\ndef _show(x):\n",
    ],
)
def test_provided_code_stays_whole_with_its_comments_and_imports(head):
    text = stub(f"import json, re\n\n{head}    return json.dumps(x)  # as text\n")
    assert "import json\n" in text
    assert "return json.dumps(x)  # as text" in text
    assert "grader" not in text


def test_a_directive_on_the_first_line_belongs_to_the_definition_under_it():
    text = stub("# grader: provided\ndef one():\n    return 1\n\ndef two():\n    return 2\n")
    assert "return 1" in text
    assert "return 2" not in text


def test_a_private_helper_of_provided_code_is_a_stub_not_an_answer():
    text = stub(
        "def _key(x):\n    return x * 99\n\ndef show(x):  # grader: provided\n    _key(x)\n"
    )
    assert "def _key(x):\n    raise NotImplementedError" in text


def test_a_constant_of_the_students_loses_its_value_and_so_does_what_rests_on_it():
    source = """
        from typing import ClassVar

        RATES = {  # grader: student
            "a": 99,
        }
        TOP = max(RATES.values())
        # grader: student
        _TRICK = 99
        SQUARE = lambda x: x * 99

        class Shop:
            _TAX: ClassVar[int] = 99  # grader: student
            OPEN = 9
    """
    text = stub(source)
    assert "99" not in text
    assert "_TRICK" not in text
    assert "TOP = ...  # Give this its value." in text
    assert "_TAX: ClassVar[int]  # Give this its value." in text
    assert "OPEN = 9" in text


def test_nothing_that_runs_at_import_reaches_a_stub():
    source = """
        import enum

        def _build():
            return [99]

        def timed(function):
            return function

        class Point:
            def __init__(self, x):
                self.x = x

        class Colour(enum.Enum):
            RED = "r"

            def __init__(self, letter):
                self._letter = letter

        TABLE = _build()
        ORIGIN = Point(0)
        WORDS = "a b".split()

        @timed
        def split(start=Point(99), end=ORIGIN):
            return start
    """
    text = stub(source)
    assert "99" not in text
    assert 'RED = "r"' in text
    assert 'WORDS = "a b".split()' in text
    assert "def split(start=..., end=ORIGIN):" in text


def test_records_and_abstract_classes_keep_their_shape(tmp_path):
    source = """
        import abc
        from dataclasses import dataclass, field
        from typing import TYPE_CHECKING

        if TYPE_CHECKING:
            from decimal import Decimal
            from fractions import Fraction

        class Empty(Exception): pass

        class _Shape(abc.ABC):
            @abc.abstractmethod
            def area(self): ...

        @dataclass
        class Box(_Shape):
            side: "Decimal"
            tags: list = field(default_factory=list)

            def __post_init__(self):
                self._area = self.side**2

            def area(self):
                return self._area
    """
    path = write_tree(tmp_path, stubs({"shapes.py": source})) / "shapes.py"
    text = path.read_text()
    assert "Decimal\n" in text
    assert "Fraction" not in text
    assert "def area(self): ..." in text
    spec = importlib.util.spec_from_file_location(__name__, path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    assert list(module.Box.__dataclass_fields__) == ["side", "tags"]


def test_a_private_name_that_the_tests_use_is_required():
    source = "def _split(text):\n    return text\n\ndef _other():\n    return 1\n"
    assert stub(source, tests="from work import _split") == (
        "def _split(text):\n    raise NotImplementedError\n"
    )


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            '"""Add."""\na = int(input())\nprint(a + 99)\n',
            '"""Add."""\n\nraise NotImplementedError\n',
        ),
        (
            'if __name__ == "__main__":\n    for n in range(99):\n        print(n)\n',
            'if __name__ == "__main__":\n    raise NotImplementedError\n',
        ),
    ],
)
def test_a_scripts_own_statements_are_the_answer(source, expected):
    assert stubs({"work.py": source}) == {"work.py": expected}


def test_of_the_references_other_files_students_get_only_what_the_work_needs():
    files = {
        "work.py": 'import node, _tricks\ndef f():\n    return open("words.txt")\n',
        "node.py": "# grader: provided\n\ndef make():\n    return 1  # one\n",
        "_tricks.py": "def trick():\n    return 99\n",
        "old_work.py": "def f():\n    return 99\n",
        "words.txt": "a\n",
        "notes.txt": "99\n",
    }
    derived = stubs(files, submit=["work.py"])
    assert sorted(derived) == ["node.py", "words.txt", "work.py"]
    assert "return 1  # one" in derived["node.py"]


def test_a_package_keeps_its_reexports():
    files = {
        "shop/__init__.py": "import os\nfrom .cart import total\n",
        "shop/cart.py": "def total():\n    return 99\n",
    }
    assert stubs(files)["shop/__init__.py"] == "from .cart import total\n"


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("x = 1\n# grader: provded\ndef f(): 1\n", r"work.py:2 .* Did you mean `provided`"),
        ("x = 1\ndef f(:\n", "work.py:2 is not valid Python"),
    ],
)
def test_a_wrong_directive_or_wrong_syntax_is_refused_with_its_line(source, words):
    with pytest.raises(grader.AssignmentError, match=words):
        stubs({"work.py": source})


BY_HAND = "def total(numbers):\n    return 0  # my own hint\n"


@pytest.fixture
def drifted(tmp_path):
    """A course whose stub was written by hand, and lacks a function."""
    write_course(tmp_path, template={"stats.py": BY_HAND, "HANDOUT.md": "Read me."})
    return tmp_path


def test_check_fails_on_drift_and_writes_nothing(drifted):
    done = run_grader("template", "--check", cwd=drifted)
    assert done.returncode == 1
    assert "template/stats.py has drifted" in done.stdout
    assert "+def largest(numbers):" in done.stdout
    assert (drifted / "template/stats.py").read_text() == BY_HAND


def test_deriving_again_backs_up_the_old_stub_and_leaves_the_handout(drifted):
    (changed,) = grader.template(rubric=drifted)
    assert changed.kept_at.read_text() == BY_HAND
    assert (drifted / "template/HANDOUT.md").read_text() == "Read me."


def test_other_line_ends_are_no_drift(drifted):
    (changed,) = grader.template(rubric=drifted)
    changed.path.write_bytes(changed.path.read_bytes().replace(b"\n", b"\r\n"))
    assert grader.template(rubric=drifted, check=True) == []


def test_a_template_that_does_not_exist_yet_is_made(tmp_path):
    rubric = write_course(tmp_path)
    rubric.write_text(rubric.read_text().replace('"template"', '"reference/starter"'))
    assert [file.path.name for file in grader.template(rubric=rubric)] == ["stats.py"]
    assert grader.template(rubric=rubric, check=True) == []


def test_stubs_never_replace_the_reference(tmp_path):
    rubric = write_course(tmp_path)
    rubric.write_text(rubric.read_text().replace('"template"', '"reference"'))
    with pytest.raises(grader.AssignmentError, match="a folder of its own"):
        grader.template(rubric=rubric)
    assert "sum(numbers)" in (tmp_path / "reference/stats.py").read_text()


@pytest.mark.parametrize("command", [grader.template, grader.mutate])
def test_java_is_told_that_the_command_is_python_only(tmp_path, command):
    rubric = write_course(tmp_path, {"Stats.java": "class Stats {}"}, keys='language = "java"')
    with pytest.raises(grader.InputError, match="is Python-only, and `stats` is in Java"):
        command(rubric=rubric)


@pytest.mark.parametrize("name", ["cribbage", "cards"])
def test_the_shipped_templates_are_what_their_references_give(name):
    assert grader.template(rubric=ROOT, assignment=name, check=True) == []


def test_what_a_test_patches_stays():
    source = """
        import heapq
        import random
        from time import sleep

        def _roll():
            return random.randint(1, 6)

        def play():
            sleep(heapq.nsmallest(1, [_roll()])[0])
    """
    tests = """
        patch("work.random.randint")
        patch.object(work, "sleep")
        monkeypatch.setattr("work._roll", int)
    """
    text = stub(source, tests)
    assert text.startswith("import random\nfrom time import sleep\n\ndef _roll():\n    raise Not")
