"""A submission's own set-up of logging does not hide its records from the tests."""

from courses import grading, write_course

LOGS = """
    import logging
    {}

    def total(numbers):
        logging.getLogger("stats").warning("adding")
        return sum(numbers)
"""
TESTS = """
    import unittest
    import stats

    def test_caplog(caplog):
        stats.total([1])
        assert caplog.messages == ["adding"]

    class TestLogs(unittest.TestCase):
        def test_assert_logs(self):
            with self.assertLogs("stats"):
                stats.total([1])
"""


def test_replacing_the_root_loggers_handlers_at_import_costs_nothing(tmp_path):
    with grading(write_course(tmp_path, {"stats.py": LOGS.format("")}, TESTS)) as grade:
        assert grade(LOGS.format("logging.basicConfig(level=logging.INFO, force=True)")).score == 10
        assert grade(LOGS.format("logging.root.handlers.clear()")).score == 10
        assert grade(LOGS.format("").replace("warning", "debug")).score == 0
