"""Who a student is, and how one list's students are found in another's."""

import re
from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from grader.classroom.sheets.reader import squash
from grader.languages.interface import source_suffixes

_KEYS = ("lms_id", "student_id", "username", "email")
_SUFFIX = "|".join(f"{re.escape(suffix)}$" for suffix in source_suffixes())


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
        fields = self.__struct_fields__
        return Person(**{key: getattr(self, key) or getattr(other, key) for key in fields})


class Directory:
    """Finds people by any of their IDs, and failing that by name."""

    def __init__(self, people: Sequence[Person]) -> None:
        self._people = people
        self._places: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
        for place, person in enumerate(people):
            marks = {(key, getattr(person, key).casefold()) for key in _KEYS}
            marks |= {("any", alias) for alias in _aliases(person)}
            marks |= {("name", spelling) for spelling in _name_marks(person)}
            for mark in marks:
                if mark[1]:
                    self._places[mark].append(place)

    def without_group_number(self, person: Person) -> Person:
        """Moodle numbers groups and participants apart, so group 31 is not participant 31."""
        holders = (self._people[at] for at in self._under([("lms_id", person.lms_id)]))
        is_taken = any(_are_strangers(person, holder) for holder in holders)
        return replace(person, lms_id="") if is_taken else person

    def find(self, wanted: Person) -> list[int]:
        """The places of all whom `wanted` may be, on the strongest evidence that fits anyone."""
        same_id = self._under([(key, getattr(wanted, key).casefold()) for key in _KEYS])
        # Across kinds of ID, equal numbers may be chance: participant 12 is not student 12.
        other_id = [
            place
            for place in self._under([("any", alias) for alias in _aliases(wanted)])
            if _may_be_one(wanted, self._people[place])
            and _names_agree(wanted, self._people[place])
        ]
        named = self._under([("name", each) for each in _name_marks(wanted)])
        named = [place for place in named if _may_be_one(wanted, self._people[place])]
        found = same_id or other_id or named or self._find_by_first_word(wanted)
        return [place for place in found if place in named] or found

    def _find_by_first_word(self, wanted: Person) -> list[int]:
        """Some Brightspace sites put the username before the name."""
        word, _, rest = wanted.name.partition(" ")
        named = self._under([("name", each) for each in _spellings(rest)])
        return [
            place
            for place in self._under([("any", alias) for alias in _aliases(Person(username=word))])
            if place in named and _may_be_one(wanted, self._people[place])
        ]

    def _under(self, marks: list[tuple[str, str]]) -> list[int]:
        return sorted({place for mark in marks for place in self._places.get(mark, ())})


def _are_strangers(one: Person, other: Person) -> bool:
    """Whether both have names, and these have no word in common."""
    ours, theirs = ({*_words(each.name), *_spellings(each.name)} for each in (one, other))
    return bool(ours and theirs) and not ours & theirs


def _aliases(person: Person) -> set[str]:
    """Every ID, also as it reads without a domain, a file's suffix or its leading zeros."""
    keys = {getattr(person, key).casefold() for key in _KEYS}
    keys |= {re.sub(f"@.*|{_SUFFIX}", "", key) for key in keys}
    return {key.lstrip("0") or key if key.isdigit() else key for key in keys} - {""}


def _words(name: str) -> list[str]:
    return [word for part in re.split(r"[\s,_.]+", name) if (word := squash(part))]


def _spellings(name: str) -> set[str]:
    """The name run together from each of its words on, so that "Mira Voss" is "vossmira"."""
    words = _words(name)
    return {"".join(words[start:] + words[:start]) for start in range(len(words))}


def _name_marks(person: Person) -> set[str]:
    """A folder called `mira_voss` gives only a username, which may well be a name."""
    return _spellings(person.name or re.sub(_SUFFIX, "", person.username))


def _names_agree(wanted: Person, listed: Person) -> bool:
    """Whether names back a match that involves an LMS's number. A middle name may differ."""
    if not wanted.name or not listed.name or not (wanted.lms_id or listed.lms_id):
        return bool(wanted.name) or not wanted.lms_id
    return bool(_spellings(wanted.name) & _spellings(listed.name)) or any(
        sum(len(word) > 1 and word in squash(other.name) for word in _words(one.name)) > 1
        for one, other in ((wanted, listed), (listed, wanted))
    )


def _may_be_one(one: Person, other: Person) -> bool:
    """False where both have a number of one kind, and the numbers differ."""
    pairs = ((one.lms_id, other.lms_id), (one.student_id, other.student_id))
    return all(
        not a or not b or a.casefold().lstrip("0") == b.casefold().lstrip("0") for a, b in pairs
    )
