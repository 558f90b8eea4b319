"""The numbers by which the two sides name what they share."""

from sys import getrefcount
from types import FunctionType
from typing import Any
from weakref import getweakrefcount

from grader.unpatched import OWN_BUILTINS
from grader.wire import containers as links

__builtins__ = OWN_BUILTINS


def _references(objects: dict[int, Any], number: int) -> int:
    return getrefcount(objects[number])


def _is_watched(value: Any) -> bool:
    """A weak reference must live for as long as the object does on the other side."""
    return getweakrefcount(value) > (type(value) is FunctionType)  # a callback has one to itself


_FEW = 200
BATCH = 64
_BATCHED_KINDS = (list, dict, set)
_LONG = 16
_PATIENCE = 16
"""Messages for which a long container stays linked after this side has let go of it."""
_ONLY_THE_TABLE = _references({0: []}, 0)


class ObjectTable:
    """One side's view. The trusted side gives odd numbers, and the child even ones."""

    def __init__(self, first: int) -> None:
        self.next = first
        self.objects: dict[int, Any] = {}
        self.numbers: dict[int, int] = {}
        """By `id`."""
        self.links: dict[int, tuple[Any, list[Any]]] = {}
        """A container's base type, and its contents as the other side knows them."""
        self.states: dict[int, tuple[Any, bytes]] = {}
        """The same for the objects of NumPy and pandas."""
        self.loose: dict[int, int] = {}
        """What this side may release, in order, each with its depth in nested tuples."""
        self.described: dict[int, int] = {}
        """The classes that this side has described, by `id`."""
        self.ordinary: dict[int, int] = {}
        """Those of them whose instances need nothing but a number."""
        self.mirrors: dict[int, type] = {}
        """The class to use for instances of each class that the other side has described."""
        self._batches: dict[int, tuple[list[int], list[int], list[Any]]] = {}
        """Short containers that are compared all at once: their numbers, sizes and items."""
        self._batch_of: dict[int, int] = {}
        self._work = self._clock = 0
        self._passed: dict[int, int] = {}
        """When the other side last passed each long container."""

    def add(self, value: Any) -> int:
        number = self.next
        self.next += 2
        self.objects[number] = value
        self.numbers.setdefault(id(value), number)
        return number

    def accept(self, number: int, value: Any) -> None:
        if type(number) is not int or (number - self.next) % 2 == 0 or number in self.objects:
            raise ValueError("not a new number of the other side")
        self.objects[number] = value
        self.numbers.setdefault(id(value), number)

    def drop(self, number: int) -> None:
        key = id(self.objects.pop(number))
        if self.numbers.get(key) == number:
            del self.numbers[key]
        if self.links.pop(number, None):
            self.unbatch(number)
        self.states.pop(number, None)
        self.loose.pop(number, None)
        self._passed.pop(number, None)

    def doubtful(self) -> list[int]:
        """The linked containers that may have changed. A graph has thousands, and few do."""
        if len(self.links) < _FEW and not self._batches:
            return list(self.links)
        for numbers, sizes, items in list(self._batches.values()):
            now = links.outline([*map(self.objects.__getitem__, numbers)])
            if now[0] != sizes or not links.same(items, now[1]):
                self.unbatch(numbers[0])
        return sorted(self.links.keys() - self._batch_of.keys())

    def batch(self, unchanged: list[int]) -> None:
        if len(self.links) < _FEW:
            return
        short = [
            number
            for number in unchanged
            if type(self.objects[number]) in _BATCHED_KINDS and len(self.objects[number]) <= BATCH
        ]
        for start in range(0, len(short) - BATCH + 1, BATCH):
            numbers = short[start : start + BATCH]
            containers = [self.objects[number] for number in numbers]
            self._batches[numbers[0]] = (numbers, *links.outline(containers))
            self._batch_of |= dict.fromkeys(numbers, numbers[0])

    def unbatch(self, number: int) -> None:
        if number in self._batch_of:
            for each in self._batches.pop(self._batch_of[number])[0]:
                del self._batch_of[each]

    def note_passed(self, value: Any) -> None:
        """A long container that is passed again and again must not be sent whole each time."""
        number = self.numbers.get(id(value))
        if number in self.links and len(self.links[number][1]) > _LONG:
            self._passed[number] = self._clock

    def sweep(self, work: int, eager: bool) -> list[int]:
        """Drop what this side no longer uses, so that a long test stays linear.

        A sweep waits until the messages since the last have cost about as much as it will, unless
        it is `eager` and short.
        """
        self._work += work
        self._clock += 1
        if self._work < len(self.loose) + 8 and not (eager and len(self.loose) < _FEW):
            return []
        self._work = 0
        released = []
        for number in list(self.loose):
            if (
                _references(self.objects, number) <= _ONLY_THE_TABLE
                and self._clock - self._passed.get(number, -_PATIENCE) >= _PATIENCE
                and not _is_watched(self.objects[number])
            ):
                self.drop(number)
                released.append(number)
        return released

    def copy(self) -> "ObjectTable":
        twin = ObjectTable(self.next)
        twin.objects, twin.numbers = self.objects.copy(), self.numbers.copy()
        twin.links = {number: (base, seen.copy()) for number, (base, seen) in self.links.items()}
        twin.states = self.states.copy()
        twin.loose, twin.described = self.loose.copy(), self.described.copy()
        twin.mirrors, twin.ordinary = self.mirrors.copy(), self.ordinary.copy()
        return twin
