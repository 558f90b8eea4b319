"""Mutable containers exist on both sides. Here their changes are found and applied.

Only the builtin base's own methods are used, so a subclass's overrides never run.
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


def base_of(kind: type) -> Any:
    """The container type that holds the contents of a `kind`, or None."""
    return next((base for base in _BASES if issubclass(kind, base)), None)


def contents(container: Any, base: Any) -> list[Any]:
    """The items, with keys and values alternating. An exact list is its own contents."""
    if type(container) is list:
        return container
    if base is dict or base is OrderedDict:
        flat: list[Any] = [None, None] * dict.__len__(container)
        flat[::2], flat[1::2] = dict.keys(container), dict.values(container)
        if base is OrderedDict:
            values = dict(zip(map(id, flat[::2]), flat[1::2], strict=True))
            flat[::2] = keys = _ordered_keys(container, values)
            flat[1::2] = [values[id(key)] for key in keys]
        return flat
    return list(base.__iter__(container))


def _ordered_keys(container: Any, by_id: dict[int, Any]) -> list[Any]:
    """Iterating would hash each key, and so ask the other side in the middle of a message.

    The collector lists the keys in their order, and then each entry's value and key.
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


def _same_run(one: list[Any], start: int, other: list[Any], other_start: int, count: int) -> bool:
    """Whether two stretches hold the very same objects. `==` would run foreign code.

    Every linked container is compared at every message, so long ones are compared as memory.
    """
    if count <= _SHORT or _memcmp is None:
        return all(map(is_, one[start : start + count], other[other_start : other_start + count]))
    return not _memcmp(
        (_pointer_at(id(one) + _ITEMS_OFFSET).value or 0) + start * _WORD,
        (_pointer_at(id(other) + _ITEMS_OFFSET).value or 0) + other_start * _WORD,
        count * _WORD,
    )


def same(old: list[Any], new: list[Any]) -> bool:
    size = len(old)
    if size != len(new):
        return False
    return all(map(is_, old, new)) if size <= _SHORT else _same_run(old, 0, new, 0, size)


def outline(containers: list[Any]) -> tuple[list[int], list[Any]]:
    """The sizes and the items of exact lists, sets and dictionaries, found without a loop here."""
    keys = chain.from_iterable(filter(dict.__instancecheck__, containers))
    return [*map(len, containers)], [*get_referents(*containers), *keys]


def _shared(old: list[Any], new: list[Any], most: int, *, from_end: bool) -> int:
    """How many items, up to `most`, the lists share at one end."""
    low, high = 0, most
    probe = most
    while low < high:
        starts = (len(old) - probe, len(new) - probe) if from_end else (low, low)
        if _same_run(old, starts[0], new, starts[1], probe - low):
            low = probe
        else:
            high = probe - 1
        probe = (low + high + 1) // 2
    return low


def difference(old: list[Any], new: list[Any], base: Any) -> tuple[Any, list[Any]]:
    """What leaves and what arrives. Leaving is `(start, stop)` in a sequence, else some keys."""
    shorter = min(len(old), len(new))
    head = _shared(old, new, shorter, from_end=False)
    tail = _shared(old, new, shorter - head, from_end=True)
    if base is dict or base is OrderedDict:
        head, tail = head & ~1, tail & ~1
        gone, come = old[head : len(old) - tail], new[head : len(new) - tail]
        if same(gone[::2], come[::2]):
            return [], come
        if come:  # a key can only be added at the end, so all after it are added again
            gone, come = old[head:], new[head:]
        return gone[::2], come
    come = new[head : len(new) - tail]
    if base is not set:
        return (head, len(old) - tail), come
    gone = old[head : len(old) - tail]
    before, after = set(map(id, gone)), set(map(id, come))
    return [x for x in gone if id(x) not in after], [x for x in come if id(x) not in before]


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
