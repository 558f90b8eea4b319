import inspect

import pytest

import grader
from grader.cli import COMMANDS

pytestmark = pytest.mark.quick


@pytest.mark.parametrize("name", grader.__all__)
def test_each_public_name_is_a_class_or_a_typed_function(name):
    found = getattr(grader, name)
    assert inspect.isclass(found) or "return" in found.__annotations__


def test_each_command_has_its_function():
    assert set(COMMANDS) - set(grader.__all__) == {"schema", "gradescope"}
