"""The pairs in order, and how unusual each score is in its class."""

import bisect
import statistics
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

MOST_PAIRS = 125_000
"""Every pair of a class of 500."""


@dataclass(frozen=True)
class Pair:
    a: str
    b: str
    """Student IDs, as in the gradebook. A group goes by its first member."""
    score: float
    """From 0, nothing of note in common, to 1, the same but for names, comments and layout."""
    percentile: float
    """The percentage of the class's other pairs that score lower."""


class Ranking:
    def __init__(self, ids: Sequence[str], rows: Sequence["array[float]"]) -> None:
        self._ids, self._rows = ids, rows
        self.ascending = sorted(chain.from_iterable(rows))
        self.median = statistics.median(self.ascending)
        self._places = {student: place for place, student in enumerate(ids)}
        self._closest = [self._best(place, place) for place in range(len(ids))]
        self.usual_closest = statistics.median(score for score, _ in self._closest)
        """The median of each submission's best score."""

    def pairs(self) -> tuple[Pair, ...]:
        """The `MOST_PAIRS` highest, and each submission's own highest, best first."""
        chosen = {
            (min(place, other), max(place, other)) for place, (_, other) in enumerate(self._closest)
        }
        chosen.update(self._highest())
        others = max(1, len(self.ascending) - 1)
        ordered = sorted((-self._rows[b][a], a, b) for a, b in chosen)
        return tuple(
            Pair(self._ids[a], self._ids[b], -score, 100 * self.below(-score) / others)
            for score, a, b in ordered
        )

    def below(self, score: float) -> int:
        """How many pairs score lower."""
        return bisect.bisect_left(self.ascending, score)

    def next_closest(self, student: str, partner: str) -> tuple[float, str] | None:
        score, other = self._best(self._places[student], self._places[partner])
        return (score, self._ids[other]) if score >= 0 else None

    def _highest(self) -> Iterator[tuple[int, int]]:
        count = min(MOST_PAIRS, len(self.ascending))
        least = self.ascending[-count]
        ties = bisect.bisect_right(self.ascending, least) - (len(self.ascending) - count)
        for b, row in enumerate(self._rows):
            for a, score in enumerate(row):
                if score > least or (score == least and (ties := ties - 1) >= 0):
                    yield a, b

    def _best(self, place: int, but: int) -> tuple[float, int]:
        scores = [*self._rows[place], -1.0, *(row[place] for row in self._rows[place + 1 :])]
        scores[but] = -1.0
        best = max(scores)
        return best, scores.index(best)
