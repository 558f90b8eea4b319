"""How a test is laid out does not decide whether `is`, or a check for a file, works."""

import sys
import types

import pytest
from courses import grading, write_course

from grader.boundary.code_origin import CodeOrigin
from grader.boundary.suite_scan import SuiteScan

pytestmark = pytest.mark.quick


@pytest.fixture
def scan(tmp_path, monkeypatch):
    def scan(source):
        module = types.ModuleType("scanned_suite")
        module.__file__ = str(tmp_path / "scanned_suite.py")
        (tmp_path / "scanned_suite.py").write_text(source)
        monkeypatch.setitem(sys.modules, module.__name__, module)
        return SuiteScan(CodeOrigin([str(tmp_path)]))

    return scan


@pytest.mark.parametrize(
    "source",
    [
        "assert same(x) is x",
        "assert (\n    same(x)\n    is x\n)",
        "assert(same(x)is x)",
        "kept = same(x) is x\nassert kept",
        "def differs(a, b):\n    return a is not b",
        "assert None is not same(x) is x",
        "self.assertIs(\n    same(x),\n    x,\n)",
        "self.assertIsNot(copy(x, deep=True), x)  # None",
        "check = self.assertIs",
        "from operator import is_ as identical",
    ],
)
def test_identity_is_on_however_the_comparison_is_written(scan, source):
    assert scan(source).compares_identity()


@pytest.mark.parametrize(
    "source",
    [
        "assert find(x) is None",
        "assert (find(x) is\n    not None)",
        "assert True is empty(x)",
        "self.assertIs(\n    empty(x),\n    False,\n)",
        "self.assertIsNone(x); self.assertIsInstance(x, int)",
        "# assert that this is right",
        "assert x == 1, 'this is wrong'",
    ],
)
def test_identity_stays_off_for_singletons_comments_and_strings(scan, source):
    assert not scan(source).compares_identity()


@pytest.mark.parametrize(
    ("source", "files"),
    [
        ("assert os.path.isfile('stats.py')", ["stats.py"]),
        ("assert (Path('stats' '.py').\n    exists ())", ["stats.py"]),
        ("from os.path import isfile as there\nname = './stats.py'", ["stats.py"]),
        ("open('stats.py')  # path.exists()", []),
        ("path.exists()  # not 'stats.py'", []),
        ('"""Tests for stats.py"""\npath.exists()', []),
    ],
)
def test_only_code_says_which_files_a_test_looks_for(scan, source, files):
    assert scan(source).files_looked_for(["stats.py", "other.py"]) == files


def test_an_is_outside_any_assert_tells_the_same_object_from_a_copy(tmp_path):
    tests = """
        from stats import same
        def test_same():
            x = 2.5
            kept = same(x) is x
            assert kept
    """
    right = "def same(x): return x"
    with grading(write_course(tmp_path, {"stats.py": right}, tests)) as grade:
        assert [grade(work).score for work in (right, "def same(x): return x + 0.0")] == [10, 0]
