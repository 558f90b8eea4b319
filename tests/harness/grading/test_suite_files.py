"""Which files beside the rubric belong to the tests."""

import pytest
from courses import STATS_TESTS, write_course, write_tree

from grader import load_rubric, open_assignment
from grader.running import suite_files

pytestmark = pytest.mark.quick


@pytest.mark.parametrize(
    ("conftest", "is_used"),
    [
        ("import fixtures", True),
        ("from fixtures import (\n    hand,\n)", True),
        ("import importlib\nimportlib.import_module('fixtures')", True),
        ("pytest_plugins = ['fixtures']", True),
        ("pytest_plugins: list[str] = ['fixtures']", True),
        ("pytest_plugins = []\npytest_plugins += ['fixtures']", True),
        ("pytest_plugins = []\npytest_plugins.append('fixtures')", True),
        ("# import fixtures", False),
    ],
)
def test_a_module_belongs_to_the_tests_if_they_load_it(tmp_path, conftest, is_used):
    rubric = write_course(tmp_path, tests=STATS_TESTS)
    write_tree(tmp_path, {"conftest.py": conftest, "fixtures.py": "hand = 1"})
    sources = suite_files.test_sources(open_assignment(load_rubric(rubric), "stats"))
    assert ("fixtures.py" in sources) is is_used
