"""A test that cannot work between two processes is the instructor's error, with advice."""

import re

import pytest
from courses import STATS, grading, write_course

from grader.errors import AssignmentError

pytestmark = pytest.mark.quick

TESTS = """
    import argparse, gc, subprocess, sys, tracemalloc, weakref
    import stats

    def test_memory():
        tracemalloc.start()
        try:
            stats.total([1])
            assert tracemalloc.get_traced_memory()[1] < 10**6
        finally:
            tracemalloc.stop()

    def test_calls():
        sys.setprofile(lambda *event: None)
        try:
            stats.total([1])
        finally:
            sys.setprofile(None)

    def test_pipeline():
        subprocess.getoutput("python3 stats.py | sort")

    def test_parser():
        stats.extend(argparse.ArgumentParser())

    def test_weak_reference():
        reference = weakref.ref(stats.Box())
        gc.collect()
        assert reference() is None
"""
REFERENCE = STATS + "\n    class Box: pass\n    def extend(parser): parser.add_argument('-n')"


def test_each_such_test_is_named(tmp_path):
    rubric = write_course(tmp_path, {"stats.py": REFERENCE}, TESTS)
    with pytest.raises(AssignmentError) as caught, grading(rubric) as grade:
        grade(REFERENCE)
    _, *faults, advice = str(caught.value).splitlines()
    reasons = {re.search(r" (test_\w+)", line)[1]: line for line in faults}
    assert "tracemalloc" in reasons["test_memory"] and "sys.setprofile" in reasons["test_calls"]
    assert "starts a process" in reasons["test_pipeline"]
    assert "`ArgumentParser`" in reasons["test_parser"]
    assert "test_weak_reference" in reasons and "support" in advice
    for line in (advice, reasons["test_memory"], reasons["test_calls"]):
        assert 'isolation = "shared"' in line
