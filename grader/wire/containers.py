"""Find and apply the changes to a mutable container, of which each side has a copy.

A container's *base* is the builtin type that holds its contents. Only the base's own methods are
used here, so a subclass's overrides never run. Items are compared by identity, because `==` could
run the submission's code.
"""

import ctypes
import sys
from collections import OrderedDict, deque
from gc import get_referents
from itertools import chain
from operator import is_
from typing import Any

from grader.unpatched import OWN_BUILTINS

__builtins__ = OWN_BUILTINS

_BASES = (list, OrderedDict, dict, set, deque, bytearray)
_WORD = ctypes.sizeof(ctypes.c_void_p)
_SHORT = 48
"""Up to this many items, a loop is quicker than a call of `memcmp`."""


def base_of(kind: type) -> Any:
    """Return the builtin container that `kind` is or extends, or None."""
    for base in _BASES:
        if issubclass(kind, base):
            return base
    return None


def contents(container: Any, base: Any) -> list[Any]:
    """Return the items as a list, in which a dictionary's keys and values alternate.

    A plain list is returned itself, and not copied.
    """
    if type(container) is list:
        return container
    if base is dict or base is OrderedDict:
        flat: list[Any] = [None, None] * dict.__len__(container)
        flat[::2] = dict.keys(container)
        flat[1::2] = dict.values(container)
        if base is OrderedDict:
            values = dict(zip(map(id, flat[::2]), flat[1::2], strict=True))
            flat[::2] = keys = _ordered_keys(container, values)
            flat[1::2] = [values[id(key)] for key in keys]
        return flat
    return list(base.__iter__(container))


def _ordered_keys(container: Any, by_id: dict[int, Any]) -> list[Any]:
    """Return the keys of an `OrderedDict` in their order, without hashing them.

    Iterating would hash each key, and a proxy would then ask the other side in the middle of a
    message. The garbage collector lists the keys in their order, and then each entry's value and
    key.
    """
    if not all(type(key) is str for key in dict.keys(container)):
        keys = get_referents(container)[-3 * len(by_id) : -2 * len(by_id)]
        if set(map(id, keys)) == by_id.keys():
            return keys
    return list(OrderedDict.keys(container))


def _find_memcmp() -> Any:
    if sys.implementation.name != "cpython":
        return None
    try:
        # PyDLL keeps the interpreter's lock, so no thread can move a list under the comparison.
        function = ctypes.PyDLL("msvcrt" if sys.platform == "win32" else None).memcmp
    except (OSError, AttributeError):
        return None
    function.argtypes = (ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t)
    return function


_memcmp = _find_memcmp()
_pointer_at = ctypes.c_void_p.from_address
_ITEMS_OFFSET = list.__basicsize__ - 2 * _WORD


def _same_stretch(
    one: list[Any], start: int, other: list[Any], other_start: int, count: int
) -> bool:
    """Whether two stretches of `count` items hold the very same objects.

    Every synchronised container is compared at every message, so long ones are compared as memory.
    """
    if count <= _SHORT or _memcmp is None:
        return all(map(is_, one[start : start + count], other[other_start : other_start + count]))
    return not _memcmp(
        (_pointer_at(id(one) + _ITEMS_OFFSET).value or 0) + start * _WORD,
        (_pointer_at(id(other) + _ITEMS_OFFSET).value or 0) + other_start * _WORD,
        count * _WORD,
    )


def same(old: list[Any], new: list[Any]) -> bool:
    """Whether two lists hold the very same objects in the same order."""
    size = len(old)
    if size != len(new):
        return False
    if size <= _SHORT:
        return all(map(is_, old, new))
    return _same_stretch(old, 0, new, 0, size)


def sizes_and_items(containers: list[Any]) -> tuple[list[int], list[Any]]:
    """Return the sizes and all the items of plain lists, sets and dictionaries, at C speed."""
    keys = chain.from_iterable(filter(dict.__instancecheck__, containers))
    return [*map(len, containers)], [*get_referents(*containers), *keys]


def _shared_length(old: list[Any], new: list[Any], most: int, *, from_end: bool) -> int:
    """Find by binary search how many items, up to `most`, the lists share at one end."""
    low = 0
    high = probe = most
    while low < high:
        if from_end:
            matches = _same_stretch(old, len(old) - probe, new, len(new) - probe, probe - low)
        else:
            matches = _same_stretch(old, low, new, low, probe - low)
        if matches:
            low = probe
        else:
            high = probe - 1
        probe = (low + high + 1) // 2
    return low


def difference(old: list[Any], new: list[Any], base: Any) -> tuple[Any, list[Any]]:
    """Compare two results of `contents`, and return what leaves and what arrives.

    What leaves a sequence is a range `(start, stop)`. What leaves anything else is a list of keys.
    """
    shorter = min(len(old), len(new))
    head = _shared_length(old, new, shorter, from_end=False)
    tail = _shared_length(old, new, shorter - head, from_end=True)
    is_mapping = base is dict or base is OrderedDict
    if is_mapping:  # a key must not be parted from its value
        head -= head % 2
        tail -= tail % 2
    added = new[head : len(new) - tail]
    if not is_mapping and base is not set:
        return (head, len(old) - tail), added
    removed = old[head : len(old) - tail]
    if base is set:
        return _without(removed, added), _without(added, removed)
    if same(removed[::2], added[::2]):  # only values have changed
        return [], added
    if added:  # a key can only be added at the end, so all after it are added again
        return old[head::2], new[head:]
    return removed[::2], added


def _without(items: list[Any], others: list[Any]) -> list[Any]:
    excluded = set(map(id, others))
    return [item for item in items if id(item) not in excluded]


def apply(container: Any, base: Any, leaving: Any, arriving: list[Any]) -> None:
    """Make the change that `difference` found."""
    if base is list or base is bytearray:
        base.__setitem__(container, slice(*leaving), arriving)
    elif base is deque:
        items = contents(container, base)
        items[slice(*leaving)] = arriving
        deque.clear(container)
        deque.extend(container, items)
    elif base is set:
        set.difference_update(container, leaving)
        set.update(container, arriving)
    else:
        for key in leaving:
            if dict.__contains__(container, key):
                base.__delitem__(container, key)
        for key, value in zip(arriving[::2], arriving[1::2], strict=True):
            base.__setitem__(container, key, value)


def is_sequence(base: Any) -> bool:
    return base is list or base is deque or base is bytearray


def refill(container: Any, base: Any, items: list[Any]) -> None:
    """Give a container these contents again, if it has others."""
    if not same(items, contents(container, base)):
        base.clear(container)
        apply(container, base, (0, 0) if is_sequence(base) else [], items)
