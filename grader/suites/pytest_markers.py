"""What the grader reads from a collected test: its key, markers and title."""

import math
import os
import re
import types
from typing import Any

import pytest

from grader.boundary.faults import Fault
from grader.boundary.importer import missing_in
from grader.running.messages import TestRecord

MARKERS = (
    "weight(n): a test function's part of its suite's points",
    "hint(text): advice shown when the test fails",
    "language(name): the test applies to this language only",
)


def key_of(item: pytest.Item, root: str) -> str:
    file = os.path.relpath(item.path, root).replace(os.sep, "/")
    return f"{file}::{item.nodeid.partition('::')[2]}"


def suits(item: pytest.Item, language: str) -> bool:
    return all(language in marker.args for marker in item.iter_markers("language"))


def parameters(item: pytest.Item) -> list[Any] | None:
    callspec = getattr(item, "callspec", None)
    return list(callspec.params.values()) if callspec else None


def describe(item: pytest.Item, key: str) -> TestRecord:
    """Raise `ValueError` for a marker that makes no sense."""
    weight, hint = _argument(item, "weight", 1), _argument(item, "hint", None)
    if type(weight) not in (int, float) or not math.isfinite(weight) or weight < 0:
        raise ValueError(f"`weight` needs one number, 0 or more, and has {weight!r}.")
    if hint is not None and type(hint) is not str:
        raise ValueError(f"`hint` needs one string, and has {hint!r}.")
    limit = _argument(item, "timeout", None)
    function = getattr(item, "function", None)
    name = getattr(item, "originalname", item.name)
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", " ", name.removeprefix("test")).replace("_", " ")
    summary = (getattr(function, "__doc__", None) or "").strip().partition("\n")[0]
    return TestRecord(
        key=key,
        weight=weight,
        title=summary or words.strip().capitalize() or name,
        hint=hint,
        line=(item.location[1] or 0) + 1,
        limit=float(limit) if type(limit) in (int, float) and limit > 0 else None,
    )


def _argument(item: pytest.Item, name: str, default: Any) -> Any:
    marker = item.get_closest_marker(name)
    if marker is None:
        return default
    if name == "timeout":
        return marker.args[0] if marker.args else marker.kwargs.get("timeout")
    given = (*marker.args, *marker.kwargs.values())
    return given[0] if len(given) == 1 else given


def missing_name(item: pytest.Item) -> Fault | None:
    """Why a test cannot pass, if it mentions a placeholder: `Card is not None` proves nothing."""
    function = getattr(item, "function", None)
    while hasattr(function, "__wrapped__"):
        function = function.__wrapped__  # type: ignore[union-attr]
    values = parameters(item) or []
    codes = [function.__code__] if isinstance(function, types.FunctionType) else []
    if isinstance(function, types.MethodType):
        codes = [function.__func__.__code__]
    known = getattr(function, "__globals__", {})
    for code in codes:
        codes += [each for each in code.co_consts if isinstance(each, types.CodeType)]
        values += [known[name] for name in code.co_names if name in known]
    return next(filter(None, map(missing_in, values)), None)
