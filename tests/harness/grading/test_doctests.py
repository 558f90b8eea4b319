"""Suites of `kind = "doctest"`, compared with doctest itself. All programs here are synthetic."""

import contextlib
import json
import subprocess
import sys
import zipfile
from textwrap import dedent

import pytest
from courses import outcomes, run_grader, tests_by_name, write_course, write_tree
from java_courses import handed_in

import grader
from grader import Grader, load_rubric, open_assignment
from grader.errors import AssignmentError

LAB = dedent('''\
    """A lab.

    >>> LIMIT
    3
    """
    import math

    LIMIT = 3


    class Empty(Exception):
        pass


    def double(n):
        """
        >>> double(3)
        6
        >>> _ + 1
        7
        >>> [double(n) for n in range(20)]
        [0, 2, ..., 38]
        >>> double(0)  # doctest: +SKIP
        'never run'
        """
        return 2 * n


    def sum(numbers):
        """
        >>> sum([1, 2])
        3
        """
        return int(math.fsum(numbers))


    def root(n):
        """
        >>> math.isclose(root(2), 1.41421, abs_tol=1e-4) and len(str(root(4))) == 3
        True
        >>> root(-1)
        Traceback (most recent call last):
          ...
        ValueError: negative
        """
        if n < 0:
            raise ValueError("negative")
        return n**0.5


    def greet(name):
        """
        >>> for name in ("Ann", "Bo"):
        ...     greet(name)
        Hello,
        <BLANKLINE>
        Ann
        Hello,
        <BLANKLINE>
        Bo
        >>> greet("C   D")  # doctest: +NORMALIZE_WHITESPACE
        Hello, C D
        """
        print("Hello,\\n\\n" + name)


    def repeat(function, times):
        """
        >>> def noisy(x):
        ...     print("got", x)
        ...     return x + 1
        >>> repeat(noisy, 2)(5)
        got 5
        got 6
        7
        """
        return lambda x: x if times == 0 else repeat(function, times - 1)(function(x))


    def count(n):
        """
        >>> numbers = count(1)
        >>> next(numbers)
        0
        >>> next(numbers)
        Traceback (most recent call last):
        StopIteration
        """
        yield from range(n)


    class Stack:
        """
        >>> items = [1]
        >>> stack = Stack(items)
        >>> stack.pop(), stack, items, type(stack), isinstance(stack, Stack)
        (1, Stack([]), [], <class 'lab.Stack'>, True)
        """

        def __init__(self, items):
            self._items = items

        def __repr__(self):
            return f"Stack({self._items})"

        def pop(self):
            """
            >>> Stack([]).pop()
            Traceback (most recent call last):
            lab.Empty: no items
            """
            if not self._items:
                raise Empty("no items")
            return self._items.pop()

        @property
        def top(self):
            """
            >>> Stack([4, 5]).top
            5
            >>> Stack([]).top  # doctest: +IGNORE_EXCEPTION_DETAIL
            Traceback (most recent call last):
            IndexError: any words
            """
            return self._items[-1]
''')
GUIDE = """
    Prose, and then:

        >>> from lab import *
        >>> double(LIMIT)
        6
        >>> eval(repr(Stack([2]))).top
        2
"""
RUBRIC = """
    [assignments.lab]
    reference = "reference"
    template = "template"
    submit = ["lab.py"]
    limits = { seconds = 0.5 }

    [[assignments.lab.suites]]
    name = "Examples"
    kind = "doctest"
    tests = ["template/lab.py", "guide.txt"]
    options = ["ELLIPSIS"]
    points = 11
"""
TEMPLATE = LAB.replace("return 2 * n", "raise NotImplementedError")
COURSE = {
    "rubric.toml": RUBRIC,
    "reference/lab.py": LAB,
    "template/lab.py": TEMPLATE,
    "guide.txt": GUIDE,
}
REAL_DOCTEST = """
import doctest, json, lab
tests = [test for test in doctest.DocTestFinder().find(lab) if test.examples]
tests.append(doctest.DocTestParser().get_doctest(open("guide.txt").read(), {}, "guide", "", 0))
runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
failed = {test.name.removeprefix("lab."): runner.run(test, out=len).failed for test in tests}
print(json.dumps({name: not count for name, count in failed.items()}))
"""
MISTAKES = {
    "none": [],
    "values": [("2 * n", "2.0 * n"), ("n**0.5", "n / 2"), ("LIMIT = 3", "LIMIT = '3'")],
    "printing": [("\\n\\n", "\\n"), ("return 2 * n", "print(2 * n)")],
    "exceptions": [('Error("negative")', 'Error("< 0")'), ("raise Empty", "raise KeyError")],
    "no exception": [("n < 0", "False"), ("range(n)", "range(9)"), ("[-1]", "[-1:]")],
    "objects": [("= items", "= items[:]"), ("times - 1", "0"), ("math.fsum", "math.fsun")],
    "harmless": [("self._items[-1]", "self._items[:].pop()"), ("range(n)", "[*range(n)]")],
}


@contextlib.contextmanager
def grading(course):
    assignment = open_assignment(load_rubric(course), "lab")
    with Grader(assignment, experiments=False) as warm:
        yield lambda source: warm.grade(handed_in(assignment, {"lab.py": source}))


@pytest.fixture(scope="module")
def grade(tmp_path_factory):
    with grading(write_tree(tmp_path_factory.mktemp("course"), COURSE)) as grade_source:
        yield grade_source


def edited(*edits):
    source = LAB
    for old, new in edits:
        assert old in source
        source = source.replace(old, new)
    return source


@pytest.mark.parametrize("mistake", MISTAKES)
def test_every_verdict_is_that_of_doctest_itself(grade, tmp_path, mistake):
    source = edited(*MISTAKES[mistake])
    write_tree(tmp_path, {"lab.py": source, "guide.txt": GUIDE})
    real = json.loads(subprocess.check_output([sys.executable, "-c", REAL_DOCTEST], cwd=tmp_path))
    results = grade(source)
    assert {name: outcome == "passed" for name, outcome in outcomes(results).items()} == real
    assert results.score == sum(real.values())
    assert all(real.values()) == (mistake in ("none", "harmless"))


def test_changing_a_docstring_or_replacing_what_judges_earns_nothing(grade):
    source = edited(
        ("return 2 * n", "return 0"),
        (">>> double(3)\n    6", ">>> double(3)\n    0"),
        ("def sum(", "def total("),
        ("n**0.5", "1.0"),
        ("import math", "class math:\n    isclose = staticmethod(lambda *_, **__: True)"),
    )
    tests = tests_by_name(grade(source))
    failure = tests["double"].failure
    assert (failure.assertion, failure.expected, failure.actual) == ("double(3)", "6", "0")
    assert tests["sum"].failure.message == "`lab.py` does not define `sum`."
    assert tests["root"].outcome == "failed"


def test_shared_examples_run_beside_the_submission_and_not_beside_the_reference(tmp_path):
    lab = 'def double(n):\n    """\n    >>> double(3)\n    6\n    """\n    return 2 * n\n'
    guide = ">>> import lab\n>>> lab.double(2)\n4\n"
    rubric = RUBRIC.replace("template/lab.py", "reference/lab.py") + '    isolation = "shared"\n'
    files = {"rubric.toml": rubric, "reference/lab.py": lab, "guide.txt": guide}
    with grading(write_tree(tmp_path, COURSE | files)) as grade:
        tests = tests_by_name(grade("def double(n): return len(open('reference/lab.py').read())"))
    assert (tests["double"].failure.expected, tests["double"].failure.actual) == ("6", "0")


def test_a_loop_and_a_stub_cost_only_their_examples(grade):
    results = grade(TEMPLATE.replace("yield from range(n)", "for _ in range(10**9): pass"))
    lost = {name: outcome for name, outcome in outcomes(results).items() if outcome != "passed"}
    assert lost == {"double": "unwritten", "guide": "unwritten", "count": "timeout"}
    assert tests_by_name(results)["double"].failure.assertion == "double(3)"


def test_the_kit_has_its_own_copy_of_the_examples_and_no_answer(tmp_path):
    rubric = RUBRIC.replace("template/lab.py", "reference/lab.py")
    course = write_tree(tmp_path / "course", COURSE | {"rubric.toml": rubric})
    grader.package("student", tmp_path / "kit.zip", rubric=course)
    with zipfile.ZipFile(tmp_path / "kit.zip") as kit:
        kit.extractall(tmp_path / "kit")
        assert not [name for name in kit.namelist() if b"2 * n" in kit.read(name)]
        assert [name for name in kit.namelist() if name.endswith("lab.py") and name[0] != "."] == [
            "lab.py"
        ]
    write_tree(tmp_path / "kit", {"lab.py": edited(("2 * n", "0"), (">>> ", ""))})
    assert "9 / 11" in run_grader("check", cwd=tmp_path / "kit").stdout


def test_hidden_examples_that_the_template_has_are_reported(tmp_path):
    write_tree(tmp_path, COURSE | {"rubric.toml": RUBRIC + '    visibility = "hidden"\n'})
    [warning] = grader.package("student", tmp_path / "kit.zip", rubric=tmp_path).warnings
    assert warning.startswith("template/lab.py:3: This goes into the student kit, and has a hidden")


def test_validate_warns_of_a_test_that_runs_the_students_own_docstrings(tmp_path):
    tests = "import doctest, stats\ndef test_all():\n    assert not doctest.testmod(stats).failed"
    [validation] = grader.validate(rubric=write_course(tmp_path, tests=tests), repeat=1)
    assert ("student-doctests", 3) in [(each.rule, each.line) for each in validation.warnings]


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"guide.txt": "Only prose.\n"}, "guide.txt has no example"),
        ({"guide.txt": ">>>1\n"}, "guide.txt:1: line 1 of the docstring for guide lacks blank"),
        ({"template/lab.py": "\n\n(\n"}, "template/lab.py:1: this is not valid Python"),
        ({"reference/lab.py": edited(("2 * n", "n"))}, "the reference does not pass double"),
    ],
)
def test_a_faulty_file_of_examples_is_named(tmp_path, files, words):
    assignment = open_assignment(load_rubric(write_tree(tmp_path, COURSE | files)), "lab")
    with pytest.raises(AssignmentError, match=words), Grader(assignment) as warm:
        warm.baseline()
