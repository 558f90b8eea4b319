"""`check -k`: choose some of the visible tests, each worth what it is in a full run."""

from collections.abc import Collection, Mapping
from functools import partial
from math import fsum
from typing import Any

from msgspec.structs import replace

from grader.errors import InputError
from grader.results import Results
from grader.running.messages import TestRecord
from grader.test_id import TestId
from grader.text import counted


def choose_tests(expression: str, tests: Mapping[str, Mapping[str, TestRecord]]) -> set[str]:
    """Return the IDs that pytest's `-k` would select, or else those whose suite or title matches.

    `tests` is keyed by the suite's name, and then by the test's ID.
    """
    ids = {}
    descriptions = {}
    for suite, records in tests.items():
        for test_id, record in records.items():
            ids[test_id] = test_id.lower()
            descriptions[test_id] = f"{test_id}\n{suite}\n{record.title}".lower()
    if not expression.strip():
        return set(ids)
    try:
        chosen = _matching(expression, ids) or _matching(expression, descriptions)
    except SyntaxError as error:
        # A title, copied from the feedback, is no expression.
        chosen = {test_id for test_id, text in descriptions.items() if expression.lower() in text}
        if not chosen:
            raise InputError(
                f"-k cannot read `{expression}`: {error.msg}. Give part of a test's name, or parts "
                "joined by `and`, `or` and `not`."
            ) from None
    if not chosen:
        example = TestId.parse(next(iter(ids), "")).function_name
        advice = f" Give part of a test's name, such as `{example}`." if example else ""
        raise InputError(f"No visible test matches -k `{expression}`.{advice}")
    return chosen


def _matching(expression: str, texts: Mapping[str, str]) -> set[str]:
    """Return the keys of the lower-case texts that satisfy a `-k` expression."""
    from _pytest.mark.expression import Expression

    matching = set()
    for key, text in texts.items():
        if Expression.compile(expression).evaluate(partial(_contains, text)):
            matching.add(key)
    return matching


def _contains(text: str, word: str, /, **_: Any) -> bool:
    return word.lower() in text


def only_chosen_tests(results: Results, expression: str, chosen: Collection[str]) -> Results:
    """Keep only the chosen tests and their points. Anything more would read as a grade."""
    suites = []
    chosen_count = 0
    visible_count = 0
    for suite in results.suites:
        tests = tuple(test for test in suite.tests if test.id in chosen)
        chosen_count += len(tests)
        visible_count += len(suite.tests)
        if tests:
            earned = fsum(test.score for test in tests)
            possible = fsum(test.max_score for test in tests)
            suites.append(replace(suite, tests=tests, score=earned, max_score=possible))
    note = (
        f"-k chose {chosen_count} of {counted(visible_count, 'visible test')}, "
        "and no rule was checked. Check without -k for your score."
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
