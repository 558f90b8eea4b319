"""Respells a test's result for a student of Java, because the suites use Python's names.

The names come from the template, which a stored run does not depend on. So this is done in the
grader, each time that a run is assessed.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

from msgspec.structs import replace

from grader.languages.java.names import snake_case
from grader.languages.java.reproduction import Declarations, as_java, declarations_in

if TYPE_CHECKING:
    from grader.results import Failure, TestResult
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
_PROSE_WORD = re.compile(r"`__init__`|\w+")
_CALL_TOKEN = re.compile(
    r"""(?P<text>'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")|(?P<word>\w+)(?P<call>\()?|#"""
)
_SWAPPED_QUOTES = {"\\'": "'", '"': '\\"'}
# The Java child reports a missing class, a missing method or a wrong argument as these errors.
_PYTHONS_ERROR = re.compile(
    r"^(?:(?:The module )?`[^`]+` could not be loaded\. ImportError|AttributeError|TypeError): "
)


def reword(assignment: Assignment, test: TestResult) -> TestResult:
    """Return the result with Java's names in its title, its hint and its failure."""
    sources = [data for name, data in assignment.template.items() if name.endswith(".java")]
    names = _java_names(tuple(sources))
    test = replace(test, title=_respell_prose(test.title, names))
    if test.hint:
        test = replace(test, hint=_respell_prose(test.hint, names))
    if test.failure is not None:
        failure = _respell_failure(test.failure, names)
        if failure.reproduce:
            script = as_java(failure.reproduce, names, _declarations(tuple(sources)))
            failure = replace(failure, reproduce=script)
            if script and failure.expected is not None:
                failure = replace(failure, assertion=None)  # it is Python, and says nothing more
        test = replace(test, failure=failure)
    return test


def _respell_prose(text: str, names: Mapping[str, str]) -> str:
    def respell(word: re.Match[str]) -> str:
        return _PROSE.get(word[0]) or names.get(word[0], word[0])

    return _PROSE_WORD.sub(respell, text)


def _respell_failure(failure: Failure, names: Mapping[str, str]) -> Failure:
    def respell(word: re.Match[str]) -> str:
        return names.get(word[0], word[0])

    message = _QUOTED_WORD.sub(respell, _PYTHONS_ERROR.sub("", failure.message))
    is_unloaded = "could not be loaded. ImportError: " in failure.message
    if is_unloaded and f"`{failure.file}`" not in message:
        failure = replace(failure, file=None)  # it only needs the file that is missing
    return replace(
        failure,
        message=message.replace("` to be raised", "` to be thrown"),
        calls=tuple(respell_call(call, names) for call in failure.calls),
        expected=failure.expected and names.get(failure.expected, failure.expected),
        actual=failure.actual and names.get(failure.actual, failure.actual),
    )


def respell_call(line: str, names: Mapping[str, str]) -> str:
    """Give a line of `Failure.calls` Java's names, quotes, comment sign and `new`."""

    def respell(token: re.Match[str]) -> str:
        if token["text"]:
            return _double_quoted(token["text"])
        word = token["word"]
        if not word:
            return "//"
        name = names.get(word, word)
        if not token["call"]:
            return name
        is_method = line.endswith(".", 0, token.start())
        if word[0].isupper() and not is_method:
            return f"new {name}("
        return f"{name}("

    return _CALL_TOKEN.sub(respell, line)


def _double_quoted(literal: str) -> str:
    """Change only the quotes of a string literal, so that what `repr` escaped stays visible."""
    if literal[0] == '"':
        return literal
    inside = re.sub(r'\\.|"', lambda each: _SWAPPED_QUOTES.get(each[0], each[0]), literal[1:-1])
    return f'"{inside}"'


@functools.lru_cache(maxsize=8)
def _declarations(sources: tuple[bytes, ...]) -> Declarations:
    return declarations_in(b"\n".join(sources).decode(errors="replace"))


@functools.lru_cache(maxsize=8)
def _java_names(sources: tuple[bytes, ...]) -> dict[str, str]:
    """Map Python's spelling of each name in the template's sources to Java's."""
    text = b" ".join(sources).decode(errors="replace")
    names = {}
    for name in sorted(set(re.findall(r"\b[A-Za-z]\w*", text))):
        if name[0].islower() or name.isupper():
            python = name if name.isupper() else snake_case(name)
            names[python] = names[f"_{python}"] = name
    return names | _WORDS
