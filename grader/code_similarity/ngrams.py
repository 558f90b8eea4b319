"""What two programs are compared by: their runs of one to four words, outside the starter code."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from grader.languages.interface import all_languages, language_named
from grader.languages.tokens import OWN, TEXT

_STARTER_RUN = 12
# The loose reading is blind to the edits that change no behaviour, or only a message.
_LOOSE: dict[str, tuple[str, ...]] = {
    "while": ("for",),
    "elif": ("else", ":", "if"),
    "++": ("=", OWN, "+", "1"),
    "--": ("=", OWN, "-", "1"),
    **{f"{sign}=": ("=", OWN, sign) for sign in ("+", "-", "*", "/", "//", "%")},
    **dict.fromkeys((">", ">=", "<="), ("<",)),
    **dict.fromkeys(("int", "long", "float", "double", "var"), ()),
}


@dataclass(frozen=True)
class Stretch:
    """Words that follow one another in a file. Every name of the author's own is `OWN`."""

    file: str
    words: tuple[str, ...]
    lines: Sequence[int]


def language_of(path: str) -> str | None:
    name = path.lower().removesuffix(".txt")
    for language in all_languages():
        if language.files.is_source(name):
            return language.name
    return None


def stretches(files: Mapping[str, str]) -> Iterator[Stretch]:
    by_language = defaultdict(list)
    for path in files:
        if language := language_of(path):
            by_language[language].append(path)
    for language, paths in by_language.items():
        tokenize = language_named(language).tokenizer()
        found = tokenize([files[path] for path in paths])
        for path, passages in zip(paths, found, strict=True):
            for passage in passages:
                words = [OWN if word[0] == OWN else word for word in passage.words]
                yield Stretch(path, tuple(words), passage.lines)


def runs(words: Sequence[str], length: int) -> Iterator[tuple[str, ...]]:
    return zip(*(words[start:] for start in range(length)), strict=False)


class Starter:
    """Code that everybody was given."""

    def __init__(self, programs: Iterable[Mapping[str, str]]) -> None:
        self._whole = {each.words for files in programs for each in stretches(files)}
        self._runs = {run for words in self._whole for run in runs(words, _STARTER_RUN)}

    def remainder(self, files: Mapping[str, str]) -> list[Stretch]:
        """What the author added. Short runs stay, since any program has some of the starter's."""
        if not self._runs:
            return [each for each in stretches(files) if each.words not in self._whole]
        kept = []
        for each in stretches(files):
            if each.words in self._whole:
                continue
            found = map(self._runs.__contains__, runs(each.words, _STARTER_RUN))
            start = 0
            for stop in (*(place for place, hit in enumerate(found) if hit), len(each.words)):
                if start < stop:
                    kept.append(Stretch(each.file, each.words[start:stop], each.lines[start:stop]))
                start = stop + _STARTER_RUN
        return kept


def grams(passages: Iterable[Sequence[str]]) -> set[int]:
    """A number for each run of one to four words, in an exact and a loose reading."""
    found: set[int] = set()
    for words in passages:
        exact = list(map(_number, words))
        loose = [number for word in words for number in _loosely(word)]
        for one in (exact, loose):
            two, three, four = one[1:], one[2:], one[3:]
            # Unlike that of a string, the hash of a tuple of numbers is the same in every process.
            found.update(
                one,
                map(hash, zip(one, two, strict=False)),
                map(hash, zip(one, two, three, strict=False)),
                map(hash, zip(one, two, three, four, strict=False)),
            )
    return found


@lru_cache(maxsize=4096)
def _number(word: str) -> int:
    return zlib.crc32(word.encode(errors="replace"))


@lru_cache(maxsize=4096)
def _loosely(word: str) -> tuple[int, ...]:
    return tuple(map(_number, _LOOSE.get(word, (TEXT if word[0] == TEXT else word,))))
