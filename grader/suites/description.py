"""The interface between the grader and a way of writing tests."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import pytest

_WORD_BOUNDARY = re.compile(r"(?<=[a-z0-9])(?=[A-Z])")


@dataclass(frozen=True)
class Description:
    """How one test is scored and shown."""

    title: str
    weight: int | float = 1
    """The test function's part of its suite's points."""
    hint: str | None = None
    """Advice that is shown when the test fails."""


Reader = Callable[[pytest.Item, Description], Description]
"""Takes a collected test and its description so far, and adds what the test declares.

A reader returns the description unchanged for a test that is not written its way. It raises
`ValueError`, with a sentence for the instructor, for a declaration that makes no sense.
"""


def default_description(item: pytest.Item) -> Description:
    """Describe a test that declares nothing. Its title is its docstring's summary, or its name."""
    function = getattr(item, "function", None)
    docstring = getattr(function, "__doc__", None) or ""
    summary = docstring.strip().partition("\n")[0]
    name = getattr(item, "originalname", item.name)
    words = _WORD_BOUNDARY.sub(" ", name.removeprefix("test")).replace("_", " ")
    return Description(title=summary or words.strip().capitalize() or name)
