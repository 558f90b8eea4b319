"""Read the cases of a suite. The files of one case have the same name, such as `small.in`."""

import io
import posixpath
import shlex
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from grader.files.decoding import decode
from grader.rubric.model import Suite
from grader.running.messages import ReferenceProblem
from grader.test_id import TestId

OUTPUT_SUFFIXES = (".out", ".ans")
_INPUT_SUFFIXES = (".in", ".args")
_HIGHEST_EXIT_CODE = 255


@dataclass(frozen=True)
class Case:
    """One run of the program, and what must come of it."""

    suite: Suite
    file: str
    """Its input or, if it has none, another of its files. Relative to the rubric."""
    input: str
    arguments: tuple[str, ...]
    expected: str | None
    """None if the reference's output is to be expected."""
    exit_code: int

    @property
    def name(self) -> str:
        return posixpath.splitext(posixpath.basename(self.file))[0]

    @property
    def key(self) -> str:
        # In an ID, `[` would make it one case of several that share a weight.
        return str(TestId(self.file, self.name.replace("[", "(").replace("]", ")")))


class _CaseError(Exception):
    """The files of a case make no sense."""

    def __init__(self, file: str, message: str) -> None:
        self.problem = ReferenceProblem("case", file, message=message)


def read_cases(
    suite: Suite, files: Sequence[str], contents: Mapping[str, bytes]
) -> tuple[list[Case], list[ReferenceProblem]]:
    """Return the cases that the suite's `files` make up, and what is wrong with any others."""
    by_name: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for file in files:
        name, suffix = posixpath.splitext(file)
        by_name[name][suffix] = file
    has_inputs = any(file.endswith(_INPUT_SUFFIXES) for file in files)
    cases = []
    problems = []
    for parts in by_name.values():
        try:
            _check_parts(parts, needs_input=has_inputs)
            cases.append(_read_case(suite, parts, contents))
        except _CaseError as error:
            problems.append(error.problem)
    return cases, problems


def _check_parts(parts: Mapping[str, str], *, needs_input: bool) -> None:
    """An output may stand alone only where no case has an input, as with a tester."""
    if ".out" in parts and ".ans" in parts:
        other = posixpath.basename(parts[".out"])
        raise _CaseError(parts[".ans"], f"the case also has `{other}`. Keep one of the two.")
    has_input = any(suffix in parts for suffix in _INPUT_SUFFIXES)
    if not has_input and (needs_input or parts.keys() == {".exit"}):
        file = min(parts.values())
        name = posixpath.splitext(posixpath.basename(file))[0]
        raise _CaseError(
            file,
            f"the case has no input. Add `{name}.in`, which may be empty, or remove this file.",
        )


def _read_case(suite: Suite, parts: Mapping[str, str], contents: Mapping[str, bytes]) -> Case:
    texts = {suffix: _text_of(contents[file]) for suffix, file in parts.items()}
    try:
        own_arguments = shlex.split(texts.get(".args", ""))
    except ValueError as error:
        message = f"the arguments cannot be read. {error}. Write them as in a shell."
        raise _CaseError(parts[".args"], message) from error
    exit_code = suite.exit_code or 0
    if ".exit" in parts:
        exit_code = _exit_code(parts[".exit"], texts[".exit"].strip())
    return Case(
        suite=suite,
        file=next(parts[each] for each in (*_INPUT_SUFFIXES, *OUTPUT_SUFFIXES) if each in parts),
        input=texts.get(".in", ""),
        arguments=(*(suite.arguments or ()), *own_arguments),
        expected=texts.get(".out", texts.get(".ans")),
        exit_code=exit_code,
    )


def _exit_code(file: str, text: str) -> int:
    if text not in map(str, range(_HIGHEST_EXIT_CODE + 1)):
        message = f"an exit code is one whole number from 0 to {_HIGHEST_EXIT_CODE}."
        raise _CaseError(file, message)
    return int(text)


def _text_of(data: bytes) -> str:
    """Return a file's text with a line feed at the end of every line, however it was saved."""
    text = io.StringIO(decode(data), newline=None).read()
    if text and not text.endswith("\n"):
        return text + "\n"
    return text
