"""Lists the scripts that are a little smaller than a given one."""

import random
from collections.abc import Iterator
from typing import Any

from grader.gap_search.places import Place, is_record, places_in, with_value
from grader.gap_search.scripts import (
    Collection,
    Constant,
    Script,
    constant,
    size_of,
    tidied,
    with_parts,
)

_MOST_CANDIDATES = 60
_LEAPS = 25


def smaller_scripts(script: Script, generator: random.Random) -> list[Script]:
    """Return scripts that are one step smaller, and some that are several, to save rounds."""
    steps = _one_step(script)
    if len(steps) > _MOST_CANDIDATES:
        steps = steps[: _MOST_CANDIDATES // 2] + generator.sample(steps, _MOST_CANDIDATES // 2)
    leaps = []
    for _ in range(_LEAPS if steps else 0):
        leap = generator.choice(steps)
        for _ in range(generator.randint(1, 3)):
            leap = generator.choice(_one_step(leap, most=20) or [leap])
        leaps.append(leap)
    return list(dict.fromkeys(steps + leaps))


def _one_step(script: Script, most: int = 400) -> list[Script]:
    """Return smaller scripts, those with fewer calls first."""
    size = size_of(script)
    found: dict[Script, None] = {}
    for candidate in _changed(script):
        if candidate and size_of(candidate) < size:
            found[candidate] = None
            if len(found) == most:
                break
    return list(found)


def _changed(script: Script) -> Iterator[Script]:
    yield tidied((*(call for call in script[:-1] if not call.only_reads), script[-1]))
    for earlier in _shorter(script[:-1]):
        yield tidied((*earlier, script[-1]))
    places = list(places_in(script))
    for place in places:
        if isinstance(place.value, Collection) and not is_record(place):
            for items in _shorter(place.value.items):
                yield with_value(script, place.path, with_parts(place.value, items))
    for place in places:
        if isinstance(place.value, Constant):
            # A text among other values is likely a name or a date, which must stay well formed.
            is_whole_argument = len(place.path) == 2
            # Making two items equal could leave the task, as for a set.
            beside = {each.value for each in places if _are_siblings(each, place)}
            for value in map(constant, _simpler(place.value.value, is_whole_argument)):
                if value not in beside:
                    yield with_value(script, place.path, value)


def _are_siblings(one: Place, other: Place) -> bool:
    return one.role[-1] == other.role[-1] == "item" and one.path[:-1] == other.path[:-1]


def _shorter(items: Any) -> Iterator[Any]:
    """Yield a tuple or a text without each half, then without each quarter, and so on."""
    width = len(items)
    while width:
        for start in range(0, len(items), width):
            yield items[:start] + items[start + width :]
        width //= 2


def _simpler(value: Any, cut_text: bool) -> list[Any]:
    if type(value) is int:
        sign = 1 if value > 0 else -1
        return [0, sign, sign * (abs(value) // 2), value - sign]
    if type(value) is float and abs(value) < 1e15:
        return [0.0, 1.0, float(int(value)), round(value, 1), float(int(value / 2))]
    if type(value) is str and cut_text:
        return list(_shorter(value))
    return []
