"""A submission's annotations are its own, whoever was graded before and whatever is cached."""

import pytest
from courses import grading, write_course

PLAIN = """
    from typing import Generic, Optional, TypeVar

    T = TypeVar("T")

    class Node(Generic[T]):
        value: T
        next: Optional["Node[T]"]
"""
AS_TEXT = """
    from __future__ import annotations
    import typing

    T = typing.TypeVar("T")

    class Node(typing.Generic[T]):
        value: T
        next: typing.Union[Node[T], None]
"""
WITHOUT = PLAIN.replace("value: T", "value = None")
TESTS = """
    from typing import Optional, get_type_hints
    import inspect
    from stats import Node, T

    NEXT = Optional[Node[T]]

    def test_hints():
        assert get_type_hints(Node) == {"value": T, "next": NEXT}

    def test_names():
        assert list(inspect.get_annotations(Node)) == ["value", "next"]
"""


@pytest.fixture
def rubric(tmp_path, monkeypatch):
    monkeypatch.setenv("GRADER_CACHE", str(tmp_path / "cache"))
    return write_course(tmp_path / "course", {"stats.py": PLAIN}, TESTS)


def test_neither_the_order_nor_the_cache_changes_a_grade(rubric):
    with grading(rubric) as cold:
        assert [cold(source).score for source in (AS_TEXT, WITHOUT, PLAIN)] == [10, 0, 10]
    with grading(rubric) as warm:
        assert [warm(source).score for source in (WITHOUT, PLAIN, AS_TEXT)] == [0, 10, 10]
