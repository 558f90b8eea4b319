"""What the grader reads from a test that pytest has collected, however the test is written."""

import os
import types
from collections.abc import Mapping
from typing import Any, NamedTuple

import pytest

from grader.boundary.faults import Fault
from grader.boundary.importer import missing_in
from grader.results import GradescopeVisibility
from grader.running.messages import GradescopeSetup, TestRecord
from grader.suites.description import Reader, default_description
from grader.suites.gradescope_decorators import read_decorators, with_default_visibility
from grader.suites.pytest_markers import applies_to, read_markers, time_limit
from grader.test_id import TestId

READERS: tuple[Reader, ...] = (read_markers, read_decorators)
"""One for each way of writing tests. A later reader overrides an earlier one."""


def key_of(item: pytest.Item, root: str) -> str:
    """Return the test's ID, with its file relative to the rubric's folder `root`."""
    file = os.path.relpath(item.path, root).replace(os.sep, "/")
    return str(TestId(file, TestId.parse(item.nodeid).name))


class Declared(NamedTuple):
    """What some collected tests say about themselves."""

    tests: list[TestRecord]
    """Those that apply to the assignment's language."""
    secret: list[str]
    """The keys of the secret tests, of any language."""
    faults: dict[str, str]
    """What makes no sense in a test's declarations, by its key."""


def declared_by(
    items: Mapping[str, pytest.Item], language: str, gradescope: GradescopeSetup
) -> Declared:
    """Read the tests, which are given by their keys."""
    declared = Declared([], [], {})
    for key, item in items.items():
        applies = applies_to(item, language)
        try:
            default = gradescope.default_visibility.get(TestId.parse(key).file)
            record = record_of(item, key, default)
        except ValueError as error:
            if applies:
                declared.faults[key] = str(error)
            continue
        if applies:
            declared.tests.append(record)
        if record.is_secret:
            declared.secret.append(key)
    return declared


def record_of(
    item: pytest.Item, key: str, default_visibility: GradescopeVisibility | None
) -> TestRecord:
    """Start the test's record. Raise `ValueError` if it declares something that makes no sense."""
    description = default_description(item)
    for read in READERS:
        description = read(item, description)
    description = with_default_visibility(description, default_visibility)
    return TestRecord(
        key=key,
        weight=description.weight,
        title=description.title,
        hint=description.hint,
        line=(item.location[1] or 0) + 1,
        limit=time_limit(item),
        weight_kind=description.weight_kind,
        case_weight=description.case_weight,
        hidden=description.hidden,
        hide_errors=description.hide_errors,
        gradescope=description.gradescope,
    )


def parameters(item: pytest.Item) -> list[Any]:
    """Return the values of a parametrized case. Any other test has none."""
    callspec = getattr(item, "callspec", None)
    if not callspec:
        return []
    return list(callspec.params.values())


def missing_name(item: pytest.Item) -> Fault | None:
    """Return a fault if the test mentions a name that the submission lacks.

    Such a name is bound to a placeholder, on which `assert Card is not None` would pass.
    """
    for value in [*parameters(item), *globals_mentioned(item)]:
        fault = missing_in(value)
        if fault:
            return fault
    return None


def globals_mentioned(item: pytest.Item) -> list[Any]:
    """Return the global values that the test function, or a function inside it, names."""
    function: Any = getattr(item, "function", None)
    while hasattr(function, "__wrapped__"):
        function = function.__wrapped__
    if not isinstance(function, types.FunctionType | types.MethodType):
        return []
    known = getattr(function, "__globals__", {})
    values = []
    codes = [function.__code__]
    for code in codes:  # the list grows as inner functions are found
        for constant in code.co_consts:
            if isinstance(constant, types.CodeType):
                codes.append(constant)
        for name in code.co_names:
            if name in known:
                values.append(known[name])
    return values
