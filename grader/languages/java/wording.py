"""The suites are written with Python's names. A student of Java reads Java's."""

from __future__ import annotations

import functools
import re
from typing import TYPE_CHECKING

from msgspec.structs import replace

from grader.languages.java.calls import as_java
from grader.languages.java.names import snake_case

if TYPE_CHECKING:
    from grader.results import TestResult
    from grader.rubric.model import Assignment

_WORDS = {
    "None": "null",
    "True": "true",
    "False": "false",
    "str": "toString",
    "__str__": "toString",
    "__eq__": "equals",
    "__hash__": "hashCode",
    "__lt__": "compareTo",
    "ValueError": "IllegalArgumentException",
    "TypeError": "NullPointerException",
    "IndexError": "IndexOutOfBoundsException",
    "ZeroDivisionError": "ArithmeticException",
}
_PROSE = {"dict": "map", "Raise": "Throw", "raise": "throw", "`__init__`": "the constructor"}
_QUOTED_WORD = re.compile(r"(?<=`)\w+(?=`)")
_PYTHONS_ERROR = re.compile(
    r"^(?:The module `\w+` could not be loaded\. ImportError|AttributeError|TypeError): "
)


def reword(assignment: Assignment, test: TestResult) -> TestResult:
    names = _names(
        tuple(data for name, data in assignment.template.items() if name[-5:] == ".java")
    )

    def word(found: re.Match[str]) -> str:
        return names.get(found[0], found[0])

    def prose(text: str) -> str:
        return re.sub(r"`__init__`|\w+", lambda found: _PROSE.get(found[0]) or word(found), text)

    failure = test.failure
    if failure is not None:
        message = _PYTHONS_ERROR.sub("", failure.message)
        failure = replace(
            failure,
            message=_QUOTED_WORD.sub(word, message).replace("` to be raised", "` to be thrown"),
            calls=tuple(as_java(call, names) for call in failure.calls),
            expected=failure.expected and names.get(failure.expected, failure.expected),
            actual=failure.actual and names.get(failure.actual, failure.actual),
        )
    return replace(
        test, title=prose(test.title), hint=test.hint and prose(test.hint), failure=failure
    )


@functools.lru_cache(maxsize=8)
def _names(sources: tuple[bytes, ...]) -> dict[str, str]:
    """Only what the template has is renamed."""
    names = {}
    for name in sorted(
        set(re.findall(r"\b[A-Za-z]\w*", b" ".join(sources).decode(errors="replace")))
    ):
        if name[0].islower() or name.isupper():
            python = name if name.isupper() else snake_case(name)
            names[python] = names[f"_{python}"] = name
    return names | _WORDS
