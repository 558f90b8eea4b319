"""`similarity.html`: the top pairs side by side."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from markupsafe import Markup

from grader.code_similarity.corpus import Work
from grader.code_similarity.matches import Marks, find_matches
from grader.code_similarity.ngrams import Starter, Stretch
from grader.code_similarity.ranking import Pair, Ranking
from grader.reports.highlighting import highlight
from grader.reports.rendering import render

_MOST_LINES = 1500
_BINS = 20


@dataclass(frozen=True)
class _Line:
    number: int
    html: Markup
    match: int | None
    opens: bool
    """It is the first line of its match."""


@dataclass(frozen=True)
class _Side:
    work: Work
    share: float
    next_closest: tuple[float, str] | None
    files: dict[str, list[_Line]]
    lines_cut: int


@dataclass(frozen=True)
class _Shown:
    rank: int
    pair: Pair
    matches: int
    sides: tuple[_Side, ...]


def similarity_page(
    works: Sequence[Work],
    starter: Starter,
    usual: set[int],
    ranking: Ranking,
    pairs: Sequence[Pair],
    top: int,
    **context: Any,
) -> str:
    by_id = {work.id: work for work in works}
    programs: dict[str, list[Stretch]] = {}
    shown = []
    for rank, pair in _top_pairs(pairs, top):
        for student in {pair.a, pair.b} - programs.keys():
            programs[student] = starter.remainder(by_id[student].files)
        found = find_matches(programs[pair.a], programs[pair.b], usual)
        sides = (
            _side(by_id[pair.a], found.left, found.shares[0], ranking.next_closest(pair.a, pair.b)),
            _side(
                by_id[pair.b], found.right, found.shares[1], ranking.next_closest(pair.b, pair.a)
            ),
        )
        shown.append(_Shown(rank, pair, found.count, sides))
    return render(
        "similarity.html",
        size=len(works),
        ranking=ranking,
        shown=shown,
        histogram=_histogram(ranking),
        **context,
    )


def _top_pairs(pairs: Sequence[Pair], top: int) -> Iterator[tuple[int, Pair]]:
    """The first `top`, and the best pair of each further group, until there are `top` groups.

    Ten copies of one source fill 45 places, and would otherwise hide everybody else.
    """
    seen: set[str] = set()
    groups = 0
    for rank, pair in enumerate(pairs, 1):
        if groups == top or not pair.score:
            return
        is_new = seen.isdisjoint((pair.a, pair.b))
        if rank <= top or is_new:
            yield rank, pair
        groups += is_new
        seen.update((pair.a, pair.b))


def _side(work: Work, marks: Marks, share: float, closest: tuple[float, str] | None) -> _Side:
    files, room, seen = {}, _MOST_LINES, {None, 0}
    marked = {file for file, _ in marks}
    for file in sorted(work.files, key=lambda file: file not in marked):
        lines = highlight(file, work.files[file])
        kept = []
        for number, html in enumerate(lines[: max(0, room)], 1):
            match = marks.get((file, number))
            kept.append(_Line(number, html, match, match not in seen))
            seen.add(match)
        files[file] = kept
        room -= len(lines)
    return _Side(work, share, closest, files, max(0, -room))


def _histogram(ranking: Ranking) -> list[tuple[float, int, float]]:
    """Each bin's start, count and height. Heights are logarithmic, so that one pair shows."""
    below = [ranking.below(step / _BINS) for step in range(_BINS)] + [len(ranking.ascending)]
    counts = [below[step + 1] - below[step] for step in range(_BINS)]
    tallest = math.log1p(max(counts))
    return [(step / _BINS, count, math.log1p(count) / tallest) for step, count in enumerate(counts)]
