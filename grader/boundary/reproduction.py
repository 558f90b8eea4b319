"""Writes the steps of a `CallLog` as a short Python script, which makes the same calls again."""

import builtins
import keyword
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any

from grader.boundary.call_log import OPERATORS, RemoteNote, Sample, Step, contents
from grader.boundary.script_values import (
    bracketed,
    holds_objects,
    number_of,
    numbers_used,
    operands,
    places_in,
    readable,
    scalar,
)
from grader.text import counted
from grader.unpatched import OWN_BUILTINS
from grader.wire.operations import METHODS

__builtins__ = OWN_BUILTINS

_MOST_LINES = 24
_LAST_LINES = 12
_SHORTEST_LOOP = 4
_DEEPEST_MAKER = 100
_FORMS = OPERATORS | {"iterate": "iter({})", "next": "next({})", "truth": "bool({})"}
_FORMS |= {"show": "repr({})", "delete-item": "del {}[{}]", "negate": "-{}"}
_READS = {"equals", "differs", "less", "at-most", "greater", "at-least", "contains", "get-item"}
_READS |= {"text", "show", "format", "length", "hash", "truth", "iterate"}
_WORD_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])")
_OPERATOR_FORM = re.compile(r"\{\d?\} |-")


class Script:
    """Writes one script from the `steps` of a test. It is used once.

    Each object that the submission returned is written as the step that returned it, never as what
    it happened to be. So the script does with other code what the test would have done. A result
    gets a variable if the test had one for it, or if it is used twice or much later.
    """

    def __init__(self, steps: Sequence[Step], names: Mapping[int, str]) -> None:
        """`names` has the test's own variables, by the numbers of their objects."""
        self._steps = list(steps)
        self._test_names = names
        self.imports: set[str] = set()
        self._cuts: dict[str, None] = {}
        """A comment on each value that could not be written."""
        self._lines: list[str] = []
        self._variables: dict[int, str] = {}
        self._taken = set(names.values())
        self._makers: dict[int, Step] = {}
        self._inside: dict[int, tuple[Any, str]] = {}
        """For an object that came in a container: that container, and how to reach it."""
        self._uses: Counter[int] = Counter()
        self._inline: set[Step] = set()
        self._find_makers()

    def write(self, shown: Mapping[Step, str], variables: Iterable[Any] = ()) -> list[str]:
        """Return the lines, without the `imports`.

        The result of each `shown` step is printed, with its text as a comment. The noted
        `variables` are defined at the end under the test's names, for lines that follow.
        """
        variables = list(variables)
        steps = self._needed(shown, variables)
        self._choose_inline(steps, shown)
        for step in steps:
            if step not in self._inline:
                self._add_statement(step, shown.get(step))
        for noted in variables:
            self._value(noted)
        return [*self._cuts, *_within_limit(_as_loops(self._lines))]

    @property
    def is_whole(self) -> bool:
        """Whether every value could be written."""
        return not self._cuts

    def defines(self, variables: Iterable[Any]) -> bool:
        """Whether the lines give each of these noted values the test's own name."""
        return all(noted.number in self._variables for noted in variables)

    def clashes(self, names: Iterable[str]) -> bool:
        """Whether one of the script's variables has one of these names."""
        return not set(self._variables.values()).isdisjoint(names)

    def literal(self, sample: Sample) -> str:
        """Write a container of the test's own."""
        return self._container(sample)

    # Choosing the steps.

    def _find_makers(self) -> None:
        """Note where each object first came from. One that the test made has no maker."""
        seen: set[int | None] = set()
        for step in self._steps:
            seen |= numbers_used(step)
            number = number_of(step.result)
            if number is not None and number not in seen:
                self._makers[number] = step
                for inner, place in places_in(step.result):
                    if inner not in seen:
                        self._inside.setdefault(inner, (step.result, place))
                        seen.add(inner)
            seen.add(number)

    def _maker(self, noted: Any) -> Step | None:
        if type(noted) is RemoteNote:
            if noted.code:
                return None
            is_constant = noted.made_by is not None and _is_constant(noted.made_by)
            if is_constant or (noted.made_by and noted.made_by not in self._steps):
                return noted.made_by  # it may be from before the test
        return self._makers.get(number_of(noted) or 0)

    def _needed(self, shown: Mapping[Step, str], variables: list[Any]) -> list[Step]:
        """Return the steps that are shown or may change something, and the makers they need."""
        needed: dict[Step, None] = {}

        def add_step(step: Step, depth: int) -> None:
            if step not in needed and depth < _DEEPEST_MAKER:
                for noted in operands(step):
                    add_value(noted, depth + 1)
                if step.kind == "change":
                    for item in step.arguments[0].items:
                        add_value(item, depth + 1)
                needed[step] = None

        def add_value(noted: Any, depth: int) -> None:
            number = number_of(noted)
            if number is not None:
                self._uses[number] += 1
            maker = self._maker(noted)
            if maker is not None:
                add_step(maker, depth)
            elif number in self._inside:
                add_value(self._inside[number][0], depth)
            elif type(noted) is Sample and (number is None or self._uses[number] == 1):
                for item in noted.items:
                    add_value(item, depth)

        for step in self._steps:
            if step in shown or (step.done and not _only_reads(step)):
                add_step(step, 0)
        for noted in variables:
            add_value(noted, 0)
        position = {step: index for index, step in enumerate(self._steps)}
        return sorted(needed, key=lambda step: position.get(step, -1))

    def _choose_inline(self, steps: list[Step], shown: Mapping[Step, str]) -> None:
        """Find the steps that can be written inside the one that uses their result."""
        self._inline = {step for step in steps if _is_constant(step) and step not in shown}
        used_next: set[int | None] = set()
        for step in reversed(steps):
            if step in self._inline:
                continue
            number = number_of(step.result)
            is_nameless = number not in self._test_names and step not in shown
            if self._maker(step.result) is step and self._uses[number or 0] == 1 and is_nameless:
                is_from_before = step not in self._steps
                is_long = any(map(holds_objects, step.arguments))
                if (
                    (number in used_next and not is_long)
                    or is_from_before
                    or _makes_from_constants(step)
                ):
                    self._inline.add(step)
                    if number in used_next:
                        used_next |= numbers_used(step)
                    continue
            used_next = numbers_used(step)

    # Writing.

    def _add_statement(self, step: Step, remark: str | None) -> None:
        if step.kind == "change":
            self._add_change(step.target, step.arguments[0])
            return
        code = self._code(step)
        number = number_of(step.result)
        if number is not None and self._uses[number] and self._maker(step.result) is step:
            code = self._define(step.result, code)
            if remark is None:
                return
        is_statement = step.kind == "set" or step.name in ("set-item", "delete-item")
        if remark is not None and not is_statement:
            code = f"print({readable(code, step.result)})"
        self._lines.append(f"{code}  # {remark}" if remark else code)

    def _add_change(self, before: Sample, after: Sample) -> None:
        """Do to a container what the test did to it."""
        name = self._value(before)
        known = [contents(item) for item in before.items]
        added = [item for item in after.items if contents(item) not in known]
        only_grew = len(before.items) + len(added) == len(after.items)
        if after.kind is list:
            added = after.items[len(known) :]
            only_grew = [contents(item) for item in after.items[: len(known)]] == known
        if not only_grew:
            self._lines.append(f"{name}.clear()")
            added = after.items
        if after.more:
            self._cut("part of a long collection")
        for item in added:
            if after.kind is dict:
                key, value = map(self._value, item.items)
                self._lines.append(f"{name}[{key}] = {value}")
            else:
                method = "append" if after.kind is list else "add"
                self._lines.append(f"{name}.{method}({self._value(item)})")

    def _define(self, noted: Any, code: str) -> str:
        """Assign a value to a new variable, and return its name."""
        name = self._test_names.get(noted.number)
        if name is None:
            label = noted.kind.__name__ if type(noted) is Sample else noted.label.strip("<>")
            stem = _WORD_BOUNDARY.sub("_", label).lower().strip("_")
            if not stem.isidentifier():
                stem = "value"
            if keyword.iskeyword(stem) or hasattr(builtins, stem):
                stem = f"my_{stem}"
            name = stem
            count = 1
            while name in self._taken or f"import {name}" in self.imports:
                count += 1
                name = f"{stem}{count}"
        self._taken.add(name)
        self._variables[noted.number] = name
        self._lines.append(f"{name} = {code}")
        return name

    def _code(self, step: Step) -> str:
        target = step.target
        is_in_module = type(target) is RemoteNote and target.code and not target.label
        if is_in_module and step.kind == "get" and _is_function_or_class(step.result):
            self.imports.add(f"from {target.code} import {step.name}")
            self._taken.add(step.name)
            return str(step.name)
        receiver = self._operand(target)
        if step.kind == "operate" and step.name in _FORMS:
            return _FORMS[step.name].format(receiver, *map(self._operand, step.arguments))
        arguments = [self._value(each) for each in step.arguments]
        name = METHODS[step.name] if step.kind == "operate" else step.name
        code = f"{receiver}.{name}" if name else receiver
        if step.kind == "get":
            return code
        if step.kind == "set":
            return f"{code} = {arguments[0]}"
        for index, key in enumerate(step.keywords, len(arguments) - len(step.keywords)):
            arguments[index] = f"{key}={arguments[index]}"
        return f"{code}({', '.join(arguments)})"

    def _operand(self, noted: Any) -> str:
        """Write a value, in parentheses if it is itself written with an operator."""
        maker = self._maker(noted)
        code = self._value(noted)
        is_operation = maker is not None and maker in self._inline and maker.kind == "operate"
        if maker and is_operation and _OPERATOR_FORM.match(_FORMS.get(maker.name, "")):
            return f"({code})"
        return code

    def _value(self, noted: Any) -> str:
        if type(noted) not in (Sample, RemoteNote):
            return scalar(noted) or self._cut("a very long value")
        number = noted.number
        if number in self._variables:
            return self._variables[number]
        maker = self._maker(noted)
        if maker is not None and maker in self._inline:
            return self._code(maker)
        if type(noted) is RemoteNote and noted.code:
            self.imports.add(noted.needs)
            return noted.code
        if number in self._inside:
            container, place = self._inside[number]
            code = place.format(self._value(container))
        elif type(noted) is Sample:
            code = self._container(noted)
        else:
            return self._cut(f"an object that the test made: {noted.label.strip('<>')}")
        is_shared = self._uses[number] > 1 and getattr(noted, "kind", None) is not tuple
        if number is not None and (is_shared or number in self._test_names):
            return self._define(noted, code)
        return code

    def _container(self, sample: Sample) -> str:
        parts = []
        for item in sample.items:
            if sample.kind is not dict:
                parts.append(self._value(item))
            elif not item.more:
                parts.append(": ".join(map(self._value, item.items)))
        if sample.more or len(parts) < len(sample.items):
            cut = self._cut("the rest of a long collection")
            parts.append(f"{cut}: {cut}" if sample.kind is dict else cut)
        return bracketed(sample.kind, parts)

    def _cut(self, what: str) -> str:
        self._cuts[f"# Left out, where `...` stands: {what}."] = None
        return "..."


def _only_reads(step: Step) -> bool:
    return step.kind == "get" or (step.kind == "operate" and step.name in _READS)


def _is_function_or_class(noted: Any) -> bool:
    return type(noted) is RemoteNote and (bool(noted.code) or "function" in noted.label)


def _is_constant(step: Step) -> bool:
    """Whether a step looks up a function, a class, or a name in capitals such as `Suit.CLUBS`."""
    if step.kind != "get" or type(step.target) is not RemoteNote or not step.target.code:
        return False
    return _is_function_or_class(step.result) or step.name.isupper()


def _makes_from_constants(step: Step) -> bool:
    """Whether a step calls a class with values that cannot change, as `Card("S", "2")` does."""
    if step.kind != "call" or step.name is not None or not getattr(step.target, "code", ""):
        return False
    for noted in step.arguments:
        if type(noted) is Sample:
            return False
        if type(noted) is RemoteNote and not (noted.made_by and _is_constant(noted.made_by)):
            return False
    return bool(step.arguments)


def _as_loops(lines: list[str]) -> list[str]:
    """Write a run of equal lines as a loop."""
    written = []
    for line, run in groupby(lines):
        count = len(list(run))
        if count < _SHORTEST_LOOP:
            written += [line] * count
        else:
            written.append(f"for _ in range({count}):\n    {line}\n")
    return written


def _within_limit(lines: list[str]) -> list[str]:
    """Cut lines from the middle. The last ones hold the call that went wrong."""
    if len(lines) <= _MOST_LINES + 1:
        return lines
    first = _MOST_LINES - _LAST_LINES
    left_out = counted(len(lines) - _MOST_LINES, "line")
    mark = f"# Left out here: {left_out}. Without them, the result may differ."
    return [*lines[:first], mark, *lines[-_LAST_LINES:]]
