"""Who a student is, and how to find the students of one list in another, by ID or by name."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from msgspec import Struct

from grader.classroom.sheets.reader import squash
from grader.languages.interface import source_suffixes

_ID_FIELDS = ("lms_id", "student_id", "username", "email")
_SOURCE_SUFFIX = "|".join(f"{re.escape(suffix)}$" for suffix in source_suffixes())


class Person(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What a download or a sheet says of a student. Any part may be empty."""

    name: str = ""
    lms_id: str = ""
    """The LMS's own number, such as Canvas's user ID or Moodle's participant number."""
    student_id: str = ""
    """The institution's number."""
    username: str = ""
    email: str = ""
    section: str = ""
    group: str = ""

    @property
    def label(self) -> str:
        """The best single word for this student."""
        return self.username or self.student_id or self.lms_id or self.email or self.name

    def completed_by(self, other: "Person") -> "Person":
        """A copy in which each empty field has the other's value."""
        fields = self.__struct_fields__
        return Person(**{key: getattr(self, key) or getattr(other, key) for key in fields})


class PersonIndex:
    """Finds people in a list by any of their IDs, and failing that by name.

    It is built once and never changes. A search returns positions in the list, and returns several
    where the evidence fits several people: the index never guesses between them.
    """

    def __init__(self, people: Sequence[Person]) -> None:
        self._people = people
        # A key is a kind and a value. The kind is one of `_ID_FIELDS`, "alias" or "name".
        self._positions: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
        for position, person in enumerate(people):
            for kind in _ID_FIELDS:
                self._add(position, kind, [getattr(person, kind).casefold()])
            self._add(position, "alias", _aliases(person))
            self._add(position, "name", _name_keys(person))

    def with_lms_id(self, lms_id: str) -> list[Person]:
        return [self._people[position] for position in self._look_up("lms_id", [lms_id])]

    def find(self, wanted: Person) -> list[int]:
        """The positions of all whom `wanted` may be, on the strongest evidence that fits anyone."""
        same_name = self._compatible(wanted, self._look_up("name", _name_keys(wanted)))
        found = (
            self._by_same_id(wanted)
            or self._by_any_id(wanted)
            or same_name
            or self._by_username_before_name(wanted)
        )
        # Where an ID fits several people, the name may tell them apart.
        return sorted(found & same_name or found)

    def _by_same_id(self, wanted: Person) -> set[int]:
        found = set()
        for kind in _ID_FIELDS:
            found |= self._look_up(kind, [getattr(wanted, kind).casefold()])
        return found

    def _by_any_id(self, wanted: Person) -> set[int]:
        # Across kinds of ID, equal numbers may be chance: participant 12 is not student 12.
        found = self._compatible(wanted, self._look_up("alias", _aliases(wanted)))
        return {position for position in found if _names_agree(wanted, self._people[position])}

    def _by_username_before_name(self, wanted: Person) -> set[int]:
        """Some sites name a student `mvoss Mira Voss`."""
        username, _, name = wanted.name.partition(" ")
        same_username = self._look_up("alias", _aliases(Person(username=username)))
        return self._compatible(wanted, same_username & self._look_up("name", _spellings(name)))

    def _compatible(self, wanted: Person, positions: set[int]) -> set[int]:
        """Those of `positions` that have no number which contradicts one of `wanted`'s."""
        compatible = set()
        for position in positions:
            if not _numbers_conflict(wanted, self._people[position]):
                compatible.add(position)
        return compatible

    def _add(self, position: int, kind: str, values: Iterable[str]) -> None:
        for value in values:
            if value:
                self._positions[kind, value].append(position)

    def _look_up(self, kind: str, values: Iterable[str]) -> set[int]:
        found: set[int] = set()
        for value in values:
            found.update(self._positions.get((kind, value), ()))
        return found


def have_unrelated_names(one: Person, other: Person) -> bool:
    """Whether both have names, and these have no word in common."""
    ours = {*_words(one.name), *_spellings(one.name)}
    theirs = {*_words(other.name), *_spellings(other.name)}
    return bool(ours and theirs) and ours.isdisjoint(theirs)


def _aliases(person: Person) -> set[str]:
    """Every ID without its leading zeros, also as it reads without a domain or a file's suffix."""
    aliases = set()
    for kind in _ID_FIELDS:
        value = getattr(person, kind).casefold()
        for alias in (value, re.sub(f"@.*|{_SOURCE_SUFFIX}", "", value)):
            if alias.isdigit():
                alias = alias.lstrip("0") or alias
            if alias:
                aliases.add(alias)
    return aliases


def _words(name: str) -> list[str]:
    """The words of a name, squashed."""
    words = map(squash, re.split(r"[\s,_.]+", name))
    return list(filter(None, words))


def _spellings(name: str) -> set[str]:
    """Each rotation of a name's words, run together: "Mira Voss" is "miravoss" and "vossmira"."""
    words = _words(name)
    return {"".join(words[start:] + words[:start]) for start in range(len(words))}


def _name_keys(person: Person) -> set[str]:
    """A folder called `mira_voss` gives only a username, which may well be a name."""
    return _spellings(person.name or re.sub(_SOURCE_SUFFIX, "", person.username))


def _names_agree(wanted: Person, listed: Person) -> bool:
    """Whether the names support a match of two different kinds of ID.

    Only an LMS's number needs that support, because it is often small and so equal by chance.
    """
    if not wanted.name:
        return not wanted.lms_id
    if not listed.name or not (wanted.lms_id or listed.lms_id):
        return True
    if _spellings(wanted.name) & _spellings(listed.name):
        return True
    # A middle name may differ.
    return _has_two_words_of(wanted.name, listed.name) or _has_two_words_of(
        listed.name, wanted.name
    )


def _has_two_words_of(name: str, other: str) -> bool:
    """Whether `name` contains at least two words of `other`. Initials do not count."""
    letters = squash(name)
    shared = [word for word in _words(other) if len(word) > 1 and word in letters]
    return len(shared) >= 2


def _numbers_conflict(one: Person, other: Person) -> bool:
    """Whether both have a number of one kind, and the numbers differ."""
    for ours, theirs in ((one.lms_id, other.lms_id), (one.student_id, other.student_id)):
        if ours and theirs and ours.casefold().lstrip("0") != theirs.casefold().lstrip("0"):
            return True
    return False
