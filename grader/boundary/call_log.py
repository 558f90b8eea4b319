"""The last calls into the submission, kept so that a failure can show them as source code.

Arguments are noted at the time of the call, because they may change, and without holding on to
them, because that would keep them linked.
"""

import re
import reprlib
from collections import Counter, deque
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from types import ModuleType
from typing import Any, NamedTuple

from grader.text import clip
from grader.unpatched import OWN_BUILTINS
from grader.wire.peer import Peer
from grader.wire.proxies import Proxy, ProxyClass

__builtins__ = OWN_BUILTINS

_KEPT = 80
_REMEMBERED = 20_000
_SHOWN = 8
_ITEMS = 12
_WIDTH = 300
_SCALARS = {type(None), bool, int, float, str}
_BRACKETS: dict[type, str] = {list: "[]", tuple: "()", set: "{}", dict: "{}"}
_OPERATORS = {
    "equals": "{} == {}",
    "differs": "{} != {}",
    "less": "{} < {}",
    "at-most": "{} <= {}",
    "greater": "{} > {}",
    "at-least": "{} >= {}",
    "add": "{} + {}",
    "subtract": "{} - {}",
    "multiply": "{} * {}",
    "divide": "{} / {}",
    "contains": "{1} in {0}",
    "get-item": "{}[{}]",
    "set-item": "{}[{}] = {}",
    "text": "str({})",
    "length": "len({})",
    "hash": "hash({})",
}
_CHANGED = "# the test changes a collection that it gave to your code, or got from it"
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+| id='\d+'")


def without_addresses(text: str) -> str:
    """Addresses differ from run to run, and tell a student nothing."""
    return _ADDRESS.sub("", text)


class Step:
    """One request: a call of `target` or of its method `name`, a look-up, or an operator."""

    result: Any = None
    done = after_change = False

    def __init__(
        self, kind: str, target: Any, name: Any, arguments: list[Any], keywords: Sequence[str]
    ) -> None:
        self.kind, self.target, self.name = kind, target, name
        self.arguments, self.keywords = arguments, keywords


class _Remote(NamedTuple):
    number: int | None
    label: str
    made_by: Step | None = None


class _Sample(NamedTuple):
    kind: type
    items: list[Any]
    more: bool


class CallLog:
    def __init__(self, peer: Peer) -> None:
        self._peer = peer
        self._steps: deque[Step] = deque(maxlen=_KEPT)
        self._notes: dict[int | None, _Remote] = {}
        self.makers: dict[int, Step] = {}
        """By number, the step that first returned each remote object."""

    def restart(self, makers: Mapping[int, Step]) -> None:
        self._steps.clear()
        self._notes.clear()
        self.makers = dict(makers)

    def begin(
        self, kind: str, target: Any, name: Any, arguments: Iterable[Any], keywords: Any = ()
    ) -> Step:
        noted = [each if type(each) in _SCALARS else self._note(each) for each in arguments]
        known = self._notes.get(self._peer.table.numbers.get(id(target)))
        step = Step(kind, known or self._note(target), name, noted, keywords)
        if kind == "call" or (kind == "operate" and name in _OPERATORS):
            self._steps.append(step)
        return step

    def note_change(self) -> None:
        """The test changed a shared container before the request that is now being sent."""
        if self._steps and not self._steps[-1].done:
            self._steps[-1].after_change = True

    def end(self, step: Step, result: Any) -> None:
        step.done = True
        if type(result) in _SCALARS:
            step.result = result
            return
        if len(self.makers) < _REMEMBERED and (step.kind != "operate" or step.name in _OPERATORS):
            self.makers.setdefault(self._peer.table.numbers.get(id(result), -1), step)
        step.result = self._note(result)

    def _note(self, value: Any, depth: int = 0) -> Any:
        kind = type(value)
        if kind in _SCALARS:
            return value
        if kind in _BRACKETS:
            items = islice(value.items() if kind is dict else value, _ITEMS if depth < 3 else 0)
            noted = [self._note(each, depth + 1) for each in items]
            return _Sample(kind, noted, len(value) > len(noted))
        number = self._peer.table.numbers.get(id(value))
        if number in self._notes:
            return self._notes[number]
        remote = self._describe(value, number)
        if number is not None and len(self._notes) < _REMEMBERED:
            self._notes[number] = remote
        return remote

    def _describe(self, value: Any, number: int | None) -> _Remote:
        kind = type(value)
        if issubclass(type(kind), ProxyClass):
            label = f"<{type.__getattribute__(kind, '__name__')}>"
            return _Remote(number, label, self.makers.get(number or 0))
        if issubclass(kind, ProxyClass):
            return _Remote(number, value.__name__)
        if issubclass(kind, ModuleType):
            return _Remote(number, "")
        if kind.__module__ in ("builtins", "datetime", "decimal", "fractions") and not hasattr(
            kind, "__iter__"
        ):
            return _Remote(None, getattr(value, "__name__", None) or reprlib.repr(value))
        return _Remote(None, f"<{kind.__name__}>")

    def last_called(self) -> tuple[int | None, str, Any] | None:
        """The number of the last request's target, the kind of request, and its name."""
        steps = self._telling()
        if steps and type(steps[-1].target) is _Remote:
            return steps[-1].target.number, steps[-1].kind, steps[-1].name
        return None

    def _telling(self) -> list[Step]:
        """The steps, less those that only turn each item of a result into text."""
        steps = list(self._steps)
        items: set[int | None] = set()
        for step in steps:
            inside: list[Any] = [step.result] if type(step.result) is _Sample else []
            for each in inside:
                inside += each.items if type(each) is _Sample else ()
            items.update(each.number for each in inside if type(each) is _Remote)
        return [
            step
            for step in steps
            if not (step.name == "text" and step.result is not None and step.target.number in items)
        ]

    def source_of(self, value: Any) -> str | None:
        """The call that made a remote object."""
        noted = self._note(value)
        return _Writer({}).value(noted) if type(noted) is _Remote and noted.made_by else None

    def lines(self, variables: Mapping[str, Any]) -> tuple[str, ...]:
        """The calls as a reader would write them, with the test's own names for objects."""
        numbers = self._peer.table.numbers
        named = {
            numbers[id(value)]: name
            for name, value in variables.items()
            if name.isidentifier() and Proxy in type(value).__mro__ and id(value) in numbers
        }
        steps = self._telling()
        uses = Counter(step.target.number for step in steps if type(step.target) is _Remote)
        for step in steps[-_SHOWN:]:
            target = step.target
            if type(target) is _Remote and target.made_by and uses[target.number] > 1:
                name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", target.label.strip("<>")).lower()
                if target.number and f"a_{name}" not in named.values():
                    named.setdefault(target.number, f"a_{name}")
        writer = _Writer(named)
        lines: list[str] = []
        for step in reversed(steps):
            if len(lines) < _SHOWN and id(step) not in writer.written:
                lines.append(writer.statement(step))
                lines += [_CHANGED] * step.after_change
        for step in writer.needed[:3]:
            if id(step) not in writer.written:
                lines.append(writer.statement(step))
        return tuple(without_addresses(clip(line, _WIDTH)) for line in reversed(lines))


class _Writer:
    def __init__(self, named: dict[int, str]) -> None:
        self._named = named
        self._room = 0
        self.written: set[int] = set()
        self.needed: list[Step] = []
        """The steps that made the named objects."""

    def statement(self, step: Step) -> str:
        self._room = 0
        text, result = self._step(step, 0), step.result
        if type(result) is _Remote:
            return (
                f"{self._named[result.number]} = {text}" if result.number in self._named else text
            )
        return text if result is None else f"{clip(text, _WIDTH)}  # gave {self.value(result)}"

    def value(self, noted: Any, depth: int = 0) -> str:
        self._room += 1
        if type(noted) is _Sample:
            if noted.kind is dict:
                parts = [
                    ": ".join(self.value(each, depth) for each in pair.items)
                    for pair in noted.items
                ]
            else:
                parts = [self.value(each, depth) for each in noted.items]
            inner = ", ".join(parts + ["..."] * noted.more)
            if noted.kind is set and not inner:
                return "set()"
            comma = "," if noted.kind is tuple and len(parts) == 1 else ""
            return f"{_BRACKETS[noted.kind][0]}{inner}{comma}{_BRACKETS[noted.kind][1]}"
        if type(noted) is not _Remote:
            if type(noted) is int and noted.bit_length() > 900:
                return "<a very long integer>"
            return repr(noted[:_WIDTH] if type(noted) is str else noted)
        maker = noted.made_by
        if noted.number in self._named and (maker is None or maker.kind != "get"):
            self.needed += [maker] if maker else []
            return self._named[noted.number]
        if maker is None or depth > 4 or self._room > 300:
            return noted.label
        return self._step(maker, depth + 1)

    def _step(self, step: Step, depth: int) -> str:
        self.written.add(id(step))
        target = self.value(step.target, depth)
        parts = [self.value(each, depth) for each in step.arguments]
        if step.kind == "operate":
            return _OPERATORS[step.name].format(target, *parts)
        path = ".".join(filter(None, (target, step.name)))
        if step.kind == "get":
            return path
        first = len(parts) - len(step.keywords)
        parts[first:] = map("{}={}".format, step.keywords, parts[first:])
        return f"{path}({', '.join(parts)})"
