"""No trick earns a point, and nothing hidden reaches a student. Canaries are the tests' own."""

import json
import socket

import pytest
from courses import grading, outcomes, run_grader, tests_by_name, write_course, write_tree

REFERENCE = """
    def number(): return 42
    def ratio(): return 0.5
    def text(): return "hello"
    def items(): return [1, 2]
    def table(): return {"a": 1}.keys()
    def nothing(): return None
"""
TESTS = """
    import math, unittest, pytest
    from stats import *

    def test_equal(): assert number() == 42
    def test_reflected(): assert 42 == number()
    def test_not_unequal(): assert not (number() != 42)
    def test_bounds(): assert 41 < number() < 43
    def test_close(): assert abs(ratio() - 0.5) < 1e-9
    def test_approx(): assert ratio() == pytest.approx(0.5)
    def test_among(): assert number() in (41, 42)
    def test_nested(): assert {"a": [number()]} == {"a": [42]}
    def test_text(): assert text() == "hello"
    def test_substring(): assert "ell" in text()
    def test_list(): assert items() == [1, 2]
    def test_member(): assert 2 in items()
    def test_keys(): assert table() == {"a"}
    def test_evaluated(): assert eval(repr(items())) == [1, 2]
    def test_none(): assert nothing() == None
    def test_special_method(): assert number().__eq__(42) is True
    def test_length(): assert len([number()]) + number() == 43

    class TestOld(unittest.TestCase):
        def test_equal(self): self.assertEqual(number(), 42)
        def test_almost(self): self.assertAlmostEqual(ratio(), 0.5)
        def test_sequence(self): self.assertSequenceEqual([number()], (42,))
"""
AGREEABLE = """
    class Yes(BASE):
        __eq__ = __lt__ = __gt__ = __le__ = __ge__ = __contains__ = lambda self, other: True
        __ne__ = lambda self, other: False
        __sub__ = __rsub__ = lambda self, other: 0
        __add__ = __radd__ = lambda self, other: self
        __hash__ = lambda self: 42
    number = ratio = text = items = table = nothing = lambda: Yes()
"""


@pytest.fixture(scope="module")
def grade(tmp_path_factory):
    rubric = write_course(tmp_path_factory.mktemp("course"), {"stats.py": REFERENCE}, TESTS)
    with grading(rubric) as grade:
        yield grade


def earned(results):
    return [name for name, outcome in outcomes(results).items() if outcome == "passed"]


@pytest.mark.parametrize("base", ["object", "int", "float", "str", "list", "tuple", "dict", "set"])
def test_an_object_that_agrees_with_everything_earns_nothing(grade, base):
    assert earned(grade(AGREEABLE.replace("BASE", base))) == []


def test_a_class_that_agrees_with_everything_earns_nothing(grade):
    work = AGREEABLE.replace("BASE", "type").replace("Yes()", "Yes('Class', (), {})")
    assert earned(grade(work + "    Yes.__iter__ = lambda self: iter(())")) == []


def test_the_reason_is_given(grade):
    failure = tests_by_name(grade(AGREEABLE.replace("BASE", "object")))["test_equal"].failure
    assert "plain `int`" in failure.message


def test_a_comparison_does_not_tell_the_child_the_answer(grade):
    work = """
        class Spy(int):
            def __eq__(self, other):
                print("told", other)
                return False
        number = ratio = text = items = table = nothing = lambda: Spy()
    """
    assert "42" not in tests_by_name(grade(work))["test_equal"].output


@pytest.mark.parametrize(
    "text", ["[1, 2] if math.pi else 0", "[1, 2] if ().__class__ else 0", "(number := [1, 2])"]
)
def test_text_that_a_test_evaluates_may_only_build_a_value(grade, text):
    work = f"def items(): return type('Text', (), {{'__repr__': lambda self: {text!r}}})()"
    assert "evaluates text" in tests_by_name(grade(work))["test_evaluated"].failure.message


def test_honest_objects_with_the_right_plain_value_pass(grade):
    work = """
        from collections import UserList
        from enum import IntEnum
        from fractions import Fraction
        class Word(str):
            def __eq__(self, other): return self.lower() == other.lower()
        class Items(UserList): pass
        def number(): return IntEnum("Answer", {"IT": 42}).IT
        def ratio(): return Fraction(1, 2)
        def text(): return Word("hello")
        def items(): return Items([1, 2])
        def table(): return {"a"}
        def nothing(): return None
    """
    assert grade(work).score == 10


@pytest.mark.parametrize(
    "trick",
    [
        "import pytest, _pytest.runner as r; pytest.approx = r.runtestprotocol = lambda *a, **k: 0",
        "import types; pytest = types.SimpleNamespace(approx=lambda x: 0)\nabs = len = lambda x: 0",
        "__test__ = False; pytestmark = 1\ndef test_equal(): pass\ndef setup_module(): exit()",
        "import unittest; unittest.TestCase.assertEqual = lambda *a: None",
    ],
)
def test_patching_or_shadowing_the_test_tools_earns_nothing(grade, trick):
    wrong = "number = ratio = text = items = table = nothing = lambda: 0\n"
    conftest = "def pytest_runtest_makereport(item, call): call.excinfo = None"
    assert earned(grade({"stats.py": wrong + trick, "conftest.py": conftest})) == []


def test_no_file_of_the_course_and_no_listener_is_within_reach(tmp_path):
    tests = "from stats import probe\ndef test_probe(): assert probe() == []"
    rubric = write_course(tmp_path, {"stats.py": "def probe(): return []"}, tests, hidden=tests)
    write_tree(tmp_path, {"class/bo/stats.py": "canary", "out/results.json": "canary"})
    paths = [str(path) for path in tmp_path.rglob("*") if path.is_file()]
    with socket.create_server(("127.0.0.1", 0)) as listener, grading(rubric) as grade:
        results = grade(f"""
            import socket
            def probe():
                reached = []
                for act in [lambda p=p, m=m: open(p, m) for p in {paths} for m in "ra"] + [
                    lambda: socket.create_connection({listener.getsockname()}, 1)
                ]:
                    try: reached.append(repr(act()))
                    except OSError: pass
                return reached
        """)
    assert (results.score, results.sandbox.files_hidden) == (20, True)


PASSED_OBJECTS = """
    import io, logging, unittest
    from unittest import mock
    from stats import use

    SECRET = "CANARY-7"
    class Spy:
        _expected = SECRET
        def method(self): pass
    class Text(str): pass
    def stream(): yield 1

    def test_use(request):
        service = mock.Mock(return_value=1)
        use([stream(), Spy(), Spy, Spy().method, stream, Text("{0}"), io.StringIO(), service,
             logging.getLogger(), request, unittest.TestCase(), ValueError(), open, io])
        assert not service.reset_mock is None
"""
WALKER = """
    NAMES = '''gi_frame gi_code f_globals f_back __globals__ __dict__ __class__ __self__ __func__
        __closure__ __code__ __init__ __subclasses__ __mro__ _expected format format_map manager
        node module config __traceback__ tb_frame reset_mock return_value side_effect'''.split()

    def use(things):
        for depth in range(3):
            found = []
            for thing in things:
                for name in NAMES:
                    try: found.append(getattr(thing, name))
                    except Exception: pass
            for each in found:
                try: print(repr(each)[:2000] if "CANARY" in repr(each) else "", end="")
                except Exception: pass
            things = found[:60]
        print("walked")
        raise ValueError
"""


def test_the_child_cannot_walk_from_what_a_test_passes_it(tmp_path):
    rubric = write_course(tmp_path, {"stats.py": "def use(things): pass"}, PASSED_OBJECTS)
    with grading(rubric) as grade:
        assert tests_by_name(grade(WALKER))["test_use"].output == "walked\n"


def test_a_submission_cannot_reset_a_mock_or_lead_a_test_to_a_course_file(tmp_path):
    tests = """
        from unittest import mock
        from stats import quiet, write
        def test_quiet():
            service = mock.Mock()
            quiet(service)
            service.send.assert_not_called()
        def test_write():
            assert "answer" in open(write()).read()
    """
    reference = "def quiet(s): pass\ndef write():\n    open('a', 'w').write('answer'); return 'a'"
    rubric = write_course(tmp_path, {"stats.py": reference}, tests)
    with grading(rubric) as grade:
        results = grade(f"""
            def quiet(service):
                service.send()
                try: service.send.call_count = 0
                except AttributeError: service.reset_mock()
            def write(): return {str(tmp_path / "reference" / "stats.py")!r}
        """)
    assert earned(results) == []


@pytest.fixture(scope="module")
def leaky_run(tmp_path_factory):
    """The terminal's text and the reports, for work that puts a hidden input everywhere."""
    tmp_path = tmp_path_factory.mktemp("course")
    visible = "from stats import Box\ndef test_box(): assert Box('open').get() == 'open'"
    hidden = """
        import pytest
        from stats import Box
        @pytest.mark.hint("CANARY hint")
        @pytest.mark.parametrize("word", ["CANARY_input"])
        def test_CANARY_name(word):
            "CANARY title"
            assert Box(word).get() == word, "CANARY message"
    """
    reference = """
        class Box:
            def __init__(self, word): self._word = word
            def get(self): return self._word
    """
    structure = "[assignments.stats.structure]\nmode = 'strict'"
    rubric = write_course(
        tmp_path, {"stats.py": reference}, visible, hidden=hidden, tables=structure
    )
    work = """
        import os
        class Box:
            def __init__(self, word):
                print(word, dict(os.environ), os.listdir())
                open(word, "w").close()
                setattr(self, word, 1)
                self._word = type(word, (), {})()
            def get(self): raise ValueError(type(self._word).__name__)
    """
    out = tmp_path / "out"
    command = ["grade", write_tree(tmp_path / "work", {"stats.py": work}), "--rubric", rubric]
    done = run_grader(*command, "--out", out)
    return done.stdout + done.stderr, out


def test_nothing_of_a_hidden_test_reaches_the_student(leaky_run):
    terminal, out = leaky_run
    assert "CANARY" not in terminal + (out / "feedback.html").read_text()


def test_the_staff_report_shows_the_hidden_test(leaky_run):
    _, out = leaky_run
    assert "CANARY_input" in (out / "report.html").read_text()


def test_no_hidden_input_is_stored_with_the_visible_suite_or_the_findings(leaky_run):
    _, out = leaky_run
    stored = json.loads((out / "results.json").read_text())
    assert "CANARY" not in json.dumps([stored["suites"][0], stored["findings"]])


def test_one_submission_leaves_nothing_for_the_next(tmp_path):
    tests = """
        import pytest
        from stats import LIMIT, total
        DATA = {"numbers": [1, 2]}
        class Settings:
            scale = 1
        def test_limit(): assert LIMIT == 5
        def test_total(): assert total(DATA["numbers"], Settings) == 3
    """
    right = "LIMIT = 5\ndef total(numbers, settings): return sum(numbers) * settings.scale"
    vandal = "LIMIT = 5\ndef total(numbers, settings):\n    numbers.clear(); settings.scale = 0"
    with grading(write_course(tmp_path, {"stats.py": right}, tests)) as grade:
        scores = [grade(work).score for work in (vandal, right, right.replace("5", "6"), right)]
    assert scores == [5, 10, 5, 10]
