"""Score every pair of a class: the cosine of their grams, each weighted by its rarity."""

import math
import statistics
import sys
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from grader.code_similarity.ngrams import Stretch, grams

# A weight is a whole number, so that sums are exact and depend on no order. The most characters
# that are read of a submission, with 32 grams each at this weight, still fit in 32 bits.
_RAREST = 255
_FEW_HOLDERS = 24
_ENOUGH_WORDS = 30
_ENOUGH_RARE = 25
_ENOUGH_FAINT = 10
MAJORITY_CEILING = 0.6


@dataclass(frozen=True)
class Scores:
    rows: list["array[float]"]
    """`rows[a][b]`, for `b` below `a`, is from 0 to 1."""
    substance: list[float]
    """The highest score that each can reach: below 1 if it has little code of its own."""
    usual: set[int]
    """The grams that most of the class wrote."""


def score_class(programs: Iterable[Sequence[Stretch]]) -> Scores:
    holders: defaultdict[int, list[int]] = defaultdict(list)
    sizes, own_entries = [], []
    for place, program in enumerate(programs):
        sizes.append(sum(len(each.words) for each in program))
        own_entries.append([holders[gram] for gram in grams(each.words for each in program)])
        for places in own_entries[-1]:
            places.append(place)
    # Two who share a gram say nothing of its rarity, so a class has at least a third member.
    size = max(3, sum(map(bool, sizes)))
    most = size // 2 + 2
    rarity = [_rarity(count, size, most) for count in range(size + 1)]
    weight = [math.ceil(_RAREST * each / rarity[2]) for each in rarity]

    totals, rare, faint = [], [], []
    for entries in own_entries:
        spread = Counter(map(len, entries)).items()
        totals.append(sum(weight[count] * number for count, number in spread))
        rare.append(sum(number for count, number in spread if count < most))
        faint.append(sum(number * min(1, rarity[c] / rarity[most - 1]) for c, number in spread))
    substance = _substance(sizes, rare, faint)
    usual = {gram for gram, places in holders.items() if len(places) >= most}

    roots = [math.sqrt(total) or 1 for total in totals]
    rows = []
    for shared, root, cap in zip(
        _shared(holders, weight, len(sizes)), roots, substance, strict=True
    ):
        others = zip(shared, roots, substance, strict=False)
        row = (round(s / (root * r) * (c if c < cap else cap), 6) for s, r, c in others)
        rows.append(array("d", row))
    return Scores(rows, substance, usual)


def _rarity(count: int, size: int, most: int) -> float:
    """A gram that one program has counts no more than one that two have, or padding would pay."""
    fading = min(1, (size - count) / (size - most + 1))
    return math.log(size / max(count, 2)) * fading


def _substance(sizes: list[int], rare: list[int], faint: list[float]) -> list[float]:
    """Agreement in a few words, or only in what most of the class wrote, is little evidence.

    `rare` counts the grams that most lack. `faint` adds a part for each that only some lack: so
    copies that are a majority still score, and a template, which nobody lacks, does not.
    """
    usual_size = statistics.median([each for each in sizes if each] or [0])
    words = min(_ENOUGH_WORDS, max(usual_size, _ENOUGH_WORDS / 2))
    return [
        min(1, size / words) ** 2 * max(own, MAJORITY_CEILING * weak)
        for size, own, weak in zip(
            sizes, _parts(rare, _ENOUGH_RARE), _parts(faint, _ENOUGH_FAINT), strict=True
        )
    ]


def _parts(amounts: Sequence[float], least: int) -> list[float]:
    enough = max(least, statistics.median(amounts) / 3)
    return [min(1, amount / enough) ** 2 for amount in amounts]


def _shared(holders: dict[int, list[int]], weight: list[int], size: int) -> Iterable[list[int]]:
    """For each program, the weight that it shares with each earlier one.

    A gram with many holders would take quadratic time in a loop. Instead it becomes one long
    integer with 32 bits for each program, so that a single addition updates a whole row.
    """
    sparse = [array("I", bytes(4 * place)) for place in range(size)]
    packed = [0] * size
    telling = (tuple(each) for each in holders.values() if len(each) > 1 and weight[len(each)])
    for places, repeats in Counter(telling).items():
        amount = weight[len(places)] * repeats
        if len(places) <= _FEW_HOLDERS:
            for index, place in enumerate(places):
                row = sparse[place]
                for earlier in places[:index]:
                    row[earlier] += amount
        else:
            lanes = array("I", bytes(4 * size))
            for place in places:
                lanes[place] = amount
            column = int.from_bytes(lanes, sys.byteorder)
            for place in places:
                packed[place] += column
    for row, number in zip(sparse, packed, strict=True):
        lanes = array("I", number.to_bytes(4 * size, sys.byteorder))
        yield [a + b for a, b in zip(row, lanes, strict=False)]
