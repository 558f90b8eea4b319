"""The interface between the grader and a way of writing tests."""

import numbers
import re
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import pytest

from grader.results import GradescopeLabels
from grader.running.messages import WeightKind

_WORD_BOUNDARY = re.compile(r"(?<=[a-z0-9])(?=[A-Z])")
_LARGEST_NUMBER = 2**63 - 1


@dataclass(frozen=True)
class Description:
    """How one test is scored and shown."""

    title: str
    weight: int | float = 1
    """The test function's part of its suite's points."""
    hint: str | None = None
    """Advice that is shown when the test fails."""
    weight_kind: WeightKind = "default"
    case_weight: int | float = 1
    """The part of its function's weight that one case of `parametrize` has."""
    hidden: bool = False
    hide_errors: str | None = None
    """What a student is told in place of the failure."""
    gradescope: GradescopeLabels | None = None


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


def checked_weight(value: Any) -> int | float:
    """Return a declared weight. Raise `ValueError` if it is none."""
    weight = plain_number(value)
    if weight is None or weight < 0 or type(value) is bool:
        raise ValueError(f"`weight` needs one number, 0 or more, and has {value!r}.")
    return weight


def plain_number(value: Any) -> int | float | None:
    """Return a finite number of any type as one that JSON can hold, and None for anything else."""
    # Not `isinstance`, which would ask the submission about one of its objects.
    if issubclass(type(value), numbers.Integral):
        number: int | float = int(value)
    elif issubclass(type(value), numbers.Real | Decimal):
        try:
            number = float(value)
        except (OverflowError, ValueError):
            return None
    else:
        return None
    return number if abs(number) <= _LARGEST_NUMBER else None
