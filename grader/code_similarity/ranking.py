"""Puts the pairs in order, and says how unusual each score is in its class."""

import bisect
import statistics
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

MAX_PAIRS = 125_000
"""How many of the highest pairs are listed. It is enough for every pair of a class of 500."""

_NO_SCORE = -1.0  # Lower than any real score.


@dataclass(frozen=True)
class Pair:
    """Two submissions, and how alike they are."""

    a: str
    b: str
    """Student IDs, as in the gradebook. A group goes by its first member."""
    score: float
    """From 0, nothing of note in common, to 1, the same but for names, comments and layout."""
    percentile: float
    """The percentage of the class's other pairs that score lower."""


class Neighbour(NamedTuple):
    """Another student, and the score with that student."""

    score: float
    student: str


class Ranking:
    """The scores of all pairs of a class, which has at least two members.

    Inside, a student is an index into `ids`. `rows[b][a]` is the score of a pair with `a < b`.
    The rows of work from `outside` the class come last, and two such are no pair.
    """

    def __init__(
        self, ids: Sequence[str], rows: Sequence["array[float]"], outside: Sequence[str] = ()
    ) -> None:
        self._ids = [*ids, *outside]
        self._class_size = len(ids)
        self._rows = [row[: len(ids)] if len(row) > len(ids) else row for row in rows]
        self.ascending = sorted(chain.from_iterable(self._rows))
        """Every pair's score, lowest first."""
        self.median = statistics.median(self.ascending)
        self._indexes = {student: index for index, student in enumerate(self._ids)}
        self._closest = [self._closest_to(index, excluding=index) for index in range(len(ids))]
        self.median_closest = statistics.median(score for score, _ in self._closest)
        """The median of each submission's best score."""

    def pairs(self) -> tuple[Pair, ...]:
        """The `MAX_PAIRS` highest pairs, and each submission's own highest, best first."""
        chosen = set(self._highest())
        for index, (_, other) in enumerate(self._closest):
            chosen.add((min(index, other), max(index, other)))
        other_pairs = max(1, len(self.ascending) - 1)
        pairs = []
        for negated_score, a, b in sorted((-self._rows[b][a], a, b) for a, b in chosen):
            score = -negated_score
            percentile = 100 * self.below(score) / other_pairs
            pairs.append(Pair(self._ids[a], self._ids[b], score, percentile))
        return tuple(pairs)

    def below(self, score: float) -> int:
        """How many pairs score lower."""
        return bisect.bisect_left(self.ascending, score)

    def next_closest(self, student: str, partner: str) -> Neighbour | None:
        """Who is closest to `student`, apart from `partner`. None in a class of two."""
        score, other = self._closest_to(self._indexes[student], excluding=self._indexes[partner])
        if score == _NO_SCORE:
            return None
        return Neighbour(score, self._ids[other])

    def _highest(self) -> Iterator[tuple[int, int]]:
        """Yield the `MAX_PAIRS` highest pairs. Of those that tie for last place, the first win."""
        count = min(MAX_PAIRS, len(self.ascending))
        cutoff = self.ascending[-count]
        above_cutoff = len(self.ascending) - bisect.bisect_right(self.ascending, cutoff)
        room_for_ties = count - above_cutoff
        for b, row in enumerate(self._rows):
            for a, score in enumerate(row):
                if score > cutoff:
                    yield a, b
                elif score == cutoff and room_for_ties > 0:
                    room_for_ties -= 1
                    yield a, b

    def _closest_to(self, index: int, *, excluding: int) -> tuple[float, int]:
        """A student's best score, and the index of the other student in that pair."""
        scores = list(self._rows[index])
        if index < self._class_size:
            scores += [_NO_SCORE, *(row[index] for row in self._rows[index + 1 :])]
        scores[excluding] = _NO_SCORE
        best = max(scores)
        return best, scores.index(best)
