"""Where two programs agree, for a person to look at. No score depends on it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from grader.code_similarity.ngrams import Stretch, grams, runs

# Long matches are taken first. A few fixed lengths keep that linear on repetitive source.
_LENGTHS = (96, 32, 16, 8)
USUAL = 0
"""In place of a match's number: the lines agree, but most of the class has them too."""

Marks = dict[tuple[str, int], int]
"""The number of the match that covers most of a line, by file and line."""


@dataclass(frozen=True)
class Matches:
    left: Marks
    right: Marks
    count: int
    shares: tuple[float, float]
    """How much of each side's words lies in numbered matches."""


class _Side:
    def __init__(self, program: Sequence[Stretch]) -> None:
        self.words: list[str] = []
        self.places: list[tuple[str, int]] = []
        self.free = bytearray()
        for each in program:
            # A taken word ends each stretch, so that no match runs on into the next.
            self.words += [*each.words, ""]
            self.places += [*((each.file, line) for line in each.lines), ("", 0)]
            self.free += b"\1" * len(each.words) + b"\0"
        self.size = sum(self.free)

    def is_free(self, start: int, length: int) -> bool:
        return self.free.find(0, start, start + length) < 0

    def free_runs(self, length: int) -> Iterator[tuple[int, int]]:
        for start, run in enumerate(runs(self.words, length)):
            if self.is_free(start, length):
                yield start, hash(run)

    def marks(self, spans: list[tuple[int, int, int]]) -> Marks:
        """A line is marked if at least half of its words match, or a match lies mostly in it."""
        sizes = Counter(self.places)
        votes: defaultdict[tuple[str, int], Counter[int]] = defaultdict(Counter)
        homes = {}
        for start, length, number in spans:
            covered = Counter(self.places[start : start + length])
            homes[max(covered, key=covered.__getitem__)] = number
            for place, count in covered.items():
                votes[place][number] += count
        return homes | {
            place: max(counts, key=counts.__getitem__)
            for place, counts in votes.items()
            if 2 * counts.total() >= sizes[place]
        }


def find_matches(one: Sequence[Stretch], other: Sequence[Stretch], usual: set[int]) -> Matches:
    left, right = _Side(one), _Side(other)
    numbered, count, covered = [], 0, 0
    for a, b, length in sorted(_tiles(left, right)):
        is_usual = grams([left.words[a : a + length]]) <= usual
        count += not is_usual
        covered += 0 if is_usual else length
        numbered.append((a, b, length, USUAL if is_usual else count))
    return Matches(
        left.marks([(a, length, number) for a, _, length, number in numbered]),
        right.marks([(b, length, number) for _, b, length, number in numbered]),
        count,
        (covered / (left.size or 1), covered / (right.size or 1)),
    )


def _tiles(left: _Side, right: _Side) -> Iterator[tuple[int, int, int]]:
    """The start on each side, and the length, of equal runs that do not overlap."""
    for least in _LENGTHS:
        waiting = defaultdict(list)
        for start, run in reversed(list(right.free_runs(least))):
            waiting[run].append(start)
        for a, run in left.free_runs(least):
            starts = waiting.get(run, [])
            while starts and not right.is_free(starts[-1], least):
                starts.pop()
            if starts:
                b = max(reversed(starts[-8:]), key=lambda b: _reach(left, a, right, b))
                length = _reach(left, a, right, b)
                left.free[a : a + length] = right.free[b : b + length] = bytes(length)
                if length:
                    yield a, b, length


def _reach(left: _Side, a: int, right: _Side, b: int) -> int:
    start = a
    while left.free[a] and right.free[b] and left.words[a] == right.words[b]:
        a, b = a + 1, b + 1
    return a - start
