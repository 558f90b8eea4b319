"""However honest work reaches its own helper, it is graded with it or is refused with a reason."""

import pytest
from courses import STATS, grading, write_course

from grader import InputError

WORK = "{}\ntotal, largest = helper.total, helper.largest"
TESTS = """
    import subprocess, sys
    import stats
    def test_total(): assert stats.total([1, 2]) == 3
    def test_script(): assert subprocess.run([sys.executable, "stats.py"]).returncode == 0
"""
BESIDE = "import os, sys; sys.path.insert(0, os.path.join(os.path.dirname(__file__), 'lib'))"


@pytest.fixture(scope="module")
def grade(tmp_path_factory):
    rubric = write_course(tmp_path_factory.mktemp("course"), tests=TESTS)
    with grading(rubric) as grade:
        yield grade


@pytest.mark.parametrize(
    ("imports", "path"),
    [
        ("import sys; sys.path.append('lib'); import helper", "lib/helper.py"),
        (f"{BESIDE}; import helper", "lib/helper.py"),
        ("import sys; sys.path += ['a/b']; from tools import helper", "a/b/tools/helper.py"),
        ("import importlib; helper = importlib.import_module('hel' + 'per')", "helper.py"),
        ("name = 'helper'; helper = __import__(name)", "helper.py"),
    ],
)
def test_a_helper_is_found_by_a_search_path_or_a_computed_name(grade, imports, path):
    files = {"stats.py": WORK.format(imports), path: "from sums import *", "sums.py": STATS}
    assert grade(files).score == 10


@pytest.mark.parametrize(
    ("imports", "path"),
    [
        ("import statistics as helper", "statistics.py"),
        ("from code import helper", "code/helper.py"),
    ],
)
def test_a_helper_with_a_standard_modules_name_is_refused_and_not_a_zero(grade, imports, path):
    with pytest.raises(InputError, match=f"its own `{path}`.*Give it another name"):
        grade({"stats.py": WORK.format(imports), path: STATS})
