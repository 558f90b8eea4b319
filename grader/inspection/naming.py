"""Decide which names fail to say what they hold.

A placeholder such as `foo` is always unclear. A single letter is fine in a loop, and as one of a
few variables that each live for only a few lines.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from grader.inspection.facts import Conventions, NameFacts

MAX_LETTERS_IN_FUNCTION = 2
"""How many one-letter variables a reader can keep apart."""
MAX_LETTERS_IN_FILE = 3
"""A file may use more than this only if at least half of its variables have real names."""
MAX_LETTER_LIFETIME = 15
"""Over how many lines a reader remembers what a letter stands for."""

_CUSTOMARY_VARIABLES = {"i", "j", "k", "n"}
_CUSTOMARY_FIELDS = _CUSTOMARY_VARIABLES | {"x", "y", "z"}
_LOOKS_LIKE_A_DIGIT = {"l", "O", "I"}
_ONE_LETTER = re.compile(r"[A-Za-z]\d*")
_PLACEHOLDER_WORDS = ("foo", "foobar", "baz", "asdf", "qwerty", "blah", "stuff", "thingy")
_PLACEHOLDERS_IF_NUMBERED = ("var", "thing", "func", "helper")


def unclear_names(names: Sequence[NameFacts], conventions: Conventions) -> Iterator[NameFacts]:
    """Yield the unclear names of one file. A name may come more than once."""
    placeholder = _placeholder_pattern(conventions)
    fields = []
    scopes: defaultdict[Hashable, list[NameFacts]] = defaultdict(list)
    for name in names:
        if name.kind == "field":
            fields.append(name)
        else:
            scopes[name.scope].append(name)

    variables_in_file: set[str] = set()
    letters_in_file: list[NameFacts] = []
    for scope in scopes.values():
        letters = []
        for name in scope:
            bare = name.text.lstrip(conventions.private_prefix)
            if placeholder.fullmatch(bare):
                yield name
            elif name.kind in ("class", "function"):
                if _ONE_LETTER.fullmatch(bare):
                    yield name
            elif name.kind == "variable" and name.text not in _CUSTOMARY_VARIABLES:
                variables_in_file.add(name.text)
                if _ONE_LETTER.fullmatch(bare):
                    letters.append(name)
                    if _is_hard_to_follow(name):
                        yield name
        if _count_letters(letters) > MAX_LETTERS_IN_FUNCTION:
            yield from letters
        letters_in_file += letters
    if _are_mostly_letters(letters_in_file, variables_in_file):
        yield from letters_in_file

    for field in fields:
        bare = field.text.lstrip(conventions.private_prefix)
        if placeholder.fullmatch(bare) or _is_unusual_letter(bare, conventions):
            yield field


def _placeholder_pattern(conventions: Conventions) -> re.Pattern[str]:
    """Match a name such as `foo`, `aaa` or `var1`."""
    words = "|".join(_PLACEHOLDER_WORDS)
    numbered = "|".join(_PLACEHOLDERS_IF_NUMBERED + conventions.extra_placeholder_words)
    repeated_letter = r"(?P<letter>[a-z])(?P=letter){2,}"
    return re.compile(rf"({words}|{repeated_letter}|({numbered})\d)\d*", re.IGNORECASE)


def _is_hard_to_follow(letter: NameFacts) -> bool:
    lifetime = letter.last_use - letter.line
    return letter.text in _LOOKS_LIKE_A_DIGIT or lifetime > MAX_LETTER_LIFETIME


def _count_letters(letters: Sequence[NameFacts]) -> int:
    """Count the different letters. A numbered series, such as `c1` to `c4`, counts once."""
    return len({letter.text.rstrip("0123456789") for letter in letters})


def _are_mostly_letters(letters: Sequence[NameFacts], variables: set[str]) -> bool:
    if _count_letters(letters) <= MAX_LETTERS_IN_FILE:
        return False
    distinct = {letter.text for letter in letters}
    return 2 * len(distinct) > len(variables)


def _is_unusual_letter(field: str, conventions: Conventions) -> bool:
    if not _ONE_LETTER.fullmatch(field):
        return False
    if conventions.capital_letter_fields:
        field = field.lower()
    return field not in _CUSTOMARY_FIELDS
