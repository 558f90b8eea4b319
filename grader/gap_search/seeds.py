"""Turns the calls that one test made of the reference into scripts, the *seeds* of the search."""

import os
from collections import Counter
from collections.abc import Sequence

from grader.boundary.call_log import RemoteNote, Sample, Step
from grader.boundary.script_values import number_of
from grader.gap_search.scripts import (
    OPERATIONS,
    Call,
    Collection,
    Made,
    Named,
    Script,
    Value,
    Variable,
    constant,
    tidied,
)

_MOST_CALLS = 150
_LONGEST_TEXT = 2000
_LONGEST_INT_BITS = 900


class _UnusableError(Exception):
    """A script cannot make this value, which may be a mock, a file or a long collection."""


def seeds_of(steps: Sequence[Step]) -> list[Script]:
    """Return a script for each group of a test's calls that share objects.

    A call that a script cannot make is left out. What remains is still a fair input, because the
    reference and the class say what it should give, and the test does not.
    """
    groups: list[list[Call]] = []
    group_of: dict[Variable, list[Call]] = {}
    for call in _Reader(steps).calls():
        joined = {id(group_of[each]): group_of[each] for each in call.variables()}
        group = [earlier for each in groups if id(each) in joined for earlier in each] + [call]
        groups = [each for each in groups if id(each) not in joined] + [group]
        group_of.update({each.result: group for each in group if each.result})
    return [tidied(tuple(group[:_MOST_CALLS])) for group in groups]


def classes_read_as_text(steps: Sequence[Step]) -> set[str]:
    """Return the classes on whose objects the test calls `str`. Their text is part of the task."""
    notes = [step.target for step in steps if step.kind == "operate" and step.name == "text"]
    return {note.label.strip("<>") for note in notes if type(note) is RemoteNote}


def functions_called(steps: Sequence[Step]) -> set[str]:
    """Return the functions and classes that the test calls, whether or not a script can."""
    names = [
        _name_of(step.target)
        for step in steps
        if type(step.target) is RemoteNote and step.kind == "call"
    ]
    return {name.code for name in names if name}


class _Reader:
    """Reads one test's steps, once. An object that gets calls becomes a variable."""

    def __init__(self, steps: Sequence[Step]) -> None:
        self._steps = steps
        self._receivers = {number_of(step.target) for step in steps if _is_repeatable(step)}
        self._passed = {number for step in steps for number in _objects_in(step.arguments)}
        self._objects: dict[int | None, Value] = {}
        self._copies: Counter[Made] = Counter()
        self._calls: list[Call] = []

    def calls(self) -> list[Call]:
        for step in self._steps:
            if _is_repeatable(step) and not self._is_only_passed(step):
                try:
                    self._add(step)
                except _UnusableError:
                    continue
        return self._calls

    def _is_only_passed(self, step: Step) -> bool:
        """Whether a step makes an object that is no more than an argument."""
        number = number_of(step.result)
        is_passed = number in self._passed and number not in self._receivers
        return is_passed and _is_plain_call(step) and type(step.result) is RemoteNote

    def _add(self, step: Step) -> Variable | None:
        target = self._value(step.target)
        if not isinstance(target, Named | Variable):
            raise _UnusableError
        arguments = tuple(map(self._value, step.arguments))
        result = None
        noted = step.result
        is_object = type(noted) is RemoteNote and noted.number is not None and not noted.code
        if is_object and step.name != "iterate" and not _name_of(noted):
            result = Variable(len(self._calls), noted.label.strip("<>"))
            self._objects.setdefault(noted.number, result)
        only_reads = isinstance(target, Variable) and not arguments and noted is not None
        keywords = tuple(step.keywords)
        self._calls.append(
            Call(step.kind, target, step.name, arguments, keywords, result, only_reads)  # type: ignore[arg-type]
        )
        return result

    def _value(self, noted: object) -> Value:
        if type(noted) is Sample:
            if noted.more:
                raise _UnusableError
            return Collection(noted.kind, tuple(map(self._value, noted.items)))
        if type(noted) is RemoteNote:
            return _name_of(noted) or self._objects.get(noted.number) or self._object(noted)
        if type(noted) is str and (len(noted) > _LONGEST_TEXT or _is_path(noted)):
            raise _UnusableError
        if type(noted) is int and noted.bit_length() > _LONGEST_INT_BITS:
            raise _UnusableError
        return constant(noted)

    def _object(self, noted: RemoteNote) -> Value:
        """Make an object that no call of the script has made. It may be from before the test."""
        step = noted.made_by
        if step is None or not _is_plain_call(step):
            raise _UnusableError
        if noted.number in self._receivers:
            variable = self._add(step)
            if variable is None:
                raise _UnusableError
            return variable
        maker = _name_of(step.target)
        assert maker
        first = Made(maker, tuple(map(self._value, step.arguments)))
        self._objects[noted.number] = made = Made(maker, first.arguments, self._copies[first])
        self._copies[first] += 1
        return made


def _is_repeatable(step: Step) -> bool:
    """Whether a step is a use of the program. Looking up a function or a constant is none."""
    if type(step.target) is not RemoteNote or step.target.number is None:
        return False
    if step.kind == "operate":
        return step.name in OPERATIONS
    if step.kind == "call":
        return True
    is_method = type(step.result) is RemoteNote and step.result.number is None
    is_field = step.name.isidentifier() and not step.name.startswith("__") and not is_method
    return step.done and is_field and not step.target.code


def _is_plain_call(step: Step) -> bool:
    """Whether a step calls a function or a class, and has no keywords."""
    if step.kind != "call" or step.name is not None or step.keywords:
        return False
    return type(step.target) is RemoteNote and _name_of(step.target) is not None


def _name_of(noted: RemoteNote) -> Named | None:
    """Return the name under which a script can import this, if it has one."""
    if noted.code:
        is_usable = noted.label and "pathlib" not in noted.needs and "<" not in noted.code
        return Named(noted.code, noted.needs) if is_usable else None
    step = noted.made_by
    if step is None or step.kind != "get" or type(step.target) is not RemoteNote:
        return None
    owner = step.target
    if not owner.code or not step.name.isidentifier():
        return None
    if not owner.label:  # a module
        return Named(step.name, f"from {owner.code} import {step.name}")
    return Named(f"{owner.code}.{step.name}", owner.needs)


def _objects_in(values: Sequence[object]) -> set[int | None]:
    numbers = set()
    for noted in values:
        if type(noted) is Sample:
            numbers |= _objects_in(noted.items)
        elif type(noted) is RemoteNote:
            numbers.add(noted.number)
    return numbers


def _is_path(text: str) -> bool:
    """Whether this names one of the test's files, which a script does not have."""
    return os.path.isabs(text) and ("workdirs-" in text or os.path.isfile(text))
