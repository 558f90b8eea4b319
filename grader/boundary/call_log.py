"""The last calls into the submission, kept so that a failure can show them as source code.

Arguments are noted at the time of the call, because they may change later. The log does not hold
on to them, because a container is kept in step with the child for as long as it is alive.
`call_writer.py` turns the log into text.
"""

import reprlib
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from types import ModuleType
from typing import Any, NamedTuple

from grader.unpatched import OWN_BUILTINS
from grader.wire.peer import Peer
from grader.wire.proxies import Proxy, ProxyClass

__builtins__ = OWN_BUILTINS

_MOST_STEPS = 80
_MOST_OBJECTS = 20_000
_MOST_ITEMS = 12
_DEEPEST_SAMPLE = 3
_SCALARS = {type(None), bool, int, float, str}
_CONTAINERS = {list, tuple, set, dict}
_SHOWN_BY_REPR = ("builtins", "datetime", "decimal", "fractions")
OPERATORS = {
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
"""The operators that are logged, each as a test writes it."""


class Step:
    """One request: a call of `target` or of its method `name`, a look-up, or an operator."""

    result: Any = None
    done = False
    after_change = False
    """The test changed a shared container just before this request."""

    def __init__(
        self, kind: str, target: Any, name: Any, arguments: list[Any], keywords: Sequence[str]
    ) -> None:
        self.kind = kind
        self.target = target
        self.name = name
        self.arguments = arguments
        self.keywords = keywords


class RemoteNote(NamedTuple):
    """What the log keeps of an object that is neither a scalar nor a plain container."""

    number: int | None
    """Its number in the table of remote objects, if it is the submission's."""
    label: str
    made_by: Step | None = None


class Sample(NamedTuple):
    """What the log keeps of a plain container: its first few items."""

    kind: type
    items: list[Any]
    more: bool


class CallLog:
    """The most recent requests of one test, and the request that made each remote object.

    The bridge calls `begin` and `end` round every request, so both must be quick, and neither may
    ask the child anything. `restart` clears the log before each test.
    """

    def __init__(self, peer: Peer) -> None:
        self._peer = peer
        self._steps: deque[Step] = deque(maxlen=_MOST_STEPS)
        self._notes: dict[int | None, RemoteNote] = {}
        self.makers: dict[int, Step] = {}
        """By number, the step that first returned each remote object."""

    def restart(self, makers: Mapping[int, Step]) -> None:
        """Forget every step, except the given makers of objects that still exist."""
        self._steps.clear()
        self._notes.clear()
        self.makers = dict(makers)

    def begin(
        self, kind: str, target: Any, name: Any, arguments: Iterable[Any], keywords: Any = ()
    ) -> Step:
        """Note a request that is about to be sent. `kind` is "call", "get" or "operate"."""
        noted = [each if type(each) in _SCALARS else self.note(each) for each in arguments]
        known = self._notes.get(self._peer.table.numbers.get(id(target)))
        step = Step(kind, known or self.note(target), name, noted, keywords)
        if kind == "call" or (kind == "operate" and name in OPERATORS):
            self._steps.append(step)
        return step

    def note_change(self) -> None:
        """The test changed a shared container before the request that is now being sent."""
        if self._steps and not self._steps[-1].done:
            self._steps[-1].after_change = True

    def end(self, step: Step, result: Any) -> None:
        """Note what a request returned."""
        step.done = True
        if type(result) in _SCALARS:
            step.result = result
            return
        if len(self.makers) < _MOST_OBJECTS and (step.kind != "operate" or step.name in OPERATORS):
            self.makers.setdefault(self._peer.table.numbers.get(id(result), -1), step)
        step.result = self.note(result)

    def note(self, value: Any, depth: int = 0) -> Any:
        """Return what to keep of a value: a scalar as it is, a `Sample` or a `RemoteNote`."""
        kind = type(value)
        if kind in _SCALARS:
            return value
        if kind in _CONTAINERS:
            items = value.items() if kind is dict else value
            noted = []
            if depth < _DEEPEST_SAMPLE:
                noted = [self.note(each, depth + 1) for each in islice(items, _MOST_ITEMS)]
            return Sample(kind, noted, len(value) > len(noted))
        number = self._peer.table.numbers.get(id(value))
        if number in self._notes:
            return self._notes[number]
        remote = self._describe(value, number)
        if number is not None and len(self._notes) < _MOST_OBJECTS:
            self._notes[number] = remote
        return remote

    def _describe(self, value: Any, number: int | None) -> RemoteNote:
        kind = type(value)
        if issubclass(type(kind), ProxyClass):
            label = f"<{type.__getattribute__(kind, '__name__')}>"
            return RemoteNote(number, label, self.makers.get(number or 0))
        if issubclass(kind, ProxyClass):
            return RemoteNote(number, value.__name__)
        if issubclass(kind, ModuleType):
            return RemoteNote(number, "")
        if kind.__module__ in _SHOWN_BY_REPR and not hasattr(kind, "__iter__"):
            return RemoteNote(None, getattr(value, "__name__", None) or reprlib.repr(value))
        return RemoteNote(None, f"<{kind.__name__}>")

    def last_called(self) -> Step | None:
        """Return the last relevant step, unless its target is plain data."""
        steps = self.relevant_steps()
        if steps and type(steps[-1].target) is RemoteNote:
            return steps[-1]
        return None

    def relevant_steps(self) -> list[Step]:
        """Return the steps, without those that only turn an item of some result into text."""
        steps = list(self._steps)
        items: set[int | None] = set()
        for step in steps:
            if type(step.result) is Sample:
                items.update(_numbers_in(step.result))
        relevant = []
        for step in steps:
            is_text = step.name == "text" and step.result is not None
            if not (is_text and step.target.number in items):
                relevant.append(step)
        return relevant

    def names_among(self, variables: Mapping[str, Any]) -> dict[int, str]:
        """Return the names of the variables that hold remote objects, by the objects' numbers."""
        numbers = self._peer.table.numbers
        names = {}
        for name, value in variables.items():
            if name.isidentifier() and Proxy in type(value).__mro__ and id(value) in numbers:
                names[numbers[id(value)]] = name
        return names


def _numbers_in(sample: Sample) -> Iterator[int | None]:
    for item in sample.items:
        if type(item) is Sample:
            yield from _numbers_in(item)
        elif type(item) is RemoteNote:
            yield item.number
