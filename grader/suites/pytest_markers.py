"""Tests that declare their weight, hint, secrecy, language and time limit with pytest's markers."""

from dataclasses import replace
from typing import Any

import pytest

from grader.suites.description import Description, checked_weight

MARKERS = (
    "weight(n): a test function's part of its suite's points",
    "hint(text): advice shown when the test fails",
    "hidden: students see only the points of this test",
    "language(name): the test applies to this language only",
)


def read_markers(item: pytest.Item, description: Description) -> Description:
    """Apply the test's `weight`, `hint` and `hidden` markers. This is a `Reader`."""
    hint = _argument(item.get_closest_marker("hint"), description.hint)
    if hint is not None and type(hint) is not str:
        raise ValueError(f"`hint` needs one string, and has {hint!r}.")
    hidden = item.get_closest_marker("hidden") is not None
    return _with_weights(item, replace(description, hint=hint, hidden=hidden))


def _with_weights(item: pytest.Item, description: Description) -> Description:
    """Tell the weight of the test's function from that of its case."""
    callspec = getattr(item, "callspec", None)
    of_case = [marker for marker in (callspec.marks if callspec else ()) if marker.name == "weight"]
    for marker in item.iter_markers("weight"):
        if not any(marker is other for other in of_case):
            return replace(
                description,
                weight=checked_weight(_argument(marker, None)),
                weight_kind="share",
                case_weight=checked_weight(_argument(next(iter(of_case), None), 1)),
            )
    # A function that has no weight of its own gets the mean of its cases'.
    weight = checked_weight(_argument(next(iter(of_case), None), description.weight))
    return replace(description, weight=weight)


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


def _argument(marker: pytest.Mark | None, default: Any) -> Any:
    """Return the marker's one argument. If it has none or several, return them as a tuple."""
    if marker is None:
        return default
    given = (*marker.args, *marker.kwargs.values())
    if len(given) == 1:
        return given[0]
    return given
