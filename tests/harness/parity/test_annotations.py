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


def test_annotation_text_cannot_use_the_namespace_that_a_test_gives(tmp_path):
    tests = """
        import typing
        from pathlib import Path
        import stats

        EXPECTED = {"number": int}
        def answer(): return int

        def test_hints():
            hints = typing.get_type_hints(stats.double, localns=globals())
            assert hints["number"] == EXPECTED["number"]
    """
    work = "def double(number: {!r}, log: {!r}): pass".format
    with grading(write_course(tmp_path, {"stats.py": work("int", "str")}, tests)) as grade:
        assert grade(work("int", "typing.Optional[Path]")).score == 10
        for text in ("EXPECTED['number']", "answer()", "Path('.').exists() and int"):
            (test,) = grade(work(text, "str")).suites[0].tests
            assert "evaluates text that your code gave it" in test.failure.message
