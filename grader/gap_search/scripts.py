"""`Script`: a few calls into a program, as data that can be varied, run and written as Python."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from grader.boundary.call_log import OPERATORS
from grader.wire.operations import METHODS

OPERATIONS = OPERATORS | {"iterate": "list({})", "truth": "bool({})", "negate": "-{}"}
"""The operations that a script may use, each as a test writes it."""
del OPERATIONS["hash"]  # its value is free


@dataclass(frozen=True)
class Constant:
    """None, a truth value, a number or a string."""

    code: str
    """Two constants are compared by this, because `1 == 1.0 == True`."""
    value: Any = field(compare=False)


@dataclass(frozen=True)
class Named:
    """What a script imports: a function, a class, `Rank.ACE`, or a library's `Decimal('1.5')`."""

    code: str
    needs: str
    """The import statement."""


@dataclass(frozen=True)
class Collection:
    """A list, tuple, set or dictionary. A dictionary's items are tuples of a key and a value."""

    kind: type
    items: tuple[Value, ...]


@dataclass(frozen=True)
class Made:
    """An object that is only passed on, such as `Card("S", "2")`. Equal ones are one object."""

    maker: Named
    arguments: tuple[Value, ...]
    copy: int = 0
    """Tells apart the objects that a test made in the same way."""


@dataclass(frozen=True)
class Variable:
    """The object that an earlier call of the script returned."""

    number: int
    label: str
    """The name of its class in the reference."""


Value = Constant | Named | Collection | Made | Variable


@dataclass(frozen=True)
class Call:
    """One line of a script: a call of `target` or of its method `name`, or another use of it."""

    kind: Literal["call", "get", "set", "operate"]
    target: Named | Variable
    name: str | None = None
    arguments: tuple[Value, ...] = ()
    keywords: tuple[str, ...] = ()
    """The names of the last arguments."""
    result: Variable | None = None
    only_reads: bool = False
    """It gave a value in the test and was given none, so it is likely to change nothing."""

    @property
    def subject(self) -> str:
        """The function, or the class of the object."""
        if isinstance(self.target, Variable):
            return self.target.label
        return self.target.code.partition(".")[0]

    @property
    def function(self) -> str:
        """Such as `mean` or `Deck.draw`."""
        owner = self.target.label if isinstance(self.target, Variable) else self.target.code
        name = METHODS[self.name] if self.name and self.kind == "operate" else self.name
        return f"{owner}.{name}" if name else owner

    @property
    def is_constructor(self) -> bool:
        return self.result is not None and self.result.label == self.function

    def values(self) -> Iterator[Value]:
        """Yield the target, the arguments, and everything inside them."""
        for value in (self.target, *self.arguments):
            yield from walk(value)

    def variables(self) -> set[Variable]:
        return {value for value in self.values() if isinstance(value, Variable)}


Script = tuple[Call, ...]


def constant(value: Any) -> Constant:
    if type(value) is float and repr(value) in ("nan", "inf", "-inf"):
        return Constant(f"float('{value}')", value)
    return Constant(repr(value), value)


def parts_of(value: Value) -> tuple[Value, ...]:
    if isinstance(value, Collection):
        return value.items
    if isinstance(value, Made):
        return value.arguments
    return ()


def with_parts(value: Value, parts: tuple[Value, ...]) -> Value:
    if isinstance(value, Collection):
        return replace(value, items=parts)
    if isinstance(value, Made):
        return replace(value, arguments=parts)
    return value


def walk(value: Value) -> Iterator[Value]:
    """Yield a value, and then everything inside it."""
    yield value
    if isinstance(value, Made):
        yield value.maker
    for part in parts_of(value):
        yield from walk(part)


def substituted(script: Script, change: Callable[[Value], Value]) -> Script:
    """Apply `change` to every value of a script, the outermost first."""

    def changed(value: Value) -> Any:
        new = change(value)
        if new is not value:
            return new
        return with_parts(value, tuple(map(changed, parts_of(value))))

    calls = []
    for call in script:
        arguments = tuple(map(changed, call.arguments))
        result = call.result and changed(call.result)
        calls.append(replace(call, target=changed(call.target), arguments=arguments, result=result))
    return tuple(calls)


def tidied(script: Script) -> Script:
    """Drop each call that needs an object which no earlier call gives, and number the objects."""
    names: dict[Value, Value] = {}
    calls: list[Call] = []
    for call in script:
        if call.variables() <= names.keys():
            (renamed,) = substituted((call,), lambda value: names.get(value, value))
            if call.result:
                result = Variable(len(calls), call.result.label)
                names[call.result] = result
                renamed = replace(renamed, result=result)
            calls.append(renamed)
    return tuple(calls)


def subjects_of(script: Script) -> frozenset[str]:
    return frozenset(call.subject for call in script)


def imports_of(script: Script) -> set[str]:
    values = [value for call in script for value in call.values()]
    return {value.needs for value in values if isinstance(value, Named) and value.needs}


def size_of(script: Script) -> tuple[int, float]:
    """Order scripts by how much there is to read, and then by the size of their numbers."""
    count = 0
    magnitude = 0.0
    for call in script:
        count += 2
        for value in call.values():
            count += 1
            if isinstance(value, Constant):
                magnitude += len(value.code)
                if type(value.value) in (int, float) and abs(value.value) < 10**9:
                    magnitude += abs(value.value)
    return count, magnitude
