"""The parts of a test's ID, such as `tests/test_set.py::TestSet::test_add[empty]`."""

from typing import NamedTuple


class TestId(NamedTuple):
    """A test's ID, taken apart. IDs are stored and sent as text."""

    file: str
    """`tests/test_set.py`"""
    name: str
    """`TestSet::test_add[empty]`"""

    @classmethod
    def parse(cls, text: str) -> "TestId":
        file, _, name = text.partition("::")
        return cls(file, name)

    def __str__(self) -> str:
        return f"{self.file}::{self.name}"

    @property
    def function_name(self) -> str:
        """`TestSet::test_add`: the name without its parameters."""
        return self.name.partition("[")[0]

    @property
    def function(self) -> str:
        """`tests/test_set.py::TestSet::test_add`: the ID that all the cases share."""
        return f"{self.file}::{self.function_name}"
