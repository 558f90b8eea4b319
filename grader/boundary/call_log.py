"""The last calls into the submission, kept so that a failure can show them as source code.

Arguments are noted at the time of the call, because they may change later. The log does not hold
on to them, because a container is kept in step with the child for as long as it is alive.
`call_writer.py` lists the last calls, and `reproduction.py` writes a script of them.
"""

import reprlib
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import PurePath
from sys import _getframe
from types import FrameType, ModuleType
from typing import Any, NamedTuple

from grader.boundary.output import unread_lines
from grader.unpatched import OWN_BUILTINS
from grader.wire.peer import Peer
from grader.wire.proxies import Proxy, ProxyClass

__builtins__ = OWN_BUILTINS

_MOST_STEPS = 80
_LONGEST_HISTORY = 600
_MOST_OBJECTS = 20_000
_MOST_CHANGES = 20
_MOST_ITEMS = 60
_MOST_ITEMS_INSIDE = 12
_DEEPEST_SAMPLE = 3
_LONGEST_LITERAL = 300
_SCALARS = {type(None), bool, int, float, str}
_CONTAINERS = {list, tuple, set, dict}
_READ_AS: dict[type, type] = {defaultdict: dict, OrderedDict: dict, Counter: dict, frozenset: set}
"""A result of one of these types is noted as a plain container."""
_SHOWN_BY_REPR = ("builtins", "datetime", "decimal", "fractions")
# How to write the values of these types, by the start of their `repr`, and what to import for it.
_LITERALS = {
    "b'": "",
    'b"': "",
    "range(": "",
    "datetime.": "import datetime",
    "Decimal(": "from decimal import Decimal",
    "Fraction(": "from fractions import Fraction",
}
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
    """One request: a call of `target` or of its method `name`, a look-up, or an operator.

    The `kind` "change" is no request: the test changed the container `target` to `arguments[0]`.
    """

    result: Any = None
    done = False
    line = 0
    """The line that the test function had reached, or 0 outside one."""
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
    code: str = ""
    """Source code for the value, if it can be had without a call."""
    needs: str = ""
    """The import statement that `code` needs."""


class Sample(NamedTuple):
    """What the log keeps of a plain container: its first few items."""

    kind: type
    items: list[Any]
    more: bool
    number: int | None = None
    """Its number in the table of remote objects, once it has crossed."""


class CallLog:
    """The most recent requests of one test, and the request that made each remote object.

    The bridge calls `begin` and `end` round every request, so both must be quick, and neither may
    ask the child anything. `restart` clears the log before each test.
    """

    def __init__(self, peer: Peer) -> None:
        self._peer = peer
        self._steps: deque[Step] = deque(maxlen=_MOST_STEPS)
        self.history: deque[Step] = deque(maxlen=_LONGEST_HISTORY)
        """Every step, also the look-ups, assignments and changes that `_steps` leaves out."""
        self.typed: list[str] = []
        """The lines of input that the test has given."""
        self.unread: list[str] = []
        """Those that it still had. Other code may ask for them."""
        self.random_seed: int | None = None
        """What `random` was seeded with, if the submission has drawn from it in this test."""
        self._changes = 0
        self._notes: dict[int | None, RemoteNote] = {}
        self.makers: dict[int, Step] = {}
        """By number, the step that first returned each remote object."""

    def restart(self, makers: Mapping[int, Step]) -> None:
        """Forget every step, except the given makers of objects that still exist."""
        self._steps.clear()
        self.history.clear()
        self.typed.clear()
        self.unread = []
        self.random_seed = None
        self._changes = 0
        self._notes.clear()
        self.makers = dict(makers)

    def begin(
        self, kind: str, target: Any, name: Any, arguments: Iterable[Any], keywords: Any = ()
    ) -> Step:
        """Note a request that is about to be sent. `kind` is call, get, set or operate."""
        noted = [each if type(each) in _SCALARS else self.note(each) for each in arguments]
        known = self._notes.get(self._peer.table.numbers.get(id(target)))
        step = Step(kind, known or self.note(target), name, noted, keywords)
        step.line = _line_of_test()
        self.history.append(step)
        if kind == "call" or (kind == "operate" and name in OPERATORS):
            self._steps.append(step)
        return step

    def note_change(self) -> None:
        """The test changed a shared container before the request that is now being sent."""
        if self._steps and not self._steps[-1].done:
            self._steps[-1].after_change = True
        self._changes += 1
        if self._changes <= _MOST_CHANGES and self.history and not self.history[-1].done:
            for change in self._find_changes():
                self.history.insert(-1, change)

    def _find_changes(self) -> list[Step]:
        """Return a step for each container that is no longer as the history last saw it."""
        last_seen = {}
        for step in self.history:
            if step.kind == "change":
                last_seen[step.target.number] = step.arguments[0]
            elif step.done:
                for noted in (*step.arguments, step.result):
                    if type(noted) is Sample and noted.number is not None:
                        last_seen[noted.number] = noted
        changes = []
        for number, before in last_seen.items():
            now = self.note(self._peer.table.objects.get(number))
            if type(now) is Sample and contents(now) != contents(before):
                change = Step("change", before, None, [now], ())
                change.done = True
                change.line = self.history[-1].line
                changes.append(change)
        return changes[: _LONGEST_HISTORY - len(self.history)]

    def note_input(self, line: Any, source: Any) -> None:
        """The submission asked a stream or a mock for a line of input, and got this one."""
        if type(line) is str and len(self.typed) < _MOST_ITEMS:
            self.typed.append(line.removesuffix("\n"))
            self.unread = unread_lines(source, _MOST_ITEMS)

    def end(self, step: Step, result: Any, arguments: Sequence[Any] = ()) -> None:
        """Note what a request returned. Containers among its `arguments` have numbers by now."""
        step.done = True
        for index, argument in enumerate(arguments):
            if type(argument) in _CONTAINERS:
                number = self._peer.table.numbers.get(id(argument))
                step.arguments[index] = step.arguments[index]._replace(number=number)
        if type(result) in _SCALARS:
            step.result = result
            return
        if len(self.makers) < _MOST_OBJECTS and (step.kind != "operate" or step.name in OPERATORS):
            self.makers.setdefault(self._peer.table.numbers.get(id(result), -1), step)
        if type(result) in _READ_AS:
            step.result = self._sample(result, _READ_AS[type(result)], 0)
        else:
            step.result = self.note(result)

    def note(self, value: Any, depth: int = 0) -> Any:
        """Return what to keep of a value: a scalar as it is, a `Sample` or a `RemoteNote`."""
        kind = type(value)
        if kind in _SCALARS:
            return value
        if kind in _CONTAINERS:
            return self._sample(value, kind, depth)
        number = self._peer.table.numbers.get(id(value))
        if number in self._notes:
            return self._notes[number]
        remote = self._describe(value, number)
        if number is not None and len(self._notes) < _MOST_OBJECTS:
            self._notes[number] = remote
        return remote

    def _sample(self, container: Any, kind: type, depth: int) -> Sample:
        items = container.items() if kind is dict else container
        most = _MOST_ITEMS_INSIDE if depth else _MOST_ITEMS
        noted = []
        if depth < _DEEPEST_SAMPLE:
            noted = [self.note(each, depth + 1) for each in islice(items, most)]
        number = self._peer.table.numbers.get(id(container))
        return Sample(kind, noted, len(container) > len(noted), number)

    def _describe(self, value: Any, number: int | None) -> RemoteNote:
        kind = type(value)
        if issubclass(type(kind), ProxyClass):
            label = f"<{type.__getattribute__(kind, '__name__')}>"
            return RemoteNote(number, label, self.makers.get(number or 0))
        if issubclass(kind, ProxyClass):
            code = value.__qualname__
            needs = f"from {self._home_of(value, number)} import {code.partition('.')[0]}"
            return RemoteNote(number, value.__name__, None, code, needs)
        if issubclass(kind, ModuleType):
            return RemoteNote(number, "", None, value.__name__, f"import {value.__name__}")
        label = f"<{kind.__name__}>"
        if kind.__module__ in _SHOWN_BY_REPR and not hasattr(kind, "__iter__"):
            label = getattr(value, "__name__", None) or reprlib.repr(value)
        return RemoteNote(None, label, None, *_source_code(value))

    def _home_of(self, cls: Any, number: int | None) -> str:
        """Name the module from which the test took a class. A Java class does not know its own."""
        maker = self.makers.get(number or 0)
        if maker and maker.kind == "get" and maker.name == cls.__qualname__:
            module = maker.target
            if type(module) is RemoteNote and module.code and not module.label:
                return module.code
        return str(cls.__module__)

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

    def names_of(self, variables: Mapping[str, Any]) -> dict[int, str]:
        """Like `names_among`, but with the containers that have crossed."""
        names = self.names_among(variables)
        for name, value in variables.items():
            number = self._peer.table.numbers.get(id(value))
            if name.isidentifier() and type(value) in _CONTAINERS and number is not None:
                names[number] = name
        return names

    def names_among(self, variables: Mapping[str, Any]) -> dict[int, str]:
        """Return the names of the variables that hold remote objects, by the objects' numbers."""
        numbers = self._peer.table.numbers
        names = {}
        for name, value in variables.items():
            if name.isidentifier() and Proxy in type(value).__mro__ and id(value) in numbers:
                names[numbers[id(value)]] = name
        return names


def _line_of_test() -> int:
    frame: FrameType | None = _getframe(3)
    while frame is not None:
        if frame.f_code.co_name.startswith("test"):
            return frame.f_lineno
        frame = frame.f_back
    return 0


def _source_code(value: Any) -> tuple[str, str]:
    """Return source code for a value of the test's own, and its import. Both may be empty."""
    kind = type(value)
    if issubclass(kind, PurePath):
        return f"Path({str(value)!r})", "from pathlib import Path"
    if kind.__module__ not in _SHOWN_BY_REPR:
        return "", ""
    if kind is type and value.__module__ == "builtins":
        return value.__name__, ""
    if kind is bytes and len(value) > _LONGEST_LITERAL:
        return "", ""
    if kind in (bytes, range, complex) or kind.__module__ != "builtins":
        text = repr(value)
        for start, needs in _LITERALS.items():
            if text.startswith(start):
                return text, needs
        if kind is complex:
            return text, ""
    return "", ""


def contents(noted: Any) -> Any:
    """Return a form of a noted value that is equal only for the same values and objects."""
    if type(noted) is Sample:
        return noted.kind, [contents(item) for item in noted.items], noted.more
    if type(noted) is RemoteNote:
        return noted.number, noted.label, noted.code
    return type(noted), noted


def _numbers_in(sample: Sample) -> Iterator[int | None]:
    for item in sample.items:
        if type(item) is Sample:
            yield from _numbers_in(item)
        elif type(item) is RemoteNote:
            yield item.number
