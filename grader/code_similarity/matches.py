"""Finds the lines where two programs agree, for a person to look at. No score depends on it.

The method is greedy string tiling: equal runs of tokens are paired off, the long ones first, and
no token belongs to more than one match.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from grader.code_similarity.ngrams import Fragment, ngram_hashes, ngrams

# One pass is made for each least length. A few fixed lengths keep that linear on repetitive source.
_MIN_LENGTHS = (96, 32, 16, 8)
_CANDIDATES = 8
"""How many occurrences of an n-gram are tried, in search of the longest match."""

COMMON = 0
"""In place of a match's number: the lines agree, but most of the class has them too."""

Line = tuple[str, int]
"""A file's path and a line number."""
MatchedLines = dict[Line, int]
"""For each line that matches, the number of the match that covers most of it."""


@dataclass(frozen=True)
class Matches:
    """Where two programs agree. The matches are numbered from 1, in the left program's order."""

    left: MatchedLines
    right: MatchedLines
    count: int
    shares: tuple[float, float]
    """The share of each program's tokens that lies in numbered matches."""


class _Span(NamedTuple):
    """The tokens that one match covers in one of the two programs."""

    start: int
    length: int
    number: int


class _Program:
    """All of a program's tokens in one list, with a record of which are still unmatched."""

    def __init__(self, fragments: Sequence[Fragment]) -> None:
        self.tokens: list[str] = []
        self.lines: list[Line] = []
        self.unmatched = bytearray()  # 1 or 0 for each token.
        for fragment in fragments:
            self.tokens += fragment.tokens
            for line in fragment.lines:
                self.lines.append((fragment.file, line))
            self.unmatched += b"\1" * len(fragment.tokens)
            # A separator that counts as matched, so that no match runs on into the next fragment.
            self.tokens.append("")
            self.lines.append(("", 0))
            self.unmatched.append(0)
        self.size = sum(self.unmatched)

    def is_unmatched(self, start: int, length: int) -> bool:
        return self.unmatched.find(0, start, start + length) < 0

    def mark_matched(self, start: int, length: int) -> None:
        self.unmatched[start : start + length] = bytes(length)

    def unmatched_ngrams(self, length: int) -> Iterator[tuple[int, int]]:
        """Yield the start and the hash of each n-gram that is unmatched when it is reached."""
        for start, ngram in enumerate(ngrams(self.tokens, length)):
            if self.is_unmatched(start, length):
                yield start, hash(ngram)

    def matched_lines(self, spans: list[_Span]) -> MatchedLines:
        """A line matches if at least half of its tokens do, or if a match lies mostly in it."""
        matched = {}
        tokens_by_match: defaultdict[Line, Counter[int]] = defaultdict(Counter)
        for start, length, number in spans:
            covered = Counter(self.lines[start : start + length])
            main_line = max(covered, key=covered.__getitem__)
            matched[main_line] = number
            for line, count in covered.items():
                tokens_by_match[line][number] += count
        line_sizes = Counter(self.lines)
        for line, counts in tokens_by_match.items():
            if 2 * counts.total() >= line_sizes[line]:
                matched[line] = max(counts, key=counts.__getitem__)
        return matched


def find_matches(one: Sequence[Fragment], other: Sequence[Fragment], common: set[int]) -> Matches:
    """Match two programs. A match with only `common` n-grams gets `COMMON` for its number."""
    left = _Program(one)
    right = _Program(other)
    left_spans = []
    right_spans = []
    count = 0
    covered = 0
    for left_start, right_start, length in sorted(_tiles(left, right)):
        if ngram_hashes([left.tokens[left_start : left_start + length]]) <= common:
            number = COMMON
        else:
            count += 1
            covered += length
            number = count
        left_spans.append(_Span(left_start, length, number))
        right_spans.append(_Span(right_start, length, number))
    shares = (covered / (left.size or 1), covered / (right.size or 1))
    return Matches(left.matched_lines(left_spans), right.matched_lines(right_spans), count, shares)


def _tiles(left: _Program, right: _Program) -> Iterator[tuple[int, int, int]]:
    """Yield the start in each program, and the length, of equal runs that do not overlap."""
    for min_length in _MIN_LENGTHS:
        # Where each n-gram starts on the right. The earliest comes last, to be popped first.
        occurrences = defaultdict(list)
        for start, ngram in reversed(list(right.unmatched_ngrams(min_length))):
            occurrences[ngram].append(start)
        for left_start, ngram in left.unmatched_ngrams(min_length):
            starts = occurrences.get(ngram, [])
            while starts and not right.is_unmatched(starts[-1], min_length):
                starts.pop()
            length = 0
            right_start = 0
            for candidate in reversed(starts[-_CANDIDATES:]):
                candidate_length = _match_length(left, left_start, right, candidate)
                if candidate_length > length:
                    length = candidate_length
                    right_start = candidate
            if length:
                left.mark_matched(left_start, length)
                right.mark_matched(right_start, length)
                yield left_start, right_start, length


def _match_length(left: _Program, a: int, right: _Program, b: int) -> int:
    """How many unmatched tokens agree, from index `a` on the left and `b` on the right."""
    start = a
    while left.unmatched[a] and right.unmatched[b] and left.tokens[a] == right.tokens[b]:
        a += 1
        b += 1
    return a - start
