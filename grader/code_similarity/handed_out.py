"""Without a rubric, recognise the files that the course provided, such as a tester."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

# A file may have been handed out if this many students, and one in this many, sent it...
_MIN_STUDENTS = 3
_ONE_IN = 5
# ...and if this share of the files with its name are that file, or an edited copy of it.
_AGREEMENT = 0.8
_KEPT_BY_AN_EDIT = 0.75
"""An edited copy still has this share of the original's text, in whole lines."""


class SourceFile(NamedTuple):
    """A source file, wherever it lies in a submission."""

    name: str
    text: str


def handed_out_files(submissions: Sequence[Mapping[str, str]]) -> set[SourceFile]:
    """Find the files that the course seems to have provided, given each student's by path.

    Such a file is nearly the same wherever it appears, and lies beside work that differs. Copies of
    one source do not pass for it: their work does not differ, or others have their own such file.
    """
    texts_by_name: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for files in submissions:
        for path, text in files.items():
            texts_by_name[posixpath.basename(path)][text] += 1

    enough = max(_MIN_STUDENTS, len(submissions) / _ONE_IN)
    candidates = {}
    for name, texts in texts_by_name.items():
        [(original, unchanged)] = texts.most_common(1)
        if unchanged > 1:
            copies = sum(count for text, count in texts.items() if _is_copy(text, original))
            if copies >= enough and copies >= _AGREEMENT * texts.total():
                candidates[name] = original

    # A student's own work is any other file, under a name that most of the class used.
    senders = Counter[str]()
    beside_own_work = Counter[str]()
    for files in submissions:
        names = set(map(posixpath.basename, files))
        senders.update(names)
        others = names - candidates.keys()
        if any(2 * texts_by_name[name].total() > len(submissions) for name in others):
            beside_own_work.update(names)
    return {
        SourceFile(name, text)
        for name, text in candidates.items()
        if 2 * beside_own_work[name] > senders[name]
    }


def _is_copy(text: str, original: str) -> bool:
    lines = set(map(str.strip, original.splitlines()))
    kept = lines.intersection(map(str.strip, text.splitlines()))
    return sum(map(len, kept)) >= _KEPT_BY_AN_EDIT * sum(map(len, lines))
