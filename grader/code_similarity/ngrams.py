"""Turns a program into what it is compared by: the n-grams of its tokens, less the starter code.

An n-gram is a run of n tokens in a row. Those of one to four tokens are used.
"""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

from grader.languages.interface import all_languages, language_named
from grader.languages.tokens import IDENTIFIER, STRING

_STARTER_NGRAM = 12
"""A run of this many tokens that the starter code has too is taken to come from there."""

# Each program is read twice: exactly, and with these replacements and all strings alike. The loose
# reading is blind to edits that change no behaviour, or only a message.
_LOOSE_FORMS: dict[str, tuple[str, ...]] = {
    "while": ("for",),
    "elif": ("else", ":", "if"),
    "++": ("=", IDENTIFIER, "+", "1"),
    "--": ("=", IDENTIFIER, "-", "1"),
    "+=": ("=", IDENTIFIER, "+"),
    "-=": ("=", IDENTIFIER, "-"),
    "*=": ("=", IDENTIFIER, "*"),
    "/=": ("=", IDENTIFIER, "/"),
    "//=": ("=", IDENTIFIER, "//"),
    "%=": ("=", IDENTIFIER, "%"),
    **dict.fromkeys((">", ">=", "<="), ("<",)),
    **dict.fromkeys(("int", "long", "float", "double", "var"), ()),
}


@dataclass(frozen=True)
class Fragment:
    """Tokens that follow one another in a file, with the line of each.

    Every name that the author chose has become the one token `IDENTIFIER`.
    """

    file: str
    tokens: tuple[str, ...]
    lines: Sequence[int]


def language_of(path: str) -> str | None:
    """The name of the language of a source file, or None for any other file."""
    name = path.lower().removesuffix(".txt")
    for language in all_languages():
        if language.files.is_source(name):
            return language.name
    return None


def tokenize_program(files: Mapping[str, str]) -> Iterator[Fragment]:
    """Yield the fragments of a program, given the text of each file by its path."""
    by_language = defaultdict(list)
    for path in files:
        language = language_of(path)
        if language:
            by_language[language].append(path)
    for language, paths in by_language.items():
        tokenize = language_named(language).tokenizer()
        tokenized = tokenize([files[path] for path in paths])
        for path, sequences in zip(paths, tokenized, strict=True):
            for sequence in sequences:
                tokens = [IDENTIFIER if each[0] == IDENTIFIER else each for each in sequence.tokens]
                yield Fragment(path, tuple(tokens), sequence.lines)


def ngrams(tokens: Sequence[str], length: int) -> Iterator[tuple[str, ...]]:
    """Every run of `length` tokens, in order."""
    return zip(*(tokens[start:] for start in range(length)), strict=False)


class StarterCode:
    """The code that everybody was given, which must not count as shared."""

    def __init__(self, programs: Iterable[Mapping[str, str]]) -> None:
        self._fragments: set[tuple[str, ...]] = set()
        self._ngrams: set[tuple[str, ...]] = set()
        for files in programs:
            for fragment in tokenize_program(files):
                self._fragments.add(fragment.tokens)
                self._ngrams.update(ngrams(fragment.tokens, _STARTER_NGRAM))

    def remainder(self, files: Mapping[str, str]) -> list[Fragment]:
        """Tokenize a program, and return what its author added to the starter code.

        Whole fragments of the starter code are removed, and so are long runs. Short runs stay,
        since any program has some of the starter's.
        """
        kept: list[Fragment] = []
        for fragment in tokenize_program(files):
            if fragment.tokens in self._fragments:
                continue
            if self._ngrams:
                kept.extend(self._between_starter_runs(fragment))
            else:
                kept.append(fragment)
        return kept

    def _between_starter_runs(self, fragment: Fragment) -> Iterator[Fragment]:
        tokens = fragment.tokens
        stops = []
        for index, ngram in enumerate(ngrams(tokens, _STARTER_NGRAM)):
            if ngram in self._ngrams:
                stops.append(index)
        start = 0
        for stop in (*stops, len(tokens)):
            if start < stop:
                yield Fragment(fragment.file, tokens[start:stop], fragment.lines[start:stop])
            start = stop + _STARTER_NGRAM


def ngram_hashes(sequences: Iterable[Sequence[str]]) -> set[int]:
    """The hash of each n-gram of one to four tokens, in both the exact and the loose reading."""
    found: set[int] = set()
    for tokens in sequences:
        exact = list(map(_hash_token, tokens))
        loose = list(chain.from_iterable(map(_hash_loosely, tokens)))
        for first in (exact, loose):
            second, third, fourth = first[1:], first[2:], first[3:]
            # Unlike that of a string, the hash of a tuple of numbers is the same in every process.
            found.update(
                first,
                map(hash, zip(first, second, strict=False)),
                map(hash, zip(first, second, third, strict=False)),
                map(hash, zip(first, second, third, fourth, strict=False)),
            )
    return found


@lru_cache(maxsize=4096)
def _hash_token(token: str) -> int:
    return zlib.crc32(token.encode(errors="replace"))


@lru_cache(maxsize=4096)
def _hash_loosely(token: str) -> tuple[int, ...]:
    """The hashes of the tokens that `token` stands for in the loose reading."""
    if token[0] == STRING:
        token = STRING
    return tuple(map(_hash_token, _LOOSE_FORMS.get(token, (token,))))
