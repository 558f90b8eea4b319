"""Read the reports of the child's `Observer`. They are untrusted: a student may have forged them.

`child/observer.py` lists the kinds of fact that a report holds.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from grader.languages.interface import Observation

_MAX_FACTS = 5000  # read from one report
_MAX_NAME_SHOWN = 60
_MAX_TYPE_SHOWN = 100
_BETWEEN_TYPES = re.compile(" of | keyed by ")
_TYPE_WORDS = {
    *("bool", "int", "float", "complex", "str", "bytes", "bytearray", "range"),
    *("list", "tuple", "set", "frozenset", "dict", "deque"),
    *("dict_keys", "dict_values", "dict_items", "generator", "function", "method"),
}


@dataclass
class ObservedClass:
    """What one class and its objects showed while the tests ran."""

    seen: bool = False
    """At least one object of the class was looked at."""
    fields: set[str] = field(default_factory=set)
    methods: set[str] = field(default_factory=set)
    constants: set[str] = field(default_factory=set)
    safe_to_show: set[str] = field(default_factory=set)
    """Those of the names above that are words of the source."""
    wrong_types: dict[str, set[str]] = field(default_factory=dict)
    """For each field that held a wrong type, its descriptions in words of the source."""
    unlinked: bool = False
    """Elements that were added were kept outside the nodes."""
    listed: bool = False
    """Those elements lay in a builtin container, and so in no chain of any kind."""
    holders: set[str] | None = field(default_factory=set)
    """The fields that held those elements. None if it may have been any."""

    def may_hold_elements(self, name: str) -> bool:
        return self.holders is None or name in self.holders


def read_observations(
    seen: Sequence[Observation], source_words: Collection[str]
) -> defaultdict[str, ObservedClass]:
    """Merge the reports by class key. `source_words` are all the words of the student's source."""
    classes: defaultdict[str, ObservedClass] = defaultdict(ObservedClass)
    for observation in seen:
        if not isinstance(observation.data, list):
            continue
        for fact in observation.data[:_MAX_FACTS]:
            if _is_well_formed(fact):
                kind, key, *details = fact
                _add_fact(classes[key], kind, details, source_words)
    return classes


def _is_well_formed(fact: object) -> bool:
    return isinstance(fact, list) and len(fact) >= 2 and all(type(part) is str for part in fact)


def _add_fact(
    observed: ObservedClass, kind: str, details: list[str], source_words: Collection[str]
) -> None:
    def is_safe_to_show(word: str) -> bool:
        is_known = word in source_words or word in _TYPE_WORDS
        return is_known and word.isidentifier() and len(word) <= _MAX_NAME_SHOWN

    members = {"field": observed.fields, "method": observed.methods, "constant": observed.constants}
    match kind, details:
        case "seen", []:
            observed.seen = True
        case _, [name] if kind in members:
            name = _unmangled(name, source_words)
            members[kind].add(name)
            if is_safe_to_show(name):
                observed.safe_to_show.add(name)
        case "type", [name, description]:
            descriptions = observed.wrong_types.setdefault(name, set())
            is_short = len(description) <= _MAX_TYPE_SHOWN
            if is_short and all(map(is_safe_to_show, _BETWEEN_TYPES.split(description))):
                descriptions.add(description)
        case "listed", []:
            observed.listed = True
        case "unlinked", holders:
            observed.unlinked = True
            names = {_unmangled(name, source_words) for name in holders}
            observed.holders = names.union(observed.holders or ())


def _unmangled(name: str, source_words: Collection[str]) -> str:
    """Return a name as the student wrote it: `__size` for `_Stack__size`."""
    mangled = re.fullmatch(r"_([^\W_]\w{0,80}?)(__\w+)", name)
    if mangled and mangled[2] in source_words and name not in source_words:
        return mangled[2]
    return name
