"""Tests that use the decorators of gradescope-utils, which only set attributes on a function."""

import importlib
import posixpath
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from typing import Any, get_args

import msgspec
import pytest

from grader.results import GradescopeLabels, GradescopeVisibility, Leaderboard
from grader.suites.description import Description, checked_weight

SCORE = "__score__"
LEADERBOARD_VALUE = "__leaderboard_value__"
_VISIBILITIES = get_args(GradescopeVisibility)
_MOST_WRAPPERS = 100


def read_decorators(item: pytest.Item, description: Description) -> Description:
    """Apply the test's decorators, as gradescope-utils' own runner does. This is a `Reader`."""
    weight = attribute(item, "__weight__")
    hide_errors = attribute(item, "__hide_errors__")
    labels = _labels(item)
    if weight is None and not hide_errors and labels == GradescopeLabels():
        return description
    if labels.leaderboard:
        description = replace(description, weight=0, weight_kind="share")
    elif weight is not None:
        description = replace(description, weight=checked_weight(weight), weight_kind="points")
    return replace(
        description,
        hidden=description.hidden or labels.visibility not in (None, "visible"),
        hide_errors=str(hide_errors) if hide_errors else None,
        gradescope=labels,
    )


def with_default_visibility(
    description: Description, default: GradescopeVisibility | None
) -> Description:
    """Give a test that declares no visibility the one that its suite's runner would."""
    labels = description.gradescope or GradescopeLabels()
    if default in (None, "visible") or labels.visibility or description.hidden:
        return description
    labels = msgspec.structs.replace(labels, visibility=default)
    return replace(description, hidden=True, gradescope=labels)


def _labels(item: pytest.Item) -> GradescopeLabels:
    visibility = attribute(item, "__visibility__")
    if visibility is None:
        # Gradescope would show the tests of a hidden class, which nobody can have meant.
        visibility = getattr(getattr(item, "cls", None), "__visibility__", None)
    if visibility is not None and visibility not in _VISIBILITIES:
        choices = ", ".join(f"`{each}`" for each in _VISIBILITIES)
        raise ValueError(f"`visibility` needs one of {choices}, and has {visibility!r}.")
    leaderboard = None
    column = attribute(item, "__leaderboard_column__")
    if column:
        leaderboard = Leaderboard(str(column), str(attribute(item, "__leaderboard_sort_order__")))
    number = attribute(item, "__number__")
    return GradescopeLabels(
        visibility=visibility,
        number=None if number is None else str(number),
        tags=tuple(map(str, attribute(item, "__tags__") or ())),
        leaderboard=leaderboard,
    )


def attribute(item: pytest.Item, name: str) -> Any:
    """Return what a decorator has stored on the test's function, or None."""
    for stored in _attributes(item):
        if name in stored:
            return stored[name]
    return None


def forget_values(item: pytest.Item) -> None:
    """Remove what an earlier run set. Cases and subclasses share the function that stores it."""
    _FileCheck.was_asked = False
    for stored in _attributes(item):
        stored.pop(SCORE, None)
        stored.pop(LEADERBOARD_VALUE, None)


def _attributes(item: pytest.Item) -> Iterator[dict[str, Any]]:
    """Yield the attributes of the test's function, and of each function that it wraps.

    `set_score` writes to its own wrapper, which a decorator above it may have wrapped again.
    """
    function = getattr(item, "function", None)
    for _ in range(_MOST_WRAPPERS):
        stored = getattr(function, "__dict__", None)
        if not isinstance(stored, dict):
            return
        yield stored
        function = stored.get("__wrapped__")


def answer_file_checks(handed_in: Collection[str]) -> None:
    """Make `check_submitted_files` look at these paths, and not in `/autograder/submission`."""
    library = importlib.import_module("gradescope_utils.autograder_utils.files")
    _FileCheck.handed_in = handed_in
    vars(library)["check_submitted_files"] = _FileCheck.missing


def has_checked_files() -> bool:
    """Whether the last test asked what was handed in, for which no code needs to load."""
    return _FileCheck.was_asked


class _FileCheck:
    """Stands in for `check_submitted_files`. Tests keep it from one submission to the next."""

    handed_in: Collection[str] = ()
    was_asked = False

    @classmethod
    def missing(cls, paths: Iterable[Any], base: Any = "/autograder/submission") -> list[Any]:
        cls.was_asked = True
        absent = []
        for path in paths:
            whole = posixpath.normpath(posixpath.join(base, path))
            if whole.removeprefix("/autograder/submission/") not in cls.handed_in:
                absent.append(path)
        return absent
