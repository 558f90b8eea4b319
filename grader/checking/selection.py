"""`-k`: some of the visible tests, with the points that they have in the whole."""

from collections.abc import Collection, Mapping
from math import fsum
from typing import Any

from msgspec.structs import replace

from grader.errors import InputError
from grader.results import Results
from grader.running.messages import TestRecord
from grader.test_id import TestId
from grader.text import counted

Tests = Mapping[str, Mapping[str, TestRecord]]
"""By suite, and then by ID."""


def choose_tests(expression: str, tests: Tests) -> set[str]:
    """The IDs that pytest's `-k` would select. Failing that, those whose suite or title fits."""
    from _pytest.mark.expression import Expression

    ids = {name: name.lower() for suite in tests.values() for name in suite}
    titles = {
        name: f"{name}\n{suite}\n{test.title}".lower()
        for suite, members in tests.items()
        for name, test in members.items()
    }

    def fits(text: str) -> bool:
        def has(word: str, /, **_: Any) -> bool:
            return word.lower() in text

        return Expression.compile(expression).evaluate(has)

    if not expression.strip():
        return set(ids)
    try:
        chosen = {name for name, text in ids.items() if fits(text)}
        chosen = chosen or {name for name, text in titles.items() if fits(text)}
    except SyntaxError as error:
        # A title, copied from the feedback, is no expression.
        if not (chosen := {name for name, text in titles.items() if expression.lower() in text}):
            raise InputError(
                f"-k cannot read `{expression}`: {error.msg}. Give part of a test's name, or parts "
                "joined by `and`, `or` and `not`."
            ) from None
    if not chosen:
        example = TestId.parse(next(iter(ids), "")).function_name
        advice = f" Give part of a test's name, such as `{example}`." if example else ""
        raise InputError(f"No visible test matches -k `{expression}`.{advice}")
    return chosen


def narrowed(results: Results, expression: str, chosen: Collection[str]) -> Results:
    """Only these tests and their points. Anything more would read as a grade."""
    suites = []
    for suite in results.suites:
        if tests := tuple(test for test in suite.tests if test.id in chosen):
            earned, most = fsum(t.score for t in tests), fsum(t.max_score for t in tests)
            suites.append(replace(suite, tests=tests, score=earned, max_score=most))
    ran, whole = (sum(len(suite.tests) for suite in each) for each in (suites, results.suites))
    note = (
        f"-k chose {ran} of {counted(whole, 'visible test')}, and no rule was checked. "
        "Check without -k for your score."
    )
    return replace(
        results,
        suites=tuple(suites),
        score=fsum(suite.score for suite in suites),
        max_score=fsum(suite.max_score for suite in suites),
        findings=(),
        problems=(),
        withheld=(),
        selection=expression,
        notes=(*results.notes, note),
    )
