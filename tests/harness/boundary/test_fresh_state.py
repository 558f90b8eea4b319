"""Wherever a submission keeps state, each test starts without it."""

import pytest
from courses import grading, write_course

pytestmark = pytest.mark.quick

TESTS = """
    import pytest
    from stats import first_time
    @pytest.mark.parametrize("attempt", range(3))
    def test_first_time(attempt):
        assert first_time() is True
"""
PLACES = {
    "global": ("n = 0", "global n; n += 1; return n == 1"),
    "new global": ("", "return 'n' not in globals() and not globals().update(n=1)"),
    "nested list": ("D = {'a': ([],)}", "D['a'][0].append(1); return D['a'] == ([1],)"),
    "moved item": ("A, B = [1], []", "B.extend(A); was = bool(A); A.clear(); return was"),
    "renamed key": ("D = {'a': 1}", "was = 'a' in D; D.clear(); D['b'] = 1; return was"),
    "class": ("class C: n = 0", "C.n += 1; return C.n == 1"),
    "instance": ("class C: n = 0\nc = C()", "c.n += 1; return c.n == 1"),
    "slot": ("class C: __slots__ = 'n'\nc = C(); c.n = 0", "c.n += 1; return c.n == 1"),
    "subclass": ("class C: pass", "D = type('D', (C,), {}); return C.__subclasses__() == [D]"),
    "default": ("def f(seen=[]): seen.append(1); return seen", "return f() == [1]"),
    "attribute of a function": ("def f(): pass", "return not vars(f) and not setattr(f, 'n', 1)"),
    "closure": (
        "def make(n=0):\n def f():\n  nonlocal n; n += 1; return n\n return f\nf = make()",
        "return f() == 1",
    ),
    "counter": ("import itertools; ids = itertools.count()", "return next(ids) == 0"),
    "bound method": ("take = iter('ab').__next__", "return take() == 'a'"),
    "cache": (
        "import functools; f = functools.cache(abs)",
        "f(1); return f.cache_info().hits == 0",
    ),
    "bytes": ("B = bytearray(1)", "B[0] += 1; return B[0] == 1"),
    "own generator": (
        "from random import Random as R; r = R(1)",
        "return r.random() == R(1).random()",
    ),
    "shared generator": (
        "import random; random.seed(1)",
        "return random.random() == random.Random(1).random()",
    ),
    "order of keys": (
        "import collections; D = collections.OrderedDict(a=1, b=1)",
        "D.move_to_end(next(iter(D))); return list(D) == ['b', 'a']",
    ),
    "precision": ("from decimal import getcontext as c", "c().prec += 1; return c().prec == 29"),
    "library": ("import math", "return not hasattr(math, 'n') and not setattr(math, 'n', 1)"),
    "environment": ("import os", "return 'N' not in os.environ and not os.environ.update(N='1')"),
    "file": ("", "return open('n', 'x').close() is None"),
    "helper imported late": ("", "import helper; helper.n += 1; return helper.n == 1"),
}


@pytest.fixture(scope="module")
def grade(tmp_path_factory):
    reference = {"stats.py": "def first_time(): return True"}
    with grading(write_course(tmp_path_factory.mktemp("course"), reference, TESTS)) as grade:
        yield grade


@pytest.mark.parametrize("at_import, body", PLACES.values(), ids=PLACES)
def test_state_does_not_outlive_a_test(grade, at_import, body):
    work = {"stats.py": f"{at_import}\ndef first_time():\n    {body}\n", "helper.py": "n = 0"}
    assert [test.failure for test in grade(work).suites[0].tests] == [None] * 3


def test_a_file_that_is_collected_in_a_later_test_costs_nothing(tmp_path):
    tests = """
        import io
        from stats import read, tidy
        def test_read(): assert read(io.BytesIO(b"a")) == b"a"
        def test_tidy(): assert len(tidy()) == 3000
    """
    work = """
        import io
        def read(file):
            cycle = [io.BufferedReader(file)]
            cycle.append(cycle)
            return cycle[0].read()
        def tidy(): return [[] for _ in range(3000)]
    """
    with grading(write_course(tmp_path, {"stats.py": work}, tests)) as grade:
        assert grade(work).score == 10


@pytest.mark.parametrize("check", ["place() == ZERO", "place() is ZERO"])
def test_a_process_that_is_left_clean_serves_the_next_test(tmp_path, check):
    log = tmp_path / "processes"
    tests = f"""
        from stats import place, process
        ZERO = 0
        def test_first():
            assert {check}
            with open({str(log)!r}, "a") as file:
                print(process(), file=file)
        def test_second():
            test_first()
    """
    work = "import os\ndef place(): return 0\ndef process(): return os.getpid()"
    with grading(write_course(tmp_path / "course", {"stats.py": work}, tests)) as grade:
        assert grade(work).score == 10
    *_, first, second = log.read_text().split()
    assert first == second
