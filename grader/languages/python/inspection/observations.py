"""Make sense of the observer's reports, which a student's code may have written."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from grader.languages.interface import Observation

_FACTS = 5000  # read from one report
_PLAIN_WORDS = {
    *("bool", "int", "float", "complex", "str", "bytes", "bytearray", "range"),
    *("list", "tuple", "set", "frozenset", "dict", "deque", "of", "keyed", "by"),
}


@dataclass
class Sighting:
    """What the tests' objects showed of one class."""

    seen: bool = False
    fields: set[str] = field(default_factory=set)
    methods: set[str] = field(default_factory=set)
    constants: set[str] = field(default_factory=set)
    types: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """What a field wrongly held, in words that are safe to show. There may be none."""
    unlinked: bool = False
    listed: bool = False
    """The elements lay in a builtin container, and so in no chain of any kind."""
    holders: set[str] = field(default_factory=set)
    showable: set[str] = field(default_factory=set)
    """The names above that cannot carry a hidden test's input."""


def read_sightings(
    seen: Sequence[Observation], words: Collection[str]
) -> defaultdict[str, Sighting]:
    """By class key. `words` are those of the student's source."""
    sightings: defaultdict[str, Sighting] = defaultdict(Sighting)
    for observation in seen:
        for fact in observation.data[:_FACTS] if isinstance(observation.data, list) else ():
            if isinstance(fact, list) and len(fact) > 1 and all(type(p) is str for p in fact):
                _add(sightings[fact[1]], fact[0], fact[2:], words, hidden=observation.hidden)
    return sightings


def _add(
    sighting: Sighting, kind: str, rest: list[str], words: Collection[str], *, hidden: bool
) -> None:
    def safe(word: str) -> bool:
        known = not hidden or word in words or word in _PLAIN_WORDS
        return known and word.isidentifier() and len(word) <= 60

    named = {"field": sighting.fields, "method": sighting.methods, "constant": sighting.constants}
    match kind, rest:
        case "seen", []:
            sighting.seen = True
        case _, [name] if kind in named:
            name = _unmangled(name, words)
            named[kind].add(name)
            if safe(name):
                sighting.showable.add(name)
        case "type", [name, found]:
            fit = len(found) <= 100 and all(map(safe, found.split(" ")))
            sighting.types[name].update([found] if fit else [])
        case "listed", []:
            sighting.listed = True
        case "unlinked", holders:
            sighting.unlinked = True
            sighting.holders.update(_unmangled(name, words) for name in holders)


def _unmangled(name: str, words: Collection[str]) -> str:
    """`_Stack__size` is written `__size`."""
    mangled = re.fullmatch(r"_([^\W_]\w{0,80}?)(__\w+)", name)
    return mangled[2] if mangled and mangled[2] in words and name not in words else name
