"""Tests that declare their weight, hint, language and time limit with pytest's markers."""

import math
from dataclasses import replace
from typing import Any

import pytest

from grader.suites.description import Description

MARKERS = (
    "weight(n): a test function's part of its suite's points",
    "hint(text): advice shown when the test fails",
    "language(name): the test applies to this language only",
)


def read_markers(item: pytest.Item, description: Description) -> Description:
    """Apply the test's `weight` and `hint` markers. This is a `Reader`."""
    weight = _argument(item, "weight", description.weight)
    if type(weight) not in (int, float) or not math.isfinite(weight) or weight < 0:
        raise ValueError(f"`weight` needs one number, 0 or more, and has {weight!r}.")
    hint = _argument(item, "hint", description.hint)
    if hint is not None and type(hint) is not str:
        raise ValueError(f"`hint` needs one string, and has {hint!r}.")
    return replace(description, weight=weight, hint=hint)


def applies_to(item: pytest.Item, language: str) -> bool:
    """Whether the test's `language` markers, if it has any, allow this language."""
    return all(language in marker.args for marker in item.iter_markers("language"))


def time_limit(item: pytest.Item) -> float | None:
    """Return the seconds of the test's `timeout` marker, if it has a usable one."""
    marker = item.get_closest_marker("timeout")
    if marker is None:
        return None
    seconds: Any = marker.args[0] if marker.args else marker.kwargs.get("timeout")
    if type(seconds) in (int, float) and seconds > 0:
        return float(seconds)
    return None


def _argument(item: pytest.Item, name: str, default: Any) -> Any:
    """Return the marker's one argument. If it has none or several, return them as a tuple."""
    marker = item.get_closest_marker(name)
    if marker is None:
        return default
    given = (*marker.args, *marker.kwargs.values())
    if len(given) == 1:
        return given[0]
    return given
