"""Makes scripts that differ a little from the seeds, in their values or in their calls."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any, TypeVar

from grader.gap_search.places import Place, Role, is_record, places_in, with_value
from grader.gap_search.scripts import (
    Call,
    Collection,
    Constant,
    Made,
    Script,
    Value,
    Variable,
    constant,
    parts_of,
    size_of,
    subjects_of,
    substituted,
    tidied,
    walk,
    with_parts,
)

_Item = TypeVar("_Item")

_MOST_CALLS = 10
"""A longer seed is thinned out before it is varied."""
_MOST_LOOKS = 4
_MOST_ADDED = 4
_FEW = 3
_TRIES_EACH = 4
"""A function with few inputs has fewer variations than were asked for."""
_CHANGES_AT_ONCE = (1, 1, 1, 2, 2, 3, 4)


class Variations:
    """Varies the seeds of one assignment. The same seeds and `seed` give the same scripts.

    It knows nothing about the task but what the seeds show: the values that each argument has had,
    and the calls that each class has been given.
    """

    def __init__(self, seeds: Sequence[Script], seed: int) -> None:
        self._seeds = seeds
        self._random = random.Random(seed)
        values: defaultdict[Role, dict[Value, None]] = defaultdict(dict)
        calls: defaultdict[str, dict[str, dict[Call, None]]] = defaultdict(dict)
        for script in seeds:
            for place in places_in(script):
                if not any(isinstance(each, Variable) for each in walk(place.value)):
                    values[place.role][place.value] = None
            for call in script:
                if isinstance(call.target, Variable) and call.variables() == {call.target}:
                    calls[call.subject].setdefault(call.function, {})[call] = None
        self._values = {role: list(found) for role, found in values.items()}
        self._calls = {
            label: [list(found) for found in by_function.values()]
            for label, by_function in calls.items()
        }
        """For each class, the calls of each of its methods."""

    def scripts(self, count: int) -> list[Script]:
        """Return up to `count` for each function or class, in turns, so that any start is fair."""
        by_subject: defaultdict[str, list[Script]] = defaultdict(list)
        for seed in self._seeds:
            by_subject[seed[0].subject].append(seed)
        lists = [self._of_subject(seeds, count) for seeds in by_subject.values()]
        return [script for turn in zip_longest(*lists) for script in turn if script]

    def _of_subject(self, seeds: list[Script], count: int) -> list[Script]:
        # A method that one test calls gets as many variations as one that fifty do.
        by_function: defaultdict[str, list[Script]] = defaultdict(list)
        for seed in seeds:
            for function in dict.fromkeys(call.function for call in seed):
                by_function[function].append(seed)
        choices = list(by_function.values())
        if not any(call.arguments or call.result for seed in seeds for call in seed):
            count = min(count, _FEW)  # there is nothing to vary but how often it is called
        found = [script for script in dict.fromkeys(self._extremes(seeds)) if script not in seeds]
        del found[count // 2 :]
        known = {*seeds, *found}
        for _ in range(count * _TRIES_EACH):
            script = self._thinned(self._random.choice(self._random.choice(choices)))
            for _ in range(self._random.choice(_CHANGES_AT_ONCE)):
                script = self._changed(script, seeds) or script
            script = self._with_last_looks(script)
            if script not in known:
                known.add(script)
                found.append(script)
                if len(found) == count:
                    break
        return found

    def _extremes(self, seeds: list[Script]) -> Iterator[Script]:
        """Yield what chance would often miss: each argument's bounds, and a second look."""
        longest: dict[Role, tuple[Script, Place]] = {}
        for seed in sorted(seeds, key=size_of):
            for place in places_in(seed):
                _, best = longest.get(place.role, (seed, place))
                if len(parts_of(place.value)) >= len(parts_of(best.value)):
                    longest[place.role] = seed, place
        for seed, place in longest.values():
            for value in self._extreme_values(place):
                script = self._thinned(with_value(seed, place.path, value))
                yield self._with_last_looks(script)
        for seed in map(self._thinned, seeds):
            is_one_call = len(seed) == 1 and not seed[0].result
            yield seed * 2 if is_one_call else self._with_last_looks(seed)

    def _extreme_values(self, place: Place) -> list[Value]:
        value = place.value
        if isinstance(value, Constant) and _is_number(value):
            return [constant(type(value.value)(number)) for number in (0, 1, -1)]
        if isinstance(value, Constant) and type(value.value) is str and not self._is_code(place):
            return [constant(text) for text in ("", value.value[:1], value.value.swapcase())]
        if not isinstance(value, Collection) or is_record(place):
            return []
        items = list(value.items)
        options = [[], items[:1], items[:1] * 2, items[::-1]]
        if all(map(_is_number, items)):
            options.append([constant(-abs(item.value) - 1) for item in items])  # type: ignore[union-attr]
        for _ in range(_MOST_ADDED if items else 0):
            items = [*items, self._next_item(items, self._values.get((*place.role, "item"), items))]
            options.append(items)
        return [with_parts(value, tuple(option)) for option in options]

    def _changed(self, script: Script, seeds: list[Script]) -> Script:
        places = list(places_in(script))
        has_objects = any(call.result for call in script)
        if not places or self._random.random() < (0.45 if has_objects else 0.04):
            return tidied(self._other_calls(script, seeds))
        # By role first, or a long list would leave no turn for the number beside it.
        role = self._random.choice(list(dict.fromkeys(place.role for place in places)))
        place = self._random.choice([place for place in places if place.role == role])
        new = self._other_value(place, places)
        if isinstance(place.value, Made) and self._random.random() < 0.8:
            return substituted(script, lambda each: new if each == place.value else each)
        return with_value(script, place.path, new)

    # Calls.

    def _thinned(self, script: Script) -> Script:
        while len(script) > _MOST_CALLS:
            later = range(1, len(script))
            dropped = set(self._random.sample(later, max(1, (len(script) - _MOST_CALLS) // 2)))
            script = tidied(tuple(c for index, c in enumerate(script) if index not in dropped))
        return script

    def _other_calls(self, script: Script, seeds: list[Script]) -> Script:
        """Repeat, drop or move a call, add one that another test made, or add a whole seed."""
        calls = list(script)
        index = self._random.randrange(len(calls))
        later = self._random.randint(index + 1, len(calls))
        way = self._random.choice(["repeat", "drop", "move", "add", "add", "add", "seed"])
        target = self._random.choice([call.result for call in calls if call.result] or [None])
        if way == "add" and target and target.label in self._calls:
            call = self._random.choice(self._random.choice(self._calls[target.label]))
            position = self._random.choice([len(calls), self._random.randint(1, len(calls))])
            calls.insert(position, _called_on(target, call))
        elif way == "drop" and index:
            del calls[index]
        elif way == "move" and index:
            calls.insert(self._random.randint(1, len(calls) - 1), calls.pop(index))
        elif way == "seed":
            other = self._thinned(self._random.choice(seeds))
            if subjects_of(other) == subjects_of(script):
                calls[later:later] = substituted(other, lambda each: _moved(each, len(script)))
        else:
            calls.insert(later, replace(calls[index], result=None))
        return tuple(calls)

    def _with_last_looks(self, script: Script) -> Script:
        """Look at an object in the end, or what the last calls did to it would go unseen."""
        targets = [call.result for call in script if call.result]
        if not targets:
            return script
        target = self._random.choice([targets[0], self._random.choice(targets)])
        looks = [calls[0] for calls in self._calls.get(target.label, []) if calls[0].only_reads]
        chosen = self._random.sample(looks, min(len(looks), _MOST_LOOKS))
        return tidied((*script, *(_called_on(target, call) for call in chosen)))

    # Values.

    def _other_value(self, place: Place, places: list[Place]) -> Value:
        value = place.value
        chance = self._random.random()
        if isinstance(value, Collection) and not is_record(place) and chance < 0.9:
            return with_parts(value, tuple(self._other_items(place, list(value.items))))
        if isinstance(value, Constant) and chance < 0.55 and not self._is_code(place):
            return self._nudged(value, place.role)
        if chance > 0.8:  # equal values make ties and boundaries
            alike = [each.value for each in places if _are_alike(each, place)]
            return self._random.choice(alike)
        return self._random.choice(self._values.get(place.role, [value]))

    def _is_code(self, place: Place) -> bool:
        """Whether this is text that an edit would spoil, such as a suit's letter or a date."""
        texts = self._texts(place.role)
        if len(place.path) == 2 or len(texts) < 2:
            return False
        shapes = {re.sub(r"\d", "0", text) for text in texts}
        return len(shapes) == 1 or all(len(text) <= 2 for text in texts)

    def _texts(self, role: Role) -> list[str]:
        known = [each.value for each in self._values.get(role, []) if isinstance(each, Constant)]
        return [each for each in known if type(each) is str and each]

    def _other_items(self, place: Place, items: list[Value]) -> list[Value]:
        role = (*place.role, "item")
        known = self._values.get(role, []) or items
        way = self._random.choice(["rearrange"] * 5 + ["insert", "insert", "grow", "refill"])
        if not known or (items and way == "rearrange"):
            return self._rearranged(items)
        if way == "refill":
            few = self._random.choices(known, k=self._random.randint(1, 4))
            return self._random.choices(few, k=self._random.randint(1, 6))
        if way == "grow":
            for _ in range(self._random.randint(1, _MOST_ADDED)):
                items.append(self._next_item(items, known))
            return items
        items.insert(self._random.randint(0, len(items)), self._random.choice(known))
        return items

    def _next_item(self, items: list[Value], known: list[Value]) -> Value:
        """Return an item that the collection lacks. A row of numbers goes on upwards."""
        numbers = [item.value for item in items if isinstance(item, Constant)]
        if numbers and all(type(number) is int for number in numbers):
            return constant(max(numbers) + 1)
        return self._random.choice([each for each in known if each not in items] or known)

    def _rearranged(self, items: list[_Item]) -> list[_Item]:
        """Drop, repeat, swap, cut short, rotate or reverse."""
        if not items:
            return items
        one, other = (self._random.randrange(len(items)) for _ in range(2))
        swapped = list(items)
        swapped[one], swapped[other] = items[other], items[one]
        return self._random.choice(
            [
                items[:one] + items[one + 1 :],
                items[:one] + items[one : one + 1] + items[one:],
                items[:other] + items[one : one + 1] + items[other:],
                swapped,
                items[:one],
                items[one:],
                items[one : one + 1],
                items[one:] + items[:one],
                items[::-1],
            ]
        )

    def _nudged(self, old: Constant, role: Role) -> Value:
        value = old.value
        options: list[Any] = [value]
        if type(value) is bool:
            options = [not value]
        elif type(value) is int:
            step = self._random.randint(2, 10)
            options = [value + 1, value - 1, value + 1, value - 1, value + step, value - step]
            options += [0, 1, -value, value * 2, value * 10, value // 2]
        elif type(value) is float and abs(value) < 1e15:
            options = [value + 1, value - 1, value + 0.1, value - 0.1, value / 2, value * 2, -value]
            options = [round(each, 6) for each in (*options, 0.0, float(round(value)))]
        elif type(value) is str:
            return constant(self._other_text(value, role))
        return constant(self._random.choice(options))

    def _other_text(self, text: str, role: Role) -> str:
        other = self._random.choice(self._texts(role) or [text or "a"])
        separator = self._random.choice(["", *(each for each in " ,\n" if each in text)])
        pieces = text.split(separator) if separator else list(text)
        others = other.split(separator) if separator else list(other)
        at = self._random.randint(0, len(pieces))
        way = self._random.choice(["rearrange", "rearrange", "insert", "replace", "case"])
        if way == "rearrange":
            pieces = self._rearranged(pieces)
        elif way == "case":
            pieces[at : at + 1] = [piece.swapcase() for piece in pieces[at : at + 1]]
        else:
            pieces[at : at + (way == "replace")] = [self._random.choice(others)]
        return separator.join(pieces)


def _is_number(value: Value) -> bool:
    return isinstance(value, Constant) and type(value.value) in (int, float)


def _called_on(target: Variable, call: Call) -> Call:
    """Return a seed's call, for another object of the same class."""
    (moved,) = substituted((call,), lambda each: target if each == call.target else each)
    return replace(moved, result=None)


def _moved(value: Value, offset: int) -> Value:
    if isinstance(value, Variable):
        return Variable(value.number + offset, value.label)
    return value


def _are_alike(one: Place, other: Place) -> bool:
    """Whether two places hold values of one kind, so that either could have the other's."""
    if one.role == other.role:
        return True
    if isinstance(one.value, Constant) and isinstance(other.value, Constant):
        return type(one.value.value) is type(other.value.value)
    if isinstance(one.value, Made) and isinstance(other.value, Made):
        return one.value.maker == other.value.maker
    return False
