"""Renders `similarity.html`, which shows the top pairs side by side."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

from markupsafe import Markup

from grader.code_similarity.corpus import StudentCode
from grader.code_similarity.matches import COMMON, MatchedLines, find_matches
from grader.code_similarity.ngrams import Fragment, StarterCode
from grader.code_similarity.ranking import Neighbour, Pair, Ranking
from grader.reports.highlighting import highlight
from grader.reports.rendering import render

_MAX_LINES = 1500
_BINS = 20


@dataclass(frozen=True)
class _ShownLine:
    """One highlighted line of source."""

    number: int
    html: Markup
    match: int | None
    """The number of the match that covers it, `COMMON`, or None."""
    opens: bool
    """Whether it is the first line of its match."""


@dataclass(frozen=True)
class _Side:
    """One student's half of a pair on the page."""

    student: StudentCode
    share: float
    """The share of the student's tokens that lies in matches."""
    next_closest: Neighbour | None
    files: dict[str, list[_ShownLine]]
    lines_cut: int


@dataclass(frozen=True)
class _ShownPair:
    """A pair on the page, with its place in the ranking and its number of matches."""

    rank: int
    pair: Pair
    matches: int
    sides: tuple[_Side, ...]


class _Bar(NamedTuple):
    """One bar of the histogram of scores. The tallest has a height of 1."""

    lowest_score: float
    pairs: int
    height: float


def similarity_page(
    corpus: Sequence[StudentCode],
    starter: StarterCode,
    common: set[int],
    ranking: Ranking,
    pairs: Sequence[Pair],
    top: int,
    **context: Any,
) -> str:
    """Return the page's HTML. `context` goes to the template as it is."""
    by_id = {student.id: student for student in corpus}
    programs: dict[str, list[Fragment]] = {}
    shown = []
    for rank, pair in _top_pairs(pairs, top):
        for student in {pair.a, pair.b} - programs.keys():
            programs[student] = starter.remainder(by_id[student].files)
        found = find_matches(programs[pair.a], programs[pair.b], common)
        left_share, right_share = found.shares
        left = _side(by_id[pair.a], found.left, left_share, ranking.next_closest(pair.a, pair.b))
        right = _side(by_id[pair.b], found.right, right_share, ranking.next_closest(pair.b, pair.a))
        shown.append(_ShownPair(rank, pair, found.count, (left, right)))
    return render(
        "similarity.html",
        ranking=ranking,
        shown=shown,
        histogram=_histogram(ranking),
        **context,
    )


def _top_pairs(pairs: Sequence[Pair], top: int) -> Iterator[tuple[int, Pair]]:
    """Yield the pairs to show, each with its rank.

    They are the first `top`, and then the best pair of each further group of students, until there
    are `top` groups. Ten copies of one source fill 45 places, and would otherwise hide the rest.
    """
    seen: set[str] = set()
    groups = 0
    for rank, pair in enumerate(pairs, 1):
        if groups == top or not pair.score:
            return
        is_new = seen.isdisjoint((pair.a, pair.b))
        if rank <= top or is_new:
            yield rank, pair
        if is_new:
            groups += 1
        seen.update((pair.a, pair.b))


def _side(
    student: StudentCode, matched: MatchedLines, share: float, next_closest: Neighbour | None
) -> _Side:
    """Highlight a student's code, up to `_MAX_LINES`. Files with a match come first."""
    files = {}
    room = _MAX_LINES
    opened = {None, COMMON}  # Neither of these gets a link, so neither opens a match.
    matched_files = {file for file, _ in matched}
    for file in sorted(student.files, key=lambda file: file not in matched_files):
        lines = highlight(file, student.files[file])
        kept = []
        for number, html in enumerate(lines[: max(0, room)], 1):
            match = matched.get((file, number))
            kept.append(_ShownLine(number, html, match, opens=match not in opened))
            opened.add(match)
        files[file] = kept
        room -= len(lines)
    return _Side(student, share, next_closest, files, lines_cut=max(0, -room))


def _histogram(ranking: Ranking) -> list[_Bar]:
    """Count the pairs by score. Heights are logarithmic, so that a single pair shows."""
    starts = [step / _BINS for step in range(_BINS)]
    pairs_below = [*map(ranking.below, starts), len(ranking.ascending)]
    counts = [upper - lower for lower, upper in pairwise(pairs_below)]
    tallest = math.log1p(max(counts))
    bars = []
    for start, count in zip(starts, counts, strict=True):
        bars.append(_Bar(start, count, math.log1p(count) / tallest))
    return bars
