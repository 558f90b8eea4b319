"""Writes the steps of a `CallLog` as source code, for a failure's message."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

from grader.boundary.call_log import OPERATORS, CallLog, RemoteNote, Sample, Step
from grader.text import clip
from grader.unpatched import OWN_BUILTINS

__builtins__ = OWN_BUILTINS

_MOST_LINES = 8
_MOST_DEFINITIONS = 3
_MOST_ITEMS = 12
_WIDTH = 300
_DEEPEST_NESTING = 4
_MOST_VALUES_IN_A_LINE = 300
_LONGEST_INT_BITS = 900
_ARITHMETIC = ("add", "subtract", "multiply", "divide")
_BRACKETS: dict[type, str] = {list: "[]", tuple: "()", set: "{}", dict: "{}"}
_CHANGED = "# the test changes a collection that it gave to your code, or got from it"
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+| id='\d+'")
_WORD_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])")


class CallWriter:
    """Writes steps as Python, the language of the suites. Another language overrides `operator`.

    An object appears under its name in `named`, or else as the call that made it.
    """

    is_python = True
    """Whether a student can run the tests' own code."""

    def __init__(self, named: dict[int, str]) -> None:
        self._named = named
        self._values_in_line = 0
        self._arithmetic: set[str] = set()
        self.has_placeholder = False
        """The last statement has something like `<Card>`, so it is not real code."""
        self.written: set[int] = set()
        """The `id` of each step that has been written, alone or inside another."""
        self.needed: list[Step] = []
        """The steps that made the named objects."""

    def operator(self, name: str, operands: list[str]) -> str:
        """Write one of the `OPERATORS`. The first operand is the submission's object."""
        return OPERATORS[name].format(*operands)

    def as_receiver(self, code: str) -> str:
        """Put parentheses round an operand if `.method()` after it would need them."""
        if code in self._arithmetic:
            return f"({code})"
        return code

    def statement(self, step: Step) -> str:
        """Write a step, as an assignment if its result has a name."""
        self._values_in_line = 0
        self.has_placeholder = False
        code = self._step(step, 0)
        if type(step.result) is RemoteNote and step.result.number in self._named:
            return f"{self._named[step.result.number]} = {code}"
        return code

    def value(self, noted: Any, depth: int = 0) -> str:
        """Write a value as the log noted it."""
        self._values_in_line += 1
        if type(noted) is Sample:
            return self._container(noted, depth)
        if type(noted) is RemoteNote:
            return self._remote(noted, depth)
        if type(noted) is int and noted.bit_length() > _LONGEST_INT_BITS:
            self.has_placeholder = True
            return "<a very long integer>"
        if type(noted) is str:
            return repr(noted[:_WIDTH])
        return repr(noted)

    def _container(self, sample: Sample, depth: int) -> str:
        parts = []
        for item in sample.items[:_MOST_ITEMS]:
            if sample.kind is dict:
                parts.append(": ".join(self.value(each, depth) for each in item.items))
            else:
                parts.append(self.value(item, depth))
        if sample.more or len(sample.items) > _MOST_ITEMS:
            parts.append("...")
        inner = ", ".join(parts)
        if sample.kind is set and not inner:
            return "set()"
        if sample.kind is tuple and len(sample.items) == 1:
            inner += ","
        brackets = _BRACKETS[sample.kind]
        return brackets[0] + inner + brackets[1]

    def _remote(self, remote: RemoteNote, depth: int) -> str:
        maker = remote.made_by
        if remote.number in self._named and (maker is None or maker.kind != "get"):
            if maker is not None:
                self.needed.append(maker)
            return self._named[remote.number]
        is_full = depth > _DEEPEST_NESTING or self._values_in_line > _MOST_VALUES_IN_A_LINE
        if maker is None or is_full:
            if remote.label.startswith("<"):
                self.has_placeholder = True
            return remote.label
        return self._step(maker, depth + 1)

    def _step(self, step: Step, depth: int) -> str:
        self.written.add(id(step))
        target = self.value(step.target, depth)
        arguments = [self.value(each, depth) for each in step.arguments]
        if step.kind == "operate":
            code = self.operator(step.name, [target, *arguments])
            if step.name in _ARITHMETIC:
                self._arithmetic.add(code)
            return code
        code = ".".join(filter(None, (target, step.name)))
        if step.kind == "call":
            first_keyword = len(arguments) - len(step.keywords)
            for index, keyword in enumerate(step.keywords, first_keyword):
                arguments[index] = f"{keyword}={arguments[index]}"
            code += f"({', '.join(arguments)})"
        if target in self._arithmetic:
            self._arithmetic.add(code)
        return code


def without_addresses(text: str) -> str:
    """Remove memory addresses, which differ from run to run and tell a student nothing."""
    return _ADDRESS.sub("", text)


def source_of(log: CallLog, value: Any) -> str | None:
    """Write the call that made a remote object, if the log has it."""
    noted = log.note(value)
    if type(noted) is RemoteNote and noted.made_by:
        return CallWriter({}).value(noted)
    return None


def last_calls(
    log: CallLog, variables: Mapping[str, Any], writer_class: type[CallWriter]
) -> tuple[str, ...]:
    """Write the last calls, oldest first, with the test's own `variables` as names for objects."""
    steps = log.relevant_steps()
    named = log.names_among(variables)
    _name_reused_objects(steps, named)
    python = CallWriter(named)
    own_language = None if writer_class is CallWriter else writer_class(named)
    lines: list[str] = []  # newest first, so that a step inside a later one gets no line
    for step in reversed(steps):
        if len(lines) < _MOST_LINES and id(step) not in python.written:
            lines.append(_line(step, python, own_language))
            if step.after_change:
                lines.append(_CHANGED)
    for step in python.needed[:_MOST_DEFINITIONS]:
        if id(step) not in python.written:
            lines.append(_line(step, python, own_language))
    return tuple(map(without_addresses, reversed(lines)))


def _name_reused_objects(steps: list[Step], named: dict[int, str]) -> None:
    """Give a name such as `a_deck` to each nameless object that is called more than once."""
    uses = Counter(step.target.number for step in steps if type(step.target) is RemoteNote)
    for step in steps[-_MOST_LINES:]:
        target = step.target
        if type(target) is RemoteNote and target.made_by and uses[target.number] > 1:
            name = "a_" + _WORD_BOUNDARY.sub("_", target.label.strip("<>")).lower()
            if target.number and name not in named.values():
                named.setdefault(target.number, name)


def _line(step: Step, python: CallWriter, own_language: CallWriter | None) -> str:
    """Write a step and what it gave.

    The line is cut to length as the suite has it, so that every language shows as much of a value.
    A statement that is cut short, or is not real code, keeps the suite's operators.
    """
    code = python.statement(step)
    is_real_code = not python.has_placeholder
    line = code
    if step.result is not None and type(step.result) is not RemoteNote:
        line = f"{clip(code, _WIDTH)}  # gave {python.value(step.result)}"
    line = clip(line, _WIDTH)
    if own_language is not None and is_real_code and line.startswith(code):
        return own_language.statement(step) + line.removeprefix(code)
    return line
