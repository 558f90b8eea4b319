"""The table of numbers by which the two sides refer to the objects that they share."""

from __future__ import annotations

from sys import getrefcount
from types import FunctionType
from typing import TYPE_CHECKING, Any, NamedTuple
from weakref import getweakrefcount

from grader.unpatched import OWN_BUILTINS
from grader.wire import containers

if TYPE_CHECKING:
    from grader.wire.libraries.adapter import ObjectState

__builtins__ = OWN_BUILTINS


def _references(objects: dict[int, Any], number: int) -> int:
    return getrefcount(objects[number])


def _has_weak_references(value: Any) -> bool:
    """Whether to keep an object because a weak reference must live as long as the other's copy."""
    own = 1 if type(value) is FunctionType else 0  # a callback has one to itself
    return getweakrefcount(value) > own


TRUSTED_FIRST_NUMBER = 1
CHILD_FIRST_NUMBER = 2

_FEW = 200
"""With fewer entries than this, the table is quick enough to go through one by one."""
BATCH = 64
"""The number of containers in a batch, and the most items that each may have."""
_BATCHED_KINDS = (list, dict, set)
_LONG = 16
"""A container with more items than this is costly to send again."""
_SWEEP_OVERHEAD = 8
_GRACE_MESSAGES = 16
"""Messages for which a long container stays synchronised after this side has let go of it."""
_REFERENCES_WHEN_UNUSED = _references({0: []}, 0)


class _Batch(NamedTuple):
    """Short containers that are compared all at once, as they were when last compared."""

    numbers: list[int]
    sizes: list[int]
    items: list[Any]


class ObjectTable:
    """One side's record of every object that has been sent or received.

    An object gets its number from the side that first sends it: odd from the trusted side, and even
    from the child. It keeps that number until one side releases it, and the table keeps it alive
    until then. A new table is made for each collection, and each test starts from a copy of it.
    """

    def __init__(self, first: int) -> None:
        self.next = first
        self.objects: dict[int, Any] = {}
        self.numbers: dict[int, int] = {}
        """The number of each object, by its `id`."""
        self.synced: dict[int, tuple[Any, list[Any]]] = {}
        """A container's base type, and its contents as the other side knows them."""
        self.states: dict[int, ObjectState] = {}
        """The same for the objects that a library's adapter synchronises."""
        self.releasable: dict[int, int] = {}
        """What this side may release, in order, each with its depth in nested tuples."""
        self.described: dict[int, int] = {}
        """The classes that this side has described, by `id`."""
        self.ordinary: dict[int, int] = {}
        """Those of them whose instances need nothing but a number."""
        self.proxy_classes: dict[int, type] = {}
        """The class to use for instances of each class that the other side has described."""
        self._batches: dict[int, _Batch] = {}
        """By the number of the first container."""
        self._batch_of: dict[int, int] = {}
        self._work = 0
        """Roughly what the messages since the last sweep have cost."""
        self._clock = 0
        """The number of messages so far."""
        self._last_passed: dict[int, int] = {}
        """When the other side last passed each long container."""

    @property
    def is_trusted_side(self) -> bool:
        return self.next % 2 == TRUSTED_FIRST_NUMBER

    def is_own(self, number: int) -> bool:
        """Whether a number is of the kind that this side gives."""
        return (number - self.next) % 2 == 0

    def add(self, value: Any) -> int:
        """Give one of this side's objects the next number, and return it."""
        number = self.next
        self.next += 2
        self.objects[number] = value
        self.numbers.setdefault(id(value), number)
        return number

    def accept(self, number: int, value: Any) -> None:
        """Enter an object under the untrusted number that the other side gave it."""
        if type(number) is not int or self.is_own(number) or number in self.objects:
            raise ValueError("not a new number of the other side")
        self.objects[number] = value
        self.numbers.setdefault(id(value), number)

    def drop(self, number: int) -> None:
        key = id(self.objects.pop(number))
        if self.numbers.get(key) == number:
            del self.numbers[key]
        if self.synced.pop(number, None):
            self.unbatch(number)
        self.states.pop(number, None)
        self.releasable.pop(number, None)
        self._last_passed.pop(number, None)

    def possibly_changed(self) -> list[int]:
        """Return the containers that must be compared. A graph has thousands, and few change."""
        if len(self.synced) < _FEW and not self._batches:
            return list(self.synced)
        for batch in list(self._batches.values()):
            sizes, items = self._sizes_and_items(batch.numbers)
            if sizes != batch.sizes or not containers.same(batch.items, items):
                self.unbatch(batch.numbers[0])
        return sorted(self.synced.keys() - self._batch_of.keys())

    def _sizes_and_items(self, numbers: list[int]) -> tuple[list[int], list[Any]]:
        return containers.sizes_and_items(list(map(self.objects.__getitem__, numbers)))

    def batch(self, unchanged: list[int]) -> None:
        """Group the short ones among these containers, so that later comparisons are quick."""
        if len(self.synced) < _FEW:
            return
        short = []
        for number in unchanged:
            container = self.objects[number]
            if type(container) in _BATCHED_KINDS and len(container) <= BATCH:
                short.append(number)
        for start in range(0, len(short) - BATCH + 1, BATCH):
            numbers = short[start : start + BATCH]
            self._batches[numbers[0]] = _Batch(numbers, *self._sizes_and_items(numbers))
            self._batch_of |= dict.fromkeys(numbers, numbers[0])

    def unbatch(self, number: int) -> None:
        """Dissolve the batch that holds this container, if there is one."""
        if number in self._batch_of:
            for each in self._batches.pop(self._batch_of[number]).numbers:
                del self._batch_of[each]

    def note_passed(self, value: Any) -> None:
        """Keep a long container for a while, so that passing it again does not send it whole."""
        number = self.numbers.get(id(value))
        if number in self.synced and len(self.synced[number][1]) > _LONG:
            self._last_passed[number] = self._clock

    def sweep(self, work: int, eager: bool) -> list[int]:
        """Drop what this side no longer uses, and return the numbers. It keeps long tests linear.

        A sweep waits until the messages since the last have cost about as much as it will, unless
        it is `eager` and short.
        """
        self._work += work
        self._clock += 1
        size = len(self.releasable)
        if self._work < size + _SWEEP_OVERHEAD and not (eager and size < _FEW):
            return []
        self._work = 0
        released = []
        for number in list(self.releasable):
            if (
                _references(self.objects, number) <= _REFERENCES_WHEN_UNUSED
                and self._clock - self._last_passed.get(number, -_GRACE_MESSAGES) >= _GRACE_MESSAGES
                and not _has_weak_references(self.objects[number])
            ):
                self.drop(number)
                released.append(number)
        return released

    def copy(self) -> ObjectTable:
        """Return an independent table of the same objects."""
        duplicate = ObjectTable(self.next)
        duplicate.objects = self.objects.copy()
        duplicate.numbers = self.numbers.copy()
        for number, (base, known) in self.synced.items():
            duplicate.synced[number] = (base, known.copy())
        duplicate.states = self.states.copy()
        duplicate.releasable = self.releasable.copy()
        duplicate.described = self.described.copy()
        duplicate.proxy_classes = self.proxy_classes.copy()
        duplicate.ordinary = self.ordinary.copy()
        return duplicate
